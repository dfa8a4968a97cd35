"""The checks of a KEM that only its folder describes, and their budget."""

import pytest
import toy_folders as toys
from support import BASE

import vexsaber
from vexsaber.measure import bench as measuring
from vexsaber.measure import checking
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Emulator
from vexsaber.targets.emulator import Declined

pytestmark = pytest.mark.usefixtures("whole_budget")


@pytest.fixture
def bench(tmp_path):
    folder = toys.written(tmp_path, {"kem.c": toys.toy("rejecting.c")})

    def run(fault="NONE", soc="base", seeds=1, **options):
        return vexsaber.bench("any", soc, impl_dir=folder, define=f"FAULT={fault}", seeds=seeds, **options)

    return run


def test_sound_code_gets_every_check(bench):
    rows = bench()
    assert {(row.runs, row.checked_seeds, row.note) for row in rows} == {
        (1, 512, "1 of the usual 100 seeds.")
    }
    assert rows[0].forgeries > 3 * 64 + 64


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("NO_COMPARISON", "0 secret bytes of the key change"),
        ("SKIPS_A_BYTE", "forged in byte 37, bit 0: .* under another secret"),
        ("SIGNED_FOLD", "secret bytes of the key|of random bytes .* under another secret"),
        ("SUM_FOLD", "under another secret"),
        ("XOR_FOLD", "under another secret"),
        ("PUBLIC_SECRET", "0 secret bytes"),
        ("PUBLIC_AND_NO_COINS", "0 secret bytes of the key change the ss"),
        ("COPIED_SECRET", "0 secret bytes of the key change"),
        ("ONE_SECRET_BYTE", "1 secret bytes of the key change"),
        ("UNHASHED", "differs in 1 of 256 bits between two forgeries"),
        ("HYBRID", "name other code of it with --reference"),
        ("FEW_BITS", r"differs in \d of 256 bits"),
        pytest.param("SELDOM_WRONG", r"seed \d+: .*ss from decaps differs", marks=pytest.mark.slow),
        ("FAR_STORE", r"crypto_kem_enc wrote where it must not: `sb|stack overflowed|store to 0x7fff"),
    ],
)
def test_a_fault_gets_no_figure(bench, fault, complaint):
    with pytest.raises(ResultError, match=complaint):
        bench(fault)


def test_a_row_says_what_could_not_be_tested(bench, monkeypatch):
    monkeypatch.setenv(checking.BUDGET_VARIABLE, "20000000")
    row, *_ = bench("EXPLICIT")
    assert 1 < row.checked_seeds < 30 < row.forgeries < 200
    assert f"a budget for {row.checked_seeds} of 512 seeds, and {row.forgeries} of" in row.note
    assert "It rejects with an error" in row.note


def test_a_hybrid_is_measured_beside_a_reference(bench, tmp_path_factory, monkeypatch):
    monkeypatch.setenv(checking.BUDGET_VARIABLE, "20000000")
    reference = toys.written(tmp_path_factory.mktemp("reference"), {"kem.c": toys.toy("rejecting.c")})
    row, *_ = bench("HYBRID", reference=reference)
    assert row.note.count("Like its reference, it rejects some forgeries without its secret.") == 1


def test_a_budget_must_be_a_number(bench, monkeypatch):
    monkeypatch.setenv(checking.BUDGET_VARIABLE, "plenty")
    with pytest.raises(InputError, match="VEXSABER_CHECK_BUDGET must be a number of instructions"):
        bench()


def test_a_slow_scheme_gets_fewer_measured_seeds(bench, monkeypatch):
    monkeypatch.setattr(measuring, "MEASURING_BUDGET", 2_000_000)
    monkeypatch.setenv(checking.BUDGET_VARIABLE, "1")
    row, *_ = bench(seeds=None)
    assert row.runs == 3 and row.note.startswith("3 of the usual 100 seeds.")


def test_a_folder_that_the_emulator_declines_is_also_checked_on_base(bench, monkeypatch):
    start = Emulator.start

    def only_on_base(emulator, image):
        if image.soc != BASE:
            raise Declined
        return start(emulator, image)

    monkeypatch.setattr(Emulator, "start", only_on_base)
    with pytest.raises(ResultError, match=r"on scalar .*: built for base: a ciphertext forged in byte 37"):
        bench("SKIPS_A_BYTE", "scalar")


def test_the_hardware_has_the_last_word(bench, monkeypatch):
    def wrong_once(self, case, number):
        return number != 20 and passes(self, case, number)

    passes = checking._Restarting.passes
    monkeypatch.setattr(checking._Restarting, "passes", wrong_once)
    monkeypatch.setenv(checking.BUDGET_VARIABLE, "30000000")
    assert bench()[0].verified
