"""List scheduling of straight-line code, with the timing model as the judge."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from math import inf
from typing import NamedTuple

from vexsaber.kernels.compiler.allocate import TEMPORARIES, colour, lifetimes
from vexsaber.kernels.compiler.dependencies import predecessors, reordered
from vexsaber.kernels.compiler.pressure import Pressure
from vexsaber.kernels.compiler.program import Block, Item, Kind, Loop, Operation, Register, each_block
from vexsaber.kernels.compiler.simplify import just_in_time, with_own_temporaries
from vexsaber.model.timing import Pipeline, beat_cycles
from vexsaber.soc import Soc

# How many scalar and vector registers may be live at once.
Limits = Mapping[Kind, int]

# Each scalar past the temporaries costs a save and a restore, so the scheduler takes at most this many,
# and only where no unit's work can hide a latency.
_EXTRA_SCALARS = 2
_SLACK = 3  # cycles above its bound, at which a block needs no refinement


class Tactic(NamedTuple):
    """How far to look ahead, and what breaks a tie between operations that could issue together.

    The more urgent one goes first. With a `haste`, urgency follows the given order, in which an operation
    moves up that many places for each cycle that its result keeps a reader waiting. Without, it follows a
    schedule that is made from the end.
    """

    window: int
    favour: int  # how many places the operations of the busiest pipe move up
    haste: int | None = None
    restarts: bool = False  # loads and constants first give back the registers that they took early


_ALWAYS = 1 << 16
# These start from the natural order, and those from the best that has been found.
TACTICS = (Tactic(48, 8), Tactic(64, _ALWAYS, 0), Tactic(40, 0, 1), Tactic(24, 8))
REFINEMENTS = (Tactic(96, 0), Tactic(96, 8, 3, restarts=True), Tactic(48, 0, restarts=True))
_FOR_SCALARS = Tactic(40, 0, 2)  # with no unit to keep busy, only latencies matter


def scheduled(
    soc: Soc, items: Sequence[Item], live_after: Set[Register], limits: Limits, vectors: int
) -> list[Item]:
    """Each block in the fastest order that the tactics find, of those that fit in `vectors` registers."""

    def fastest(block: Block, live: Set[Register]) -> Block:
        natural, idle = Scheduler(soc, with_own_temporaries(block, live), live, limits), Pipeline(soc)
        if not work(soc, block):
            return natural.scheduled(idle, _FOR_SCALARS)[0]
        best: Block = []
        fewest, enough = inf, least_cycles(soc, block) + _SLACK
        for tactic in TACTICS + REFINEMENTS:
            if tactic in REFINEMENTS and (fewest <= enough or not best):
                break
            scheduler = natural if tactic in TACTICS else Scheduler.again(soc, best, live, limits, tactic)
            order, end = scheduler.scheduled(idle, tactic)
            if end.cycle < fewest and fits(order, live, vectors):
                best, fewest = order, end.cycle
        return best or order

    return each_block(items, live_after, fastest)


def fits(items: Sequence[Item], live_after: Set[Register], vectors: int) -> bool:
    """Aligned groups, and values that cross a loop's end, can fail to fit where their count would."""
    return colour(lifetimes(items, live_after), "vector", range(vectors)) is not None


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


def least_cycles(soc: Soc, block: Block) -> int:
    """No order beats one cycle for each instruction, nor the busiest pipe, nor the memory port."""
    cycles = work(soc, block)
    cycles["load_store"] += sum(each.demand.transfers and each.demand.pipe == "scalar" for each in block)
    return max(len(block), *cycles.values())


class Scheduler:
    """Orders one block, as often as asked, from different states and by different tactics."""

    def __init__(self, soc: Soc, block: Block, live_after: Set[Register], limits: Limits) -> None:
        self._soc, self._block, self._work = soc, block, work(soc, block)
        self._demands = [operation.demand for operation in block]
        self._vectors = Pressure(block, live_after, "vector")
        self._scalars = Pressure(block, live_after, "scalar")
        self._vector_limit = limits["vector"]
        wanted = self._scalars.peak + (0 if self._work else _EXTRA_SCALARS)
        self._scalar_limit = min(max(len(TEMPORARIES), wanted), limits["scalar"])
        self._before = predecessors(block)
        self._after: list[list[int]] = [[] for _ in block]
        for position, earlier in enumerate(self._before):
            for predecessor in earlier:
                self._after[predecessor].append(position)

    @classmethod
    def again(
        cls, soc: Soc, order: Block, live: Set[Register], limits: Limits, tactic: Tactic
    ) -> "Scheduler":
        """One that starts from an order that another has made."""
        return cls(soc, just_in_time(order) if tactic.restarts else order, live, limits)

    def scheduled(self, start: Pipeline, tactic: Tactic) -> tuple[list[Operation], Pipeline]:
        """Again and again, issue the operation that can go soonest. Also gives the state at the end."""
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
        return reordered(self._block, list(order)), pipeline

    def _ranked(self, tactic: Tactic) -> list[int]:
        """The positions by priority. Of two that could issue in the same cycle, the earlier here does."""
        due = self._deadlines if tactic.haste is None else self._paced(tactic.haste)
        most = max(self._work.values(), default=1)
        lead = Counter({pipe: tactic.favour * cycles // most for pipe, cycles in self._work.items()})
        return sorted(
            range(len(due)), key=lambda position: due[position] - lead[self._demands[position].pipe]
        )

    def _paced(self, haste: int) -> list[int]:
        """The latest cycle at which each could issue if the block ran at the pace of its given order."""
        due = list(range(len(self._block)))
        for position in reversed(range(len(due))):
            lead = 1 + haste * (self._demands[position].latency - 1)
            due[position] = min([position, *(due[successor] - lead for successor in self._after[position])])
        return due

    @cached_property
    def _deadlines(self) -> list[int]:
        """The cycle of each if all issued as late as their readers and their pipes allow, up to cycle 0."""
        block, due = self._block, [0] * len(self._block)
        issued: set[int] = set()
        busy: dict[str, set[int]] = defaultdict(set)
        for position in reversed(range(len(block))):
            each, demand, cycle = block[position], self._demands[position], 0
            for successor in self._after[position]:
                feeds = each.changed_state or any(it in block[successor].reads for it in each.writes)
                cycle = min(cycle, due[successor] - (demand.latency if feeds else 1))
            pipe = busy["load_store" if demand.transfers else demand.pipe]
            length = 1 if demand.pipe == "scalar" else beat_cycles(self._soc, demand) + demand.hold
            while cycle in issued or not pipe.isdisjoint(range(cycle, cycle + length)):
                cycle -= 1
            issued.add(cycle)
            pipe.update(range(cycle, cycle + length))
            due[position] = cycle
        return due
