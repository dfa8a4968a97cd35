"""An implementation's own kernel is what runs, also beside our fused kernels and the units."""

import re

import pytest
from support import FULL, SCHEMES, case

from vexsaber import extensions, schemes
from vexsaber.schemes import linking
from vexsaber.support.paths import SW
from vexsaber.targets import Simulator

COUNTING = """
    .global {name}, calls
    {name}: la t0, calls; lw t1, 0(t0); addi t1, t1, 1; sw t1, 0(t0); tail {portable}
    .data; calls: .word 0
"""
# How often the three operations must call each kernel, with one attempt at signing.
LEAST_CALLS = {
    ("lightsaber", "toeplitz"): {"round": 6, "unpack_13": 12},
    ("lightsaber", "ntt"): {"unpack_10": 6},
    ("ml-kem-512", "ntt"): {"ntt": 10, "reject": 36, "decompress_message": 2},
    ("ml-kem-512", "lean"): {"multiply_add": 18},
    ("ml-dsa-44", "ntt"): {
        **{"ntt": 30, "intt": 24, "multiply": 16, "dot": 12, "add": 12, "subtract": 8, "exceeds": 16},
        **{"decompose": 8, "power2round": 4, "pack_t0": 4, "make_hints": 4, "reject": 240},
        **{"reject_nibbles": 8, "pack_small": 8, "pack_z": 4},
        **{"unpack_small": 16, "unpack_z": 16, "unpack_t0": 4, "unpack_t1": 4},
    },
}
QUICK = "saber_round", "mlkem_ntt", "mlkem_reject", "mldsa_make_hints"


def cases():
    for (scheme, impl), kernels in LEAST_CALLS.items():
        for kernel, calls in kernels.items():
            name = f"{SCHEMES[scheme].family}_{kernel}"
            yield case(scheme, impl, name, calls, slow=name not in QUICK)


def write_implementation(folder, scheme, impl, name):
    """A copy of ours with one more kernel, which is the portable one behind a counter."""
    family = SW / scheme.family
    (own := folder / "sw" / scheme.family / "impl" / "mine").mkdir(parents=True)
    numbered = {
        each: f"copy_{n}" for n, each in enumerate(sorted(linking.library(scheme, FULL, impl).kernels()))
    }
    lines = [
        "#pragma GCC visibility push(hidden)",
        *(f"#define {old} {new}" for old, new in numbered.items()),
    ]
    lines += [f'#include "{file}"' for file in (family / "arithmetic.c", family / "steps.c") if file.exists()]
    (own / "portable.c").write_text("\n".join([*lines, ""]))
    (own / "counting.S").write_text(COUNTING.format(name=name, portable=numbered[name]))
    manifest = (family / "impl" / impl / "impl.toml").read_text()
    sources = [f"{scheme.family}/impl/mine/{file}" for file in ("portable.c", "counting.S")]
    if listed := re.search(r'\A(?:(?!\[).*\n)*?(sources = \["(.*)"\]\n)', manifest):
        manifest, sources = manifest.replace(listed[1], "", 1), [*sources, listed[2]]
    (own / "impl.toml").write_text(f"sources = {sources}\n{manifest}")


@pytest.mark.parametrize(("scheme", "impl", "name", "calls"), [*cases()])
def test_it_runs_wherever_the_scheme_does_that_step(tmp_path, scheme, impl, name, calls):
    write_implementation(tmp_path / "mine", SCHEMES[scheme], impl, name)
    with extensions.using(tmp_path / "mine") as path:
        image = schemes.catalogue()[scheme].image(FULL.on(path), "mine")
    with Simulator(FULL).start(image) as session:
        SCHEMES[scheme].exercise(session, 1)
        assert session.read_word(image.address("calls")) >= calls
