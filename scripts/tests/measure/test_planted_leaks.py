"""`leaks` finds what is planted for it, and passes what only looks like a leak."""

import functools
import operator
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import BASE, FIRMWARE, FULL, SCHEMES, case, vexsaber

from vexsaber.build.firmware import Sources, build_server
from vexsaber.measure import leaks
from vexsaber.measure.bench import Point
from vexsaber.reference import mldsa
from vexsaber.reference.ring import unpack
from vexsaber.schemes.kem import Kem
from vexsaber.schemes.outside.folder_impl import FolderImpl
from vexsaber.schemes.outside.settings import Folder
from vexsaber.schemes.saber import Saber
from vexsaber.schemes.twins import Trial, Twins
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import In


@functools.cache
def leaky_image():
    return build_server(Sources(files=[FIRMWARE / "leaky.c"]), BASE)


def call_with(secret, function, session):
    return session.call(function, secret, bytes(16))


def compare_secrets(function, run=call_with, **options):
    secrets = enumerate((bytes(16), bytes([200] * 16)))
    runs = [Trial(f"secret {n}", partial(run, secret, function), lambda _: None) for n, secret in secrets]
    return leaks.compare(Twins(function, "secret", runs), leaky_image(), BASE, **options)


@pytest.mark.parametrize(
    ("function", "report"),
    [
        ("equal_or_stop", r"\(equal_or_stop\+.*`b(ne|eq) .*fetch address"),
        ("leak_late", r"in cycle \d\d,\d\d\d, .*`b(ne|eq) .*fetch address"),
        ("look_up", r"\(look_up\+.*`lbu .*data address"),
        ("look_up_in_a_word", r"\(look_up_in_a_word\+.*`lbu .*data address"),
        ("store_in_a_word", r"\(store_in_a_word\+.*`sb .*data address"),
        ("divide_secret", r"\(divide_secret\+.*`divu .*divides 0x0 by 0xc9 or 0xc8 by 0xc9"),
        ("divide_by_secret", r"`div .*divides 0x0 by 0x1 or 0x0 by 0xffffffc9"),
        ("signed_remainder", r"`rem .*divides"),
        ("unsigned_remainder", r"`remu .*divides"),
    ],
)
def test_a_leak_is_named(function, report):
    with pytest.raises(ResultError, match=report):
        compare_secrets(function)


@pytest.mark.parametrize("function", ["equal", "divide_public"])
def test_careful_code_passes(function):
    assert compare_secrets(function).runs == 2


def test_a_hang_is_stopped_and_fills_no_disk(tmp_path, monkeypatch):
    leaky_image()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    sizes = []

    def run(*arguments):
        try:
            return call_with(*arguments)
        finally:
            sizes.extend(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file())

    with pytest.raises(
        ResultError, match=r"with secret 1: the firmware hangs: after 200,000 .*hang_on_secret"
    ):
        compare_secrets("hang_on_secret", run, max_cycles=200_000)
    assert sizes and max(sizes) < 1000
    assert not any(tmp_path.iterdir())


def inputs_of(twins):
    """The buffers that each run passes in, from a session that only notes them."""

    def call(function, *arguments, **_):
        return [each.data for each in arguments if isinstance(each, In) and each.data]

    names = "crypto_kem_keypair", "crypto_kem_enc", "crypto_sign_keypair", "crypto_sign_signature_ctx"
    image = SimpleNamespace(symbols={f"{name}_derand" for name in names})
    return [trial.run(SimpleNamespace(call=call, image=image)) for trial in twins.runs]


def varied_bits(values):
    """Ones where a bit takes both values."""
    numbers = [int.from_bytes(value) for value in values]
    return functools.reduce(operator.or_, (number ^ numbers[0] for number in numbers)).to_bytes(
        len(values[0])
    )


def assert_every_secret_bit_varies(scheme):
    for twins in scheme.twins():
        columns = [*zip(*inputs_of(twins), strict=True)]
        if twins.op == "decaps":
            public = scheme.pk_bytes + 32
            wanted = b"\xff" * (scheme.sk_bytes - public - 32) + bytes(public) + b"\xff" * 32
            assert varied_bits(columns[1]) == wanted
            continue
        assert set(varied_bits(columns[-1])) == {0xFF}  # the coins
        if twins.op == "sign":
            wanted = bytes(32) + b"\xff" * 32 + bytes(64) + b"\xff" * (scheme.sk_bytes - 128)
            assert varied_bits(columns[1]) == wanted


@pytest.mark.parametrize("name", SCHEMES)
def test_every_secret_bit_takes_both_values(name):
    assert_every_secret_bit_varies(SCHEMES[name])


def test_so_it_does_in_a_key_of_unknown_encoding():
    class Unknown(Saber):
        secret_fields = Kem.secret_fields

    assert_every_secret_bit_varies(Unknown(**vars(SCHEMES["lightsaber"])))


@pytest.mark.parametrize("name", ["lightsaber", "ml-kem-512", "ml-dsa-44", "ml-dsa-65"])
def test_the_keys_hold_valid_coefficients(name):
    """Code may rely on them."""
    scheme = SCHEMES[name]
    reference = scheme.reference
    *_, twins = scheme.twins()
    for _, sk, *_ in inputs_of(twins):
        if scheme.family == "saber":
            assert all((code + 5) % 8192 <= 10 for code in unpack(sk[:832], 13))
        elif scheme.family == "mlkem":
            assert max(unpack(sk[:768], 12)) < 3329
        else:
            assert max(unpack(sk[128 : -32 * mldsa.D * reference.k], reference.eta_bits)) <= 2 * reference.eta


KEYGEN, ENCAPS, DECAPS = "crypto_kem_keypair_derand", "crypto_kem_enc_derand", "crypto_kem_dec"
SIGNING_KEYGEN, SIGN = "crypto_sign_keypair_derand", "crypto_sign_signature_ctx_derand"
# Each function's operation and parameters.
FUNCTIONS = {
    KEYGEN: ("keygen", "pk, sk, coins"),
    ENCAPS: ("encaps", "ct, ss, pk, coins"),
    "crypto_kem_enc": ("encaps", "ct, ss, pk"),
    DECAPS: ("decaps", "ss, ct, sk"),
    SIGNING_KEYGEN: ("keygen", "pk, sk, coins"),
    SIGN: ("sign", "sig, siglen, m, mlen, ctx, ctxlen, sk, coins"),
}


def branch_on(condition):
    return f"if ({condition}) sink = 1; return CALL;"


# For each scheme and fault, a function and the body that replaces it. CALL is the original.
FAULTS = {
    "lightsaber": {
        "keygen_bit": (KEYGEN, branch_on("coins[0] & 0x80")),
        "encaps_bit": (ENCAPS, branch_on("coins[0] & 0x80")),
        "zero_byte": (ENCAPS, branch_on("coins[31] == 0")),
        "key_bit": (DECAPS, branch_on("sk[0] & 1")),
        "rare": (ENCAPS, branch_on("(coins[0] & 15) == 5")),
        "public": (DECAPS, "if (ct[0] & 1) sink = 1000 / ct[0]; return CALL;"),
        "forged": (DECAPS, "CALL; if (ct[735] == FORGED) sink = 1000 / (ss[0] + 1); return 0;"),
        "stub": (ENCAPS, "return 0;"),
        "seldom_wrong": (DECAPS, "CALL; *ss ^= !sk[1567]; return 0;"),
        "drawing_form": ("crypto_kem_enc", "CALL; sink = 1000 / (ss[0] + 1); return 0;"),
    },
    "ml-kem-512": {
        "none": (DECAPS, "return CALL;"),
        "keygen_bit": (KEYGEN, branch_on("coins[63] & 1")),
        "key_bit": (DECAPS, branch_on("sk[0] & 1")),
        "stub": (KEYGEN, "return 0;"),
        "division": (DECAPS, "CALL; sink = (ss[0] << 8) / (sink + 3329); return 0;"),
    },
    "ml-dsa-44": {
        "keygen_bit": (SIGNING_KEYGEN, branch_on("coins[0] & 0x80")),
        "key_bit": (SIGN, branch_on("sk[128] & 4")),
        "stub": (SIGN, "return 0;"),
    },
}


@functools.cache
def with_all_faults(name):
    """One image for each scheme, as building takes longer than running."""
    forged_byte = SCHEMES["lightsaber"].answer(0)["ct"][-1] ^ 0x80
    lines = ["volatile unsigned sink;", f"#define FORGED {forged_byte}"]
    for fault, (function, body) in FAULTS[name].items():
        _, names = FUNCTIONS[function]
        parameters = ", ".join(f"unsigned char *{each}" for each in names.split(", "))
        lines.append(f"int {function}({parameters});")
        lines.append(
            f"int planted_{fault}({parameters}) {{ {body.replace('CALL', f'{function}({names})')} }}"
        )
    faults = Sources(generated={"planted.c": "\n".join(lines)}, flags=())
    return build_server([SCHEMES[name].library(FULL) + leaks.TRACKING, faults], FULL)


def planted_image(name, fault):
    image, (function, _) = with_all_faults(name), FAULTS[name][fault]
    return replace(image, symbols={**image.symbols, function: image.address(f"planted_{fault}")})


def compare_planted(name, fault, **options):
    function, _ = FAULTS[name][fault]
    op, _ = FUNCTIONS[function]
    twins = next(twins for twins in SCHEMES[name].twins() if twins.op == op)
    return leaks.compare(twins, planted_image(name, fault), FULL, **options)


def check_as_a_folder(name, fault, monkeypatch):
    """A folder has no marks."""
    image = planted_image(name, fault)
    del image.symbols["vx_marks"]
    monkeypatch.setattr(Point, "image", lambda _, marking: image)
    return [*leaks.check(Point(SCHEMES[name], FULL, FolderImpl(Folder.at(Path("planted")))), usual_runs=0)]


@pytest.mark.parametrize(
    ("scheme", "fault"),
    [
        *(case("lightsaber", fault) for fault in ("keygen_bit", "encaps_bit", "zero_byte", "key_bit")),
        case("ml-kem-512", "keygen_bit"),
        case("ml-kem-512", "key_bit"),
        case("ml-dsa-44", "keygen_bit"),
        case("ml-dsa-44", "key_bit", slow=True),
    ],
)
def test_a_branch_on_a_secret_input_is_found(scheme, fault):
    with pytest.raises(ResultError, match=rf"depends on its .*\(planted_{fault}\+.*`b"):
        compare_planted(scheme, fault)


def test_more_runs_find_a_rare_branch():
    assert compare_planted("lightsaber", "rare").runs == 4
    with pytest.raises(ResultError, match=r"encaps depends on its coins.*\n.*random coins 1\d\d"):
        compare_planted("lightsaber", "rare", random_runs=100)


@pytest.mark.parametrize(("runs", "one_in"), [(8, 3), (108, 36), (10_008, 3341)])
def test_the_stated_reach(runs, one_in):
    assert f"1 secret in {one_in:,} takes" in leaks.reach([leaks.Verdict("op", "coins", runs, 1, [], runs)])
    assert (1 - 1 / one_in) ** runs <= 0.05 < (1 - 1 / (one_in + 1)) ** runs


def test_the_ciphertext_is_public():
    assert compare_planted("lightsaber", "public").checked_runs == 6


def test_a_leak_behind_a_forged_ciphertext_is_found():
    with pytest.raises(ResultError, match=r"divides.*\n.*forged in its last byte and another key"):
        compare_planted("lightsaber", "forged")


@pytest.mark.parametrize(
    ("scheme", "fault", "report"),
    [
        ("lightsaber", "stub", "ct from encaps differs"),
        ("lightsaber", "seldom_wrong", "with a key of equal coefficients: ss from decaps differs"),
        ("ml-kem-512", "stub", "pk from keygen differs"),
        ("ml-dsa-44", "stub", "signature from sign has the length"),
    ],
)
def test_a_wrong_output_does_not_pass(scheme, fault, report):
    with pytest.raises(ResultError, match=report):
        compare_planted(scheme, fault)


def test_both_forms_of_a_folder_are_judged(monkeypatch):
    with pytest.raises(ResultError, match="encaps through randombytes depends on its coins"):
        check_as_a_folder("lightsaber", "drawing_form", monkeypatch)


def test_without_marks_the_rest_of_a_kem_is_judged(monkeypatch):
    with pytest.raises(
        InputError, match=r"judge a folder's keygen.*\nNo leak was found in encaps and decaps"
    ):
        check_as_a_folder("ml-kem-512", "none", monkeypatch)
    with pytest.raises(ResultError, match=r"decaps depends .* divides"):
        check_as_a_folder("ml-kem-512", "division", monkeypatch)


def test_the_command_says_what_it_did():
    printed = vexsaber("leaks", "--scheme", "ml-kem-512", "--soc", "full", "--runs", 3)
    assert "encaps: 13 runs" in printed and "outputs checked in 13" in printed
    assert "marked public: the seed of the matrix" in printed
    assert "11 random secrets find a branch that 1 secret in 4 takes" in printed


@pytest.mark.parametrize(
    ("body", "report"),
    [("return 0;", "pk from keygen differs"), ("for (;;) {}", "hangs: after 100,000 cycles")],
)
def test_the_command_refuses_a_stub_and_a_hang(tmp_path, body, report):
    shutil.copy(FIRMWARE / "their_saber" / "api.h", tmp_path)
    functions = (f"int THEIRS_crypto_kem_{name}() {{ {body} }}\n" for name in ("keypair", "enc", "dec"))
    (tmp_path / "kem.c").write_text("".join(functions))
    arguments = "--scheme", "lightsaber", "--impl-dir", tmp_path, "--max-cycles", 100_000
    assert report in vexsaber("leaks", *arguments, status=1)
