/* What the C library needs from a system. Only what a program uses is linked. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "platform/link.h"

/* Our own code has no heap. This one is for users' code, and the host adds its use to `ram_bytes`. */
__asm__(".section .heap, \"aw\", @nobits\n"
        ".balign 16\n"
        "heap: .space 16 * 1024\n"
        "heap_end:\n"
        ".previous");
extern char heap[], heap_end[];
size_t vx_heap_used;

#ifdef __PICOLIBC__
#define SYSTEM_CALL(name) name

static int put(char byte, FILE *stream) {
    (void)stream;
    vx_print((uint8_t)byte);
    return (uint8_t)byte;
}

static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdin = &console, *const stdout = &console, *const stderr = &console;
#else
#define SYSTEM_CALL(name) _##name /* as newlib has them */
#endif

ssize_t SYSTEM_CALL(write)(int file, const void *data, size_t length) {
    (void)file;
    for (size_t i = 0; i < length; i++) {
        vx_print(((const uint8_t *)data)[i]);
    }
    return (ssize_t)length;
}

void *SYSTEM_CALL(sbrk)(ptrdiff_t increment) {
    char *const previous = heap + vx_heap_used;
    if (increment > heap_end - previous) {
        errno = ENOMEM;
        return (void *)-1;
    }
    vx_heap_used += (size_t)increment;
    return previous;
}

void _exit(int status) {
    vx_exit(status);
}

/* With the status that a shell gives a process that aborted. */
void abort(void) {
    vx_exit(128 + SIGABRT);
}
