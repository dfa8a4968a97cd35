"""The group `shares`: why its chi hides the state, and that the rest of the SoC knows of all three."""

import json
import random
import struct
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from support import FIRMWARE, FULL, MASKED, WIDE

from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.protocol import PIN_MEASURING
from vexsaber.fpga.identity import stamp
from vexsaber.isa import table
from vexsaber.isa.encoding import encode
from vexsaber.measure.choices import chosen_board, chosen_socs
from vexsaber.model.operations.keccak import GUARD_COLUMNS, guarded_chi, keccak_f1600, shared_keccak_f1600
from vexsaber.soc import Soc
from vexsaber.targets import InOut, Simulator
from vexsaber.verification import programs

ROWS = np.arange(32, dtype=np.int8)
GUARDS = np.arange(4, dtype=np.int8)


def lanes(rows):
    return [rows >> x & 1 for x in range(5)]


def rows(lanes):
    return sum((lane & 1).astype(np.int32) << x for x, lane in enumerate(lanes))


def every_row(guards=GUARDS):
    """The inputs a, b, c and both guards, each along an axis of its own, and then the three results."""
    inputs = np.meshgrid(ROWS, ROWS, ROWS, guards, guards, indexing="ij")
    placed = [each << GUARD_COLUMNS[0] for each in inputs[3:]]
    return inputs, [*map(rows, guarded_chi(*map(lanes, [*inputs[:3], *placed])))]


def test_the_shares_of_chi_add_up_to_chi():
    (a, b, c, *_), results = every_row()
    value = lanes(a ^ b ^ c)
    wanted = rows([value[x] ^ (~value[(x + 1) % 5] & value[(x + 2) % 5]) for x in range(5)])
    assert (results[0] ^ results[1] ^ results[2] == wanted).all()


def test_each_share_of_chi_lacks_one_share_and_its_guards():
    """The one that it lacks is never its own, so a flip-flop's toggles lack it too."""
    _, results = every_row()
    ignored = [{axis for axis in range(5) if not np.ptp(each, axis).any()} for each in results]
    assert ignored == [{2, 4}, {0}, {1, 3}]


def test_a_row_permutes_its_shares_and_guards_but_not_without_the_guards():
    """What a row hands on then gives its guards, so a chain of rows is a permutation too, and uniform."""
    (_, b, c, *_), results = every_row()
    handed_on = [rows([lanes(each)[x] for x in GUARD_COLUMNS]) for each in (b, c)]
    outputs = np.ravel_multi_index([*results, *handed_on], b.shape)
    assert len(np.unique(outputs)) == outputs.size

    _, unguarded = every_row(GUARDS[:1])
    assert len(np.unique(np.ravel_multi_index(unguarded, (32, 32, 32)))) < 32**3


def random_shares(source):
    a, b, c = ([source.getrandbits(64) for _ in range(25)] for _ in range(3))
    return a, [*b, source.getrandbits(2)], [*c, source.getrandbits(2)]


def value_of(shares):
    return [a ^ b ^ c for a, b, c in zip(*shares, strict=False)]


def test_the_shared_permutation_is_keccak_and_masks_of_zero_stay_so():
    shares = random_shares(random.Random(0))
    assert value_of(shared_keccak_f1600(*shares)) == keccak_f1600(value_of(shares))
    zeros = [0] * 26
    assert shared_keccak_f1600(shares[0], zeros, zeros) == [keccak_f1600(shares[0]), zeros, zeros]


def test_the_group_leaves_the_other_socs_as_they_are(monkeypatch):
    """Their stamp is part of their design, so another would need a new bitstream."""
    assert Soc.from_features(MASKED.features, MASKED.path) == MASKED
    assert MASKED.with_settings(["shares=off"]).elaboration(trace=False) == WIDE.elaboration(trace=False)
    stamps, isa = [*map(stamp, (FULL, WIDE))], FULL.isa
    without = replace(
        isa,
        instructions={
            name: row for name, row in isa.instructions.items() if row.definition.group != "shares"
        },
        operands={name: operand for name, operand in isa.operands.items() if name != "count26"},
    )
    monkeypatch.setattr(table, "load", lambda *_: without)
    assert [*map(stamp, (FULL, WIDE))] == stamps


def test_the_default_board_has_room_for_the_rung():
    def board(socs, name=None):
        return chosen_board(name, chosen_socs([socs], None)).name

    assert [board("all"), board("base,masked"), board("wide")] == ["arty-a7-35t", *["arty-a7-100t"] * 2]
    assert board("masked", "ulx3s-85f") == "ulx3s-85f"


@pytest.mark.slow
def test_a_scheduler_keeps_every_share_and_guard(simulator):
    kernel = """
        #include <vexsaber/isa.h>
        void permute_slowly(uint32_t shares[3][52]) {
            vx_kclear();
            for (int n = 0; n < 3; n++) vx_kabsorb_shares(shares[n], 0x20 << n, 26);
            for (volatile int wait = 0; wait < 500; wait++) {}
            vx_kpermute();
            for (int n = 0; n < 3; n++) vx_ksqueeze_shares(shares[n], 0x20 << n, 26);
        }"""

    def packed(a, b, c):
        return struct.pack("<78Q", *a, 0, *b, *c)

    a, b, c = random_shares(random.Random(1))
    b[25], c[25] = 1, 2
    image = build_server(Sources(files=[FIRMWARE / "context_switch.c"], generated={"k.c": kernel}), MASKED)
    with simulator(MASKED).start(image) as session:
        session.call("start_interrupts")
        call = session.call("permute_slowly", InOut(packed(a, b, c)))
    assert call.outputs[0] == packed(*shared_keccak_f1600(a, b, c))


@pytest.mark.slow
@pytest.mark.parametrize("clears", [True, False])
def test_kclear_leaves_nothing_of_any_share_in_the_unit(clears, tmp_path):
    def keccak_unit(seed):
        """Its flip-flops afterwards. The seed chooses the data."""
        place, dump = programs.VALUES[0], tmp_path / "states.json"
        body = [encode("addi", register, 0, 0) for register in programs.VALUES]
        body.append(programs.any_csr(MASKED, "csrrw", 0, "gathered", 0))
        for name, share in product(("kabsorb.shares", "ksqueeze.shares"), range(3)):
            body += [encode("addi", place, 0, 0x20 << share), encode(name, programs.ANCHOR, place, 26)]
            body.append(encode("kpermute"))
        body += [encode("kclear")] * clears + [encode("addi", 0, 0, 0)] * 30
        body += [
            encode("addi", place, 0, PIN_MEASURING),
            encode("sw", place, programs.DEVICES, programs.PINS),
        ]
        Simulator(MASKED, plusargs=(f"+states={dump}",)).run(programs.program(MASKED, body, seed), print)
        state = json.loads(dump.read_text().splitlines()[-1])
        return {name: value for name, value in state.items() if ".keccakUnit_1." in name}

    first, second = keccak_unit(0), keccak_unit(1)
    differing = {name for name in first if first[name] != second[name]}
    assert {share for share in range(3) for name in differing if f"shares_{share}.lanes" in name} == (
        set() if clears else {0, 1, 2}
    )
    assert bool(differing) != clears
