/*
 * Gadgets on a word in two Boolean shares, for the power test. Each takes a pointer to the shares and to a
 * fresh mask, which lie in that order, a row of RAM apart and so in one bank. In assembly, since a compiler
 * would not keep shares apart.
 */
#define SHARE_0 0
#define SHARE_1 16
#define MASK 32
#define PUBLIC 48

.macro gadget name
    .global \name
    .type \name, @function
\name:
.endm

/* Lets public values through the pipeline's registers, the RAM's port and the read register of the bank. */
.macro scrub
    lw t6, PUBLIC(a0)
    sw zero, PUBLIC(a0)
    nop
    nop
    nop
.endm

    .text

/* Sound: refreshes the shares, with something public between any two uses of them. */
gadget refresh
    lw t2, MASK(a0)
    scrub
    lw t0, SHARE_0(a0)
    scrub
    xor t0, t0, t2
    scrub
    sw t0, SHARE_0(a0)
    scrub
    lw t1, SHARE_1(a0)
    scrub
    xor t1, t1, t2
    scrub
    sw t1, SHARE_1(a0)
    scrub
    ret

gadget unmask
    lw t0, SHARE_0(a0)
    scrub
    lw t1, SHARE_1(a0)
    scrub
    xor t2, t0, t1 /* leaks: the value itself */
    scrub
    ret

gadget through_one_register
    lw t0, SHARE_0(a0)
    scrub
    lw t0, SHARE_1(a0) /* leaks: one share overwrites the other */
    scrub
    ret

gadget through_the_read_register
    lw t0, SHARE_0(a0)
    nop
    nop
    nop
    lw t1, SHARE_1(a0) /* leaks: the bank still holds the other share */
    scrub
    ret

/* Whether the low byte is zero is unmasked on the way to the verdict on the whole word. */
gadget compare_in_parts
    lw t0, SHARE_0(a0)
    scrub
    andi t0, t0, 255
    scrub
    lw t1, SHARE_1(a0)
    scrub
    andi t1, t1, 255
    scrub
    sltu t2, t0, t1 /* leaks: it is always 0 if the parts are equal */
    scrub
    ret

/* Sound at first order only: one share reaches a register in the cycle in which the other leaves RAM. */
gadget side_by_side
    lw t0, SHARE_0(a0)
    lw t6, PUBLIC(a0)
    lw t1, SHARE_1(a0)
    scrub
    ret

/* Takes a1 turns before it unmasks. */
gadget wait_and_unmask
1:  addi a1, a1, -1
    bgez a1, 1b /* decides the length */
    j unmask

gadget wait_and_refresh
1:  addi a1, a1, -1
    bgez a1, 1b
    j refresh
