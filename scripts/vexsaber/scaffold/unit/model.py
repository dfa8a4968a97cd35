"""What each instruction does. Write it from the summary, not from the RTL, so that the two can disagree."""

from dataclasses import dataclass
from operator import mul

from vexsaber.model.machine import Machine
from vexsaber.model.notation import signed, split, unsigned

N = 256


@dataclass
class State:
    """All that the unit keeps, as a reset leaves it."""

    s: tuple[int, ...] = (0,) * N
    sum: int = 0


def mine_load(rs1: int, *, m: Machine, state: State) -> None:
    state.s = tuple(signed(split(m.load(rs1, 2 * N), 16, N), 5))


def mine_dot(rs1: int, *, m: Machine, state: State) -> None:
    a = split(m.load(rs1, 2 * N), 16, N)
    state.sum = sum(map(mul, a, reversed(state.s)))
    state.s = (signed(-state.s[-1], 5), *state.s[:-1])


def mine_sum(rs1: int, *, state: State) -> int:
    return unsigned(rs1 + state.sum, 16)
