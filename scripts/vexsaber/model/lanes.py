"""The value of a vector register, as the operations see it."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence

VECTOR_BITS = 128


def _lanewise(function: Callable[[int, int], int]) -> Callable[["Lanes", "Lanes | int"], "Lanes"]:
    def apply(self: "Lanes", other: "Lanes | int") -> "Lanes":
        others = other.values if isinstance(other, Lanes) else [other] * len(self)
        return Lanes(map(function, self.values, others))

    return apply


class Lanes:
    """Exact integers, lane 0 first. Operators act on each lane, and nothing wraps until it is written."""

    __slots__ = ("values",)

    def __init__(self, values: Iterable[int]) -> None:
        self.values: Sequence[int] = tuple(values)

    def __iter__(self) -> Iterator[int]:
        return iter(self.values)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, lane: int) -> int:
        return self.values[lane]

    __add__ = _lanewise(operator.add)
    __sub__ = _lanewise(operator.sub)
    __mul__ = __rmul__ = _lanewise(operator.mul)
    __and__ = _lanewise(operator.and_)
    __or__ = _lanewise(operator.or_)
    __xor__ = _lanewise(operator.xor)
    __lshift__ = _lanewise(operator.lshift)
    __rshift__ = _lanewise(operator.rshift)
    __lt__ = _lanewise(operator.lt)
    __ge__ = _lanewise(operator.ge)
