// The boot ROM: the board's side of vexsaber/fpga/loader.py. design.py defines the constants.
//
// A request is four words: command (with a serial number above its low byte), address, length, and
// the CRC-32 of those three. The reply repeats that CRC, which marks it as fresh, gives the
// command's results, and ends in the CRC-32 of all that was received, stored and sent since.
// A damaged request gets no reply; the host restarts the SoC, which keeps RAM, and asks again.
//
// The ROM can be fetched but not read, and all of RAM is the host's: there is no data and no stack.

#define io s0
#define crc s1
#define polynomial s2
#define command s3
#define address s4
#define end s5
#define tag s6
#define pattern s7
#define seed s8

#define IO(register) (register - VX_UART_DATA)(io)
#define LED_LOADER 2
#define ADDI_A1_A1 0x00058593
#define RET 0x00008067

// crc takes in the byte in \byte. Unrolled, to keep up with the fastest link.
.macro crc_byte byte
    xor crc, crc, \byte
    .rept 8
    slli t1, crc, 31
    srai t1, t1, 31
    and t1, t1, polynomial
    srli crc, crc, 1
    xor crc, crc, t1
    .endr
.endm

// A Weyl sequence: no two words of RAM get the same value, so aliased addresses show.
.macro next_pattern
    add pattern, pattern, polynomial
.endm

    .text
    .globl _start
_start:
    li io, VX_UART_DATA
    li polynomial, 0xEDB88320
    li t0, LED_LOADER
    sw t0, IO(VX_PINS)
    li a0, 0x53786556 // "VexSaber\r\n", for a person at a terminal
    jal send_word
    li a0, 0x72656261
    jal send_word
    li a0, 0x0A0D
    li a2, 2
    jal send_bytes

request:
    li crc, -1
    jal receive_word
    andi command, a0, 0xFF
    jal receive_word
    mv address, a0
    jal receive_word
    add end, address, a0
    not tag, crc
    jal receive_word
    bne a0, tag, request
    li crc, -1
    li t0, BOOT_WRITE
    beq command, t0, write
    jal send_word
    li t0, BOOT_READ
    beq command, t0, read
    li t0, BOOT_TEST_RAM
    beq command, t0, test_ram
    li t0, BOOT_RUN
    beq command, t0, run

identify:
    csrr a0, BOOT_FEATURES_CSR
    jal send_word
    lw a0, IO(VX_PLATFORM)
    jal send_word
finish:
    not a0, crc
    jal send_word
    j request

// The CRC covers what RAM gives back, not only what the line delivered.
write:
    lw t0, IO(VX_UART_DATA)
    bltz t0, write
    sb t0, 0(address)
    lbu t0, 0(address)
    addi address, address, 1
    crc_byte t0
    bltu address, end, write
    mv a0, tag
    jal send_word
    j finish

read:
    lw a0, 0(address)
    addi address, address, 4
    jal send_word
    bltu address, end, read
    j finish

run:
    not a0, crc
    jal send_word
    sw zero, IO(VX_PINS)
    jr address

// Results: the address of the first bad word, or 0, and its wrong bits.
// Two complementary patterns go through the data port, then a program through the fetch port.
test_ram:
    li seed, 0
1:  mv pattern, seed
    mv a3, address
2:  next_pattern
    sw pattern, 0(a3)
    addi a3, a3, 4
    bltu a3, end, 2b
    mv pattern, seed
    mv a3, address
3:  lw a1, 0(a3)
    next_pattern
    addi a3, a3, 4
    bne a1, pattern, bad_word
    bltu a3, end, 3b
    not seed, seed
    neg polynomial, polynomial
    bnez seed, 1b

    la t0, bad_fetch
    csrw mtvec, t0
    li a4, ADDI_A1_A1
    li a1, 0
    mv a3, address
    addi a5, end, -4
4:  next_pattern
    srai t0, pattern, 20
    sub a1, a1, t0
    slli t0, t0, 20
    or t0, t0, a4
    sw t0, 0(a3)
    addi a3, a3, 4
    bltu a3, a5, 4b
    li t0, RET
    sw t0, 0(a3)
    jalr address
    bnez a1, bad_fetch
    li a0, 0
    j report
bad_fetch:
    li a0, BOOT_BAD_FETCH
    j report
bad_word:
    xor a1, a1, pattern
    addi a0, a3, -4
report:
    li polynomial, 0xEDB88320
    jal send_word
    mv a0, a1
    jal send_word
    j finish

receive_word:
    li a2, 4
1:  lw t0, IO(VX_UART_DATA)
    bltz t0, 1b
    srli a0, a0, 8
    slli t1, t0, 24
    or a0, a0, t1
    addi a2, a2, -1
    crc_byte t0
    bnez a2, 1b
    ret

send_word:
    li a2, 4
send_bytes:
    lw t0, IO(VX_UART_READY)
    beqz t0, send_bytes
    andi t0, a0, 0xFF
    sw t0, IO(VX_UART_DATA)
    srli a0, a0, 8
    addi a2, a2, -1
    crc_byte t0
    bnez a2, send_bytes
    ret
