"""Fits a block into the registers, by evicting the value that is needed last (Belady's rule)."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import count

from vexsaber.kernels.scalar.operations import STACK, Operation, Virtual


def _copies_in_memory(operations: Sequence[Operation]) -> dict[Virtual, tuple[int, Virtual, int]]:
    """Values that the block itself loads or stores, and that stay there: (since when, base, offset)."""
    last_use = {value: time for time, operation in enumerate(operations) for value in operation.sources}
    next_store: dict[tuple[Virtual, int], int] = {}
    copies = {}
    for time, operation in reversed(list(enumerate(operations))):
        if operation.mnemonic in ("lw", "sw"):
            value = operation.result or operation.operands[0]
            base, offset = operation.address
            if isinstance(value, Virtual) and value in last_use:
                intact = all(
                    next_store.get(b, len(operations)) > last_use[value] for b in operation.bytes_accessed
                )
                if intact and (base is STACK or last_use[base] >= last_use[value]):
                    copies[value] = (time, base, offset)
        if operation.is_store:
            next_store.update(dict.fromkeys(operation.bytes_accessed, time))
    return copies


def _number_slots(
    operations: list[Operation], slots: set[Virtual], first: int
) -> tuple[list[Operation], int]:
    """Turns each slot, so far a base of its own, into a stack offset. Slots share offsets where they can."""
    last_use = {value: time for time, operation in enumerate(operations) for value in operation.sources}
    offsets: dict[Virtual, int] = {}
    end = first
    for time, operation in enumerate(operations):
        for slot in slots.intersection(operation.sources):
            if slot not in offsets:
                taken = set(offsets.values())
                offsets[slot] = next(offset for offset in count(first, 4) if offset not in taken)
                end = max(end, offsets[slot] + 4)
            operands = (*operation.operands[:-2], STACK, offsets[slot])
            operations[time] = Operation(operation.mnemonic, operation.result, operands)
            if last_use[slot] == time:
                del offsets[slot]
    return operations, end


def spill(
    operations: Sequence[Operation], inputs: Iterable[Virtual], registers: int, first_slot: int
) -> tuple[list[Operation], int]:
    """Returns code that never holds more than `registers` values, and where its stack slots end."""
    uses: defaultdict[Virtual, deque[int]] = defaultdict(deque)
    for time, operation in enumerate(operations):
        for value in dict.fromkeys(operation.sources):
            uses[value].append(time)
    copies = _copies_in_memory(operations)
    held = {value: value for value in inputs if uses[value]}  # each maps to its latest reload
    touched = dict.fromkeys(held, 0)
    steps: list[list[Operation]] = [[] for _ in range(len(operations) + 1)]
    slots: set[Virtual] = set()

    def make_room(time: int, needed: Sequence[Virtual]) -> None:
        while len(held) >= registers:
            candidates = [value for value in held if value not in needed]
            if not candidates:
                raise ValueError("more values cross the end of a block than there are registers")
            victim = max(candidates, key=lambda value: uses[value][0])
            if victim not in copies or copies[victim][0] > time:
                # The store goes right after the last use, which frees the register soonest.
                slots.add(slot := Virtual())
                steps[touched[victim]].append(Operation("sw", None, (held[victim], slot, 0)))
                copies[victim] = (-1, slot, 0)
            del held[victim]

    def fetch(value: Virtual, time: int, needed: Sequence[Virtual]) -> None:
        if value not in held:
            _, base, offset = copies[value]
            if base is not STACK and base not in slots:
                fetch(base, time, needed)
            make_room(time, [*needed, base])
            held[value] = Virtual()
            steps[time + 1].append(Operation("lw", held[value], (held.get(base, base), offset)))
        touched[value] = time + 1

    for time, operation in enumerate(operations):
        sources = list(dict.fromkeys(operation.sources))
        for value in sources:
            fetch(value, time, sources)
        steps[time + 1].append(operation.renamed(held))
        for value in sources:
            uses[value].popleft()
            if not uses[value]:
                del held[value]
        if operation.result:
            make_room(time, sources)
            held[operation.result] = operation.result
            touched[operation.result] = time + 1
    return _number_slots([operation for step in steps for operation in step], slots, first_slot)
