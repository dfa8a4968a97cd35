"""`leaks` finds what is planted for it, and passes what only looks like a leak."""

import functools
import re
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from support import BASE, FIRMWARE, FULL, SCHEMES, their_saber, vexsaber

import vexsaber as api
from vexsaber.build.firmware import Sources, build_server
from vexsaber.isa.flows import Decision
from vexsaber.measure import leaks
from vexsaber.measure.places import places
from vexsaber.measure.point import Point
from vexsaber.measure.trials import Trial, trials
from vexsaber.schemes.impls import NamedImpl
from vexsaber.schemes.outside.building import COMPAT
from vexsaber.schemes.outside.folder_impl import FolderImpl
from vexsaber.schemes.outside.settings import Folder
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Simulator
from vexsaber.targets.taint import Secret, follow

SECRET = bytes(range(1, 17))


@functools.cache
def leaky_image():
    return build_server(Sources(files=[FIRMWARE / "leaky.c"], includes=[COMPAT]) + leaks.MARKING, BASE)


def decided(function, secret=SECRET, public_output=b""):
    """What the secret decides, with the text of each line."""
    simulator, image = Simulator(BASE, max_cycles=200_000), leaky_image()
    followed = follow(
        simulator,
        image,
        lambda session: session.call(function, secret, bytes(16)),
        [Secret.whole(secret)],
        public_output,
    )
    place_of = places(image, (stack for _, stack in followed.decisions))
    return {
        (decision, f"{place_of[stack]}: {place_of[stack].text}") for decision, stack in followed.decisions
    }


@pytest.mark.parametrize(
    ("function", "decision", "text"),
    [
        ("equal_or_stop", Decision.BRANCH, "secret[i] != guess[i]"),
        ("leak_late", Decision.BRANCH, "secret[i] != guess[i]"),
        ("zero_byte", Decision.BRANCH, "secret[7] == 0"),
        ("call_by_secret", Decision.BRANCH, "zero_byte +"),
        ("through_a_csr", Decision.BRANCH, "(back)"),
        ("in_the_library", Decision.BRANCH, "memcmp("),
        ("past_the_mark", Decision.BRANCH, "(copy[1])"),
        ("made_secret", Decision.BRANCH, "CHECK_VALUE"),
        ("look_up", Decision.ADDRESS, "table[secret[0]]"),
        ("look_up_in_a_word", Decision.ADDRESS, "table[secret[0] >> 3"),
        ("store_in_a_word", Decision.ADDRESS, "flags[secret"),
        ("divide_secret", Decision.DIVISION, "in divide_secret"),
        ("divide_by_secret", Decision.DIVISION, "in divide_by_secret"),
        ("signed_remainder", Decision.DIVISION, "in signed_remainder"),
        ("unsigned_remainder", Decision.DIVISION, "in unsigned_remainder"),
        ("steer_interrupts", Decision.CONTROL, "csrw mie"),
    ],
)
def test_a_leak_is_named(function, decision, text):
    ((found, line),) = decided(function)
    assert found == decision and text in line


@pytest.mark.parametrize(
    "function",
    [
        "equal",
        "divide_public",
        "public_bits_beside_secret_ones",
        "declassified",
        "declassified_by_a_function",
    ],
)
def test_careful_code_passes(function):
    assert not decided(function)


def test_only_sixteen_varied_bytes_of_an_output_are_public():
    assert not decided("branch_on_a_copy", public_output=b"ab" + SECRET + b"c")
    assert not decided("branch_on_a_mixed_copy", public_output=SECRET)
    assert decided("branch_on_a_copy", public_output=b"ab" + SECRET[:15] + b"cd")
    assert decided("branch_on_a_copy", b"1234" * 4, public_output=b"1234" * 4)


def test_a_hang_is_stopped():
    with pytest.raises(ResultError, match=r"the firmware hangs: after 200,000 .*hang_on_secret"):
        decided("hang_on_secret")


@pytest.mark.parametrize("name", SCHEMES)
def test_the_secret_parts_of_a_key(name):
    scheme = SCHEMES[name]
    end = scheme.sk_bytes
    of_a_kem = [range(end - scheme.pk_bytes - 64), range(end - 32, end)]
    assert scheme.secret_fields == (
        [range(32, 64), range(128, end)] if scheme.family == "mldsa" else of_a_kem
    )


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
        "rejection_secret": (DECAPS, branch_on("sk[1567] == 0")),
        "public_key": (DECAPS, branch_on("sk[832] + sk[1535] == 3")),
        "drawing_form": ("crypto_kem_enc", "CALL; sink = 1000 / (ss[0] + 1); return 0;"),
    },
    "ml-kem-512": {
        "shared_secret": (ENCAPS, "CALL; if (ss[5] == 0) sink = 1; return 0;"),
        "outputs": (KEYGEN, "CALL; if (pk[5] == 0) sink = 1; return 0;"),
        "keygen_bit": (KEYGEN, branch_on("coins[63] & 1")),
        "key_bit": (DECAPS, branch_on("sk[0] & 1")),
        "stub": (KEYGEN, "return 0;"),
        "division": (DECAPS, "CALL; sink = (ss[0] << 8) / (sink + 3329); return 0;"),
    },
    "ml-dsa-44": {
        "keygen_bit": (SIGNING_KEYGEN, branch_on("coins[0] & 0x80")),
        "key_bit": (SIGN, branch_on("sk[128] & 4")),
        "coins": (SIGN, branch_on("coins[9] == 0")),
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
    return build_server([SCHEMES[name].library(FULL) + leaks.MARKING, faults], FULL)


def planted_image(name, fault):
    image, (function, _) = with_all_faults(name), FAULTS[name][fault]
    return replace(image, symbols={**image.symbols, function: image.address(f"planted_{fault}")})


@pytest.fixture
def check_planted(monkeypatch):
    def check(name, fault, impl=None):
        monkeypatch.setattr(Point, "image", lambda _, ops, marking: planted_image(name, fault))
        return leaks.check(Point(SCHEMES[name], FULL, impl or NamedImpl("planted")))

    return check


@pytest.mark.parametrize(
    ("scheme", "fault"),
    [
        (scheme, fault)
        for scheme, faults in FAULTS.items()
        for fault in faults
        if fault not in ("public", "public_key", "outputs", "stub", "drawing_form")
    ],
)
def test_a_planted_leak_is_found_and_nothing_else(check_planted, scheme, fault):
    op, _ = FUNCTIONS[FAULTS[scheme][fault][0]]
    report = rf"1 line depends on a secret\n.*planted.c:\d+ in planted_{fault}: .*\n +in {op}, a secret"
    with pytest.raises(ResultError, match=report):
        check_planted(scheme, fault)


@pytest.mark.parametrize(
    ("scheme", "fault"), [("lightsaber", "public"), ("lightsaber", "public_key"), ("ml-kem-512", "outputs")]
)
def test_what_is_public_may_decide(check_planted, scheme, fault):
    assert len(check_planted(scheme, fault).verdicts) == 3


@pytest.mark.parametrize(
    ("scheme", "report"),
    [
        ("lightsaber", "ct from encaps differs"),
        ("ml-kem-512", "pk from keygen differs"),
        ("ml-dsa-44", "signature from sign has the length"),
    ],
)
def test_a_wrong_output_does_not_pass(check_planted, scheme, report):
    with pytest.raises(ResultError, match=report):
        check_planted(scheme, "stub")


def test_both_forms_of_a_folder_are_judged(check_planted):
    with pytest.raises(ResultError, match="in encaps, a secret decides the operands of a division"):
        check_planted("lightsaber", "drawing_form", FolderImpl(Folder.at(Path("planted"))))


@pytest.fixture
def check_unmarked(monkeypatch):
    monkeypatch.setattr(Point, "image", lambda point, ops, marking: point.scheme.image(FULL))
    return lambda name, **options: leaks.check(Point(SCHEMES[name], FULL, NamedImpl("ntt")), **options)


def test_an_unmarked_mlkem_passes_whole(check_unmarked):
    verdicts = check_unmarked("ml-kem-512").verdicts
    assert [(each.op, each.marked) for each in verdicts] == [("keygen", []), ("encaps", []), ("decaps", [])]


def test_unmarked_rejection_sampling_is_listed_and_can_be_declared(check_unmarked):
    with pytest.raises(ResultError, match="in keygen, a secret decides which values are stored") as listed:
        check_unmarked("ml-dsa-44")
    lines = re.findall(r"^  (\S+:\d+) in ", str(listed.value), re.MULTILINE)
    with pytest.raises(ResultError, match=rf"1 line depends on a secret\n  {lines[0]} "):
        check_unmarked("ml-dsa-44", public=lines[1:])
    report = check_unmarked("ml-dsa-44", public=[*lines, "elsewhere"])
    assert sum(len(each.declared) for each in report.verdicts) == len(lines)
    assert report.idle_declarations == ["elsewhere"]


def test_hardware_whose_time_or_path_depends_on_a_secret_is_found():
    scheme = SCHEMES["lightsaber"]
    trial, image = next(trials(scheme, "decaps")), scheme.image(FULL)
    run = follow(Simulator(FULL), image, trial.run, trial.secrets(image))
    assert leaks.compare_cycles(trial, run, run, image) == run.call.cycles
    *earlier, last = run.milestones
    for changed, report in [
        (last._replace(cycles=last.cycles + 1), "the hardware's time depends on a secret"),
        (last._replace(path=0), "takes another branch or address"),
    ]:
        with pytest.raises(ResultError, match=report):
            leaks.compare_cycles(trial, run, replace(run, milestones=[*earlier, changed]), image)


@pytest.mark.slow
def test_an_early_exit_leaks_for_an_honest_ciphertext_and_a_folder_can_declare_it(tmp_path, monkeypatch):
    folder = their_saber(tmp_path / "theirs")
    lines = (folder / "kem.c").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "memcmp(again" in text)
    monkeypatch.setattr(leaks, "trials", lambda *given: islice(trials(*given), 1))
    monkeypatch.setattr(Trial, "with_other_secrets", lambda honest: honest)
    with pytest.raises(ResultError, match=rf"1 line depends.*\n.*kem.c:{line} .*\n +in decaps, .* a branch"):
        api.leaks("lightsaber", impl_dir=folder, public=f"other.c:{line}")
    (tmp_path / "my.toml").write_text(f'[my]\nfolder = "theirs"\npublic = ["kem.c:{line - 1}-{line}"]\n')
    (report,) = api.leaks("lightsaber", impl_dir=tmp_path / "my.toml")
    assert [len(each.declared) for each in report.verdicts] == [0, 0, 1]


@pytest.mark.parametrize("place", ["kem.c", "kem.c:0", "kem.c:9-3", ":4", ""])
def test_a_bad_place_is_refused(place):
    with pytest.raises(InputError, match="--public takes FILE:LINE"):
        api.leaks(public=place)


def test_the_command_says_what_it_did():
    printed = vexsaber("leaks", "--scheme", "ml-kem-512", "--runs", 3, "--public", "pke.c:1")
    assert "encaps: 4 runs" in printed and "decaps has the same path and timing" in printed
    assert re.search(r"marked public at .*pke.c:\d+ .*the seed of the matrix", printed)
    assert "no secret decides anything at --public pke.c:1" in printed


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
