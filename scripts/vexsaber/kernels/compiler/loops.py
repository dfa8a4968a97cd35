"""Close loops, and overlap the iterations of innermost ones.

A body is cut in two, and the loop is rotated: each trip finishes one iteration and starts the next.
The rotated body is straight-line code like any other, so scheduling it mixes the two. A short
loop is unrolled whole instead, and the loop around it is then an innermost one.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import islice
from math import inf
from typing import NamedTuple

from vexsaber.kernels.compiler import program
from vexsaber.kernels.compiler.program import AGAIN, ZERO, Block, Item, Loop, Operation, Register, operation
from vexsaber.kernels.compiler.schedule import (
    REFINEMENTS,
    TACTICS,
    Limits,
    Scheduler,
    Tactic,
    after_trip,
    fits,
    least_cycles,
)
from vexsaber.kernels.compiler.simplify import just_in_time, with_own_temporaries
from vexsaber.model.timing import Pipeline
from vexsaber.soc import Soc


class _Opening(NamedTuple):
    """A way to make the first forms of a loop."""

    cuts_a_schedule: bool  # and not the natural order
    tactic: Tactic
    refined: int  # how many of its forms


# A cut in a schedule leaves the pipes full at the loop's end. One in the natural order leaves fewer values
# to cross it, and a short window keeps few alive, so the later openings are easier to allocate.
_OPENINGS = (
    _Opening(True, TACTICS[0], 2),
    _Opening(False, TACTICS[0], 2),
    _Opening(False, Tactic(24, 0, 0), 1),
)
# Ratios. The search ends near the bound, or near the best form that it has seen, which may not fit,
# or when to spare another register gains nothing.
_NEAR_THE_BOUND, _NEAR_THE_HOPE, _WORTH_REFINING = 1.06, 1.06, 1.15
_CUTS = 6
_BRANCH_CYCLES = 2
_STILL_FELT = 16  # operations at the end of a trip, whose latencies may reach into the next
_INSTRUCTIONS_A_CYCLE = 32  # how much code a cycle is worth
_FEWEST_TRIPS = 3  # of a loop that is not unrolled whole
_LONGEST_UNROLLED = 256  # operations: beyond that, unrolling pays a kilobyte of code for 2% of a loop
_MOST_SPARED = 4  # vector registers that a schedule may leave unused, so that the others can be allocated


def counted(soc: Soc, body: Sequence[Item], trips: int | Register) -> list[Item]:
    """A closed loop, with what must run before it. A count in a register is destroyed."""
    setting, closing = _counting(soc, body, trips)
    return [*setting, Loop([*body, *closing], trips if isinstance(trips, int) else 1)]


def _counting(soc: Soc, body: Sequence[Item], trips: int | Register) -> tuple[Block, Block]:
    """What runs before the loop, and what ends its body."""
    counter = trips if isinstance(trips, Register) else Register("scalar")
    setting = [] if isinstance(trips, Register) else program.summed(counter, ZERO, trips)
    if soc.has("helium"):
        return setting, [operation("loop", counter, counter, AGAIN)]
    # A pointer can count the trips, if one advance is all that happens to it.
    writers = Counter(register for each in program.operations(body) for register in each.writes)
    for item in body:
        if isinstance(trips, int) and isinstance(item, Operation) and item.advance:
            (pointer,), end = item.writes, Register("scalar")
            if writers[pointer] == 1:
                setting = program.summed(end, pointer, trips * item.advance)
                return setting, [operation("bne", pointer, end, AGAIN)]
    return setting, [operation("addi", counter, counter, -1), operation("bne", counter, ZERO, AGAIN)]


def left_open(body: Sequence[Item], trips: int, unrollings: Sequence[int]) -> Loop | None:
    """A loop whose iterations may overlap, unless a loop will remain within it."""
    inner = [item for item in body if isinstance(item, Loop)]
    if not unrollings or not all(map(_is_unrolled_whole, inner)):
        return None
    return Loop(body, trips, (min(unrollings),) if inner else tuple(unrollings))


def _is_unrolled_whole(loop: Loop) -> bool:
    return any(loop.trips // copies < _FEWEST_TRIPS for copies in loop.unrollings)


def overlapped(soc: Soc, items: Sequence[Item], live_after: Set[Register], limits: Limits) -> list[Item]:
    """The same items with every loop closed."""
    result: list[Item] = []
    for piece, live in program.pieces(items, live_after):
        if not isinstance(piece, Loop):
            result += piece
            continue
        loop = replace(piece, body=overlapped(soc, piece.body, piece.live_at_end(live), limits))
        result += _Search(soc, loop, live, limits).fastest() if loop.unrollings else [loop]
    return result


class _Rotation(NamedTuple):
    """A loop after a cut, with all that runs before and after it."""

    before: Block
    body: Block
    rounds: int
    tail: Block
    copies: int  # of the original body, in this one
    period: float = inf  # the cycles of a trip at the steady pace


class _Search:
    """Tries each unrolling and cut on one loop, and refines the best of those that can be allocated."""

    def __init__(self, soc: Soc, loop: Loop, live_after: Set[Register], limits: Limits) -> None:
        self._soc, self._loop, self._live_after, self._limits = soc, loop, live_after, limits
        self._best: _Rotation | None = None
        self._least_cost = inf
        self._bound = inf  # on the cycles of one iteration

    def fastest(self) -> Sequence[Item]:
        loop = self._loop
        if _is_unrolled_whole(loop):
            return just_in_time(self._repeated(loop.trips))
        for spared in range(_MOST_SPARED + 1):
            limits: Limits = {**self._limits, "vector": self._limits["vector"] - spared}
            hoped, earlier = inf, self._least_cost
            for opening in _OPENINGS:
                hoped = min(hoped, self._explore(opening, limits))
                if self._best and self._is_within(_NEAR_THE_BOUND):
                    return self._items(self._best)
            if self._least_cost <= hoped * _NEAR_THE_HOPE or self._least_cost == earlier < inf:
                break
        return self._items(self._best) if self._best else counted(self._soc, loop.body, loop.trips)

    def _explore(self, opening: _Opening, limits: Limits) -> float:
        """Notes the best form that fits. Returns the least cost before refinement, whether it fits or not."""
        rotations = self._rotations(limits, opening.cuts_a_schedule)
        forms = sorted((self._scheduled(form, opening.tactic, limits) for form in rotations), key=self._cost)
        promising = (form for form in forms if self._cost(form) <= self._least_cost * _WORTH_REFINING)
        for form in islice(filter(self._fits, promising), opening.refined):
            for each in self._refinements(form, limits):
                if self._cost(each) < self._least_cost and (each is form or self._fits(each)):
                    self._best, self._least_cost = each, self._cost(each)
        return self._cost(forms[0])

    def _refinements(self, form: _Rotation, limits: Limits) -> Iterator[_Rotation]:
        """The form itself, and then each tactic's version of the one before."""
        yield form
        for tactic in (*REFINEMENTS, TACTICS[1]):
            if self._is_within(1):
                return
            yield (form := self._scheduled(form, tactic, limits))

    def _is_within(self, ratio: float) -> bool:
        return self._best is not None and self._best.period / self._best.copies <= ratio * self._bound

    def _items(self, form: _Rotation) -> list[Item]:
        items: list[Item] = [*form.before, Loop(form.body, form.rounds, is_scheduled=True), *form.tail]
        return program.each_block(items, self._live_after, with_own_temporaries)

    def _fits(self, form: _Rotation) -> bool:
        return fits(self._items(form), self._live_after, self._limits["vector"])

    def _cost(self, form: _Rotation) -> float:
        size = len(form.before) + len(form.body) + len(form.tail)
        return form.period * self._loop.trips / form.copies + size / _INSTRUCTIONS_A_CYCLE

    def _repeated(self, times: int) -> list[Operation]:
        single, carried = [*program.operations(self._loop.body)], self._loop.live_at_end(self._live_after)
        return [each for _ in range(times) for each in with_own_temporaries(single, carried)]

    def _rotations(self, limits: Limits, cuts_a_schedule: bool) -> Iterator[_Rotation]:
        loop = self._loop
        for copies in loop.unrollings:
            if copies > min(loop.unrollings) and copies * len(loop.body) > _LONGEST_UNROLLED:
                continue
            body = just_in_time(self._repeated(copies))
            if cuts_a_schedule:
                scheduler = Scheduler(self._soc, body, loop.live_at_end(self._live_after), limits)
                body, _ = scheduler.scheduled(Pipeline(self._soc), TACTICS[0])
            self._bound = min(self._bound, (least_cycles(self._soc, body) + _BRANCH_CYCLES) / copies)
            trips, spare = divmod(loop.trips, copies)
            leftover = self._repeated(spare)
            for cut in sorted({len(body) * part // _CUTS for part in range(_CUTS)}):
                head, rest = body[:cut], body[cut:]
                tail, rounds = ([*rest, *leftover], trips - 1) if cut else (leftover, trips)
                setting, closing = _counting(self._soc, [*rest, *head], rounds)
                yield _Rotation([*head, *setting], [*rest, *head, *closing], rounds, tail, copies)

    def _scheduled(self, form: _Rotation, tactic: Tactic, limits: Limits) -> _Rotation:
        live = program.live_before(form.body) | program.live_before(form.tail, self._live_after)
        start = after_trip(Pipeline(self._soc), form.body[-_STILL_FELT:])
        order, first = Scheduler.again(self._soc, form.body, live, limits, tactic).scheduled(start, tactic)
        first.branch(predicted=True, taken=True)
        return form._replace(body=order, period=after_trip(first, order).cycle - first.cycle)
