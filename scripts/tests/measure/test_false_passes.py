"""Wrong code gets no figure from `bench`, and no pass from `kat`. Each test plants one fault."""

import functools
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import BASE, FIRMWARE, FULL, SCHEMES

from vexsaber.build.firmware import Sources, build_server, compile_for
from vexsaber.build.protocol import words
from vexsaber.measure.bench import measure
from vexsaber.measure.checking import Checker
from vexsaber.measure.known_answers import run_cases
from vexsaber.measure.point import Point
from vexsaber.reference import mldsa
from vexsaber.schemes.cases import Case
from vexsaber.schemes.impls import NamedImpl
from vexsaber.schemes.outside.folder_impl import FolderImpl
from vexsaber.schemes.outside.settings import Folder
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.paths import SW
from vexsaber.targets import Out, Session, Simulator, monitor

KEM, SIGNATURE = SCHEMES["lightsaber"], SCHEMES["ml-dsa-44"]

whole_budget = pytest.mark.usefixtures("whole_budget")
slow = pytest.mark.slow


@functools.cache
def with_planted_functions(scheme):
    # ML-KEM compares inside its fused kernels, which need `bitfield`.
    soc = FULL.with_settings(["bitfield=off"]) if scheme.family == "mlkem" else FULL
    planted = scheme.headers(soc) + Sources(files=[FIRMWARE / "planted.c"])
    library, comparison = scheme.library(soc), SW / "common" / "secret.c"
    # Without their kernels, Saber's fused comparisons are the portable ones, which call secret_difference.
    unfused = {name: text.replace("_difference", "_unused") for name, text in library.generated.items()}
    rest = replace(library, files=[file for file in library.files if file != comparison], generated=unfused)
    renamed = Sources(files=[comparison], defines=[*library.defines, "secret_difference=unused"])
    return build_server([rest, renamed, planted], soc)


@dataclass(frozen=True)
class Planted(Point):
    """Our code as if it were a user's, with functions of planted.c in the place of the API's."""

    stand_ins: dict = field(default_factory=dict)
    settings: tuple = ()

    def image(self, ops=()):
        image = with_planted_functions(self.scheme)
        symbols = image.symbols | {name: image.symbols.get(other) for name, other in self.stand_ins.items()}
        return replace(
            image,
            symbols={name: address for name, address in symbols.items() if address is not None},
            segments=[*image.segments, (image.address("settings"), words(*self.settings))],
        )


def planted(scheme, *settings, **stand_ins):
    return Planted(scheme, FULL, FolderImpl(Folder.at(Path("theirs"))), stand_ins, settings)


def bench(point, seeds=1):
    return measure(point, Simulator(FULL), seeds=seeds).rows


def kat(point):
    """One case, which like those of a file holds no forgery."""
    return run_cases(point, None, [Case("count = 1", lambda session: point.scheme.exercise(session, 1))])


both_commands = pytest.mark.parametrize("command", [bench, kat])


@slow
@whole_budget
@pytest.mark.parametrize("name", ["lightsaber", "ml-kem-512"])
def test_our_code_passes_every_check(name):
    scheme = SCHEMES[name]
    passed = Checker(name, scheme, scheme.image(FULL), Simulator(FULL)).thoroughly()
    assert (passed.seeds, passed.remarks) == (512, [])
    assert passed.forgeries > scheme.ct_bytes and passed.edge_cases > 10


@pytest.mark.parametrize("name", ["lightsaber", "ml-kem-512"])
def test_without_a_fault_the_planted_code_passes(name):
    assert len(bench(planted(SCHEMES[name], 0, 0, crypto_kem_dec="compares_in_part"))) == 3


@whole_budget
@pytest.mark.parametrize(
    ("scheme", "start", "end"),
    [
        *(("lightsaber", *blind) for blind in [(0, 1), (320, 640), (640, 735), (319, 320)]),
        *(("ml-kem-512", *blind) for blind in [(0, 320), (321, 639), (640, 767), (130, 191)]),
        pytest.param("ml-kem-512", 401, 402, marks=slow),
    ],
)
def test_a_decapsulation_that_compares_only_a_part(scheme, start, end):
    with pytest.raises(ResultError, match=r"a ciphertext .*: the ss of an invalid"):
        bench(planted(SCHEMES[scheme], start, end, crypto_kem_dec="compares_in_part"))


@both_commands
@pytest.mark.parametrize("start", [0, KEM.ct_bytes - 1], ids=["never rejects", "misses the last byte"])
def test_a_decapsulation_that_is_blind_to_the_end(command, start):
    with pytest.raises(ResultError, match="the ss of an invalid ciphertext"):
        command(planted(KEM, start, KEM.ct_bytes, crypto_kem_dec="compares_in_part"))


@pytest.mark.parametrize(
    "name",
    [
        "lightsaber",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("firesaber-plus", "ml-kem-1024")),
    ],
)
def test_forgeries_reach_every_byte_and_bit_and_keep_the_message(name):
    scheme, tried = SCHEMES[name], []
    sk, ct = scheme.answer(0)["sk"], scheme.answer(0)["ct"]

    def decapsulate(function, ss, forged, key, coins):
        tried.append(forged.data)
        raise InterruptedError

    for forgery in scheme.forgeries(0, thorough=True):
        with suppress(InterruptedError):
            forgery.run(SimpleNamespace(call=decapsulate, image=SimpleNamespace(symbols={})))
    changed = [[n for n in range(len(ct)) if forged[n] != ct[n]] for forged in tried]
    assert [n for part in scheme.ciphertext_parts for n in part] == [*range(len(ct))]
    single = {places[0]: forged for forged, places in zip(tried, changed, strict=True) if len(places) == 1}
    assert sorted(single) == [*range(len(ct))]
    assert {forged[n] ^ ct[n] for n, forged in single.items()} == {1 << bit for bit in range(8)}
    assert {scheme.decrypt(sk, forged) for forged in single.values()} == {scheme.decrypt(sk, ct)}
    assert sum(len(places) > 0.9 * len(ct) for places in changed) >= 64


@slow
@whole_budget
@pytest.mark.parametrize(
    ("function", "stand_in", "values"),
    [
        (
            "crypto_kem_enc_derand",
            "is_sometimes_wrong",
            lambda seed: KEM.oracle.step(seed, "encaps").reply.coins[0],
        ),
        (
            "crypto_kem_enc",
            "draws_and_is_sometimes_wrong",
            lambda seed: KEM.oracle.step(seed, "encaps").reply.coins[0],
        ),
        ("crypto_kem_dec", "sometimes_never_rejects", lambda seed: KEM.answer(seed)["sk"][-1]),
    ],
    ids=["measured", "drawing", "rejecting"],
)
def test_code_that_is_wrong_for_one_input_in_64(function, stand_in, values):
    unseen = min({*range(64)} - {values(seed) % 64 for seed in range(100)})
    with pytest.raises(
        ResultError, match=r"(seed [1-3]\d\d|with .*): .*ss (from encaps|of an invalid ciphertext) differs"
    ):
        bench(planted(KEM, unseen, **{function: stand_in}))


def test_the_seeds_give_each_coin_each_value():
    oracle = SCHEMES["ml-kem-512"].oracle
    coins = [oracle.step(seed, "encaps").reply.coins for seed in range(oracle.checkable_runs)]
    assert all(len(set(column)) == 256 for column in zip(*coins, strict=True))


def test_the_number_of_runs():
    ours, theirs = Point(KEM, FULL, NamedImpl("ntt")), planted(KEM)
    rows = [bench(*each)[0] for each in [(ours, None), (ours, 3), (theirs, None), (theirs, 2)]]
    assert [row.runs for row in rows] == [1, 3, 8, 2]
    assert ["of the usual 8 seeds" in (row.note or "") for row in rows] == [False, False, False, True]


@pytest.mark.parametrize("place", range(6), ids=["static", "heap", "stack", "vector", "keccak", "toeplitz"])
def test_a_decapsulation_that_recalls_the_encapsulation(place):
    point = planted(KEM, place, crypto_kem_enc_derand="remembers", crypto_kem_dec="recalls")
    for command in (bench, kat):
        with pytest.raises(ResultError, match="ss from decaps differs"):
            command(point)


def test_a_board_starts_each_call_afresh_too():
    image = planted(KEM, 0).image()
    for isolated in (False, True):
        with Simulator(FULL).boot(image) as link:
            session = Session(link, image, FULL)  # over the UART alone
            with session.isolated() if isolated else nullcontext():
                outputs = Out(KEM.ct_bytes), Out(32)
                _, ss = session.call("remembers", *outputs, bytes(KEM.pk_bytes), bytes(32)).outputs
                assert session.call("recalls", Out(32)).outputs == [bytes(32) if isolated else ss]


@both_commands
@pytest.mark.parametrize("function", ["crypto_kem_keypair", "crypto_kem_enc"])
def test_an_empty_function_beside_a_right_derand_form(command, function):
    with pytest.raises(ResultError, match=rf"{function}: (pk|ct) from \w+ differs"):
        command(planted(KEM, **{function: "does_nothing"}))
    with pytest.raises(InputError, match=f"defines {function}_derand, but not {function}"):
        command(planted(KEM, **{function: None}))


@pytest.mark.parametrize("function", ["crypto_sign_keypair", "crypto_sign_signature_ctx"])
def test_an_empty_signature_function_beside_a_right_derand_form(function):
    point = planted(SIGNATURE, **{function: "does_nothing"})
    (check,) = (each for each in SIGNATURE.api_checks(0) if each.name == function)
    with (
        Simulator(FULL).start(point.image()) as session,
        pytest.raises(ResultError, match=r"differs at byte|has the length"),
    ):
        check.run(session)


@whole_budget
def test_a_verifier_that_skips_a_byte_of_the_challenge():
    with pytest.raises(ResultError, match=r"only byte 13 of its challenge wrong: the acceptance"):
        bench(planted(SIGNATURE, 13, 14, crypto_sign_verify_ctx="verifies_in_part"))


class AnyHintOrder(mldsa.MlDsa):
    def _unpack_hints(self, data):
        starts = [0, *data[self.omega :]]
        rows = [data[starts[n] : starts[n + 1]] for n in range(self.k)]
        return [[*set(row)] for row in rows] if self.is_allowed(rows, data[starts[-1] : self.omega]) else None

    def is_allowed(self, rows, padding):
        return all(len(set(row)) == len(row) for row in rows) and not any(padding)


class RepeatedHints(AnyHintOrder):
    def is_allowed(self, rows, padding):
        return all(list(row) == sorted(row) for row in rows) and not any(padding)


class AnyPadding(AnyHintOrder):
    def is_allowed(self, rows, padding):
        return all(list(row) == sorted(set(row)) for row in rows)


class NoBound(mldsa.MlDsa):
    beta = 0


class BoundOffByOne(mldsa.MlDsa):
    beta = SIGNATURE.reference.beta - 1


@pytest.mark.parametrize(
    ("verifier", "complaint"),
    [
        (AnyHintOrder, "two hints swapped"),
        (RepeatedHints, "a hint repeated"),
        (AnyPadding, "a hint in the padding"),
        (NoBound, "polynomial 0 of z past its bound"),
        (BoundOffByOne, "polynomial 0 of z past its bound"),
        (mldsa.MlDsa, "a context of 256 bytes"),
    ],
)
def test_a_verifier_that_lacks_one_check(verifier, complaint):
    """The faulty verifier is in Python, in the firmware's place. None checks the context's length."""
    reference = verifier(**asdict(SIGNATURE.reference))

    def verify(function, signature, siglen, message, mlen, context, ctxlen, pk, coins):
        valid = reference.verify(
            pk.data, bytes([0, ctxlen % 256]) + context.data + message.data, signature.data
        )
        return SimpleNamespace(function=function, value=0 if valid else -1, outputs=[])

    forgeries = SIGNATURE.forgeries(0, thorough=True)
    (forgery,) = (each for each in forgeries if complaint in each.name)
    with pytest.raises(ResultError, match="the acceptance of a forgery is True, expected False"):
        forgery.run(SimpleNamespace(call=verify, image=SimpleNamespace(symbols={})))


def test_signature_forgeries_reach_every_part():
    names = {forgery.name for forgery in SIGNATURE.forgeries(0)}
    for what, parts, size in [
        ("signature", SIGNATURE.signature_parts, SIGNATURE.signature_bytes),
        ("pk", SIGNATURE.pk_parts, SIGNATURE.pk_bytes),
        ("message", [range(59)], 59),
    ]:
        assert [n for part in parts for n in part] == [*range(size)]
        assert {f"a {what} forged in byte {part[-1]}" for part in parts} <= names


@functools.cache
def strays():
    return build_server(Sources(files=[FIRMWARE / "strays.S"]), FULL)


def call_stray(function, offset=0):
    with Simulator(FULL).start(strays()) as session, session.isolated():
        return session.call(function, Out(32), bytes(32), offset)


@pytest.mark.parametrize(
    ("function", "offset", "complaint"),
    [
        ("scalar_store", -72, r"`sb zero, 0\(a0\)` at .*\(scalar_store\+0x4\).* offset -72 of argument 1"),
        ("scalar_store", 32, "offset 32 of argument 1, an output of 32 bytes"),
        ("scalar_store", 32 + 40, "offset 72 of argument 1"),
        ("scalar_store", 1200, "in the stack of the measurement itself"),
        ("restoring_store", 0, r"`sw t0, 0\(a1\)`.* offset 0 of argument 2, an input"),
        ("vector_store", 20, r"`vst v0, a3, 0` at .*\(vector_store\+0x8\).* offset 32 of argument 1"),
        ("packed_store", 30, r"`vstb.h .*\(packed_store\+0x4\).* offset 32 of argument 1"),
        ("keccak_store", 4, r"`ksqueeze .*\(keccak_store\+0x4\).* offset 32 of argument 1"),
        ("into_measurement", 0, r"`sw zero, 72\(t2\)`.* the measurement's own state"),
        ("into_coins", 0, r"the measurement's own state \(vx_coins\)"),
        ("into_code", 0, "in code or constants"),
        ("into_pins", 0, r"`sw zero, -4\(t0\)`.* 0xf000000c, a peripheral"),
        ("skips_the_count", 0, "wrote where it must not|did not return"),
        ("restarts_the_count", 0, "the measurement's own state"),
    ],
)
def test_a_stray_store_names_its_instruction(function, offset, complaint):
    with pytest.raises(ResultError, match=complaint):
        call_stray(function, offset)


@pytest.mark.parametrize(
    ("function", "offset"),
    [("scalar_store", 31), ("vector_store", 16), ("packed_store", 29), ("keccak_store", 0)],
)
def test_a_store_to_the_last_byte_is_allowed(function, offset):
    assert call_stray(function, offset).outputs[0][-1] == 0


def test_a_false_count_is_noticed_without_the_check_of_stores(monkeypatch):
    monkeypatch.setattr(monitor, "_UART", range(0xFFFF_FFFF))  # which opens every address
    with pytest.raises(ResultError, match=r"reports [\d,]+ cycles for into_measurement, but the simulator"):
        call_stray("into_measurement")
    with pytest.raises(ResultError, match="did not return to its caller"):
        call_stray("skips_the_count")


@pytest.mark.parametrize(
    ("source", "text", "dependency"),
    [
        ("a.S", '.incbin "table.dat"', "table.dat"),
        ("a.s", '.INCLUDE "../elsewhere/outer.txt"', "../elsewhere/inner"),
        ("a.c", '__asm__(".include \\"macros.mac\\"");', "macros.mac"),
    ],
)
def test_an_edit_of_what_the_assembler_reads_is_noticed(tmp_path, source, text, dependency):
    for name in ("code", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere" / "outer.txt").write_text('.include "../elsewhere/inner"\n')
    (tmp_path / "code" / source).write_text(text + "\n")

    def compiled(content):
        (tmp_path / "code" / dependency).write_text(f'.ascii "{content}"\n')
        (built,) = compile_for(BASE, Sources(files=[tmp_path / "code" / source]))
        return built.read_bytes()

    assert b"earlier!" in compiled("earlier!")
    assert b"changed!" in compiled("changed!")
