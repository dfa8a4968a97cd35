"""Give each virtual register of a scheduled kernel a physical one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from vexsaber.kernels.scheduler.program import Item, Kind, Loop, Register, live_at_end

# A lifetime is a bit mask with one bit for each instruction, set if the value is needed after it.
Lifetimes = Mapping[Register, int]

_ATTEMPTS = 40


def lifetimes(items: Sequence[Item], live_after: Set[Register]) -> Lifetimes:
    """The kernel's end is bit 0, so a higher bit is an earlier instruction."""
    masks: dict[Register, int] = defaultdict(int)
    live: dict[Register, int] = dict.fromkeys(live_after, 0)  # the bit at which each stretch ends
    bit = 0

    def walk(sequence: Sequence[Item]) -> None:
        nonlocal bit
        for item in reversed(sequence):
            if isinstance(item, Loop):
                for register in live_at_end(item, live.keys()):
                    live.setdefault(register, bit)
                walk(item.body)
                continue
            for register in item.writes:
                masks[register] |= (2 << bit) - (1 << live.pop(register, bit))
            bit += 1
            for register in item.reads:
                live.setdefault(register, bit)

    walk(items)
    for register, end in live.items():
        masks[register] |= (2 << bit) - (1 << end)
    return masks


def colour(masks: Lifetimes, kind: Kind, numbers: Sequence[int]) -> dict[Register, int] | None:
    """An assignment to `numbers`, preferring the first of them, or None if the search finds none."""
    units = list(dict.fromkeys(each.group or (each,) for each in masks if each.kind == kind))
    # Unbroken lifetimes always fit if taken in order of birth, so the awkward ones go before them.
    units.sort(key=lambda unit: (unit[0].number is None, -len(unit), *_shape(masks[unit[0]])))
    fixed = sum(unit[0].number is not None for unit in units)
    for _ in range(_ATTEMPTS):
        assignment: dict[Register, int] = {}
        taken = dict.fromkeys(numbers, 0)
        for index, unit in enumerate(units):
            first = _tightest_fit(unit, masks, taken)
            if first is None:
                units.insert(fixed, units.pop(index))
                break
            for number, register in enumerate(unit, first):
                assignment[register] = number
                taken[number] |= masks[register]
        else:
            return assignment
    return None


def _shape(mask: int) -> tuple[bool, int, int]:
    unbroken = (mask + (mask & -mask)) & mask == 0
    return unbroken, -mask.bit_length(), mask


def _tightest_fit(unit: Sequence[Register], masks: Lifetimes, taken: Mapping[int, int]) -> int | None:
    """Of the places that are free, the one that is wanted again soonest."""
    wanted = unit[0].number
    candidates = [
        first
        for first in (taken if wanted is None else [wanted])
        if first % len(unit) == 0
        and not any(taken.get(number, -1) & masks[register] for number, register in enumerate(unit, first))
    ]
    later = (masks[unit[0]] & -masks[unit[0]]) - 1
    return max(candidates, key=lambda first: (taken[first] & later).bit_length(), default=None)
