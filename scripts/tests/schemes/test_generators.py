"""What generators state, what the C side makes of it, and misspelt names in an implementation."""

import pytest
from support import FULL, SCHEMES

from vexsaber import choose_soc, extensions, schemes
from vexsaber.build.compilation import Compilation
from vexsaber.build.firmware import build_server
from vexsaber.kernels.generated import HEADER, Assembly
from vexsaber.measure.trials import trials
from vexsaber.support.errors import InputError, VexSaberError

SCALAR_NTT = """
summary = "Mine"
sources = ["saber/impl/ntt/scalar.c"]
generators = ["vexsaber.kernels.saber.scalar_ntt:kernels"]
"""
OPTIONS = 'options = { layers = 8, product = "fastest" }\n'
DEEP_KERNEL = """
from vexsaber.kernels.scalar.emitter import Function, assembly

def kernels():
    code = Function("NAME")
    total, addend = code.arguments(2)
    copy = code.local(1536)
    for at in range(0, 512, 2):
        copy.store(2 * at, addend.load(at, "lh"))
    for at in range(0, 512, 2):
        total.store(at, total.load(at, "lh") + copy.load(2 * at), "sh")
    return RESULT
"""


def extension(tmp_path, family, manifest, **files):
    folder = tmp_path / "mine"
    (implementation := folder / "sw" / family / "impl" / "mine").mkdir(parents=True)
    (implementation / "impl.toml").write_text(manifest)
    (implementation / "mine.c").write_text(files.get("c", ""))
    (folder / "kernels.py").write_text(files.get("python", ""))
    return extensions.using(folder)


def deep_kernel(tmp_path, name="mlkem_add", result="assembly(code)"):
    python = DEEP_KERNEL.replace("NAME", name).replace("RESULT", result)
    return extension(tmp_path, "mlkem", 'summary = "Mine"\ngenerators = ["kernels:kernels"]', python=python)


def stacks_after_keygen(simulator, scheme, image):
    """The distinct ones, of two runs with other secrets."""
    stacks = set()
    for trial in trials(scheme, "keygen", seeds=2):
        with simulator(image.soc).start(image) as session:
            call = trial.run(session)
            stacks.add(session.read(call.stack_pointer - 20_000, 20_000))
    return stacks


@pytest.mark.parametrize(
    "result", ["assembly(code)", "''.join(assembly(code))"], ids=["stated", "plain text"]
)
def test_the_wipe_covers_a_deep_frame(simulator, tmp_path, result):
    with deep_kernel(tmp_path, result=result):
        scheme = schemes.catalogue()["ml-kem-512"]
        image = scheme.image(choose_soc("full"), "mine")
    assert len(stacks_after_keygen(simulator, scheme, image)) == 1


DEEP_C = """
#include "mlkem/poly.h"
static __attribute__((noinline)) void add(mlkem_poly *f, const mlkem_poly *addend, unsigned count) {
    volatile int16_t copy[LENGTH];
    for (unsigned i = 0; i < count; i++) copy[i] = addend->coefficients[i];
    for (unsigned i = 0; i < count; i++) f->coefficients[i] += copy[i];
}
static void (*volatile chosen)(mlkem_poly *, const mlkem_poly *, unsigned) = add;
void mlkem_add(mlkem_poly *f, const mlkem_poly *addend) {
    volatile char padding[900];
    padding[0] = 0;
    chosen(f, addend, MLKEM_N);
    padding[1] = padding[0];
}
"""
WITH_C = 'summary = "Mine"\nsources = ["mlkem/impl/mine/mine.c"]\n'


@pytest.mark.parametrize(
    ("length", "rest", "flags"),
    [
        ("3000", "", ()),
        ("MLKEM_N", "", ("-O0",)),
        ("MLKEM_N", "", ("-msave-restore", "-Os")),
        ("4 * count", "defines = { KERNEL_STACK_BYTES = 2048 }", ()),
    ],
    ids=["behind a pointer", "unoptimised", "saved by routines", "of a stated length"],
)
def test_the_wipe_covers_frames_of_c(simulator, tmp_path, length, rest, flags):
    with extension(tmp_path, "mlkem", WITH_C + rest, c=DEEP_C.replace("LENGTH", length)):
        scheme = schemes.catalogue()["ml-kem-512"]
        image = build_server(
            scheme.library(choose_soc("base"), "mine", Compilation(flags=flags)), choose_soc("base")
        )
    assert len(stacks_after_keygen(simulator, scheme, image)) == 1


@pytest.mark.parametrize(
    "c",
    [
        DEEP_C.replace("LENGTH", "4 * count"),
        "void mlkem_add(volatile int *f) { if (f[0]) { mlkem_add(f + 1); f[1] = 0; } }",
    ],
    ids=["an array of variable length", "recursion"],
)
def test_a_stack_that_cannot_be_measured_must_be_stated(tmp_path, c):
    with extension(tmp_path, "mlkem", WITH_C, c=c), pytest.raises(InputError, match="KERNEL_STACK_BYTES"):
        schemes.catalogue()["ml-kem-512"].library(choose_soc("base"), "mine")


def test_a_row_fuses_with_butterflies_alone():
    for setting, fuses in (("bitfield=off", True), ("helium=off", False)):
        facts = SCHEMES["saber"].library(FULL.with_settings([setting]), "ntt").generated[HEADER]
        assert ("VX_PROVIDES_saber_multiply_row " in facts) == fuses


def test_facts_survive_joining():
    first = Assembly("a\n").stating(frames={"f": 16}, sizes={"A_BYTES": 4}, fuses=["k"])
    text = "plain\n" + first + Assembly("b\n").stating(frames={"g": 48}, sizes={"A_BYTES": 2})
    assert text == "plain\na\nb\n"
    assert (text.frames, text.sizes, text.fuses) == ({"f": 16, "g": 48}, {"A_BYTES": 4}, {"f": ["k"]})


@pytest.mark.parametrize(
    ("rest", "complaint"),
    [
        ('options = { layers = 8, prodcut = "barrett" }', "no generator has the option 'prodcut'.*product"),
        ("options = { layers = 8, modmul = true }", "no generator has the option 'modmul'"),
        ('options = { layers = 8, product = "barret" }', "cannot be 'barret'; choose from 'barrett'"),
        ('options = { layers = 8, lean = "false" }', "cannot be 'false'; give true or false"),
        ("", "asks for 'layers'"),
        (OPTIONS + "defines = { SABER_LEEN = 1 }", "macro SABER_LEEN .* mean SABER_LEAN"),
        (OPTIONS + "defines = { SABER_SECRET_BYTES = 512 }", "less than the 1024 that a generator needs"),
    ],
)
def test_a_mistake_in_a_manifest(tmp_path, rest, complaint):
    with extension(tmp_path, "saber", SCALAR_NTT + rest), pytest.raises(VexSaberError, match=complaint):
        schemes.catalogue()["lightsaber"].image(choose_soc("base"), "mine")


def test_a_kernel_that_the_strategy_never_calls(tmp_path):
    lean = WITH_C + "defines = { MLKEM_LEAN = 1 }"
    mine = extension(tmp_path, "mlkem", lean, c="void mlkem_dot(void) {}")
    with mine, pytest.raises(InputError, match=r"mlkem_dot, which .* never calls"):
        schemes.catalogue()["ml-kem-512"].library(choose_soc("base"), "mine")


def test_a_misspelt_name_among_the_fused(tmp_path):
    mine = deep_kernel(tmp_path, result="assembly(code).stating(fuses=['mlkem_subtrakt'])")
    with mine, pytest.raises(InputError, match="fuses 'mlkem_subtrakt'"):
        schemes.catalogue()["ml-kem-512"].library(choose_soc("base"), "mine")


def test_a_misspelt_kernel(tmp_path):
    with deep_kernel(tmp_path, "mlkem_ad"), pytest.raises(InputError, match=r"mlkem_ad .* mean mlkem_add\?"):
        schemes.catalogue()["ml-kem-512"].library(choose_soc("base"), "mine")


def library_with_c(tmp_path, c, family="mlkem"):
    manifest = f'summary = "Mine"\nrank = 1000\nsources = ["{family}/impl/mine/mine.c"]'
    with extension(tmp_path, family, manifest, c=c):
        return schemes.catalogue()["ml-kem-512"].library(choose_soc("base"))


@pytest.mark.parametrize(
    "c",
    [
        "void mlkem_subtrakt(void) {}",
        "void\nmlkem_subtrakt (void)\n{\n}",
        "void mlkem_subtrakt(void);\nvoid mlkem_subtrakt(void) {}",
        "int a; __attribute__((noinline)) void mlkem_subtrakt(void (*f)(void)) { f(); }",
        "void MLKEM_SUBTRACT(void) {}",
    ],
)
def test_a_misspelt_function_in_c(tmp_path, c):
    with pytest.raises(InputError, match="mean mlkem_subtract"):
        library_with_c(tmp_path, c)


def test_a_misspelt_function_in_a_backend(tmp_path):
    with pytest.raises(InputError, match="mean wipe_traces"):
        library_with_c(tmp_path, "void wipe_trace(void) {}", "common")


@pytest.mark.parametrize(
    "c",
    [
        "void my_own_helper(void) {}",
        "void mlkem_subtrakt(void) {}\nvoid mlkem_subtract(void) { mlkem_subtrakt(); }",
    ],
)
def test_other_functions_are_the_users_own(tmp_path, c):
    assert "mine.c" in [file.name for file in library_with_c(tmp_path, c).files]


def test_a_function_named_like_a_kernel_must_replace_one(tmp_path):
    with pytest.raises(InputError, match="mlkem_something_else that replaces none of the scheme's"):
        library_with_c(tmp_path, "void mlkem_something_else(void) {}")
