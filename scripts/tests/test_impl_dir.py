"""`--impl-dir`, on a folder in the style of PQClean."""

import json
import shutil

import pytest
from support import FIRMWARE, vexsaber


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIRMWARE / "their_saber", tmp_path / "their saber")


def bench(folder, *options, status=0):
    return vexsaber(
        "bench", "--scheme", "lightsaber", "--soc", "full", "--impl-dir", folder, *options, status=status
    )


def test_it_is_checked_and_measured_beside_ours(folder, tmp_path):
    (folder / "speed.c").write_text('int main(void) { __asm__("rdtsc"); }\n')
    (folder / "randombytes.h").write_text(
        '#include "compat.h"\n#define randombytes PQCLEAN_randombytes\nint randombytes();\n'
    )
    (folder / "outer.c").write_text('#include "inner.c"\n')
    (folder / "inner.c").write_text("int defined_once = 1;\n")
    (folder / "plain.s").write_text("# if this is a comment, all is well\n")
    (folder / "rng.c").write_text("#include <openssl/aes.h>\n")
    bench(folder, "--json", tmp_path / "out.json", "--profile")
    rows = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [row["impl"] for row in rows] == ["ntt"] * 3 + ["their saber/"] * 3
    assert rows[3]["profile"]["pipes"]["Keccak"] > 0


@pytest.mark.parametrize(
    ("file", "right", "wrong", "status", "complaint"),
    [
        ("kem.c", "return 0;", "return 0", 2, "Compiling kem.c failed"),
        ("kem.c", "+ 4) >> 3", "+ 3) >> 3", 1, "pk from keygen differs at byte"),
        ("kem.c", "uint8_t seed[32];", "uint8_t seed[200000];", 1, "ran out of RAM"),
        ("api.h", "672", "992", 2, "makes CRYPTO_PUBLICKEYBYTES 992, but lightsaber takes 672"),
    ],
)
def test_each_failure_is_reported_as_such(folder, file, right, wrong, status, complaint):
    (folder / file).write_text((folder / file).read_text().replace(right, wrong, 1))
    assert complaint in bench(folder, status=status)


def test_a_folder_without_a_scheme(tmp_path):
    assert "has no api.h" in bench(tmp_path, status=2)
