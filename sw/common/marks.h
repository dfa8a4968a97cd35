/*
 * Marks that tell `vexsaber leaks` what is public or secret. They emit code only in its builds: one hint
 * instruction each, of those that RISC-V leaves to custom use. rtl/sim/taint.h sees them retire.
 */
#ifndef COMMON_MARKS_H
#define COMMON_MARKS_H

#if defined(VX_TRACK_DECLASSIFY) && defined(__riscv)
#define VX_MARK_(hint, object, length)                                                                       \
    __extension__({                                                                                          \
        __asm__ volatile(hint " zero, %0, %1" : : "r"(object), "r"((unsigned long)(length)) : "memory");     \
    })
#define VX_MARK_SELECTIONS(are_public) __asm__ volatile("slti zero, zero, %0" : : "i"(are_public) : "memory")
#else
#define VX_MARK_(hint, object, length) ((void)(object), (void)(length))
#define VX_MARK_SELECTIONS(are_public) ((void)0)
#endif

#define VX_MARK_PUBLIC(object, length) VX_MARK_("slt", object, length)
#define VX_MARK_SECRET(object, length) VX_MARK_("sltu", object, length)

#endif
