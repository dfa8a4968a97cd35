"""Where and how to damage a ciphertext, a signature or a key."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

# A prime, so that such steps reach every byte of a word, and every offset in packed coefficients.
STRIDE = 61


def parts_of(sizes: Iterable[int]) -> list[range]:
    """The bytes of each part, for parts of these sizes that follow one another."""
    return [range(start, end) for start, end in pairwise(accumulate(sizes, initial=0))]


def quarters(size: int) -> list[range]:
    """For a scheme that does not say what its parts are."""
    return [range(start, end) for start, end in pairwise(size * n // 4 for n in range(5)) if start < end]


def ends(parts: Sequence[range]) -> set[int]:
    """The first and the last byte of each part, which a wrong bound misses first."""
    return {place for part in parts for place in (part[0], part[-1])}


def places(parts: Sequence[range], count: int, *, thorough: bool) -> list[int]:
    """At least one byte of each part. Run 0 takes ends, and each later run other bytes."""
    source = random.Random(count)
    inner = {source.choice(part) for part in parts}
    if count > 0:
        return sorted(inner)
    if thorough:
        return sorted(ends(parts) | inner)
    return sorted({0, *(part[-1] for part in parts)})


def flipped(data: bytes, positions: Iterable[int], bit: int = 0) -> bytes:
    """With one bit changed in each of these bytes."""
    changed = bytearray(data)
    for position in positions:
        changed[position] ^= 1 << bit
    return bytes(changed)


def subtly_flipped(
    data: bytes, changes: Iterable[Sequence[int]], is_subtle: Callable[[bytes], bool], first_bit: int
) -> Iterator[bytes]:
    """For each change, `data` with one bit flipped in those bytes: if possible, so that `is_subtle` holds.

    The eight bits take turns, as a comparison may be blind to one of them.
    """
    waiting = [(first_bit + step) % 8 for step in range(8)]
    for positions in changes:
        bit = next((bit for bit in waiting if is_subtle(flipped(data, positions, bit))), waiting[0])
        waiting.remove(bit)
        waiting.append(bit)
        yield flipped(data, positions, bit)
