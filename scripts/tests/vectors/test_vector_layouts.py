"""Vector files in each layout: what passes, what is a wrong answer, and what is bad input."""

import gzip
import os
import subprocess
from functools import cache, partial

import pytest
import vector_files as write
from support import FULL, PROGRAM, SCHEMES, public_file, vexsaber

from vexsaber import vectors
from vexsaber.reference.mldsa import format_message, h
from vexsaber.schemes.rsp import MAX_CASES, parse_records
from vexsaber.support import files
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Simulator

KEM, DSA = "ml-kem-512", "ml-dsa-44"
stated = write.signature_with_stated_coins


@cache
def image(name):
    return SCHEMES[name].image(FULL)


def run(name, suite):
    with Simulator(FULL).start(image(name)) as session:
        for case in suite.cases:
            case.run(session)


def without(case, *names):
    return {name: value for name, value in case.items() if name not in names}


@pytest.fixture
def read(tmp_path):
    """From a file's text or its cases, to the suite of one scheme."""

    def read(name, content):
        (file := tmp_path / "cases").write_text(content if isinstance(content, str) else write.text(content))
        return vectors.suite(SCHEMES[name], file, None)

    return read


@pytest.mark.parametrize(
    ("name", "layout", "reading"),
    [
        (KEM, write.nist_kem, ""),
        (KEM, write.uncounted_kem, ""),
        (KEM, write.kem_with_stated_coins, ""),
        (DSA, write.nist_signature, "pure, hedged from `seed`"),
        (DSA, partial(stated, form="raw"), "internal, with no context"),
        (DSA, partial(stated, form="SHA2-256"), "pre-hashed with SHA2-256"),
        (DSA, write.uncounted_signature, "pure"),
    ],
)
def test_each_layout_passes_on_the_firmware(read, name, layout, reading):
    suite = read(name, [layout(name, 0)])
    assert suite.note == (reading and f"The signatures matched as {reading}.")
    assert len(suite.cases) == 1
    run(name, suite)


@pytest.mark.parametrize(
    ("name", "layout", "reading"),
    [
        ("firesaber", write.nist_kem, ""),
        ("ml-kem-1024", write.kem_with_stated_coins, ""),
        (DSA, partial(write.nist_signature, hedged=False), "pure, deterministic"),
        (DSA, partial(stated, hedged=True), "as pure."),
        ("ml-dsa-65", partial(stated, form="SHA2-384"), "SHA2-384"),
        ("ml-dsa-87", partial(stated, form="SHA2-512", hedged=True), "SHA2-512."),
    ],
)
def test_a_file_shows_its_scheme_and_its_reading(tmp_path, name, layout, reading):
    (file := tmp_path / "cases").write_text(write.text([layout(name, 0)]))
    ((scheme, suite),) = vectors.suites([SCHEMES["saber"]], file, None, are_defaults=True).items()
    assert scheme.name == name
    assert reading in suite.note


@pytest.mark.parametrize(
    ("name", "layout", "field"),
    [
        *((KEM, write.kem_with_stated_coins, field) for field in ("pk", "sk", "ct", "ss", "ss_n")),
        *((DSA, partial(stated, form="SHA2-256"), field) for field in ("pk", "sm", "smlen")),
        *((DSA, write.uncounted_signature, field) for field in ("skey", "sig")),
    ],
)
def test_one_wrong_answer_is_a_wrong_result_even_in_the_only_case(read, name, layout, field):
    """The last byte of `sm` is the message's."""
    case = layout(name, 0)
    suite = read(name, [case | {field: write.flipped(case[field])}])
    with pytest.raises(ResultError, match=f"^{field} from .* reference disagrees with this case too"):
        run(name, suite)


def verdict_cases():
    """Each states its form, or is valid and so shows it."""
    case = without(write.uncounted_signature(DSA, 0), "seed", "rnd")
    mu = h(h(case["pkey"], 64) + format_message(case["msg"], case["ctx"]), 64)
    hashed = stated(DSA, 0, form="SHA3-256")
    return [
        case | {"sig": case["sig"][:-1], "testPassed": "False", "reason": "too short"},
        case | {"testPassed": "True"},
        {"pkey": case["pkey"], "mu": mu, "sig": case["sig"], "testPassed": "true"},
        without(hashed, "count", "xi", "seed") | {"hashAlg": "sha3-256", "testPassed": "TRUE"},
    ]


def key_check_cases():
    case = write.uncounted_kem(KEM, 0)
    return [
        {"pk": case["pk"] + bytes(384), "testPassed": "False"},
        {"pk": case["pk"], "testPassed": "True"},
        {"pk": case["pk"], "sk": case["sk"][::-1], "testPassed": "False"},
    ]


@pytest.mark.parametrize(("name", "cases"), [(DSA, verdict_cases), (KEM, key_check_cases)])
def test_a_text_file_may_state_verdicts(read, name, cases):
    run(name, read(name, cases()))
    with pytest.raises(ResultError, match="testPassed is True, expected False"):
        run(name, read(name, [cases()[1] | {"testPassed": "False"}]))
    with pytest.raises(InputError, match="has 'maybe' in testPassed"):
        read(name, [cases()[1] | {"testPassed": "maybe"}])


@pytest.mark.parametrize(
    ("name", "layout"), [("ml-kem-1024", write.nist_kem), ("firesaber", write.nist_kem), (DSA, stated)]
)
def test_a_damaged_file_is_refused_in_the_terms_of_its_own_scheme(tmp_path, name, layout):
    case = layout(name, 0)
    (file := tmp_path / "cases").write_text(write.text([case | {"sk": case["sk"][:-32]}]))
    with pytest.raises(InputError, match=f"bytes in sk, but {name} takes"):
        vectors.suites([SCHEMES["saber"]], file, None, are_defaults=True)


def test_a_wrong_first_signature_does_not_hide_the_reading(read):
    first, second = (stated(DSA, count, form="raw") for count in range(2))
    assert "internal" in read(DSA, [first | {"sm": first["sm"][::-1]}, second]).note


@pytest.mark.parametrize(
    ("name", "layout", "coins"),
    [("saber", write.nist_kem, "seed"), (KEM, write.uncounted_kem, "d"), (DSA, stated, "xi")],
)
def test_a_file_for_another_algorithm_is_bad_input(read, name, layout, coins):
    """Keys that do not follow from their coins stand for another algorithm's."""
    right = layout(name, 0)
    other = right | {coins: write.flipped(right[coins])}
    with pytest.raises(InputError, match=f"another algorithm or version than {name}"):
        read(name, [other, other])
    assert len(read(name, [other, right]).cases) == 2


def test_acvp_keys_for_another_version_are_bad_input(read):
    case = write.uncounted_kem(KEM, 0)
    test = {"d": case["z"], "z": case["d"], "ek": case["pk"], "dk": case["sk"]}
    with pytest.raises(InputError, match="another algorithm or version"):
        read(KEM, write.acvp("keyGen", ({"parameterSet": KEM}, [test])))


@pytest.mark.parametrize(
    ("name", "change", "complaint"),
    [
        (KEM, lambda case: [case | {"ss2": b"a"}], "has a field 'ss2', which cannot be checked"),
        (KEM, lambda case: [case | {"k": case["ss"]}], "has both ss and k"),
        (KEM, lambda case: [case | {"ss_n": case["ss"]}], "lacks ct_n"),
        (KEM, lambda case: [without(case, "z")], "lacks z"),
        (KEM, lambda case: [without(case, "ss")], "lacks ss"),
        (KEM, lambda case: [without(case, "d", "z", "m")], "lacks seed"),
        (
            KEM,
            lambda case: [case, without(case, "m", "ct", "ss")],
            "truncated: its last case lacks m, ct, ss",
        ),
        (KEM, lambda case: [case, {"count": 1} | case], "line 1: a `count = N` line must start each case"),
        (KEM, lambda case: [{"count": 1} | case, case], "line 10: a `count = N` line must start each case"),
        (DSA, lambda case: [case | {"mlen": 5}], "has 32 bytes in msg, but its mlen is 5"),
        (DSA, lambda case: [case | {"ctx_len": 256, "ctx": bytes(256)}], "ctx, and the limit is 255"),
        (DSA, lambda case: [case | {"sig": b""}], "lacks sm or sig"),
        (DSA, lambda case: [case | {"sig": b"a"}], "1 bytes in sig, but ml-dsa-44 takes 2,420"),
    ],
)
def test_a_bad_text_file_names_its_fault(read, name, change, complaint):
    case = write.uncounted_kem(KEM, 0) if name == KEM else write.uncounted_signature(DSA, 0)
    with pytest.raises(InputError, match=complaint):
        read(name, change(case))


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        (" = ", " ", "line 1: expected `key = value`, `key: value` or a # comment, found 'd "),
        ("z = ", "z = 0x", "line 2: the case has 'x' as character 2 of z, which takes hexadecimal"),
        ("z = ", "z = 0", "line 2: the case has half a byte in z"),
        ("z = ", "Author = me\nz = ", "line 2: the case has a field 'Author', which cannot be checked"),
        ("\nsk = ", "\nsk = 00\n", "line 5: expected .* A value must be on one line"),
        ("\nct = ", "\nct = 00", "line 6: the case has 769 bytes in ct, but ml-kem-512 takes 768"),
    ],
)
def test_an_error_names_the_first_bad_line_and_its_cause(read, right, wrong, complaint):
    good = write.text([write.uncounted_kem(KEM, 0)])
    with pytest.raises(InputError, match=complaint):
        read(KEM, f"{good.replace(right, wrong)}\n{good}other = 1\nno field\n")


def test_a_file_with_colons_long_names_and_results(read):
    case = write.uncounted_kem(KEM, 0)
    names = {"entropy": "m", "public_key": "pk", "ciphertext": "ct", "shared_secret": "ss"}
    sound = {name: case[ours] for name, ours in names.items()} | {"result": "pass"}
    suite = read(KEM, write.text([sound, sound | {"public_key": b"a", "result": "fail"}]).replace(" =", ":"))
    assert len(suite.cases) == 1 and suite.note.startswith("1 left out as they expect a refusal")
    run(KEM, suite)
    with pytest.raises(InputError, match="line 5: the case has a field 'result'"):
        read(KEM, [sound | {"result": case["ss"]}])


def openssl_kem():
    case = {name: value.hex() for name, value in write.uncounted_kem(KEM, 0).items()}
    return """Title = Every kind of test

        FIPSversion = >=3.5.0
        KeyGen = ML-KEM-512
        KeyName = first
        Ctrl = hexseed:{d}{z}
        CtrlOut = hexpub:{pk}
        CtrlOut = hexpriv:{sk}

        Kem = ML-KEM-512
        Entropy = {m}
        EncodedPublicKey = {pk}
        Ciphertext = {ct}
        Output = {ss}

        Kem = ML-KEM-512
        EncodedPrivateKey = {sk}
        Input = {ct}
        Output = {ss}

        Kem = ML-KEM-512
        Entropy = {m}
        EncodedPublicKey = {pk}00
        Result = TEST_PARSE_PUBLIC_KEY_ERROR

        Kem = ML-KEM-512
        EncodedPrivateKey = {sk}
        Input =
        Result = TEST_DECAPSULATE_ERROR

        Kem = ML-KEM-768
        """.format(**case)


def openssl_signature():
    case, raw = write.uncounted_signature(DSA, 0), stated(DSA, 0, form="raw")
    case["mu"] = h(h(case["pkey"], 64) + format_message(case["msg"], case["ctx"]), 64)
    case["raw"] = raw["sm"][: -len(raw["msg"])]
    return """PrivateKeyRaw = one:ML-DSA-44:{skey}

        PublicKeyRaw = one:ML-DSA-44:{pkey}

        Sign-Message = ML-DSA-44:one
        Input = {msg}
        Output = {sig}
        Ctrl = hexcontext-string:{ctx}
        Ctrl = deterministic:0
        Ctrl = hextest-entropy:{rnd}

        Sign-Message = ML-DSA-44:one
        Input = {msg}
        Output = {raw}
        Ctrl = message-encoding:0
        Ctrl = deterministic:1

        Verify-Message-Public = ML-DSA-44:one
        Input = "another message"
        Output = {sig}
        Result = VERIFY_ERROR

        Verify-Message-Public = ML-DSA-44:one
        Input = {mu}
        Output = {sig}
        Ctrl = mu:1
        """.format(**{name: value.hex() for name, value in case.items() if isinstance(value, bytes)})


def test_openssls_layout(read):
    kem, signature = read(KEM, openssl_kem()), read(DSA, openssl_signature())
    assert (len(kem.cases), kem.left_out, kem.note[:10], len(signature.cases)) == (4, 1, "1 left out", 4)
    run(KEM, kem)
    run(DSA, signature)
    secret = write.uncounted_kem(KEM, 0)["ss"]
    with pytest.raises(ResultError, match="Output from encaps differs at byte 31"):
        run(KEM, read(KEM, openssl_kem().replace(secret.hex(), write.flipped(secret).hex())))
    with pytest.raises(ResultError, match="testPassed is False, expected True"):
        run(DSA, read(DSA, openssl_signature().replace("mu:1", "mu:0")))


@pytest.mark.parametrize(
    ("name", "right", "wrong", "complaint"),
    [
        (KEM, "KeyGen = ML-KEM-512", "KeyGen = RSA", "line 4: 'RSA' is none of the schemes"),
        (KEM, "KeyGen =", "Cipher =", "line 4: 'Cipher' starts no test"),
        (KEM, "hexpub:", "hexother:", "line 7: 'hexother' cannot be checked in a test of KeyGen"),
        (KEM, "hexpub:", "hexpub:00", "line 7: the case has 801 bytes in hexpub"),
        (KEM, "Entropy", "Input", "line 13: Ciphertext repeats Input"),
        ("saber", "", "", "no test for saber; it has tests for ml-kem-512, ml-kem-768"),
        (DSA, "= one", "= two", "line 5: no PrivateKeyRaw before it has the name 'one'"),
        (DSA, "mu:1", "mu:yes", "line 26: mu must be 0 or 1"),
    ],
)
def test_a_bad_file_in_openssls_layout(read, name, right, wrong, complaint):
    with pytest.raises(InputError, match=complaint):
        read(name, (openssl_signature if name == DSA else openssl_kem)().replace(right, wrong, 1))


@pytest.mark.parametrize(
    "saved",
    [
        write.text,
        partial(write.text, between=""),
        lambda cases: write.text(cases).replace("\n", "\n \n"),
        lambda cases: "Known answers\n\n" + write.text(cases, between="\n# next\n\n").upper(),
        lambda cases: "Source: ours\n" + write.text(cases),
        lambda cases: "Title: k = 2\nrank = 2\n" + write.text(cases).replace(" =", ":"),
    ],
)
def test_cases_need_no_count(saved):
    cases = [{"d": bytes([n]), "pk": bytes([n, n])} for n in range(3)]
    assert [*map(write.values, parse_records(saved(cases), "file"))] == cases


def test_an_empty_line_ends_a_case_whose_successor_starts_with_a_new_field():
    cases = [{"pk": b"a"}, {"d": b"b", "pk": b"c"}]
    assert [*map(write.values, parse_records(write.text(cases), "file"))] == cases


def test_ml_kem_keys_as_seeds(read):
    case = write.uncounted_kem(KEM, 0)
    group = {"parameterSet": KEM, "function": "decapsulation", "keyFormat": "seed"}
    answer = {"c": case["ct"], "k": case["ss"]}
    halves, whole = answer | {"d": case["d"], "z": case["z"]}, answer | {"seed": case["d"] + case["z"]}
    run(KEM, read(KEM, write.acvp("encapDecap", (group, [halves, whole]))))
    for field, value in (("k", case["ss"]), ("dk", case["sk"]), ("ek", case["pk"])):
        wrong = write.acvp("encapDecap", (group, [halves | {field: write.flipped(value)}]))
        with pytest.raises(ResultError, match=f"^{field} from"):
            run(KEM, read(KEM, wrong))


def test_ml_dsa_keys_as_seeds(read):
    seed, message, context = (write.noise(label, 0) for label in ("xi", "msg", "ctx"))
    pk, _, signature = write.signed(DSA, seed, format_message(message, context), write.ZEROS)
    group = {
        "parameterSet": DSA,
        "keyFormat": "seed",
        "deterministic": True,
        "signatureInterface": "external",
    }
    test = {"seed": seed, "message": message, "context": context, "signature": signature}
    run(DSA, read(DSA, write.acvp("sigGen", (group, [test]))))
    with pytest.raises(ResultError, match=r"^pk from keygen"):
        run(DSA, read(DSA, write.acvp("sigGen", (group, [test | {"pk": write.flipped(pk)}]))))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"parameterSet": None}, "tgId 1, tcId 0: its group has no parameterSet"),
        ({"parameterSet": "ML-KEM512"}, "parameterSet is 'ML-KEM512', not one of ML-KEM-512"),
        ({"parameterSet": ""}, "parameterSet is '', not one of"),
        ({"parameterSet": "ML-DSA-44"}, "parameterSet is 'ML-DSA-44', not one of ML-KEM-512"),
        ({"keyFormat": "packed"}, "keyFormat is 'packed', not one of expanded, seed"),
    ],
)
def test_an_acvp_group_that_is_not_understood_is_never_left_out(read, change, complaint):
    case = write.uncounted_kem(KEM, 0)
    group = {"parameterSet": KEM, "function": "decapsulation"}
    tests = [{"dk": case["sk"], "c": case["ct"], "k": case["ss"]}]
    changed = {name: value for name, value in (group | change).items() if value is not None}
    with pytest.raises(InputError, match=complaint):
        read(KEM, write.acvp("encapDecap", (group, tests), (changed, tests), algorithm="ML-KEM"))


@pytest.mark.parametrize(
    ("prompt", "complaint"),
    [
        (write.acvp(" KeyGen ", ({"parameterSet": KEM}, [{}])), "there is no 'd'"),
        (
            write.acvp("sigGen", ({"parameterSet": KEM}, [{}])),
            "is for the mode 'keygen', but .* for 'siggen'",
        ),
        ("// a prompt\n{}", "prompt does not start as JSON does"),
    ],
    ids=["same mode", "other mode", "comment"],
)
def test_answers_meet_their_prompt_or_the_message_says_why_not(tmp_path, prompt, complaint):
    (tmp_path / "prompt").write_text(prompt)
    (tmp_path / "answers").write_text(write.acvp("keyGen", ({}, [{}])))
    with pytest.raises(InputError, match=complaint):
        vectors.suite(SCHEMES[KEM], tmp_path / "prompt", tmp_path / "answers")


@pytest.mark.parametrize(
    ("start", "item", "count", "complaint"),
    [
        ("", "count=0\n", MAX_CASES + 1, "more than 100,000 cases"),
        ('{"mode": "keyGen", "testGroups": [{"tests": [', "{},", MAX_CASES, "more than 100,000 cases"),
        (
            '{"mode": "keyGen", "testGroups": [',
            "[],",
            files.MAX_JSON_VALUES // 2,
            "more than 4,000,000 values",
        ),
    ],
)
def test_a_flood_of_empty_cases_meets_a_limit(read, start, item, count, complaint):
    with pytest.raises(InputError, match=complaint):
        read(KEM, start + item * count)


def test_a_file_and_its_answers_may_be_pipes_even_for_several_schemes():
    prompt, answers = [], []
    for name in (KEM, "ml-kem-768"):
        case = write.uncounted_kem(name, 0)
        prompt.append(({"parameterSet": name}, [{"d": case["d"], "z": case["z"]}]))
        answers.append(({}, [{"ek": case["pk"], "dk": case["sk"]}]))
    reading_end, writing_end = os.pipe()
    with os.fdopen(writing_end, "wb") as pipe:
        pipe.write(gzip.compress(write.acvp("keyGen", *answers).encode()))
    with os.fdopen(reading_end):
        arguments = "-", "--expected", f"/dev/fd/{reading_end}"
        printed = vexsaber("kat", *arguments, input=write.acvp("keyGen", *prompt), pass_fds=[reading_end])
    assert printed.count("1 of 1 cases passed") == 2


@pytest.mark.parametrize(
    ("arguments", "status"), [("kat --scheme ml-kem-512 --limit 1", 141), ("--help", 141), ("kat absent", 2)]
)
def test_a_closed_output_pipe_is_no_wrong_result(tmp_path, arguments, status):
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with os.fdopen(writing_end) as pipe:
        errors = pipe if status == 2 else subprocess.PIPE
        done = subprocess.run([PROGRAM, *arguments.split()], stdout=pipe, stderr=errors, cwd=tmp_path)
    assert done.returncode == status
    assert b"Broken" not in (done.stderr or b"")


@pytest.mark.slow
def test_the_command_says_how_it_read_a_pre_hashed_file(tmp_path):
    (file := tmp_path / "hashed.rsp").write_text(write.text([stated(DSA, 0, form="SHA2-256")]))
    assert "matched as pre-hashed with SHA2-256" in vexsaber("kat", file)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "file", "answers"),
    [
        (KEM, "kat_MLKEM_512.rsp", None),
        (KEM, "ml_kem_512.kat", None),
        (
            KEM,
            "ML-KEM-encapDecap-FIPS203-tr1.prompt.json",
            "ML-KEM-encapDecap-FIPS203-tr1.expectedResults.json",
        ),
        (DSA, "PQCsignKAT_ml-dsa-44.rsp", None),
        (DSA, "kat_MLDSA_44_det_hashed.rsp", None),
        (DSA, "kat_MLDSA_44_det_raw.rsp", None),
        (DSA, "kat_MLDSA_44_hedged_pure.rsp", None),
        (DSA, "ml_dsa_44.kat", None),
        (DSA, "ML-DSA-sigGen-FIPS204-tr1.prompt.json", "ML-DSA-sigGen-FIPS204-tr1.expectedResults.json"),
    ],
)
def test_the_public_file_of_each_layout(name, file, answers):
    expected = public_file(f"layouts/{answers}") if answers else None
    suite = vectors.suite(SCHEMES[name], public_file(f"layouts/{file}"), expected)
    assert suite.cases
    assert ("pre-hashed with SHA2-256" in suite.note) == ("hashed" in file)
    run(name, suite)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["other-kyber512-round3.rsp", "other-saber-90s.rsp"])
def test_a_public_file_of_another_algorithm_is_bad_input(file):
    assert "another algorithm or version" in vexsaber("kat", public_file(f"layouts/{file}"), status=2)
