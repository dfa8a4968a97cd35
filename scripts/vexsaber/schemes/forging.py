"""Where and how to damage a ciphertext, a signature or a key."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, product
from typing import TypeVar

Item = TypeVar("Item")


def parts_of(sizes: Iterable[int]) -> list[range]:
    """The bytes of each part, for parts of these sizes that follow one another."""
    return [range(start, end) for start, end in pairwise(accumulate(sizes, initial=0))]


def quarters(size: int) -> list[range]:
    """For a scheme that does not say what its parts are."""
    return [range(start, end) for start, end in pairwise(size * n // 4 for n in range(5)) if start < end]


def ends(parts: Sequence[range]) -> set[int]:
    """The first and the last byte of each part, which a wrong bound misses first."""
    return {place for part in parts for place in (part[0], part[-1])}


def places(parts: Sequence[range], count: int) -> list[int]:
    """At least one byte of each part. Run 0 takes ends, and each later run other bytes."""
    if count == 0:
        return sorted({0, *(part[-1] for part in parts)})
    source = random.Random(count)
    return [source.choice(part) for part in parts]


def flipped(data: bytes, positions: Iterable[int], bit: int = 0) -> bytes:
    """With one bit changed in each of these bytes."""
    changed = bytearray(data)
    for position in positions:
        changed[position] ^= 1 << bit
    return bytes(changed)


def subtly_flipped(data: bytes, place: int, is_subtle: Callable[[bytes], bool]) -> bytes:
    """With one bit of that byte flipped: if possible, so that `is_subtle` holds.

    The eight bits take turns, as a comparison may be blind to one of them.
    """
    choices = [flipped(data, [place], (place + step) % 8) for step in range(8)]
    return next(filter(is_subtle, choices), choices[0])


def cancelling(size: int) -> Iterator[tuple[int, range]]:
    """A bit, and bytes in which flipping it cancels out in a comparison that gathers with XOR or with a sum.

    At distances of 4, 5 and 11 bytes a bit has one meaning: in words, and in coefficients of 10 or 11 bits.
    """
    for bit, step in product(range(8), (1, 4, 5, 11, 80)):
        for count in sorted({2, 256 >> bit}):
            if (places := range(bit // 2, size, step)[:count]) and len(places) == count:
                yield bit, places


def overwritten(data: bytes, part: range, seed: object) -> bytes:
    """With random bytes in that part, of which the first is sure to differ."""
    source = random.Random(str(seed))
    first = data[part.start] ^ source.randrange(1, 256)
    return data[: part.start] + bytes([first]) + source.randbytes(len(part) - 1) + data[part.stop :]


def inverted(data: bytes, part: range, mask: int = 0xFF) -> bytes:
    return bytes(byte ^ mask if place in part else byte for place, byte in enumerate(data))


def scattered(items: Iterable[Item]) -> list[Item]:
    """In an order of which any first few are a fair sample."""
    listed = [*items]
    random.Random(0).shuffle(listed)
    return listed
