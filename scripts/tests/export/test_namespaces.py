"""Several schemes in one program, by `run` and from an export, under their own names and the plain ones."""

import hashlib
import re
import shutil
import subprocess

import pytest
from support import EXAMPLES, FULL, SCHEMES, make, vexsaber

from vexsaber.measure import program
from vexsaber.schemes import linking

KEMS = ("saber", "ml-kem-512", "ml-kem-768")
EXPORTED = ",".join([*KEMS, "ml-dsa-44"])
COINS = bytes([7]).ljust(96, b"\0")

PRINT_DIGEST = r"""
#include <stdio.h>
#include "hash/fips202.h"
static const uint8_t coins[96] = {7};
static uint8_t pk[2000], sk[3000];
static void show(size_t length) {
    uint8_t digest[32];
    sha3_256(digest, pk, length);
    printf("%02x%02x%02x%02x\n", digest[0], digest[1], digest[2], digest[3]);
}
"""


def key_digest(name):
    scheme = SCHEMES[name]
    return hashlib.sha3_256(scheme.keygen(COINS[: sum(scheme.keygen_draws)])[0]).hexdigest()[:8]


def digests(*arguments):
    return re.findall(r"^[0-9a-f]{8}$", vexsaber("run", *arguments), re.MULTILINE)


def make_key(prefix=""):
    return f"{prefix}crypto_kem_keypair_derand(pk, sk, coins); show({prefix.upper()}CRYPTO_PUBLICKEYBYTES);"


def every_kem_in_its_namespace():
    includes = "".join(f"#include <vexsaber/{name}.h>\n" for name in KEMS)
    calls = "".join(make_key(linking.prefix(SCHEMES[name])) for name in KEMS)
    return f'{includes}#include "api.h"\n{PRINT_DIGEST}int main(void) {{ {calls} {make_key()} }}\n'


def written(folder, text, name="mine.c"):
    (folder / name).write_text(text)
    return folder / name


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    vexsaber("export", "--scheme", EXPORTED, folder)
    return folder


def test_three_parameter_sets_give_their_own_keys_and_the_first_has_the_plain_names(tmp_path):
    file = written(tmp_path, every_kem_in_its_namespace())
    printed = digests(file, "--scheme", "ml-kem-768,saber", "--scheme", "ml-kem-512")
    assert printed == [*map(key_digest, KEMS), key_digest("ml-kem-768")]


def test_exported_libraries_link_together(exported):
    written(exported, every_kem_in_its_namespace())
    make(exported, "mine.elf", "SCHEME=ml-kem-512,saber,ml-kem-768,ml-dsa-44")
    assert digests(exported / "mine.elf") == [*map(key_digest, KEMS), key_digest("ml-kem-512")]


def test_the_example_signs_a_key_exchange(exported):
    shutil.copy(EXAMPLES / "signed_exchange.c", exported)
    make(exported, "signed_exchange.elf", "SCHEME=ml-kem-768 ml-dsa-44")
    assert "the same key" in vexsaber("run", exported / "signed_exchange.elf")


def test_a_kem_and_a_signature_keep_their_plain_names_and_share_their_hashing(tmp_path):
    kem = f'#include "api.h"\n{PRINT_DIGEST}int sign(void);\nint main(void) {{ {make_key()} return sign(); }}'
    signature = """#include "mldsa/api.h"
        static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], coins[32];
        int sign(void) { return crypto_sign_keypair_derand(pk, sk, coins) + (sizeof pk != 1312); }"""
    files = [written(tmp_path, kem), written(tmp_path, signature, "sign.c")]
    assert key_digest("saber") in vexsaber("run", *files, "--scheme", "saber,ml-dsa-44")
    image = program.build(files, program.Setup(FULL, [SCHEMES["saber"], SCHEMES["ml-dsa-44"]]))
    assert [function.name for function in image.functions].count("wipe_traces") == 1


@pytest.mark.parametrize(
    ("includes", "schemes", "complaint"),
    [
        (("mlkem/api.h", "mldsa/api.h"), "ml-kem-768,ml-dsa-44", "<vexsaber/NAME.h>"),
        (("mlkem/api.h",), "saber,ml-kem-768", "MLKEM_K"),
    ],
    ids=["two in one file", "not the first KEM"],
)
def test_a_header_that_would_give_wrong_sizes_is_refused(tmp_path, includes, schemes, complaint):
    file = written(tmp_path, "".join(f'#include "{name}"\n' for name in includes) + "int main(void) {}\n")
    assert complaint in vexsaber("run", file, "--scheme", schemes, status=2)


def test_no_function_of_a_program_stands_in_for_ours(exported):
    text = f"""#include <stdlib.h>
        #include "api.h"
        {PRINT_DIGEST}
        void copy_bytes(void) {{ exit(3); }}
        void secret_copy_if(void) {{ exit(4); }}
        int main(void) {{ {make_key()} }}
    """
    written(exported, text)
    make(exported, "mine.elf", "SCHEME=saber")
    assert key_digest("saber") in vexsaber("run", exported / "mine.elf")


@pytest.mark.parametrize(
    ("kernel", "prefix"), [("saber_sample", ""), ("wipe_traces", ""), ("mlkem_ntt", "ml_kem_512_")]
)
def test_a_program_that_defines_a_kernel_is_sent_to_an_implementation_folder(exported, kernel, prefix, capfd):
    includes = '#include "api.h"\n#include <vexsaber/ml-kem-512.h>\n'
    main = f"void {kernel}(void) {{}}\nint main(void) {{ {make_key(prefix)} }}\n"
    file = written(exported, includes + PRINT_DIGEST + main)
    printed = " ".join(vexsaber("run", file, "--scheme", "saber,ml-kem-512", status=2).split())
    assert re.search(f"defines {kernel}.* an implementation folder", printed)
    with pytest.raises(subprocess.CalledProcessError):
        make(exported, "mine.elf", "SCHEME=saber,ml-kem-512")
    assert re.search(f"in_an_implementation_folder.*definition of `{kernel}", capfd.readouterr().err)


def test_the_headers_serve_cpp(exported):
    text = f"""#include <vexsaber/ml-kem-768.h>
        #include <vexsaber/ml-dsa-44.h>
        #include <vexsaber/isa.h>
        #include "api.h"
        #include "common/randombytes.h"
        #include "platform/platform.h"
        {PRINT_DIGEST}
        int randombytes(uint8_t *out, size_t length) {{
            for (size_t i = 0; i < length; i++) out[i] = coins[i];
            return 0;
        }}
        int main() {{
            {make_key()}
            ml_kem_768_crypto_kem_keypair(pk, sk);
            show(ML_KEM_768_CRYPTO_PUBLICKEYBYTES);
            return ml_dsa_44_crypto_sign_verify(sk, 0, sk, 0, pk) + 1;
        }}
    """
    written(exported, text)
    make(
        exported,
        "mine.elf",
        "SCHEME=saber,ml-kem-768,ml-dsa-44",
        "CFLAGS=-x c++ -fno-exceptions -Wall -Werror",
    )
    assert digests(exported / "mine.elf") == [key_digest("saber"), key_digest("ml-kem-768")]


@pytest.mark.parametrize("name", SCHEMES)
def test_each_header_states_its_schemes_sizes(name):
    scheme = SCHEMES[name]
    text = linking.header(scheme, FULL)
    assert all(
        f"#define {linking.prefix(scheme).upper()}{macro} {size}\n" in text
        for macro, size in scheme.sizes.items()
    )
