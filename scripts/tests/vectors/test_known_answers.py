"""`vexsaber kat`."""

import json

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_512
from support import BASE, FULL, SCALAR, SCHEMES, VECTOR, case, public_file, vexsaber

from vexsaber import vectors
from vexsaber.measure.known_answers import run_cases
from vexsaber.measure.point import Point
from vexsaber.schemes.impls import NamedImpl
from vexsaber.soc import RUNGS
from vexsaber.targets import Simulator

SABERS = {"lightsaber": "LightSaber", "saber": "Saber", "firesaber": "FireSaber"}
# For each family: the files of cases, each with the file of its answers if it has none itself.
ACVP_FILES = {
    "mlkem": [
        ("ML-KEM-keyGen-FIPS203.internalProjection", None),
        ("ML-KEM-encapDecap-FIPS203.internalProjection", None),
    ],
    "mldsa": [
        ("ML-DSA-keyGen-FIPS204.internalProjection", None),
        ("ML-DSA-sigGen-FIPS204.prompt", "ML-DSA-sigGen-FIPS204.expectedResults"),
        ("ML-DSA-sigVer-FIPS204.internalProjection", None),
    ],
}
# Below `full` a signature takes millions of cycles. These have each set, each rung and each implementation.
SIGNATURES_BELOW_FULL = [
    ("ml-dsa-44", BASE, "lean"),
    ("ml-dsa-44", VECTOR, "ntt"),
    ("ml-dsa-65", BASE, "ntt"),
    ("ml-dsa-87", SCALAR, "ntt"),
]


def rsp_text(scheme, counts):
    cases = (
        ["count = " + str(n), *(f"{k} = {v.hex()}" for k, v in SCHEMES[scheme].answer(n).items())]
        for n in counts
    )
    return "\n\n".join(map("\n".join, cases)) + "\n"


def test_a_file_passes_and_a_mismatch_names_case_field_and_byte(tmp_path):
    file, text = tmp_path / "kat.rsp", rsp_text("saber", range(3))
    file.write_text(text)
    assert "2 of 2 cases passed (simulation); 1 left out by --limit" in vexsaber("kat", file, "--limit", 2)
    ct = SCHEMES["saber"].answer(1)["ct"]
    file.write_text(text.replace(ct.hex(), (ct[:5] + bytes([ct[5] ^ 1]) + ct[6:]).hex()))
    assert "case count = 1: ct from encaps differs at byte 5" in vexsaber("kat", file, status=1)


@pytest.mark.parametrize(
    ("keep", "scheme", "complaint"),
    [(0, "saber", "no test cases"), (5000, "saber", "truncated"), (None, "firesaber", "another --scheme")],
)
def test_a_bad_file_is_bad_input(tmp_path, keep, scheme, complaint):
    (file := tmp_path / "kat.rsp").write_text(rsp_text("saber", [0])[:keep])
    assert complaint in vexsaber("kat", file, "--scheme", scheme, status=2)


def run_acvp(folder, scheme, mode, groups, answers=None, status=0):
    def write(name, content):
        numbered = [
            {"tgId": n, "parameterSet": scheme.upper(), **group, "tests": [{"tcId": n, **test}]}
            for n, (group, test) in enumerate(content)
        ]
        (folder / name).write_text(
            json.dumps([{"acvVersion": "1.0"}, {"mode": mode, "testGroups": numbered}], default=bytes.hex)
        )
        return folder / name

    expected = ["--expected", write("answers.json", answers)] if answers else []
    return vexsaber("kat", write("prompt.json", groups), "--scheme", scheme, *expected, status=status)


def test_ml_kem_agrees_with_kyber_py(tmp_path):
    d, z, m = (bytes([n] * 32) for n in range(3))
    ek, dk = ML_KEM_512.key_derive(d + z)
    k, c = ML_KEM_512._encaps_internal(ek, m)
    groups = [
        ({"function": "keyGen"}, {"d": d, "z": z, "ek": ek, "dk": dk}),
        ({"function": "encapsulation"}, {"ek": ek, "m": m, "c": c, "k": k}),
        ({"function": "decapsulation"}, {"dk": dk, "c": c[::-1], "k": ML_KEM_512.decaps(dk, c[::-1])}),
        ({"function": "encapsulationKeyCheck"}, {"ek": ek, "testPassed": True}),
        ({"function": "encapsulationKeyCheck"}, {"ek": b"\x01\x0d" + ek[2:], "testPassed": False}),
        ({"function": "decapsulationKeyCheck"}, {"dk": dk[:-1], "testPassed": False}),
        ({"parameterSet": "ML-KEM-768"}, {}),
    ]
    assert "6 of 6 cases passed (simulation); 1 left out" in run_acvp(
        tmp_path, "ml-kem-512", "encapDecap", groups
    )


def test_ml_kem_refuses_invalid_keys_and_zeroes_its_outputs():
    scheme = SCHEMES["ml-kem-512"]
    answer = scheme.answer(0)
    with Simulator(FULL).start(scheme.image(FULL)) as session:
        encaps = scheme.interface.call(session, "encaps", {"pk": b"\x01\x0d" + answer["pk"][2:]}, bytes(32))
        decaps = scheme.interface.call(session, "decaps", {**answer, "sk": answer["sk"][:-64] + bytes(64)})
    assert (encaps.value, decaps.value) == (-1, -1)
    assert not any(b"".join(encaps.outputs + decaps.outputs))


def test_ml_dsa_agrees_with_dilithium_py(tmp_path):
    pk, sk = ML_DSA_44.key_derive(bytes(32))
    signature = ML_DSA_44.sign(sk, b"message", b"context", deterministic=True)
    group = {"signatureInterface": "external", "preHash": "pure", "deterministic": True}
    test = {"sk": sk, "pk": pk, "message": b"message", "context": b"context"}
    assert "1 of 1" in run_acvp(
        tmp_path, "ml-dsa-44", "sigGen", [(group, test)], [({}, {"signature": signature})]
    )
    verdicts = [(group, test | {"signature": signature, "testPassed": valid}) for valid in (True, False)]
    assert "tcId 1: testPassed is True, expected False" in run_acvp(
        tmp_path, "ml-dsa-44", "sigVer", verdicts, status=1
    )


def builds():
    for name, scheme in SCHEMES.items():
        if name in SABERS or scheme.family in ACVP_FILES:
            for soc in [FULL] if scheme.family == "mldsa" else RUNGS.values():
                for impl in ("ntt", "lean", "toeplitz"):
                    if impl in scheme.implementations(soc):
                        yield case(name, soc, impl, slow=True)
    for build in SIGNATURES_BELOW_FULL:
        yield case(*build, slow=True)


@pytest.mark.parametrize(("name", "soc", "impl"), [*builds()])
def test_the_references_answers_and_forgeries(name, soc, impl):
    """Saber's are its official file, and whole on `full`. Elsewhere test_implementations runs the first."""
    cases = SCHEMES[name].known_answers().cases
    assert len(cases) == 100
    is_whole = name in SABERS and soc == FULL
    run_cases(Point(SCHEMES[name], soc, NamedImpl(impl)), None, cases if is_whole else cases[1:3])


def public_files(name):
    """Each with the file of its answers, or None."""
    if name in SABERS:
        return [(public_file(f"saber/{SABERS[name]}.reject.rsp"), None)]
    return [
        [stem and public_file(f"acvp/{stem}.json.gz") for stem in stems]
        for stems in ACVP_FILES[SCHEMES[name].family]
    ]


@pytest.mark.parametrize(("name", "soc", "impl"), [*builds()])
def test_public_files_whole_on_full_and_sampled_elsewhere(simulator, name, soc, impl):
    scheme = SCHEMES[name]
    suites = [vectors.suite(scheme, file, answers) for file, answers in public_files(name)]
    with simulator(soc).start(scheme.image(soc, impl)) as session, session.isolated():
        for cases in (suite.cases for suite in suites):
            assert len(cases) >= 25
            for each in cases if soc == FULL else (cases[0], cases[len(cases) // 2]):
                print(each.name)  # for a failure's report
                each.run(session)


@pytest.mark.slow
@pytest.mark.parametrize("name", SABERS.values())
def test_the_command_runs_an_official_saber_file(name):
    assert "100 of 100 cases passed" in vexsaber("kat", public_file(f"saber/{name}.rsp"))
