/*
 * wipe_traces of secret.h, which here clears the vector unit too.
 *
 * The register file keeps a copy of each register for each write port, and a write changes only its
 * own port's copy. So every register is zeroed through every port: the add pipe's, the load pipe's,
 * and the multiply pipe's one or two. Each pass keeps two pipes busy. With twins, every instruction is paired.
 */
#include <vexsaber/isa.inc>

#define EACH_REGISTER 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define TOP_BYTES (16 * STORE_BYTES) /* of the stack, which the second pass wipes: a store for each register */

/* The Toeplitz unit stores its sums at 16 bytes a cycle. A vector unit with twins is as fast. */
#if defined(VX_HAS_TOEPLITZ) && !defined(VX_OWN_PAIRED)
#define SUMS_BYTES 512
#endif

#ifdef VX_OWN_PAIRED
#define STORE_BYTES 32
#define LANEWISE(stem) stem.wxp
#define ACCESS(stem, register, base, offset) stem.p register, base, (offset), 16
#else
#define STORE_BYTES 16
#define LANEWISE(stem) stem.wx
#define ACCESS(stem, register, base, offset) stem register, base, (offset)
#endif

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
    LANEWISE(vdup) v\n, zero
    ACCESS(vld, v\n, a3, 0)
    .endr

#ifdef SUMS_BYTES
    tclear
#endif

    .irp n, EACH_REGISTER
    ACCESS(vst, v15, sp, -STORE_BYTES * (\n + 1))
#ifdef VX_HAS_BUTTERFLY
    LANEWISE(vct) v\n, v\n, zero
#else
    LANEWISE(vmul) v\n, v\n, zero
#endif
    .endr

    /* The rest, from the bottom up. The last step may run on into the top. */
#ifdef SUMS_BYTES
    addi a3, sp, -SUMS_BYTES
    bgeu a1, a3, 4f
3:  tstore a1
    addi a1, a1, SUMS_BYTES
    bltu a1, a3, 3b
4:
#endif
    bgeu a1, a2, 2f
#ifdef VX_OWN_PAIRED
1:  vst.p v0, a1, 0, 16
    addi a1, a1, TOP_BYTES
    .irp n, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1
    vst.p v0, a1, (-STORE_BYTES * \n), 16
    .endr
#else
1:  .rept TOP_BYTES / 16
    vstp v0, a1, a1, 16
    .endr
#endif
    bltu a1, a2, 1b
2:  .irp csr, PREDICATE, CARRY, ACCLO, ACCHI
    csrw VX_CSR_\csr, zero
    .endr
#ifdef VX_OWN_PAIRED
    csrw VX_CSR_TWINPREDICATE, zero
#endif
    j vx_forget_stack
    .size wipe_traces, . - wipe_traces

/* Not on the stack, where an interrupt handler could put the registers that it saves. */
    .section .rodata.wipe_traces, "a"
    .balign 16
zeros:
    .zero STORE_BYTES
