"""ML-KEM's transform in two passes over memory, on 16-bit lanes with the `butterfly` group.

Write a coefficient's number as the bits b7 to b0. Layers 0 to 6 pair coefficients that differ in b7 to b1.
A pass can take the layers whose bits choose a register, so the bits change places on the way:

    form         vector          word of it   half of that
    polynomial   b7 b6 b5 b4 b3  b2 b1        b0
    half done    b3 b7 b6 b2 b1  b5 b4        b0
    transform    b0 b7 b6 b5 b4  b2 b1        b3

The column pass goes between the first two forms, on all 16 registers, with scalar twiddles. The row pass goes
between the last two, in place. A transform thus has its even and its odd coefficients apart, as products
want them: vectors n and 16 + n are the `halves` of vectors 2 n and 2 n + 1 in the order of FIPS 203.

Where vectors have twins, the column pass pairs them by b3, and the row pass by b6. The forms stay the same.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from vexsaber.kernels.compiler.program import Item
from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, Register
from vexsaber.kernels.vector.modular import Factor, Fused, Value
from vexsaber.kernels.vector.ntt import Ring
from vexsaber.reference.mlkem import RING, Q

HALF = 16  # vectors
HALF_BYTES = HALF * VECTOR_BYTES
_WORDS = 4  # of a vector, and so the vectors that are transposed together
_GROUP_BYTES = _WORDS * VECTOR_BYTES
_COLUMN_LAYERS = 4
_KEPT = 10  # vectors that wait for the inverse's last layer in registers; the steps after it need the others
_ROWS_AT_ONCE = 1.5  # more would not fit in the registers
_RING = Ring(Q, RING.zeta, RING.layers)

# What the inverse row pass reduces to, so that only the last layer of the column pass needs any reduction.
_HALF_DONE_BOUND = (2**15 - 1) >> (_COLUMN_LAYERS - 1)

# Gives a polynomial's vectors by number.
Load = Callable[[int], Value]


class HalfDone(NamedTuple):
    """What the inverse row pass leaves."""

    bounds: Sequence[int]  # for each b3
    factor: int  # by which the inverse is too large, unless the column pass scales it


def halves(k: Kernel, one: Value, other: Value) -> tuple[Value, Value]:
    """The even and the odd lanes of two vectors. Doing it again gives the vectors back."""
    bound, pair = max(one.bound, other.bound), (one.register, other.register)
    return Value(k.vpacklo(*pair), bound), Value(k.vpackhi(*pair), bound)


def _largest(values: Iterable[Value]) -> int:
    return max(value.bound for value in values)


def with_room(arithmetic: Fused, value: Value, addend_bound: int) -> Value:
    """The value, reduced if such an addend could overflow it."""
    return value if value.bound + addend_bound <= arithmetic.limit else arithmetic.reduce(value)


def _inverse_butterfly(arithmetic: Fused, x: Value, y: Value, twiddle: Factor) -> tuple[Value, Value]:
    while x.bound + y.bound > arithmetic.limit:
        x, y = (arithmetic.reduce(x), y) if x.bound >= y.bound else (x, arithmetic.reduce(y))
    return arithmetic.gentleman_sande(x, y, twiddle)


def _layer(arithmetic: Fused, block: Sequence[Value], twiddle: Factor, *, inverse: bool) -> list[Value]:
    """The butterflies between the two halves of a block."""
    middle = len(block) // 2
    pairs = [
        _inverse_butterfly(arithmetic, x, y, twiddle) if inverse else arithmetic.cooley_tukey(x, y, twiddle)
        for x, y in zip(block[:middle], block[middle:], strict=True)
    ]
    return [x for x, _ in pairs] + [y for _, y in pairs]


def _twiddle(layer: int, block: int, *, inverse: bool) -> int:
    return pow(_RING.twiddle(layer, block), -1 if inverse else 1, Q)


def _in_scalar(arithmetic: Fused, factor: int) -> Factor:
    """Set where it is used, in an idle slot. Keeping all of a pass's would take saved registers."""
    return [arithmetic.k.variable(lane) for lane in arithmetic.encode(factor)]


def forward_columns(arithmetic: Fused, out: Register, lower: Load, upper: Load, upper_factor: int = 1) -> int:
    """Returns the bound on the half-done form at `out`.

    Each half of the polynomial has its own source. The first layer multiplies the upper half anyway, so
    that may come short of a factor.
    """
    k = arithmetic.k

    def descend(values: list[Value], layer: int, block: int) -> list[Value]:
        """Depth first, so that the first results can be stored while the others are computed."""
        if layer == _COLUMN_LAYERS:
            return values
        twiddle = _in_scalar(arithmetic, _twiddle(layer, block, inverse=False))
        values, half = _layer(arithmetic, values, twiddle, inverse=False), len(values) // 2
        return descend(values[:half], layer + 1, 2 * block) + descend(values[half:], layer + 1, 2 * block + 1)

    first_twiddle = arithmetic.encode(upper_factor * _twiddle(0, 0, inverse=False))
    for b3 in range(0, 2, k.twins):
        numbers = range(b3, HALF, 2)
        pairs = [
            arithmetic.cooley_tukey(lower(n // k.twins), upper((HALF + n) // k.twins), first_twiddle)
            for n in numbers
        ]
        values = [value for block in range(2) for value in descend([pair[block] for pair in pairs], 1, block)]
        for first in range(0, HALF, _WORDS):
            group = [value.register for value in values[first : first + _WORDS]]
            k.store_group(group, out, b3 * HALF_BYTES + first * VECTOR_BYTES, stride=HALF_BYTES)
    return _largest(values)


def inverse_columns(
    arithmetic: Fused, data: Register, half_done: HalfDone, factor: int, store: Callable[[int, Value], object]
) -> None:
    """Gives `store` each vector of the polynomial times `factor`, with its number. Destroys `data`.

    Each half of the polynomial comes in order, so that packed fields need no pointer of their own. The
    last layer therefore comes after all the others, and most of its operands wait in memory.
    """
    k = arithmetic.k
    scale = factor * pow(half_done.factor, -1, Q) % Q
    b3s = range(0, 2, k.twins)
    # The operands of the last layer, in the order of their use. `n` is the bits b6 to b4.
    operands = [(b7, b3, n) for n in range(HALF // 2) for b3 in b3s for b7 in range(2)]
    parts = [(b7, b3) for b7 in range(2) for b3 in b3s]
    kept = [operand for operand in operands if operand[:2] in parts[-2:]][:_KEPT]

    @cache
    def twiddle(layer: int, block: int) -> Factor:
        return _in_scalar(arithmetic, _twiddle(layer, block, inverse=True))

    def ascend(values: list[Value], layer: int, block: int) -> list[Value]:
        if layer == _COLUMN_LAYERS:
            return values
        half = len(values) // 2
        values = ascend(values[:half], layer + 1, 2 * block) + ascend(values[half:], layer + 1, 2 * block + 1)
        return _layer(arithmetic, values, twiddle(layer, block), inverse=True)

    def place(b7: int, b3: int, n: int) -> int:
        return b3 * HALF_BYTES + b7 * HALF_BYTES // 2 + n * VECTOR_BYTES

    waiting = {}
    for b7, b3 in parts:
        bound = max(half_done.bounds[b3 : b3 + k.twins])
        groups = [k.load_group(_WORDS, data, place(b7, b3, n), stride=HALF_BYTES) for n in (0, _WORDS)]
        for n, value in enumerate(ascend([Value(each, bound) for group in groups for each in group], 1, b7)):
            waiting[b7, b3, n] = value
            if (b7, b3, n) not in kept:
                k.vst(value.register, data, place(b7, b3, n), stride=HALF_BYTES)

    def fetched(operand: tuple[int, int, int]) -> Value:
        if operand in kept:
            return waiting[operand]
        return Value(k.vld(data, place(*operand), stride=HALF_BYTES), waiting[operand].bound)

    last_twiddle = arithmetic.encode(scale * _twiddle(0, 0, inverse=True))
    for number, (low, high) in enumerate(zip(operands[::2], operands[1::2], strict=True)):
        total, difference = _inverse_butterfly(arithmetic, fetched(low), fetched(high), last_twiddle)
        store(number, total if scale == 1 else arithmetic.scale(total, arithmetic.encode(scale)))
        store(number + HALF // k.twins, difference)


def _overlapping_rows(k: Kernel) -> Iterator[int]:
    """Unrolls a loop over the rows, and mixes the start of each into the end of the one before.

    A row loads, then multiplies and then stores. The scheduler alone finds too few free registers to move
    one of those stretches into another.
    """
    timed: list[tuple[float, Item]] = []
    for start, row in enumerate(range(0, _WORDS, k.twins)):
        body: list[Item] = []
        with k.writing_to(body):
            yield row
        timed += [(start + _ROWS_AT_ONCE * position / len(body), item) for position, item in enumerate(body)]
    k.open_bodies[-1] += [item for _, item in sorted(timed, key=lambda pair: pair[0])]


def _row_twiddles(arithmetic: Fused, *, inverse: bool, last_factor: int = 1) -> Callable[[int, int], Factor]:
    """Loads one of a row's four: those of layers 4 and 5, and layer 6's for each b2, times `last_factor`."""
    k, lanes = arithmetic.k, []
    for row in range(_WORDS):
        # For each lane, the bits b7 to b3 as a number. Layer 4 has b0 in place of b3, but its twiddle
        # depends only on b7 to b4.
        blocks = range(8 * row, 8 * row + 8)
        lanes += [_twiddle(4, block // 2, inverse=inverse) for block in blocks]
        lanes += [_twiddle(5, block, inverse=inverse) for block in blocks]
        lanes += [last_factor * _twiddle(6, 2 * n + b2, inverse=inverse) for b2 in range(2) for n in blocks]
    table = k.table(arithmetic.encode(lane)[0] for lane in lanes)
    return lambda row, number: [k.vld(table, _in_row(row, 0, number), stride=_GROUP_BYTES)]


def _in_row(row: int, half: int, number: int = 0) -> int:
    """The offset of one of a row's four vectors in either half of a form."""
    return half * HALF_BYTES + row * _GROUP_BYTES + number * VECTOR_BYTES


def forward_rows(arithmetic: Fused, data: Register, bound: int) -> int:
    """From the half-done form to the transform. Returns its bound."""
    k, twiddle = arithmetic.k, _row_twiddles(arithmetic, inverse=False)
    for row in _overlapping_rows(k):
        fourth, split = twiddle(row, 0), []
        for n in range(_WORDS):
            pair = [Value(k.vld(data, _in_row(row, b3, n), stride=_GROUP_BYTES), bound) for b3 in range(2)]
            split.append(halves(k, *_layer(arithmetic, pair, fourth, inverse=False)))
        fifth, *sixth = (twiddle(row, number) for number in (1, 2, 3))
        for b0 in range(2):
            values = _layer(arithmetic, [pair[b0] for pair in split], fifth, inverse=False)
            for b2 in range(2):
                part = slice(2 * b2, 2 * b2 + 2)
                values[part] = _layer(arithmetic, values[part], sixth[b2], inverse=False)
            k.store_group([value.register for value in values], data, _in_row(row, b0), stride=_GROUP_BYTES)
    return _largest(values)


def inverse_rows(arithmetic: Fused, data: Register, bounds: Sequence[int], factor: int) -> HalfDone:
    """From a transform, whose even and odd coefficients have these bounds, to the half-done form.

    The first layer's sums must be reduced, so that layer multiplies by `factor` at no cost. Each twiddle
    serves both parities in turn, so that it soon gives its register back.
    """
    k, scale = arithmetic.k, factor * pow(2, -RING.layers, Q)
    twiddle = _row_twiddles(arithmetic, inverse=True, last_factor=scale)
    results: list[list[Value]] = [[], []]
    for row in _overlapping_rows(k):
        parities = [
            [Value(each, bound) for each in k.load_group(_WORDS, data, _in_row(row, b0), stride=_GROUP_BYTES)]
            for b0, bound in enumerate(bounds)
        ]
        for n in (0, 2):
            sixth = twiddle(row, 2 + n // 2)
            for values in parities:
                values[n], values[n + 1] = _inverse_butterfly(arithmetic, values[n], values[n + 1], sixth)
        for n, values in product((0, 2), parities):
            values[n] = arithmetic.scale(values[n], arithmetic.encode(scale))
        fifth = twiddle(row, 1)
        for n, values in product((1, 0), parities):
            values[n], values[n + 2] = _inverse_butterfly(arithmetic, values[n], values[n + 2], fifth)
        fourth = twiddle(row, 0)
        for n in (1, 3, 0, 2):  # as they become ready
            pair = halves(k, *(values[n] for values in parities))
            for b3, value in enumerate(_layer(arithmetic, pair, fourth, inverse=True)):
                if value.bound > _HALF_DONE_BOUND:
                    value = arithmetic.reduce(value)
                k.vst(value.register, data, _in_row(row, b3, n), stride=_GROUP_BYTES)
                results[b3].append(value)
    return HalfDone([*map(_largest, results)], factor)
