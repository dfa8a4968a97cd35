"""A folder's own definitions are the ones that run, and its functions need return no status."""

import pytest
import toy_folders as toys
from support import BASE, FULL, SCHEMES, edit, their_saber
from support import vexsaber as command

import vexsaber
from vexsaber.schemes.interface import Parameter
from vexsaber.schemes.outside.building import Build
from vexsaber.schemes.outside.images import image_of, linked
from vexsaber.schemes.outside.settings import Folder, chosen_code
from vexsaber.schemes.outside.sizes import read_interface
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Out, Simulator

ANY_ON_BASE = "--scheme", "any", "--soc", "base", "--impl-dir"
# Each takes a time that depends on the bytes.
SLOW_FOR_ODD = "for (volatile int odd = {} & 1; odd; odd--) {{}}"
MEMCPY = f"""#include <stddef.h>
void *memcpy(void *out, const void *in, size_t length) {{
    for (size_t i = 0; i < length; i++) {{
        {SLOW_FOR_ODD.format("((const char *)in)[i]")}
        ((volatile char *)out)[i] = ((const char *)in)[i];
    }}
    return out;
}}
"""
POPCOUNT = f"int __popcountsi2(unsigned x) {{ {SLOW_FOR_ODD.format('x')} return 0; }}\n"
COPYING = "volatile size_t length = N; memcpy(again, sk, length);"
COUNTING = "volatile int count = __builtin_popcount(sk[0] ^ sk[1] ^ sk[2]);"


def decapsulating_with(statement, folder, files):
    toys.written(toys.pqclean(folder), files)
    edit(folder / "kem.c", "    add_pad(message, ct", f"    {statement}\n    add_pad(message, ct")
    return folder


def image(folder, **options):
    build = Build(*chosen_code(folder, **options).folders, BASE)
    return linked(build, read_interface(build)[0].functions.values())


@pytest.mark.parametrize(
    ("statement", "text", "name"),
    [(COPYING, MEMCPY, "memcpy"), (COUNTING, POPCOUNT, "__popcountsi2")],
    ids=["memcpy", "libgcc"],
)
def test_leaks_sees_a_subfolders_version_of_a_library_function(tmp_path, statement, text, name):
    folder = decapsulating_with(statement, tmp_path, {"port/own.c": text})
    said = command("leaks", *ANY_ON_BASE, folder, "--op", "decaps", status=1)
    assert "in decaps, a secret decides" in said and name in said


@pytest.mark.parametrize("name", ["__helper", "toy_randombytes", "malloc", "abort"])
def test_an_included_folders_definition_is_built_in(tmp_path, name):
    folder = decapsulating_with(f"void {name}(); {name}();", tmp_path / "toy", {})
    common = toys.written(tmp_path / "common", {"own.c": f"int witness; void {name}() {{ witness++; }}"})
    assert "witness" in image(folder, include=common, cflags="-fno-builtin").symbols


@pytest.mark.parametrize(
    ("statement", "file", "text", "complaint"),
    [
        (COPYING, "port/own.c", MEMCPY + "}", r"(?s)port/own\.c:\d+.*--exclude own\.c"),
        (COUNTING, "port/own.S", "__popcountsi2:\n  rte\n", r"(?s)port/own\.S:\d+.*--exclude own\.S"),
        (COPYING, "own.c", MEMCPY + "int main(void) { return 0; }", "defines memcpy.*has a main"),
        (COPYING, "own.c", MEMCPY + "int randombytes(void) { return 0; }", "defines memcpy.*randombytes"),
        (COPYING, "own.c", "#pragma weak memcpy\n" + MEMCPY, "defines memcpy.*strong"),
        (
            "void *malloc(size_t); void *volatile block = malloc(1);",
            "port/own.c",
            "void *sbrk(int bytes) { return 0; }\nvoid *_sbrk(int bytes) { return 0; }",
            r"defines _?sbrk.*--source \S+/port/own\.c",
        ),
    ],
    ids=["broken C", "broken assembly", "program", "generator", "weak", "called by the library"],
)
def test_a_definition_that_is_not_built_in_is_an_error(tmp_path, statement, file, text, complaint):
    folder = decapsulating_with(statement, tmp_path, {file: text})
    with pytest.raises(InputError, match=complaint):
        image(folder)
    image(folder, exclude="own.*")


@pytest.mark.parametrize(
    "header", [{}, {"fips202.h": "void shake128(), shake256();"}], ids=["ours", "theirs"]
)
def test_one_helper_of_ours_does_not_bring_another_in_the_place_of_the_users(tmp_path, header):
    toys.written(tmp_path, header)
    folder = decapsulating_with("shake128(again, 1, sk, 1);", tmp_path, {"hash/own.c": "void shake256() {}"})
    with pytest.raises(InputError, match=r"own\.c defines shake256"):
        image(folder)


def test_our_header_does_not_hide_the_users_function(tmp_path):
    folder = toys.signature(tmp_path / "toy")
    files = {"sha2.h": "void sha256();", "sha2.c": '#include "sha2.h"\nvoid sha256() {}'}
    common = toys.written(tmp_path / "common", files)
    with pytest.raises(InputError, match=r"sha2\.c defines sha256.*--include DIR"):
        image(folder, source=common / "sha2.c")
    assert "vx_sha256_finish" not in image(folder, include=common).symbols


def test_a_folder_may_declare_nists_randombytes_before_it_includes_ours(tmp_path):
    declared = "void randombytes(unsigned char *, unsigned long long);\n#include <string.h>"
    edit(toys.signature(tmp_path) / "sign.c", "#include <string.h>", declared)
    assert "crypto_sign_keypair" in image(tmp_path).symbols


def test_a_program_gets_the_same_check(tmp_path):
    folder = decapsulating_with("", tmp_path / "toy", {"port/own.c": MEMCPY + "}"})
    program = "#include <string.h>\nchar a[9], b[9];\nint main(int n) { memcpy(a, b, n & 7); }"
    toys.written(tmp_path, {"main.c": program})
    assert "port/own.c" in command(
        "build",
        tmp_path / "main.c",
        "--impl-dir",
        folder,
        "--soc",
        "base",
        "--out",
        tmp_path / "out",
        status=2,
    )


def test_what_the_scheme_never_reaches_is_no_error(tmp_path):
    files = {"port/start.S": ".global _start\n_start: ret\n", "test/x86.c": 'void f() { puts("memcpy: "); }}'}
    assert image(decapsulating_with(COPYING, tmp_path, files)).without_status == set()


# A void function leaves any value in the register of the status.
LEAVES_A_VALUE = "{ int (*volatile f)(int) = abs; f(7); return; }"


def without_statuses(file, *heads):
    text = file.read_text()
    for head in heads:
        before, _, rest = text.partition(f"int {head}")
        text = f"{before}nothing {head}{rest.replace('return 0;', LEAVES_A_VALUE, 1)}"
    file.write_text(f"#include <stdlib.h>\ntypedef void nothing;\n{text}")


def test_a_kem_whose_operations_return_void(tmp_path):
    folder = toys.pqclean(tmp_path / "toy")
    without_statuses(folder / "kem.c", "KEYGEN", "ENCAPS", "DECAPS")
    rows = vexsaber.bench("any", "base", impl_dir=folder, seeds=1)
    assert [row.op for row in rows] == ["keygen", "encaps", "decaps"]
    answers = toys.written(tmp_path, {"toy.rsp": toys.kem_answers(1)}) / "toy.rsp"
    command("kat", answers, *ANY_ON_BASE, folder)
    assert "toy/: no leak found" in command("leaks", *ANY_ON_BASE, folder)


def test_a_status_still_counts_beside_a_void_function(tmp_path):
    folder = toys.pqclean(tmp_path)
    without_statuses(folder / "kem.c", "KEYGEN")
    edit(folder / "kem.c", "return 0;", "\n#ifdef __riscv\nreturn 3;\n#endif\nreturn 0;")
    with pytest.raises(ResultError, match="the status of encaps is 3"):
        vexsaber.bench("any", "base", impl_dir=folder, seeds=1)


def test_a_void_function_of_one_of_our_schemes(tmp_path):
    folder = their_saber(tmp_path / "saber")
    without_statuses(folder / "kem.c", "THEIRS_crypto_kem_keypair")
    edit(folder / "api.h", "int THEIRS_crypto_kem_keypair", "void THEIRS_crypto_kem_keypair")
    scheme = SCHEMES["lightsaber"]
    keys = Out(scheme.pk_bytes), Out(scheme.sk_bytes)
    with Simulator(FULL).start(image_of(Folder.at(folder), scheme, FULL)) as session:
        assert session.call("crypto_kem_keypair", *keys, coins=bytes(96)).value == 0


def test_a_header_says_that_assembly_returns_void(tmp_path):
    folder = toys.pqclean(tmp_path)
    edit(folder / "kem.c", "int KEYGEN", "int inner")
    entry = "PQCLEAN_TOY_crypto_kem_keypair"
    toys.written(folder, {"entry.S": f".global {entry}\n{entry}: tail inner\n"})
    assert image(folder).without_status == set()
    toys.written(folder, {"kem.h": f"void {entry}(uint8_t *pk, uint8_t *sk);"})
    built = image(folder)
    assert built.without_status == {built.address(entry)}


def test_signing_may_return_void_but_verifying_may_not(tmp_path):
    folder = toys.signature(tmp_path)
    edit(folder / "sign.c", "return CONTEXT_LENGTH;", "return 0;")
    without_statuses(folder / "sign.c", "crypto_sign_keypair", "crypto_sign_signature")
    assert len(vexsaber.bench("any", "base", impl_dir=folder, seeds=1)) == 3
    edit(folder / "sign.c", "int crypto_sign_verify", "void crypto_sign_verify")
    edit(folder / "sign.c", "return siglen !=", "(void)siglen; siglen !=")
    with pytest.raises(InputError, match="returns void, so it cannot reject"):
        vexsaber.bench("any", "base", impl_dir=folder, seeds=1)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_parameters_are_seen_through_typedefs(tmp_path, compiler):
    folder = toys.signature(tmp_path)
    edit(
        folder / "sign.c",
        "#define SALT",
        "typedef const uint8_t *key;\ntypedef uint64_t count;\n#define SALT",
    )
    edit(
        folder / "sign.c", "unsigned long long mlen,\n                const uint8_t *sk", "count mlen, key sk"
    )
    build = Build(*chosen_code(folder, define="NIST", compiler=compiler).folders, BASE)
    interface, _ = read_interface(build)
    assert interface.parameters["sign"] == [
        *[Parameter.POINTER] * 3,
        Parameter.WIDE_LENGTH,
        Parameter.POINTER,
    ]
