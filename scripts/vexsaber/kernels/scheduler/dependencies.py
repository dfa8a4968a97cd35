"""Which operations of a straight-line block must precede which."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from vexsaber.kernels.scheduler.program import Operation, Register, live_before

_ACCESS_BYTES = {"lb": 1, "lbu": 1, "sb": 1, "lh": 2, "lhu": 2, "sh": 2, "lw": 4, "sw": 4}
_ACCESS_BYTES |= {"vldw": 8, "vstn": 8, "vld2": 32, "vst2": 32, "vld4": 64, "vst4": 64}
_VECTOR_BYTES = 16
_LANE_BYTES = 8


class _Address(NamedTuple):
    """A known distance from an unknown value. Only those with one anchor can be compared."""

    anchor: Hashable
    distance: int


class _Access(NamedTuple):
    position: int
    anchor: Hashable
    start: int
    end: int


def predecessors(block: Sequence[Operation]) -> list[set[int]]:
    """For each operation, the positions of those that it must follow."""
    travel: dict[Register | None, int] = defaultdict(int)
    for operation in block:
        if operation.advances:
            travel[operation.base] += abs(operation.immediate("imm"))

    before: list[set[int]] = [set() for _ in block]
    writer: dict[Hashable, int] = {}
    readers: dict[Hashable, list[int]] = defaultdict(list)
    for position, operation in enumerate(block):
        reads, writes = _resources(operation, travel[operation.base])
        before[position].update(writer[resource] for resource in reads + writes if resource in writer)
        for resource in writes:
            before[position].update(readers.pop(resource, ()))
            writer[resource] = position
        for resource in reads:
            if resource not in writes:
                readers[resource].append(position)
    for earlier, later in _memory_conflicts(block):
        before[later].add(earlier)
    return before


def reordered(block: Sequence[Operation], order: Sequence[int]) -> list[Operation]:
    """The block in a new order, with offsets corrected where an access has passed an advance."""
    expected = _advance_so_far(block)
    result = [block[position] for position in order]
    for index, actual in enumerate(_advance_so_far(result)):
        operation, error = result[index], expected[order[index]] - actual
        if error and "offset" in operation.arguments:
            offset = operation.immediate("offset") + error
            result[index] = replace(operation, arguments={**operation.arguments, "offset": offset})
    return result


def just_in_time(block: Sequence[Operation]) -> list[Operation]:
    """Delay loads and constants until they are needed, and store at once, so that few values are live."""
    before = predecessors(block)
    stores_after: dict[int, list[int]] = defaultdict(list)
    for position, operation in enumerate(block):
        if operation.row.definition.memory == "store" and before[position]:
            inputs = [earlier for earlier in before[position] if not _is_source(block[earlier])]
            stores_after[max(inputs, default=position)].append(position)

    order: dict[int, None] = {}

    def place(wanted: int) -> None:
        stack = [wanted]
        while stack:
            missing = [earlier for earlier in before[stack[-1]] if earlier not in order]
            if missing:
                stack.append(min(missing))
            elif (position := stack.pop()) not in order:
                order[position] = None
                stack += reversed(stores_after[position])

    for position in sorted(range(len(block)), key=lambda position: _is_source(block[position])):
        place(position)
    return _merge_advances(reordered(block, list(order)))


def without_dead_scalars(block: Sequence[Operation], live_after: Set[Register]) -> list[Operation]:
    """Drop constants and advances that nothing reads, such as those that end a loop's last trip."""
    live = set(live_after)
    kept = []
    for operation in reversed(block):
        if operation.row.name not in ("lui", "addi") or live.intersection(operation.writes):
            kept.append(operation)
            live = live_before([operation], live)
    return kept[::-1]


def _merge_advances(block: Sequence[Operation]) -> list[Operation]:
    result: list[Operation] = []
    mergeable: dict[Register | None, int] = {}
    for operation in block:
        if operation.advances and operation.base in mergeable:
            index = mergeable[operation.base]
            total = result[index].immediate("imm") + operation.immediate("imm")
            if total in operation.row.operands["imm"].values:
                result[index] = replace(operation, arguments={**operation.arguments, "imm": total})
                continue
        for register in operation.reads + operation.writes:
            mergeable.pop(register, None)
        if operation.advances:
            mergeable[operation.base] = len(result)
        result.append(operation)
    return result


def _is_source(operation: Operation) -> bool:
    loads = operation.row.definition.memory == "load" and bool(operation.writes)
    return loads or operation.row.name in ("lui", "addi")


def _resources(operation: Operation, travel: int) -> tuple[list[Hashable], list[Hashable]]:
    """A pointer's advances are a resource apart, which an access with room in its offset ignores."""
    definition = operation.row.definition
    if operation.advances:
        return [operation.base], [("advances", operation.base)]
    ignored = None
    if "offset" in operation.arguments and operation.arguments.get("rs2") is not operation.base:
        offset, legal = operation.immediate("offset"), operation.row.operands["offset"].values
        if offset - travel in legal and offset + travel in legal:
            ignored = operation.base
    reads: list[Hashable] = [*operation.reads, *definition.reads, "csrs"]
    writes: list[Hashable] = [*operation.writes, *definition.writes]
    reads += [("advances", each) for each in operation.reads if each.kind == "scalar" and each is not ignored]
    writes += [("advances", each) for each in operation.writes if each.kind == "scalar"]
    if operation.demand.drains:
        writes.append("csrs")
    if definition.pipe == "keccak":
        writes.append("keccak")
    if operation.row.name in ("lui", "addi"):
        reads.remove("csrs")
    return reads, writes


def _advance_so_far(block: Sequence[Operation]) -> list[int]:
    totals: dict[Register | None, int] = defaultdict(int)
    result = []
    for operation in block:
        result.append(totals[operation.base])
        if operation.advances:
            totals[operation.base] += operation.immediate("imm")
    return result


def _memory_conflicts(block: Sequence[Operation]) -> Iterator[tuple[int, int]]:
    addresses: dict[Register, _Address] = {}
    loads: dict[Register, list[_Access]] = defaultdict(list)
    stores: dict[Register, list[_Access]] = defaultdict(list)
    for position, operation in enumerate(block):
        base, step = operation.base, _step(operation)
        anchor, distance = addresses.get(base, _Address(base, 0)) if base else (None, 0)
        if base and (memory := operation.row.definition.memory):
            start = distance + operation.immediate("offset")
            access = _Access(position, anchor, start, start + _size(operation))
            for other in stores[base.region] + (loads[base.region] if memory == "store" else []):
                if other.anchor != anchor or (other.start < access.end and start < other.end):
                    yield other.position, position
            (stores if memory == "store" else loads)[base.region].append(access)
        for register in operation.writes:
            if register.kind == "scalar":
                addresses[register] = (
                    _Address(position, 0) if step is None else _Address(anchor, distance + step)
                )


def _step(operation: Operation) -> int | None:
    """What the operation adds to its base to give its scalar result, if that is known."""
    if operation.row.name == "addi":
        value = operation.arguments["imm"]
        return value if isinstance(value, int) else None
    if "step" in operation.arguments:
        return operation.immediate("step")
    bits = _field_bits(operation)
    return bits // 8 if bits else None


def _field_bits(operation: Operation) -> int:
    four_fields = operation.immediate("width32") + operation.immediate("even32")
    return operation.immediate("skip") + 4 * four_fields + 8 * operation.immediate("width16")


def _size(operation: Operation) -> int:
    variable = _LANE_BYTES * operation.immediate("count") + (_field_bits(operation) + 7) // 8
    return variable or _ACCESS_BYTES.get(operation.row.name, _VECTOR_BYTES)
