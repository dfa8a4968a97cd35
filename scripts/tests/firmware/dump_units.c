/* Copies out whatever the units hold, in at most 3,072 bytes. */
#include <vexsaber/isa.h>

void dump_units(uint32_t *out) {
    (void)out;
#ifdef VX_HAS_HELIUM
    _Pragma("GCC unroll 16") for (int n = 0; n < 16; n++) {
        vx_vst(n, out, 16 * n);
    }
    out[64] = vx_read_predicate();
    out[65] = vx_read_carry();
    out[66] = vx_read_acclo();
    out[67] = vx_read_acchi();
#endif
#ifdef VX_HAS_KECCAK
    vx_ksqueeze(out + 68, 0, 25);
#endif
#ifdef VX_OWN_SHARES
    vx_ksqueeze_shares(out + 384, 0x40, 26);
    vx_ksqueeze_shares(out + 436, 0x80, 26);
#endif
#ifdef VX_HAS_SAMPLE
    out[118] = vx_read_sampled();
#endif
#ifdef VX_OWN_GATHER
    out[119] = vx_kdeliver((void *)((uintptr_t)(out + 512) & -16), 64);
#endif
#ifdef VX_HAS_TOEPLITZ
    static const uint32_t one[128] = {1};
    vx_tstore(out + 128);
    vx_tmul(one, 0);
    vx_tstore(out + 256);
#endif
}
