"""Schedule a whole kernel, overlapping the iterations of its innermost loops.

A body is cut in two, and the loop is rotated: each trip finishes one iteration and starts the next.
The rotated body is straight-line code like any other, so scheduling it mixes the two.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from vexsaber.isa.encoding import instructions
from vexsaber.kernels.scheduler.blocks import TACTICS, Block, best_order, run
from vexsaber.kernels.scheduler.dependencies import just_in_time, without_dead_scalars
from vexsaber.kernels.scheduler.program import (
    ZERO,
    Item,
    Loop,
    Operation,
    Register,
    live_at_end,
    live_before,
    operations,
)
from vexsaber.model.timing import Pipeline
from vexsaber.soc import Soc

_CUTS = 6


class _Rotation(NamedTuple):
    cycles: int
    items: list[Item]


def schedule(soc: Soc, items: Sequence[Item], live_after: Set[Register], vector_limit: int) -> list[Item]:
    """The same program in a faster order. Each loop then counts in a register and ends in its branch."""
    return _Scheduler(soc, vector_limit).sequence(items, live_after)


def time(pipeline: Pipeline, items: Sequence[Item]) -> Pipeline:
    """The state after scheduled items."""
    for item in items:
        if isinstance(item, Loop):
            for remaining in reversed(range(item.trips)):
                time(pipeline, item.body)
                pipeline.branch(predicted=True, taken=remaining > 0)
        else:
            pipeline.issue(item.demand)
    return pipeline


class _Scheduler:
    def __init__(self, soc: Soc, vector_limit: int) -> None:
        self._idle = Pipeline(soc)
        self._vector_limit = vector_limit

    def sequence(self, items: Sequence[Item], live_after: Set[Register]) -> list[Item]:
        # Loops come first, since their heads and tails join the blocks around them.
        flat: list[Item] = []
        for piece, live in _pieces(items, live_after):
            flat += self._loop(piece, live) if isinstance(piece, Loop) else just_in_time(piece)
        result: list[Item] = []
        for piece, live in _pieces(flat, live_after):
            if isinstance(piece, Loop):
                result.append(piece)
            else:
                result += best_order(
                    Block(without_dead_scalars(piece, live), live, self._vector_limit), self._idle
                )
        return result

    def _loop(self, loop: Loop, live_after: Set[Register]) -> list[Item]:
        if loop.counter is None and not any(isinstance(item, Loop) for item in loop.body):
            rotations = [
                rotation
                for copies in loop.unrollings
                for rotation in self._rotations(loop, copies, live_after)
            ]
            return min(rotations, key=lambda rotation: rotation.cycles).items
        counter = loop.counter or Register("scalar")
        body = self.sequence(loop.body, live_at_end(loop, live_after) | {counter})
        closed = Loop(loop.trips, [*body, _branch(counter)], counter)
        return [closed] if loop.counter else [_set(counter, loop.trips), closed]

    def _rotations(self, loop: Loop, copies: int, live_after: Set[Register]) -> Iterator[_Rotation]:
        single = just_in_time(list(operations(loop.body)))
        carried = live_at_end(loop, live_after)
        body = just_in_time([each for _ in range(copies) for each in _renamed(single, carried)])
        trips, spare = divmod(loop.trips, copies)
        leftover = [each for _ in range(spare) for each in _renamed(single, carried)]
        if trips < 3:
            yield _Rotation(0, [each for _ in range(loop.trips) for each in _renamed(single, carried)])
            return
        for cut in sorted({len(single) * part // _CUTS for part in range(_CUTS)}):
            head, tail = body[:cut], [*body[cut:], *leftover] if cut else leftover
            counter = Register("scalar")
            rotated = Loop(trips - bool(cut), [*body[cut:], *head], counter)
            live = live_at_end(rotated, live_before(tail, live_after))
            block = Block(list(operations(rotated.body)), live, self._vector_limit)
            branch = _branch(counter)
            for tactic in TACTICS:
                order = block.scheduled(self._idle, tactic)
                order = block.scheduled(self._trip(self._idle, [*order, branch]), tactic)
                first = self._trip(self._idle, [*order, branch])
                second = self._trip(first, [*order, branch])
                period = self._trip(second, [*order, branch]).cycle - second.cycle
                closed = Loop(rotated.trips, [*order, branch], counter)
                yield _Rotation(
                    period * loop.trips // copies, [_set(counter, closed.trips), *head, closed, *tail]
                )

    @staticmethod
    def _trip(pipeline: Pipeline, body: Sequence[Operation]) -> Pipeline:
        pipeline = run(pipeline, body)
        pipeline.branch(predicted=True, taken=True)
        return pipeline


def _pieces(
    items: Sequence[Item], live_after: Set[Register]
) -> list[tuple[Loop | list[Operation], Set[Register]]]:
    """The loops and the blocks between them, each with what is live after it."""
    pieces: list[tuple[Loop | list[Operation], Set[Register]]] = []
    for loop, group in groupby(reversed(items), key=lambda item: item if isinstance(item, Loop) else None):
        members = list(group)[::-1]
        pieces.append((loop if isinstance(loop, Loop) else list(operations(members)), live_after))
        live_after = live_before(members, live_after)
    return pieces[::-1]


def _renamed(body: Sequence[Operation], carried: Set[Register]) -> list[Operation]:
    """A copy of a body with temporaries of its own."""
    written = {each: None for operation in body for each in operation.writes if each not in carried}
    twins = {each: replace(each) for each in written}
    for twin in twins.values():
        twin.group = tuple(twins.get(member, member) for member in twin.group)
    return [
        replace(
            operation,
            arguments={
                name: twins.get(value, value) if isinstance(value, Register) else value
                for name, value in operation.arguments.items()
            },
        )
        for operation in body
    ]


def _set(counter: Register, value: int) -> Operation:
    return Operation(instructions()["addi"], {"rd": counter, "rs1": ZERO, "imm": value})


def _branch(counter: Register) -> Operation:
    return Operation(instructions()["loop"], {"rd": counter, "rs1": counter, "target": ""})
