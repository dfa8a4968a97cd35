"""A folder with no NIST API, and the manual's adapter for it."""

import pytest
import toy_folders as toys

import vexsaber
from vexsaber.support.errors import InputError
from vexsaber.support.paths import ROOT

HEADER = """#include <stddef.h>
#include <stdint.h>
void lib_keygen(int level, uint8_t *sk, uint8_t *pk, const uint8_t seed[32]);
size_t lib_sign(int level, uint8_t *sig, const uint8_t *sk,
                const uint8_t *m, size_t mlen, const uint8_t seed[32]);
int lib_verify(int level, const uint8_t *pk,
               const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen);
"""
# It has the shape of a signature scheme, and no security.
SOURCE = """#include <string.h>
#include "lib.h"
#include "sha2.h"
static void complete(uint8_t *sig, const uint8_t *pk, const uint8_t *m, size_t mlen) {
    uint8_t all[96];
    memcpy(all, sig, 32), memcpy(all + 32, pk, 32), sha256(all + 64, m, mlen), sha256(sig + 32, all, 96);
}
void lib_keygen(int level, uint8_t *sk, uint8_t *pk, const uint8_t seed[32]) {
    sha256(pk, seed, 32), memcpy(sk, pk, 32), memcpy(sk + 32, seed, 32);
}
size_t lib_sign(int level, uint8_t *sig, const uint8_t *sk,
                const uint8_t *m, size_t mlen, const uint8_t seed[32]) {
    return memcpy(sig, seed, 32), complete(sig, sk, m, mlen), 64;
}
int lib_verify(int level, const uint8_t *pk,
               const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen) {
    uint8_t again[64];
    return siglen == 64 && (memcpy(again, sig, 32), complete(again, pk, m, mlen), !memcmp(again, sig, 64));
}
"""
LIBRARY = {"lib.h": HEADER, "lib.c": SOURCE}


@pytest.mark.parametrize(
    ("files", "first"),
    [
        (LIBRARY, "no header in"),
        ({"lib.c": "int make_keys() { return 0; }"}, "defines neither"),
        (LIBRARY | {"api.h": toys.sizes("CRYPTO_", 32)}, "has 4 parameters"),
        (LIBRARY | {"a_cm4.s": ".thumb\n", "b_cm4.s": ".thumb\n"}, r"--exclude a_cm4\.s.* either: b_cm4\.s"),
    ],
    ids=["no sizes", "other names", "other parameters", "files for Arm"],
)
def test_the_first_error_points_to_the_adapter(tmp_path, files, first):
    with pytest.raises(InputError, match=f"(?s){first}.*no NIST API needs an adapter"):
        vexsaber.bench("any", "base", impl_dir=toys.written(tmp_path, files))


def test_the_manuals_adapter_is_measured(tmp_path):
    section = (ROOT / "docs" / "your-code.md").read_text().partition("## An adapter")[2]
    toys.written(tmp_path, {"adapter.c": section.partition("```c\n")[2].partition("```")[0]})
    folder = toys.written(tmp_path / "lib", LIBRARY)
    rows = vexsaber.bench("any", "base", impl_dir=folder, source=tmp_path / "adapter.c", seeds=1)
    assert [(row.scheme, row.op) for row in rows] == [("Lib-1", op) for op in ("keygen", "sign", "verify")]
