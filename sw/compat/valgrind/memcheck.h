/*
 * The client requests by which constant-time tests talk to Valgrind, for `vexsaber leaks`.
 * Undefined means secret. In any other build they do nothing.
 */
#ifndef COMPAT_VALGRIND_MEMCHECK_H
#define COMPAT_VALGRIND_MEMCHECK_H

#include "../../common/marks.h"
#include "valgrind.h"

#define VX_REQUEST_(mark)                                                                                    \
    __extension__({                                                                                          \
        mark;                                                                                                \
        0;                                                                                                   \
    })

#define VALGRIND_MAKE_MEM_UNDEFINED(object, length) VX_REQUEST_(VX_MARK_SECRET(object, length))
#define VALGRIND_MAKE_MEM_DEFINED(object, length) VX_REQUEST_(VX_MARK_PUBLIC(object, length))
#define VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE VALGRIND_MAKE_MEM_DEFINED
#define VALGRIND_MAKE_MEM_NOACCESS(object, length) VX_REQUEST_(((void)(object), (void)(length)))
#define VALGRIND_CHECK_MEM_IS_ADDRESSABLE VALGRIND_MAKE_MEM_NOACCESS
#if RUNNING_ON_VALGRIND
/* A branch on each byte, which `leaks` reports if that is secret. */
static __inline__ int VALGRIND_CHECK_MEM_IS_DEFINED(const volatile void *object, unsigned long length) {
    unsigned long i;
    for (i = 0; i < length; i++) {
        __asm__ volatile("beqz %0, 1f\n1:" : : "r"(((const volatile unsigned char *)object)[i]));
    }
    return 0;
}
#else
#define VALGRIND_CHECK_MEM_IS_DEFINED VALGRIND_MAKE_MEM_NOACCESS
#endif
#define VALGRIND_CHECK_VALUE_IS_DEFINED(value) VALGRIND_CHECK_MEM_IS_DEFINED(&(value), sizeof(value))

#endif
