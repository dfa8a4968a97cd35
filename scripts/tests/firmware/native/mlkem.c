#include "mlkem/api.h"
#include "mlkem/poly.h"

#include "kem.h"

static void check_packing(void) {
    word packed[MLKEM_BYTES(12) / 4], again[MLKEM_BYTES(12) / 4];
    mlkem_poly f, g;
    randombytes((uint8_t *)&f, sizeof f);
    mlkem_encode(packed, &f);
    mlkem_decode(&g, packed);
    for (unsigned i = 0; i < MLKEM_N; i++) {
        assert(g.coefficients[i] < MLKEM_Q && (f.coefficients[i] - g.coefficients[i]) % MLKEM_Q == 0);
    }
    mlkem_decompress_u(&f, packed);
    mlkem_compress_u(again, &f);
    assert(memcmp(packed, again, MLKEM_BYTES(MLKEM_DU)) == 0);
}

static void check_properties(void) {
    check_packing();
    check_kem(-1);
    assert(crypto_kem_check_pk(NULL, 0) == -1 && crypto_kem_check_sk(NULL, 0) == -1);
}
