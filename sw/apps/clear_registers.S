/*
 * void vx_clear_registers(void): zeroes the registers through which one measured call could pass
 * something to the next. measure.S and the server overwrite the other scalar ones.
 */
#include <vexsaber/isa.inc>
#include <vexsaber/registers.h>

#define CLEAR_CSR(address) csrw address, zero;
#define RUN(word) .insn 4, word;

    .section .text.vx_clear_registers, "ax"
    .balign 4
    .global vx_clear_registers
    .type vx_clear_registers, @function
vx_clear_registers:
    /* gp is as start.S set it: zero, unless a user's link has a global pointer. */
    .weak __global_pointer$
    .option push
    .option norelax
    lui gp, %hi(__global_pointer$)
    addi gp, gp, %lo(__global_pointer$)
    .option pop
    .irp register, t4, t5, t6
    li \register, 0
    .endr
    .irp csr, mscratch, mepc, mcause, mtval
    csrw \csr, zero
    .endr
    VX_EACH_WRITABLE_CSR(CLEAR_CSR)
    VX_EACH_UNIT_RESET(RUN)
#ifdef VX_HAS_HELIUM
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#ifdef VX_OWN_PAIRED
    vdup.wxp v\n, zero
#else
    vdup.wx v\n, zero
#endif
    .endr
#endif
#ifdef VX_HAS_KECCAK
    kclear
#endif
#ifdef VX_OWN_GATHER
    kappend 128 /* zeros, over the whole buffer */
    csrw VX_CSR_GATHERED, zero
#endif
#ifdef VX_HAS_TOEPLITZ
    tclear
#endif
    ret
    .size vx_clear_registers, . - vx_clear_registers
