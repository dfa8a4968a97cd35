/*
 * wipe_traces of secret.h, which here clears the vector unit too.
 *
 * The register file keeps a copy of each register for each write port, and a write changes only its
 * own port's copy. So every register is zeroed through every port: the add pipe's, the load pipe's,
 * and the multiply pipe's one or two. Each pass keeps two pipes busy.
 */
#include <vexsaber/isa.inc>

#define EACH_REGISTER 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define TOP_BYTES 256 /* of the stack, which the second pass wipes: 16 for each register */

    .section .text.wipe_traces, "ax"
    .balign 4
    .global wipe_traces
    .type wipe_traces, @function
wipe_traces:
    la a3, zeros
    sub a0, sp, a0
    mv a1, a0
    addi a2, sp, -TOP_BYTES

    .irp n, EACH_REGISTER
    vdup.wx v\n, zero
    vld v\n, a3, 0
    .endr

    .irp n, EACH_REGISTER
    vst v15, sp, (-16 * (\n + 1))
#ifdef VX_HAS_BUTTERFLY
    vct.wx v\n, v\n, zero
#else
    vmul.wx v\n, v\n, zero
#endif
    .endr

    /* The rest, from the bottom up. The last step may run on into the top. */
    bgeu a1, a2, 2f
1:  .rept TOP_BYTES / 16
    vstp v0, a1, a1, 16
    .endr
    bltu a1, a2, 1b
2:  .irp csr, PREDICATE, CARRY, ACCLO, ACCHI
    csrw VX_CSR_\csr, zero
    .endr
    j vx_forget_stack
    .size wipe_traces, . - wipe_traces

/* Not on the stack, where an interrupt handler could put the registers that it saves. */
    .section .rodata.wipe_traces, "a"
    .balign 16
zeros:
    .zero 16
