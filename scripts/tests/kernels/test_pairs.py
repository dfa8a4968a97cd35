"""One generator gives the same results with pairs as without, and sooner. These run on the model."""

import random
import struct

import pytest
from support import FULL, WIDE

from vexsaber.build.firmware import Sources, build_server
from vexsaber.kernels.kernel import Kernel, KernelError, PairedKernel, assembly
from vexsaber.kernels.vector.modular import fastest
from vexsaber.kernels.vector.ntt import Ntt, Ring
from vexsaber.kernels.vector.ports import Vectors, step
from vexsaber.model.machine import Machine
from vexsaber.reference import mldsa, mlkem
from vexsaber.soc import RAM_BASE

DATA_BYTES = 3072


def transforms(k, ring, count, **options):
    (data,) = k.arguments(1)
    arithmetic = fastest(k, ring.modulus)
    arithmetic.prepare()
    ntt = Ntt(arithmetic, ring, **options)
    if count == 1:
        ntt.forward(data, ring.modulus)
    else:
        bound = ntt.last_pass(data, ring.modulus, inverse=True, count=count)
        ntt.middle_passes(data, bound, inverse=True, count=count, transpose=not ntt.ordered)


def outermost_passes(k):
    """A loop around a loop."""
    (data,) = k.arguments(1)
    ntt, port = Ntt(fastest(k, mldsa.Q), DSA_RING), Vectors(k, data)
    ntt.arithmetic.prepare()
    with k.loop(3):
        ntt.first_pass(port, port, mldsa.Q)
        port.advance(ntt.vectors * 7 // 8)


def repacked(k):
    step(k, lambda total, field: total + field * 3, 10, 13, in_place=True)


def two_rows_at_once(k):
    out, source = k.arguments(2)
    for row in range(0, 2, k.twins):
        fields = k.vldb(k.pointer(source, 24 * row), 12, stride=24)
        k.vst(k.vadd(fields, k.vld(source, 512 * row, stride=512)), out, 64 * row, stride=64)


def crowded(k):
    """Has more vectors than registers. Returns the sum of all its results."""
    out, source = k.arguments(2)
    total = k.vdup(0)
    with k.loop(4 // k.twins, {out: k.vector_bytes, source: k.vector_bytes}):
        values = [k.vmul(k.vld(source, 64 * at), 3 + at) for at in range(24)]
        for value in values:
            k.vadd(total, value, into=total)
        for at, (x, y) in enumerate(zip(values, values[::-1], strict=True)):
            k.vst(k.vsub(x, y), out, 64 * at)
    k.returns(k.fold("add", total))


DSA_RING, KEM_RING = (Ring(each.Q, each.RING.zeta, each.RING.layers) for each in (mldsa, mlkem))
# The lane width, the generator, and the most cycles that it may take on `full` and on `wide`.
GENERATORS = {
    "ntt": (32, lambda k: transforms(k, DSA_RING, 1), (1018, 532)),
    "unordered_ntt": (16, lambda k: transforms(k, KEM_RING, 1, ordered=False), (521, 267)),
    "three_inverses": (32, lambda k: transforms(k, DSA_RING, 3, ordered=False), (1942, 1039)),
    "outermost_passes": (32, outermost_passes, (849, 420)),
    "repacked": (32, repacked, (457, 229)),
    "two_rows_at_once": (16, two_rows_at_once, (13, 9)),
    "crowded": (32, crowded, (820, 424)),
}


def written(name, soc, kind=PairedKernel):
    lane_bits, write, _ = GENERATORS[name]
    k = kind(name, soc, lane_bits)
    write(k)
    return k


@pytest.fixture(scope="module")
def images():
    texts = {soc: assembly(*(written(name, soc) for name in GENERATORS)) for soc in (FULL, WIDE)}
    return [build_server(Sources(generated={"k.S": text}), soc) for soc, text in texts.items()]


def run(image, name, data):
    """The function's first buffer afterwards, and its result. Both buffers start as `data`."""
    machine, first = Machine(image.soc), image.soc.ram_bytes // 2
    for address, contents in [*image.segments, (RAM_BASE + first, 2 * data)]:
        machine.ram[address - RAM_BASE : address - RAM_BASE + len(contents)] = contents
    buffers = RAM_BASE + first, RAM_BASE + first + len(data)
    result = machine.call(image.address(name), *buffers, stack=RAM_BASE + first)
    return machine.ram[first : first + len(data)], result if name == "crowded" else None


@pytest.mark.parametrize("name", GENERATORS)
def test_pairs_change_only_the_cycles(images, seed, name):
    source, (lane_bits, _, budgets) = random.Random(seed), GENERATORS[name]
    modulus, code = (mldsa.Q, "i") if lane_bits == 32 else (mlkem.Q, "h")
    lanes = [source.randrange(-modulus, modulus) for _ in range(8 * DATA_BYTES // lane_bits)]
    data = struct.pack(f"<{len(lanes)}{code}", *lanes)
    plain, paired = (run(image, name, data) for image in images)
    assert plain[0] != data
    assert paired == plain
    for soc, budget in zip((FULL, WIDE), budgets, strict=True):
        assert written(name, soc).compiled().cycles <= budget


def test_a_kernel_that_does_not_ask_has_no_pairs():
    unpaired = WIDE.with_settings(["paired=off"])
    assert assembly(written("repacked", WIDE, Kernel)) == assembly(written("repacked", unpaired))


def half_written(k, p):
    with k.unpaired():
        half = k.vld(p)
    k.vst(half, p)


@pytest.mark.parametrize(
    ("write", "complaint"),
    [
        (lambda k, p: k.vext(k.vld(p), 0), "vext.w has no paired form"),
        (lambda k, p: k.vld(p, stride=48), "stride of vld.p cannot be 48"),
        (lambda k, p: k.vldb(p, 10, stride=7), "stride of vldb.wp cannot be 7"),
        (half_written, "reads a twin that nothing has written"),
    ],
)
def test_a_mistake_with_pairs_is_named(write, complaint):
    k = PairedKernel("mistaken", WIDE)
    with pytest.raises(KernelError, match=f"mistaken.*{complaint}"):
        write(k, *k.arguments(1))
