/*
 * void vx_wipe_stack(size_t bytes): zeroes that much stack below the caller's frame, a multiple of 32, and
 * the caller-saved registers. It is in assembly, since a frame of its own would shield the top of the area.
 */
#define SMALLEST_PART_BYTES (16 * 1024) /* of the RAM */

    .section .text.vx_wipe_stack, "ax"
    .balign 4
    .global vx_wipe_stack
    .type vx_wipe_stack, @function
vx_wipe_stack:
    sub a0, sp, a0
    mv a1, a0
1:  .irp offset, 0, 4, 8, 12, 16, 20, 24, 28
    sw zero, \offset(a1)
    .endr
    addi a1, a1, 32
    bltu a1, sp, 1b

/*
 * The end of any wipe, whose lowest address is in a0. Each of the four banks of each part of the RAM keeps
 * the last word that it gave, so this reads a row of zeros from every part that the wiped stack reaches.
 */
    .global vx_forget_stack
vx_forget_stack:
    .irp register, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6
    li \register, 0
    .endr
    li a1, SMALLEST_PART_BYTES
1:  .irp offset, 0, 4, 8, 12
    lw zero, \offset(a0)
    .endr
    add a0, a0, a1
    bltu a0, sp, 1b
    .irp offset, -16, -12, -8, -4
    lw zero, \offset(sp)
    .endr
    ret
    .size vx_wipe_stack, . - vx_wipe_stack
