"""Every gadget. sw/masking/gadgets.h declares them, and docs/masking.md names their sources."""

from collections.abc import Sequence

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.masking import emit, share_wise
from vexsaber.kernels.masking.circuit import Gadget, Word
from vexsaber.kernels.masking.share_wise import PLANE_BYTES, PLANES
from vexsaber.soc import Soc

POLYNOMIAL_BYTES = 512
KECCAK_SHEET_BYTES = 40  # the five lanes that have one x
HALF_TURN = 1 << 15


def toffoli() -> Gadget:
    """z ^= ~x & y, in place and without a pad (Daemen, Dobraunig, Eichlseder, Gross, Mendel, Primas 2020).

    It permutes the shares, so what was uniform stays so, and another may follow.
    """
    g = Gadget("mask_toffoli", KECCAK_SHEET_BYTES)
    z0, z1, *others = g.arguments(6)
    (x0, x1), y = g.shares(*others[:2]), g.shares(*others[2:])
    for place, z, x in zip((z0, z1), g.shares(z0, z1), (~x0, x1), strict=True):
        for share in y:
            z = g.store(place, z.hide(x & share))
    return g


def conjunction(distance: int) -> Gadget:
    """x &= y * factor (Ishai, Sahai, Wagner 2003), where the factor is a power of two.

    y is refreshed first, so it may depend on x, or overlap it. Second shares lie `distance` bytes on.
    """
    g = Gadget("mask_and", PLANE_BYTES)
    x, y, factor = g.arguments(3)
    refresh, pad = g.pad(), g.pad()
    fresh = [refresh.hide(g.side(side, y + side * distance) * g.public(factor)) for side in range(2)]
    own = [g.side(side, x + side * distance) for side in range(2)]
    for side in range(2):
        g.store(x + side * distance, pad.hide(own[side] & fresh[side]).hide(own[side] & fresh[1 - side]))
    return g


def _majority(a: Word, b: Word, c: Word) -> Word:
    return a & (b ^ c) ^ b & c


def carry(name: str, size: int, sums: int, distance: int) -> Gadget:
    """One bit of a ripple-carry adder on bit planes (Coron, Grossschaedl, Vadnala 2014).

    The addends are the bits a and b of two arithmetic shares. b becomes the Boolean shares r and r ^ b, and
    the eight terms of the majority then need four steps. Several sums share one b: their planes of a are
    PLANES apart. Carries lie as [share][sum]. Every such array has `distance` bytes.
    """
    g = Gadget(name, size)
    new, old, firsts, second = g.arguments(4)
    carries = [g.shares(old + n * distance, old + (sums + n) * distance) for n in range(sums)]
    b0 = g.pad()
    b1 = b0.hide(g.side(1, second))
    for n, (c0, c1) in enumerate(carries):
        a, pad = g.side(0, firsts + n * PLANES * distance), g.pad()
        g.store(new + n * distance, pad.hide(b0 & c0).hide(_majority(a, b1, c0)))
        g.store(new + (sums + n) * distance, pad.hide(b1 & c1).hide(_majority(a, b0, c1)))
    return g


def top_bit(name: str, size: int, sums: int, distance: int) -> Gadget:
    """The last bit of that adder, with its arguments: a ^ b ^ carry. It is linear."""
    g = Gadget(name, size)
    new, old, firsts, second = g.arguments(4)
    b = g.side(1, second)
    for n in range(sums):
        c0, c1 = g.shares(old + n * distance, old + (sums + n) * distance)
        g.store(new + n * distance, c0.hide(g.side(0, firsts + n * PLANES * distance)))
        g.store(new + (sums + n) * distance, c1.hide(b))
    return g


def bit_sum(name: str, weights: Sequence[int], modulus: int, size: int = POLYNOMIAL_BYTES) -> Gadget:
    """From Boolean shares of packed fields to arithmetic shares of a weighted sum of their bits.

    Each bit is converted alone, as Schneider, Paglialonga, Oder and Gueneysu (2019) do for any modulus:
    x0 ^ x1 = x0 + s (r + x1) - s r, where s = 1 - 2 x0 and the pad r is uniform modulo `modulus`. The term
    with r + x1 goes to one share, and that with r to the other. So no sum is wrong, and none is ever whole.
    """
    g = Gadget(name, size, lane_bits=16)
    first, second, *packed = g.arguments(4)
    x0, x1 = (g.side(side, place._replace(width=len(weights))) for side, place in enumerate(packed))
    terms = list[tuple[int, Word]](), list[tuple[int, Word]]()
    for number, weight in enumerate(weights):
        # A bit as a mask m is minus that bit, and s r = (r ^ m) - m. The two shares' - m cancel.
        pad, flips, sign = g.pad(), x0.bit(number), 1 if weight > 0 else -1
        terms[0].append((sign, pad.hide(x1.bit(number) * -abs(weight), modulus) ^ flips))
        terms[1].extend([(-sign, pad ^ flips), (-weight, flips)])
    for place, ((factor, word), *others) in zip((first, second), terms, strict=True):
        total = sum((each * factor for factor, each in others), word * factor)
        g.store(place, total.reduced(modulus, modulus // 2) if modulus % 2 else total)
    return g


def binomial(name: str, eta: int, modulus: int, size: int = POLYNOMIAL_BYTES) -> Gadget:
    return bit_sum(name, [1] * eta + [-1] * eta, modulus, size)


def common_gadgets(rank: int) -> list[Gadget]:
    """A row has one plane of each polynomial of a ciphertext."""
    row = (rank + 1) * PLANE_BYTES
    return [
        carry("mask_message_carry", PLANE_BYTES, 1, row),
        top_bit("mask_message_top", PLANE_BYTES, 1, row),
        carry("mask_comparison_carry", row, 2, row),
        top_bit("mask_comparison_top", row, 2, row),
        conjunction(2 * row),
    ]


def kernels(unit: Soc, rank: int, modulus: int, own: Sequence[Gadget], *, on_vectors: bool) -> Assembly:
    """All that sw/masking needs, with a scheme's own gadgets. Sheets of Keccak are no whole vectors."""
    row = (rank + 1) * PLANE_BYTES
    text = emit.compiled(unit, *common_gadgets(rank), *own, on_vectors=on_vectors)
    text += emit.compiled(unit, toffoli(), on_vectors=False)
    text += share_wise.kernels(unit, row, modulus) if on_vectors else ""
    polynomials = max(rank, *(len(gadget.pads) for gadget in own))  # of the key's pads, or of a gadget's
    sizes = {
        "MASK_ROW_BYTES": row,
        "MASK_PAD_BYTES": polynomials * POLYNOMIAL_BYTES * 9 // 8,  # see sw/masking/pads.h
        "MASK_MODULUS": modulus,
        "MASK_KEY_BITS": (modulus - 1).bit_length(),
    }
    return text.stating(sizes=sizes)
