/* A timer handler that saves all extension state, destroys it, and restores it, every few dozen cycles. */
#include <vexsaber/isa.inc>
#include <vexsaber/soc.h>

#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define CSRS MODULUS, MODINV, PREDICATE, CARRY, ACCLO, ACCHI

    .text
    .global start_interrupts
start_interrupts:
    la t0, handler
    csrw mtvec, t0
    la t0, saved
    csrw mscratch, t0
    li t0, 0x80
    csrw mie, t0
    li t1, VX_TIMER
    sw t0, 0(t1)
    csrsi mstatus, 8
    ret

handler:
    csrrw t0, mscratch, t0
    sw t1, 480(t0)
    sw t2, 484(t0)
    ksqueeze t0, zero, 25
    .irp n, VECTORS
    vst v\n, t0, 200 + 16 * \n
    vdup.wx v\n, t0
    .endr
    .set place, 456
    .irp csr, CSRS
    csrrw t1, VX_CSR_\csr, t0
    sw t1, place(t0)
    .set place, place + 4
    .endr
    kpermute

    kclear
    kabsorb t0, zero, 25
    .irp n, VECTORS
    vld v\n, t0, 200 + 16 * \n
    .endr
    .set place, 456
    .irp csr, CSRS
    lw t1, place(t0)
    csrw VX_CSR_\csr, t1
    .set place, place + 4
    .endr

    lw t1, 488(t0)
    addi t1, t1, 1
    sw t1, 488(t0)
    andi t1, t1, 31
    addi t1, t1, 40
    li t2, VX_TIMER
    sw t1, 0(t2)
    lw t1, 480(t0)
    lw t2, 484(t0)
    csrrw t0, mscratch, t0
    mret

    .bss
    .balign 4
saved:
    .space 488
    .global interrupts
interrupts:
    .space 4
