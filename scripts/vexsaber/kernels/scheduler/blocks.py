"""List scheduling of straight-line code, with the timing model as the judge."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from vexsaber.kernels.scheduler.dependencies import predecessors, reordered
from vexsaber.kernels.scheduler.pressure import Pressure
from vexsaber.kernels.scheduler.program import Operation, Register
from vexsaber.model.timing import Pipeline

# The argument and temporary registers. Any more cost a save and a restore each.
_FREE_SCALARS = 15
_ALL_SCALARS = 27


class Tactic(NamedTuple):
    """How far to look ahead, and what breaks a tie between operations that could issue together."""

    window: int
    busiest_pipe_first: bool
    longest_path_first: bool


TACTICS = (Tactic(64, True, False), Tactic(40, False, True), Tactic(24, False, False))


class Block:
    """Straight-line code, to be scheduled within `vector_limit` live vector registers."""

    def __init__(self, operations: Sequence[Operation], live_after: Set[Register], vector_limit: int) -> None:
        self._operations = operations
        self._live_after = live_after
        self._vector_limit = vector_limit
        self._before = predecessors(operations)
        self._after: list[list[int]] = [[] for _ in operations]
        for position, earlier in enumerate(self._before):
            for predecessor in earlier:
                self._after[predecessor].append(position)

    def scheduled(self, start: Pipeline, tactic: Tactic) -> list[Operation]:
        pipeline = start.fork()
        demands = [operation.demand for operation in self._operations]
        ranks = self._ranks(tactic, pipeline.beat_cycles)
        vectors = Pressure(self._operations, self._live_after, "vector")
        scalars = Pressure(self._operations, self._live_after, "scalar")
        scalar_limit = min(max(_FREE_SCALARS, scalars.peak + 2), _ALL_SCALARS)
        waiting = [len(earlier) for earlier in self._before]
        ready = sorted((ranks[position], position) for position, count in enumerate(waiting) if not count)
        order: list[int] = []
        while ready:
            # The first in natural order is always ready, since all that precede it have gone.
            head = min(position for _, position in ready)
            choice, soonest = head, None
            for _, position in ready:
                if (
                    position - head < tactic.window
                    and vectors.allows(head, position, self._vector_limit)
                    and scalars.allows(head, position, scalar_limit)
                ):
                    cycle = pipeline.earliest(demands[position])
                    if soonest is None or cycle < soonest:
                        choice, soonest = position, cycle
                        if cycle == pipeline.cycle + 1:
                            break
            ready.remove((ranks[choice], choice))
            order.append(choice)
            pipeline.issue(demands[choice])
            vectors.hoist(head, choice)
            scalars.hoist(head, choice)
            for successor in self._after[choice]:
                waiting[successor] -= 1
                if not waiting[successor]:
                    insort(ready, (ranks[successor], successor))
        return reordered(self._operations, order)

    def _ranks(self, tactic: Tactic, beat_cycles: int) -> list[tuple[int, int]]:
        """The lowest goes first."""
        demands = [operation.demand for operation in self._operations]
        work: Counter[str] = Counter()
        if tactic.busiest_pipe_first:
            for demand in demands:
                work[demand.pipe] += 0 if demand.pipe == "scalar" else beat_cycles + demand.hold
        # The latest cycle at which each could issue if the block ran at the pace of its natural order.
        due = list(range(len(demands)))
        if tactic.longest_path_first:
            for position in reversed(range(len(demands))):
                for successor in self._after[position]:
                    due[position] = min(due[position], due[successor] - demands[position].latency)
        return [(-work[demand.pipe], cycle) for demand, cycle in zip(demands, due, strict=True)]


def run(pipeline: Pipeline, operations: Iterable[Operation]) -> Pipeline:
    """The state after these operations. `pipeline` itself is left as it was."""
    pipeline = pipeline.fork()
    for operation in operations:
        pipeline.issue(operation.demand)
    return pipeline


def best_order(block: Block, start: Pipeline) -> list[Operation]:
    orders = (block.scheduled(start, tactic) for tactic in TACTICS)
    return min(orders, key=lambda order: run(start, order).cycle)
