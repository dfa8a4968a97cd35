"""`--impl-dir`, on a folder in the style of PQClean."""

import json

import pytest
from support import BASE, FIRMWARE, SCHEMES, edit, their_saber, vexsaber

from vexsaber.schemes.outside.images import image_of
from vexsaber.schemes.outside.settings import Folder
from vexsaber.support.errors import InputError


@pytest.fixture
def folder(tmp_path):
    return their_saber(tmp_path / "their saber")


def bench(folder, *options, status=0):
    return vexsaber(
        "bench", "--scheme", "lightsaber", "--soc", "full", "--impl-dir", folder, *options, status=status
    )


@pytest.mark.slow
def test_it_is_checked_and_measured_beside_ours(folder, tmp_path):
    (folder / "speed.c").write_text('int main(void) { __asm__("rdtsc"); }\n')
    (folder / "randombytes.h").write_text(
        '#include "compat.h"\n#define randombytes PQCLEAN_randombytes\nint randombytes();\n'
    )
    (folder / "outer.c").write_text('#include "inner.c"\n')
    (folder / "inner.c").write_text("int defined_once = 1;\n")
    (folder / "plain.s").write_text("# if this is a comment, all is well\n")
    (folder / "rng.c").write_text("#include <openssl/aes.h>\n")
    bench(folder, "--json", tmp_path / "out.json", "--profile", "--seeds", 1)
    rows = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [row["impl"] for row in rows] == ["toeplitz"] * 3 + ["their saber/"] * 3
    assert rows[3]["profile"]["pipes"]["Keccak"] > 0


@pytest.mark.parametrize(
    ("file", "right", "wrong", "status", "complaint"),
    [
        ("kem.c", "return 0;", "return 0", 2, "Compiling kem.c failed"),
        ("kem.c", "+ 4) >> 3", "+ 3) >> 3", 1, "pk from keygen differs at byte"),
        ("kem.c", "uint8_t seed[32];", "uint8_t seed[200000];", 1, "--set ram=KIB gives more"),
        ("kem.c", "shake128(pk + 640", "pk[-72] = 1, shake128(pk + 640", 1, "offset -72 of argument 1"),
        ("api.h", "672", "992", 2, "makes CRYPTO_PUBLICKEYBYTES 992, but lightsaber takes 672"),
    ],
)
def test_each_failure_is_reported_as_such(folder, file, right, wrong, status, complaint):
    edit(folder / file, right, wrong)
    assert complaint in bench(folder, status=status)


def test_kat_tries_a_forgery_with_its_first_case(folder, tmp_path):
    edit(folder / "kem.c", "memcmp(again, ct, 736)", "memcmp(again + 320, ct + 320, 416)")
    answer = SCHEMES["lightsaber"].answer(1)
    file = tmp_path / "decaps.rsp"
    file.write_text(
        "count = 0\n" + "".join(f"{name} = {answer[name].hex()}\n" for name in ("sk", "ct", "ss"))
    )
    report = vexsaber("kat", file, "--scheme", "lightsaber", "--impl-dir", folder, status=1)
    assert "a ciphertext forged in byte 0: the ss of an invalid ciphertext differs" in report


@pytest.mark.slow
def test_kat_takes_a_folder_that_lacks_an_operation(folder, tmp_path):
    edit(folder / "kem.c", "crypto_kem_enc(", "unfinished(")
    answer, file = SCHEMES["lightsaber"].answer(1), tmp_path / "decaps.rsp"
    file.write_text(
        "count = 0\n" + "".join(f"{name} = {answer[name].hex()}\n" for name in ("sk", "ct", "ss"))
    )
    assert "1 of 1 cases passed" in vexsaber("kat", file, "--scheme", "lightsaber", "--impl-dir", folder)


@pytest.mark.slow
def test_kat_refuses_a_folder_that_knows_only_the_keys_of_the_file(tmp_path):
    scheme = SCHEMES["ml-kem-512"]
    answer = scheme.answer(0)
    pk, sk, coins = answer["pk"], answer["sk"], scheme.coins(answer["seed"])[0]
    (tmp_path / "kem.c").write_text(
        f"#include <string.h>\nstatic const char keys[] = {{{', '.join(map(str, pk + sk))}}};\n"
        "int my_crypto_kem_keypair(char *pk, char *sk) {\n"
        "memcpy(pk, keys, 800); memcpy(sk, keys + 800, 1632); return 0; }\n"
    )
    case = {"tcId": 1, "d": coins[:32].hex(), "z": coins[32:].hex(), "ek": pk.hex(), "dk": sk.hex()}
    group = {"tgId": 1, "testType": "AFT", "parameterSet": "ML-KEM-512", "tests": [case]}
    file = tmp_path / "keygen.json"
    file.write_text(
        json.dumps({"algorithm": "ML-KEM", "mode": "keyGen", "revision": "FIPS203", "testGroups": [group]})
    )
    options = "--scheme", "ml-kem-512", "--soc", "base", "--impl-dir", tmp_path
    assert "seed 1: pk from keygen differs" in vexsaber("kat", file, *options, status=1), "it knows one key"
    with pytest.raises(InputError, match="--function OP=NAME"):
        image_of(Folder.at(tmp_path), scheme, BASE)


@pytest.mark.slow
def test_kat_takes_the_keys_of_a_folder_that_signs_without_a_context(tmp_path):
    (tmp_path / "sign.c").write_text(
        "int crypto_sign_keypair(char *pk, char *sk) { return 0; }\n"
        "int crypto_sign_signature(char *s, unsigned *n, char *m, unsigned mn, char *sk) { return 0; }\n"
        "int crypto_sign_verify(char *s, unsigned n, char *m, unsigned mn, char *pk) { return 0; }\n"
    )
    folder, scheme = Folder.at(tmp_path), SCHEMES["ml-dsa-44"]
    symbols = image_of(folder, scheme, BASE, may_lack_functions=True).symbols
    assert [name for name in scheme.api if name in symbols] == ["crypto_sign_keypair"]
    with pytest.raises(InputError, match="--scheme any takes other forms"):
        image_of(folder, scheme, BASE)


@pytest.mark.slow
def test_a_subfolder_does_not_hide_the_c_library(folder):
    (folder / "windows").mkdir()
    (folder / "windows" / "stdint.h").write_text("#error only for old compilers\n")
    assert image_of(Folder.at(folder), SCHEMES["lightsaber"], BASE).address("crypto_kem_dec")


@pytest.mark.slow
def test_the_example_as_it_is():
    options = "--scheme", "lightsaber", "--soc", "base", "--impl-dir", FIRMWARE / "their_saber", "--limit", 1
    assert "1 of 1 cases passed" in vexsaber("kat", *options)


def test_a_folder_without_a_scheme(tmp_path):
    assert "has no C or assembly sources" in bench(tmp_path, status=2)
