/* A transfer's count is part of its instruction, so these tables hold one for each count from 1 on. */
#include <vexsaber/isa.inc>

.macro transfers name, instruction
    .section .text.\name, "ax"
    .balign 4
    .global \name
    .type \name, @function
\name:
    .set count, 1
    .rept 25
    \instruction t1, t2, count
    jr t0
    .set count, count + 1
    .endr
    .size \name, . - \name
.endm

transfers keccak_absorb_table, kabsorb
transfers keccak_squeeze_table, ksqueeze
