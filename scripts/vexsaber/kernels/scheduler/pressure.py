"""Keep the scheduler from running out of registers.

An operation may jump the queue only if those that it passes would still fit in their own order. So
the first in the queue can always go, and nothing is ever spilled.
"""

from collections.abc import Sequence, Set
from itertools import accumulate

from vexsaber.kernels.scheduler.program import Kind, Operation, Register, live_before


class Pressure:
    """How many registers of one kind are live before each position, given what has been hoisted."""

    def __init__(self, block: Sequence[Operation], live_after: Set[Register], kind: Kind) -> None:
        # A value is the list of the positions that have yet to read it.
        current: dict[Register, list[int]] = {
            register: [] for register in live_before(block, live_after) if register.kind == kind
        }
        born = [(-1, value) for value in current.values()]
        self._read: list[list[list[int]]] = []
        self._created = [0] * len(block)
        for position, operation in enumerate(block):
            self._read.append([current[register] for register in operation.reads if register.kind == kind])
            for value in self._read[position]:
                value.append(position)
            for register in operation.writes:
                if register.kind == kind and register not in operation.reads:
                    current[register] = []
                    born.append((position, current[register]))
                    self._created[position] += 1
        for register in live_after:
            if register.kind == kind:
                current[register].append(len(block))

        changes = [0] * (len(block) + 2)
        for position, value in born:
            changes[position + 1] += 1
            changes[max(value, default=position + 1) + 1] -= 1
        self._live = list(accumulate(changes))

    @property
    def peak(self) -> int:
        return max(self._live)

    def allows(self, head: int, position: int, limit: int) -> bool:
        """Whether the operation at `position` may go before that at `head`, the first still waiting."""
        growth = self._created[position]
        if growth:
            growth -= sum(len(value) == 1 for value in self._read[position])
        return growth <= 0 or position == head or max(self._live[head : position + 1]) + growth <= limit

    def hoist(self, head: int, position: int) -> None:
        self._add(head, position, self._created[position])
        for value in self._read[position]:
            was_last = value[-1] == position
            value.remove(position)
            if was_last:
                self._add(value[-1] + 1 if value else head, position, -1)

    def _add(self, first: int, last: int, amount: int) -> None:
        if amount:
            self._live[first : last + 1] = [live + amount for live in self._live[first : last + 1]]
