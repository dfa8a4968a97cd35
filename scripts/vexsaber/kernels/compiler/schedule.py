"""List scheduling of straight-line code, with the timing model as the judge."""

from bisect import insort
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from math import inf
from typing import NamedTuple

from vexsaber.kernels.compiler.allocate import TEMPORARIES
from vexsaber.kernels.compiler.dependencies import predecessors, reordered
from vexsaber.kernels.compiler.pressure import Pressure
from vexsaber.kernels.compiler.program import Block, Item, Kind, Loop, Operation, Register, each_block
from vexsaber.kernels.compiler.simplify import with_own_temporaries
from vexsaber.model.timing import Pipeline, beat_cycles
from vexsaber.soc import Soc

# How many scalar and vector registers may be live at once.
Limits = Mapping[Kind, int]

# Each scalar past the temporaries costs a save and a restore, so the scheduler takes at most this many.
_EXTRA_SCALARS = 2


class Tactic(NamedTuple):
    """How far to look ahead, and what breaks a tie between operations that could issue together."""

    window: int
    busiest_pipe_first: bool
    haste: int  # how many places an operation moves up for each cycle that its result keeps a reader waiting


TACTICS = (Tactic(64, True, 0), Tactic(40, False, 1), Tactic(24, False, 0))
_FOR_SCALARS = Tactic(40, False, 2)  # with no unit to keep busy, only latencies matter


def scheduled(soc: Soc, items: Sequence[Item], live_after: Set[Register], limits: Limits) -> list[Item]:
    """Each block in the order of the tactic that suits it best."""

    def fastest(block: Block, live: Set[Register]) -> Block:
        scheduler, idle = Scheduler(soc, with_own_temporaries(block, live), live, limits), Pipeline(soc)
        if not work(soc, block):
            return scheduler.scheduled(idle, _FOR_SCALARS)
        orders = [scheduler.scheduled(idle, tactic) for tactic in TACTICS]
        return min(orders, key=lambda order: after(idle, order).cycle)

    return each_block(items, live_after, fastest)


def after(pipeline: Pipeline, items: Sequence[Item]) -> Pipeline:
    """The state after these items. `pipeline` itself is left as it was."""
    pipeline = pipeline.fork()
    for item in items:
        if isinstance(item, Loop):
            for trip in range(1, item.trips + 1):
                pipeline = after_trip(pipeline, item.body, is_last=trip == item.trips)
        else:
            pipeline.issue(item.demand)
    return pipeline


def after_trip(pipeline: Pipeline, body: Sequence[Item], *, is_last: bool = False) -> Pipeline:
    pipeline = after(pipeline, body)
    pipeline.branch(predicted=True, taken=not is_last)
    return pipeline


def work(soc: Soc, block: Block) -> Counter[str]:
    """The cycles for which the block keeps each pipe busy."""
    cycles: Counter[str] = Counter()
    for operation in block:
        if operation.demand.pipe != "scalar":
            cycles[operation.demand.pipe] += beat_cycles(soc, operation.demand) + operation.demand.hold
    return cycles


class Scheduler:
    """Orders one block, as often as asked, from different states and by different tactics."""

    def __init__(self, soc: Soc, block: Block, live_after: Set[Register], limits: Limits) -> None:
        self._block, self._work = block, work(soc, block)
        self._demands = [operation.demand for operation in block]
        self._vectors = Pressure(block, live_after, "vector")
        self._scalars = Pressure(block, live_after, "scalar")
        self._vector_limit = limits["vector"]
        self._scalar_limit = min(max(len(TEMPORARIES), self._scalars.peak + _EXTRA_SCALARS), limits["scalar"])
        self._before = predecessors(block)
        self._after: list[list[int]] = [[] for _ in block]
        for position, earlier in enumerate(self._before):
            for predecessor in earlier:
                self._after[predecessor].append(position)

    def scheduled(self, start: Pipeline, tactic: Tactic) -> list[Operation]:
        """Again and again, issue the operation that can go soonest."""
        pipeline, demands = start.fork(), self._demands
        vectors, scalars = self._vectors.fork(), self._scalars.fork()
        by_rank = self._ranked(tactic)
        rank_of = {position: rank for rank, position in enumerate(by_rank)}
        waiting = [len(earlier) for earlier in self._before]
        ready = sorted(rank_of[position] for position, count in enumerate(waiting) if not count)
        # The earliest cycle of each when it was last computed. That only grows, so it stays a lower bound.
        not_before = [0] * len(demands)
        order: dict[int, None] = {}
        # `head` is the first operation not yet issued, so all that it depends on has been.
        for head in range(len(demands)):
            # The longer it must wait, as for a permutation, the further ahead we look for other work.
            horizon = head + max(tactic.window, 2 * (not_before[head] - pipeline.cycle))
            while head not in order:
                choice, soonest = head, inf
                for rank in ready:
                    position = by_rank[rank]
                    if position >= horizon or not_before[position] >= soonest:
                        continue
                    cycle = not_before[position] = pipeline.earliest(demands[position])
                    if (
                        cycle < soonest
                        and vectors.allows(head, position, self._vector_limit)
                        and scalars.allows(head, position, self._scalar_limit)
                    ):
                        choice, soonest = position, cycle
                        if cycle == pipeline.cycle + 1:
                            break
                order[choice] = None
                pipeline.issue(demands[choice])
                vectors.hoist(head, choice)
                scalars.hoist(head, choice)
                ready.remove(rank_of[choice])
                for successor in self._after[choice]:
                    waiting[successor] -= 1
                    if not waiting[successor]:
                        insort(ready, rank_of[successor])
        return reordered(self._block, list(order))

    def _ranked(self, tactic: Tactic) -> list[int]:
        """The positions by priority. Of two that could issue in the same cycle, the earlier here does."""
        demands, positions = self._demands, range(len(self._block))
        busy = self._work if tactic.busiest_pipe_first else Counter()
        # The latest cycle at which each could issue if the block ran at the pace of its natural order.
        due = list(positions)
        for position in reversed(positions):
            lead = 1 + tactic.haste * (demands[position].latency - 1)
            due[position] = min([position, *(due[successor] - lead for successor in self._after[position])])
        return sorted(positions, key=lambda position: (-busy[demands[position].pipe], due[position]))
