/* scale_add(uint16_t *sum, const uint16_t *a, int factor, unsigned count) */
    .text
    .global scale_add
scale_add:
    beqz a3, 2f
1:  lhu t0, 0(a1)
    lhu t1, 0(a0)
    addi a1, a1, 2
    mul t0, t0, a2
    addi a0, a0, 2
    addi a3, a3, -1
    add t0, t0, t1
    sh t0, -2(a0)
    bnez a3, 1b
2:  ret
