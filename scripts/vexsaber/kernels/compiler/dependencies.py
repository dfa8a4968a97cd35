"""Which operations of a straight-line block must precede which.

An access may pass a pointer's advance, since its offset can make up for that. These two are the same:

    addi p, p, 16        vld v, p, 16
    vld v, p, 0          addi p, p, 16
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from vexsaber.isa import rv32im
from vexsaber.kernels.compiler.program import Block, Operation, Register

# An access's position in the block, the unknown address that it is relative to, and its start and end
# from there. `lw x, 8(p)` at position 3 is (3, p, 8, 12).
_Access = tuple[int, Hashable, int, float]
_Advances = dict[Register | None, list[int]]


def predecessors(block: Block) -> list[set[int]]:
    """For each operation, the positions of those that it must follow."""
    advances: _Advances = defaultdict(list)
    for operation in block:
        if operation.advance:
            advances[operation.base].append(operation.advance)

    before: list[set[int]] = [set() for _ in block]
    writer: dict[Hashable, int] = {}
    readers: dict[Hashable, list[int]] = defaultdict(list)
    for position, operation in enumerate(block):
        reads, writes = _resources(operation, advances)
        before[position].update([writer[resource] for resource in reads + writes if resource in writer])
        for resource in reads:
            readers[resource].append(position)
        for resource in writes:
            before[position].update(readers.pop(resource, ()))
            writer[resource] = position
        before[position].discard(position)
        if operation.jumps:
            before[position].update(range(position))
    for earlier, later in memory_conflicts(block):
        before[later].add(earlier)
    return before


def _resources(operation: Operation, advances: _Advances) -> tuple[list[Hashable], list[Hashable]]:
    """What it reads and writes.

    `addi p, p, 16` writes only ("advances", p). `add x, p, y` reads that as well as p, and so keeps its
    side of the `addi`. `lw x, 0(p)` reads only p, and so may cross it.
    """
    if operation.advance:
        return [operation.base], [("advances", operation.base)]
    definition = operation.row.definition
    reads: list[Hashable] = [*operation.reads, *definition.reads]
    writes: list[Hashable] = [*operation.writes, *operation.changed_state]
    for register in operation.reads:
        if register in advances and not _can_pass(operation, register, advances[register]):
            reads.append(("advances", register))
    writes += [("advances", register) for register in operation.writes if register in advances]
    if operation.is_barrier:
        writes.append("barrier")
    elif operation.memory or definition.group != rv32im.GROUP:
        reads.append("barrier")
    return reads, writes


def _can_pass(operation: Operation, pointer: Register, advances: Sequence[int]) -> bool:
    """Whether the operation uses the pointer only as its base, with an offset that has room for all these."""
    offset = operation.arguments.get("offset")
    uses = [*operation.arguments.values()].count(pointer)
    if pointer is not operation.base or uses > 1 or not isinstance(offset, int):
        return False
    field, travel = operation.row.operands["offset"], sum(map(abs, advances))
    fits = offset - travel in field.values and offset + travel in field.values
    return fits and all(advance % field.scale == 0 for advance in advances)


def reordered(block: Block, order: Sequence[int]) -> list[Operation]:
    """The block in a new order, with offsets corrected where an access has passed an advance."""
    expected = _advance_so_far(block)
    result = [block[position] for position in order]
    for index, actual in enumerate(_advance_so_far(result)):
        operation, error = result[index], expected[order[index]] - actual
        if error and operation.memory:
            result[index] = operation.changed({"offset": operation.immediate("offset") + error})
    return result


def _advance_so_far(block: Block) -> list[int]:
    totals: dict[Register | None, int] = defaultdict(int)
    result = []
    for operation in block:
        result.append(totals[operation.base])
        totals[operation.base] += operation.advance
    return result


def memory_conflicts(block: Block) -> Iterator[tuple[int, int]]:
    """The positions of each two accesses that may touch the same byte, unless both are loads."""
    addresses: dict[Register | None, tuple[Hashable, int]] = {}  # as an anchor and a distance
    loads: dict[Hashable, list[_Access]] = defaultdict(list)  # by buffer
    stores: dict[Hashable, list[_Access]] = defaultdict(list)
    for position, operation in enumerate(block):
        anchor, distance = addresses.get(operation.base, (operation.base, 0))
        if operation.buffers:
            is_store = operation.memory == "store"
            spans = [(distance + start, distance + end) for start, end in operation.spans]
            for buffer in operation.buffers:
                rivals = stores[buffer] + loads[buffer] if is_store else stores[buffer]
                for start, end in spans:
                    for earlier, its_anchor, its_start, its_end in rivals:
                        if (its_start < end and start < its_end) or its_anchor != anchor:
                            yield earlier, position
                (stores if is_store else loads)[buffer] += [(position, anchor, *span) for span in spans]
        step = operation.arguments.get("step" if operation.memory else "imm") if operation.base else None
        for register in operation.writes:
            addresses[register] = (anchor, distance + step) if isinstance(step, int) else (position, 0)
