/* Both functions mark the units as in use while they run, so a handler may interrupt them too. */
#include "platform/units.h"

#include <vexsaber/isa.h>

#include "common/compiler.h"

#define VECTOR_REGISTERS 16
#define VECTOR_BYTES 16
#define KECCAK_LANES 25
#define GUARDED_LANES 26
#define ONLY_SHARE(n) (0x20 << (n)) /* from lane 0 */
#define BUFFER_LANES 128
#define BUFFER_ROWS 64
#define ROW_BYTES 16
#define SMALL_WORDS 32 /* 256 nibbles */

#define SAVE_CSR(address) __asm__ volatile("csrr %0, " #address : "=r"(*csr++));
#define RESTORE_CSR(address) __asm__ volatile("csrw " #address ", %0" : : "r"(*csr++));

#ifdef VX_OWN_PAIRED
#define SAVE_VECTOR(n, vectors) vx_vst_p(n, vectors, 2 * VECTOR_BYTES * n, VECTOR_BYTES)
#define RESTORE_VECTOR(n, vectors) vx_vld_p(n, vectors, 2 * VECTOR_BYTES * n, VECTOR_BYTES)
#else
#define SAVE_VECTOR(n, vectors) vx_vst(n, vectors, VECTOR_BYTES *n)
#define RESTORE_VECTOR(n, vectors) vx_vld(n, vectors, VECTOR_BYTES *n)
#endif

volatile uint32_t vx_units_in_use;

#ifdef VX_HAS_TOEPLITZ
/* From 256 halfwords to their low nibbles, in place. */
static void pack_nibbles(uint32_t small[4 * SMALL_WORDS]) {
#ifdef VX_HAS_BITFIELD
    void *packed = small;
    const void *halfwords = small;
    _Pragma("GCC unroll 4") for (int i = 0; i < SMALL_WORDS; i++) {
        halfwords = vx_vldp(0, halfwords, VECTOR_BYTES);
        packed = vx_vstb_h(0, packed, 4);
    }
#else
    for (unsigned i = 0; i < SMALL_WORDS; i++) {
        uint32_t packed = 0;
        UNROLLED for (unsigned pair = 0; pair < 4; pair++) {
            const uint32_t nibbles = small[4 * i + pair] & 0x000F000F;
            packed |= ((nibbles | nibbles >> 12) & 0xFF) << 8 * pair;
        }
        small[i] = packed;
    }
#endif
}

/* No instruction reads the small polynomial, so this multiplies it by 1. */
static void save_toeplitz(vx_units *saved) {
    vx_tstore(saved->sums);
    _Pragma("GCC unroll 8") for (unsigned i = 0; i < 4 * SMALL_WORDS; i++) {
        saved->small[i] = 0;
    }
    saved->small[0] = 1;
    vx_tmul(saved->small, 0);
    vx_tstore(saved->small);
    pack_nibbles(saved->small);
}
#endif

#ifdef VX_OWN_GATHER
static void save_buffer(vx_units *saved) {
    saved->buffer_start = -(uintptr_t)saved->buffer % ROW_BYTES / 4;
    vx_kdeliver(saved->buffer + saved->buffer_start, BUFFER_ROWS);
}

/* The only way into the buffer leads through the Keccak state. */
static void restore_buffer(const vx_units *saved) {
    enum { PIECE = 16 };
    const uint32_t *const words = saved->buffer + saved->buffer_start % (ROW_BYTES / 4);
    vx_write_gathered(0);
    ROLLED for (unsigned lane = 0; lane < BUFFER_LANES; lane += PIECE) {
        vx_kclear();
        vx_kabsorb(words + 2 * lane, 0, PIECE);
        vx_kappend(PIECE);
    }
}
#endif

void vx_save_units(vx_units *saved) {
    saved->were_in_use = vx_units_in_use;
    vx_units_in_use = 1;
#if VX_WRITABLE_CSRS > 0
    uint32_t *csr = saved->csrs;
    VX_EACH_WRITABLE_CSR(SAVE_CSR)
#endif
#ifdef VX_HAS_HELIUM
    UNROLLED for (int n = 0; n < VECTOR_REGISTERS; n++) {
        SAVE_VECTOR(n, saved->vectors);
    }
#endif
#ifdef VX_HAS_KECCAK
    vx_ksqueeze(saved->lanes, 0, KECCAK_LANES);
#endif
#ifdef VX_OWN_SHARES
    vx_ksqueeze_shares(saved->shares[0], ONLY_SHARE(1), GUARDED_LANES);
    vx_ksqueeze_shares(saved->shares[1], ONLY_SHARE(2), GUARDED_LANES);
#endif
#ifdef VX_OWN_GATHER
    save_buffer(saved);
#endif
#ifdef VX_HAS_TOEPLITZ
    save_toeplitz(saved); /* last, as it may use a vector register */
#endif
    vx_units_in_use = 0;
}

void vx_restore_units(const vx_units *saved) {
    vx_units_in_use = 1;
#ifdef VX_HAS_TOEPLITZ
    vx_tclear(); /* of what products leave inside the unit */
    vx_tsmall(saved->small);
    vx_tload(saved->sums);
#endif
#ifdef VX_OWN_GATHER
    restore_buffer(saved);
#endif
#ifdef VX_HAS_KECCAK
    vx_kclear();
    vx_kabsorb(saved->lanes, 0, KECCAK_LANES);
#endif
#ifdef VX_OWN_SHARES
    vx_kabsorb_shares(saved->shares[0], ONLY_SHARE(1), GUARDED_LANES);
    vx_kabsorb_shares(saved->shares[1], ONLY_SHARE(2), GUARDED_LANES);
#endif
#ifdef VX_HAS_HELIUM
    UNROLLED for (int n = 0; n < VECTOR_REGISTERS; n++) {
        RESTORE_VECTOR(n, saved->vectors);
    }
#endif
#if VX_WRITABLE_CSRS > 0
    const uint32_t *csr = saved->csrs; /* last, as the Keccak unit changes two of them */
    VX_EACH_WRITABLE_CSR(RESTORE_CSR)
#endif
    vx_units_in_use = saved->were_in_use;
}
