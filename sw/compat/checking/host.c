/*
 * One call of a folder's function on the host, which is what `--scheme any` checks the SoC against.
 * vexsaber/schemes/outside/host.py is the other end. All numbers on the pipes have 64 bits.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MOST_ARGUMENTS 7
#define SLACK_BYTES 512 /* after each buffer, as in simulation */

enum { WANTS_COINS, HAS_RETURNED };

/* Each argument is a pointer or a length, so it takes one register or slot. Spare ones do no harm. */
typedef int function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
extern function *const vx_functions[];

static FILE *replies;
static int64_t waited; /* for coins, which is not the function's time */

/* Not the processor's time, which some systems count in steps of 10 ms. */
static int64_t microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void receive(void *data, size_t length) {
    if (fread(data, 1, length, stdin) != length) {
        _exit(EXIT_FAILURE);
    }
}

static int64_t receive_number(void) {
    int64_t number;
    receive(&number, sizeof number);
    return number;
}

static void send_number(int64_t number) {
    fwrite(&number, sizeof number, 1, replies);
}

/* The folder may have a calloc of its own, whose memory is not ours to use up. */
static void *zeroed_buffer(size_t length) {
    return mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int randombytes(uint8_t *out, size_t length) {
    const int64_t start = microseconds();
    send_number(WANTS_COINS);
    send_number((int64_t)length);
    fflush(replies);
    receive(out, length);
    waited += microseconds() - start;
    return 0;
}

int main(void) {
    replies = fdopen(dup(STDOUT_FILENO), "wb");
    dup2(STDERR_FILENO, STDOUT_FILENO); /* so that what the function prints is no reply */
    const rlim_t seconds = (rlim_t)receive_number();
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    function *const called = vx_functions[receive_number()];
    uintptr_t values[MOST_ARGUMENTS] = {0};
    size_t lengths[MOST_ARGUMENTS] = {0};
    for (int64_t i = 0, count = receive_number(); i < count; i++) {
        const int is_buffer = receive_number() != 0;
        values[i] = (uintptr_t)receive_number();
        if (is_buffer) {
            lengths[i] = values[i];
            values[i] = (uintptr_t)zeroed_buffer(lengths[i] + SLACK_BYTES);
            receive((void *)values[i], lengths[i]);
        }
    }

    const int64_t start = microseconds();
    const int status = called(values[0], values[1], values[2], values[3], values[4], values[5], values[6]);
    send_number(HAS_RETURNED);
    send_number(status);
    send_number(microseconds() - start - waited);
    for (unsigned i = 0; i < MOST_ARGUMENTS; i++) {
        if (lengths[i]) {
            fwrite((void *)values[i], 1, lengths[i], replies);
        }
    }
    return fclose(replies);
}
