"""Close loops, and overlap the iterations of innermost ones.

A body is cut in two, and the loop is rotated: each trip finishes one iteration and starts the next.
The rotated body is straight-line code like any other, so scheduling it mixes the two.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from math import inf

from vexsaber.kernels.compiler import program
from vexsaber.kernels.compiler.allocate import colour, lifetimes
from vexsaber.kernels.compiler.program import AGAIN, ZERO, Block, Item, Loop, Operation, Register, operation
from vexsaber.kernels.compiler.schedule import TACTICS, Limits, Scheduler, after_trip, work
from vexsaber.kernels.compiler.simplify import just_in_time, with_own_temporaries
from vexsaber.model.timing import Pipeline
from vexsaber.soc import Soc

_CUTS = 6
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


def overlapped(soc: Soc, items: Sequence[Item], live_after: Set[Register], limits: Limits) -> list[Item]:
    """The same items with every loop closed."""
    result: list[Item] = []
    for piece, live in program.pieces(items, live_after):
        if not isinstance(piece, Loop):
            result += piece
        elif piece.unrollings:
            result += _Search(soc, piece, live).fastest(limits)
        else:
            result.append(Loop(overlapped(soc, piece.body, piece.live_at_end(live), limits), piece.trips))
    return result


class _Search:
    """Tries each unrolling, cut and tactic on one loop."""

    def __init__(self, soc: Soc, loop: Loop, live_after: Set[Register]) -> None:
        self._soc, self._loop, self._live_after = soc, loop, live_after
        self._best_cycles = inf

    def fastest(self, limits: Limits) -> Sequence[Item]:
        loop, live = self._loop, self._live_after
        if any(loop.trips // copies < _FEWEST_TRIPS for copies in loop.unrollings):
            return self._repeated(loop.trips)
        best = counted(self._soc, loop.body, loop.trips)
        # Aligned groups, and values that cross the loop's end, can fail to fit where their count would.
        for spared in range(_MOST_SPARED + 1):
            best_unfit = inf
            for cycles, items in self._rotations({**limits, "vector": limits["vector"] - spared}):
                if cycles < self._best_cycles:
                    items = program.each_block(items, live, with_own_temporaries)
                    if colour(lifetimes(items, live), "vector", range(limits["vector"])) is None:
                        best_unfit = min(best_unfit, cycles)
                    else:
                        self._best_cycles, best = cycles, items
            if self._best_cycles <= best_unfit:
                break
        return best

    def _repeated(self, times: int) -> list[Operation]:
        single, carried = [*program.operations(self._loop.body)], self._loop.live_at_end(self._live_after)
        return [each for _ in range(times) for each in with_own_temporaries(single, carried)]

    def _rotations(self, limits: Limits) -> Iterator[tuple[int, list[Item]]]:
        """Forms of the loop, each with the cycles that it takes at its steady pace."""
        idle = Pipeline(self._soc)
        for copies in self._loop.unrollings:
            if copies > min(self._loop.unrollings) and copies * len(self._loop.body) > _LONGEST_UNROLLED:
                continue
            body = just_in_time(self._repeated(copies))
            trips, spare = divmod(self._loop.trips, copies)
            leftover = self._repeated(spare)
            # No order beats one cycle for each instruction and the branch, nor the busiest pipe.
            least_period = max([len(body) + 1, *work(self._soc, body).values()])
            for cut in sorted({len(self._loop.body) * part // _CUTS for part in range(_CUTS)}):
                head, rest = body[:cut], body[cut:]
                tail, rounds = ([*rest, *leftover], trips - 1) if cut else (leftover, trips)
                setting, closing = _counting(self._soc, [*rest, *head], rounds)
                rotated = [*rest, *head, *closing]
                live = program.live_before(rotated) | program.live_before(tail, self._live_after)
                scheduler = Scheduler(self._soc, rotated, live, limits)
                for tactic in TACTICS:
                    if self._best_cycles <= least_period * self._loop.trips // copies:
                        break
                    # Scheduled twice: from an idle pipeline, and then from the state that such a trip leaves.
                    order = scheduler.scheduled(after_trip(idle, scheduler.scheduled(idle, tactic)), tactic)
                    second = after_trip(after_trip(idle, order), order)
                    period = after_trip(second, order).cycle - second.cycle
                    closed = Loop(order, rounds, is_scheduled=True)
                    yield period * self._loop.trips // copies, [*head, *setting, closed, *tail]
