"""What generators state, what the C side makes of it, and misspelt names in an implementation."""

import pytest
from support import BASE, FULL, SCHEMES

from vexsaber import extensions, schemes
from vexsaber.errors import InputError, VexSaberError
from vexsaber.kernels.generated import HEADER, Assembly, header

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


@pytest.mark.parametrize(
    "result", ["assembly(code)", "''.join(assembly(code))"], ids=["stated", "plain text"]
)
def test_the_wipe_covers_a_deep_frame(simulator, tmp_path, result):
    with deep_kernel(tmp_path, result=result):
        scheme = schemes.catalogue()["ml-kem-512"]
        image = scheme.image(FULL, "mine")
    stacks = set()
    for run in next(scheme.twins()).runs[:2]:
        with simulator(FULL).start(image) as session:
            call = run(session)
            stacks.add(session.read(call.stack_pointer - 12_000, 12_000))
    assert len(stacks) == 1


def test_a_row_fuses_with_butterflies_alone():
    for setting, fuses in (("bitfield=off", 1), ("helium=off", 0)):
        facts = SCHEMES["saber"].library(FULL.with_settings([setting]), "ntt").generated[HEADER]
        assert f"#define VX_FUSES_ROW {fuses}\n" in facts


def test_facts_survive_joining():
    first = Assembly("a\n").stating(frames={"f": 16}, sizes={"A_BYTES": 4})
    text = first + Assembly("b\n").stating(fuses=["finish"]) + "addi sp, sp, -48\n"
    assert text == "a\nb\naddi sp, sp, -48\n"
    lines = header([text], []).replace("#define ", "").splitlines()
    assert {"VX_FRAME_BYTES 48", "VX_PROVIDES_f 1", "VX_FUSES_FINISH 1", "A_BYTES 4"} <= set(lines)
    with pytest.raises(InputError, match="cannot fuse 'rows'"):
        first.stating(fuses=["rows"])


@pytest.mark.parametrize(
    "text",
    [
        "addi sp, sp, -48\n" + Assembly().stating(sizes={"A_BYTES": 4}),
        Assembly("addi sp, sp, -48\n").stating(sizes={"A_BYTES": 4}),
        Assembly().stating(sizes={"A_BYTES": 4}, frames={"f": 48}) + Assembly().stating(sizes={"A_BYTES": 2}),
    ],
    ids=["plain text first", "an unstated frame", "two sizes"],
)
def test_no_fact_is_lost(text):
    assert {"#define VX_FRAME_BYTES 48", "#define A_BYTES 4"} <= set(header([text], []).splitlines())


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
        schemes.catalogue()["lightsaber"].image(BASE, "mine")


def test_a_misspelt_kernel(tmp_path):
    with deep_kernel(tmp_path, "mlkem_ad"), pytest.raises(InputError, match=r"mlkem_ad .* mean mlkem_add\?"):
        schemes.catalogue()["ml-kem-512"].library(BASE, "mine")


def library_with_c(tmp_path, c, family="mlkem"):
    manifest = f'summary = "Mine"\nrank = 1000\nsources = ["{family}/impl/mine/mine.c"]'
    with extension(tmp_path, family, manifest, c=c):
        return schemes.catalogue()["ml-kem-512"].library(BASE)


@pytest.mark.parametrize(
    "c",
    [
        "void mlkem_subtrakt(void) {}",
        "void\nmlkem_subtrakt (void)\n{\n}",
        "void mlkem_subtrakt(void);\nvoid mlkem_subtrakt(void) {}",
        "static int a; __attribute__((noinline)) void mlkem_subtrakt(void (*f)(void)) { f(); }",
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
    assert library_with_c(tmp_path, c).files[-1].name == "mine.c"


def test_a_function_named_like_a_kernel_must_replace_one(tmp_path):
    with pytest.raises(InputError, match="mlkem_something_else that replaces none of the scheme's"):
        library_with_c(tmp_path, "void mlkem_something_else(void) {}")
