/* wipe_traces of secret.h, which here clears the vector unit too. */
#include <vexsaber/isa.inc>

    .section .text.wipe_traces, "ax"
    .balign 4
    .global wipe_traces
    .type wipe_traces, @function
wipe_traces:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vdup.wx v\n, zero
    .endr
    sub a1, sp, a0
    srli a0, a0, 5
1:  vstp v0, a1, a1, 16
    vstp v0, a1, a1, 16
    loop a0, a0, 1b
    .irp csr, PREDICATE, CARRY, ACCLO, ACCHI
    csrw VX_CSR_\csr, zero
    .endr
    .irp register, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6
    li \register, 0
    .endr
    ret
    .size wipe_traces, . - wipe_traces
