"""The vector forms of the block kernels in sw/common: every way through their loops, and their cycles."""

import random

from support import FULL, WIDE, each_soc

from vexsaber.build.firmware import Sources, build_server
from vexsaber.support.paths import SW
from vexsaber.targets import InOut

BLOCK, ROOM = 32, 1280
FILES = [SW / "common" / name for name in ("bytes.c", "secret.c", "impl/vector/blocks.c")]
# The most cycles to copy and to wipe ROOM. The accesses alone take 320 and 160 on `full`, and half on `wide`.
BUDGETS = {"full": (359, 186), "wide": (219, 111)}


@each_soc([FULL, WIDE])
def test_blocks_are_copied_wiped_and_compared(simulator, seed, soc):
    source = random.Random(seed)
    old, new = source.randbytes(ROOM + BLOCK), source.randbytes(ROOM)
    with simulator(soc).start(build_server(Sources(files=FILES), soc)) as session:
        for length in (*range(BLOCK, 10 * BLOCK, BLOCK), ROOM):
            copy = session.call("copy_blocks", InOut(old), new, length)
            assert copy.outputs == [new[:length] + old[length:]]
            wipe = session.call("wipe_blocks", InOut(old), length)
            assert wipe.outputs == [bytes(length) + old[length:]]
        for length in (BLOCK, BLOCK + 1, 3 * BLOCK):
            changed = old[: length - 1] + bytes([old[length - 1] ^ 1])
            assert session.call("secret_difference", old, changed, length).value
            assert not session.call("secret_difference", old, old[:length] + new, length).value
    most_to_copy, most_to_wipe = BUDGETS[soc.name]
    assert copy.cycles <= most_to_copy and wipe.cycles <= most_to_wipe
