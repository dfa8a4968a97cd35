"""The edge cases pass sound code, and find the faults of edge_faults.py.

A scheme has one build of our portable C for this computer, in which a variable switches one fault on.
"""

import ctypes
import functools
from collections import defaultdict
from dataclasses import replace
from types import SimpleNamespace

import pytest
from edge_faults import FAULTS, PRELUDE
from support import BASE, FULL, SCHEMES, case

from vexsaber import vectors
from vexsaber.build.includes import text_folder
from vexsaber.build.native import build_native
from vexsaber.schemes.cases import Untested
from vexsaber.schemes.edges import mldsa as mldsa_edges
from vexsaber.schemes.edges.mlkem import HASH_CHECK, MODULUS_CHECK
from vexsaber.schemes.forging import flipped
from vexsaber.support.errors import ResultError
from vexsaber.support.paths import SW
from vexsaber.targets import Emulator, In, Simulator

PLANTED = {"mlkem": SCHEMES["ml-kem-512"], "saber": SCHEMES["lightsaber"], "mldsa": SCHEMES["ml-dsa-44"]}
KEM = PLANTED["mlkem"]
RANDOMBYTES = """
#include <string.h>
const unsigned char *coins;
int randombytes(unsigned char *out, size_t length) { memcpy(out, coins, length); coins += length; return 0; }
"""


def with_faults(family):
    """The texts of the family's files. Fault n, from 1, is on while `fault` is n."""
    texts = {str(file.relative_to(SW)): file.read_text() for file in (SW / family).rglob("*.[ch]")}
    switches = defaultdict(str)
    for number, fault in enumerate(FAULTS[family].values(), 1):
        for file, piece, wrong in fault.edits:
            switches[f"{family}/{file}", piece] += f"fault == {number} ? ({wrong}) : "
    for (file, piece), switch in switches.items():
        before, right, after = piece.split("`")
        assert before + right + after in texts[file], piece
        texts[file] = texts[file].replace(before + right + after, f"{before}({switch}({right})){after}")
    return {file: f'#include "prelude.h"\n{text}' for file, text in texts.items()}


@functools.cache
def library(scheme):
    folder = text_folder({"prelude.h": PRELUDE, **with_faults(scheme.family)})
    ours, family = scheme.library(BASE, "ref"), SW / scheme.family
    planted = replace(
        ours,
        files=[folder / file.relative_to(SW) if file.is_relative_to(family) else file for file in ours.files],
        generated={**ours.generated, "randombytes.c": RANDOMBYTES},
        includes=[folder],
        flags=["-O1", "-w"],
    )
    return ctypes.CDLL(str(build_native(planted, BASE.path, ["-shared"])))


class NativeSession:
    """It shows NIST's API alone, so coins go through randombytes, and no key is checked apart."""

    def __init__(self, scheme, fault=None):
        self._library, self.image = library(scheme), SimpleNamespace(symbols=scheme.api)
        self._fault = [None, *FAULTS[scheme.family]].index(fault)

    def call(self, function, *arguments, coins=b""):
        assert function in self.image.symbols
        ctypes.c_int.in_dll(self._library, "fault").value = self._fault
        ctypes.c_char_p.in_dll(self._library, "coins").value = coins
        # With room for this computer's wider size_t.
        passed = [
            ctypes.c_size_t(each)
            if isinstance(each, int)
            else ctypes.create_string_buffer(each.data + bytes(8))
            for each in arguments
        ]
        value = self._library[function](*passed)
        written = [pair for pair in zip(arguments, passed, strict=True) if not isinstance(pair[0], int | In)]
        return SimpleNamespace(
            function=function, value=value, outputs=[buffer.raw[: len(out.data)] for out, buffer in written]
        )


def run(cases, session):
    for each in cases:
        each.run(session)


def named(scheme, words):
    cases = [each for each in scheme.edge_cases() if words in each.name]
    assert cases
    return cases


@pytest.mark.parametrize("scheme", PLANTED.values(), ids=PLANTED)
def test_without_a_fault_every_case_passes(scheme):
    run(scheme.edge_cases(), NativeSession(scheme))
    assert not scheme.missing_checks(NativeSession(scheme))
    assert len({each.name for each in scheme.edge_cases()}) == len(scheme.edge_cases())


@pytest.mark.parametrize(
    ("family", "fault"),
    [(family, name) for family in FAULTS for name in FAULTS[family] if FAULTS[family][name].case],
)
def test_a_fault_fails_the_case_of_its_edge(family, fault):
    scheme = PLANTED[family]
    with pytest.raises(ResultError):
        run(named(scheme, FAULTS[family][fault].case), NativeSession(scheme, fault))


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("no modulus check", MODULUS_CHECK),
        ("a modulus check that allows q", MODULUS_CHECK),
        ("a modulus check of one polynomial", MODULUS_CHECK),
        ("no hash check", HASH_CHECK),
        ("a hash check of 16 bytes", HASH_CHECK),
    ],
)
def test_a_missing_check_is_named_and_fails_no_case(fault, check):
    assert KEM.missing_checks(NativeSession(KEM, fault)) == [check]
    run(KEM.edge_cases(), NativeSession(KEM, fault))


@pytest.mark.parametrize(("fault", "op"), [("no modulus check", "encaps"), ("no hash check", "decaps")])
def test_kat_tests_the_checks_of_keys_through_the_operations(tmp_path, fault, op):
    pk, sk = KEM.answer(0)["pk"], KEM.answer(0)["sk"]
    keys = [
        ("ek", pk, True),
        ("ek", b"\xff\xff" + pk[2:], False),
        ("dk", sk, True),
        ("dk", flipped(sk, [-40]), False),
    ]
    file = tmp_path / "keys.rsp"
    file.write_text(
        "".join(f"{name} = {key.hex()}\ntestPassed = {is_valid}\n\n" for name, key, is_valid in keys)
    )
    cases = vectors.suite(KEM, file).cases
    run(cases, NativeSession(KEM))
    with pytest.raises(ResultError, match=f"testPassed from {op} is True, expected False"):
        run(cases, NativeSession(KEM, fault))


@pytest.mark.parametrize("refuses", [True, False], ids=["refuses", "works t0 out"])
def test_a_signer_need_not_take_t0_from_the_key(refuses):
    scheme = PLANTED["mldsa"]
    native, honest = NativeSession(scheme), mldsa_edges.signer(scheme.reference)["sk"]

    def sign(function, *arguments, coins):
        call = native.call(function, *arguments[:-1], In(honest), coins=coins)
        return SimpleNamespace(
            function=function, value=-(refuses and arguments[-1].data != honest), outputs=call.outputs
        )

    with pytest.raises(Untested, match="no key with an altered t0"):
        run(named(scheme, "70 attempts"), SimpleNamespace(call=sign, image=native.image))


def builds():
    """For each family's smallest set, its lean code too. Emulation serves `base`, whose cycles are many."""
    for name, scheme in SCHEMES.items():
        yield case(name, FULL, scheme.implementation(FULL).name, slow=name not in ("saber", "ml-kem-768"))
        if scheme in PLANTED.values():
            yield case(name, BASE, scheme.implementation(BASE).name, slow=True)
            yield case(name, BASE, "lean", slow=True)


@pytest.mark.parametrize(("name", "soc", "impl"), [*builds()])
def test_our_firmware_passes(name, soc, impl):
    scheme = SCHEMES[name]
    target = (Emulator if soc == BASE else Simulator)(soc, scheme.max_cycles)
    with target.start(scheme.image(soc, impl)) as session:
        run(scheme.edge_cases(), session)
        assert not scheme.missing_checks(session)
