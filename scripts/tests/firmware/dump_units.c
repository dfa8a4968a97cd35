/* Copies out whatever the vector and Keccak units hold. */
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
}
