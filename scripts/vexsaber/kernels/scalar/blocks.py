"""Compiles a function's blocks: liveness, then spilling, scheduling and registers for each block."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vexsaber.kernels.scalar.operations import STACK, ZERO, Operation, Virtual
from vexsaber.kernels.scalar.registers import ARGUMENTS, REGISTERS, assign_registers, parallel_move, render
from vexsaber.kernels.scalar.schedule import schedule
from vexsaber.kernels.scalar.spill import spill


@dataclass
class Block:
    """Operations; then all `updates` at once; then a branch back to block `repeats` if `unequal` differ."""

    operations: list[Operation] = field(default_factory=list)
    updates: dict[Virtual, Virtual] = field(default_factory=dict)
    repeats: int | None = None
    unequal: tuple[Virtual, ...] = ()

    def needed(self, outputs: set[Virtual]) -> tuple[list[Operation], set[Virtual]]:
        """The operations that matter to the outputs or to memory, and the values that they start from."""
        live = {self.updates.get(value, value) for value in outputs}
        kept = []
        for operation in reversed(self.operations):
            if operation.result is None or operation.result in live:
                live.difference_update([operation.result])
                live.update(operation.sources)
                kept.append(operation)
        return kept[::-1], live


def _outputs(blocks: Sequence[Block]) -> list[set[Virtual]]:
    """The values that are live at the end of each block."""
    outputs = [set(block.unequal) - {ZERO} for block in blocks]
    size = None
    while size != (size := sum(map(len, outputs))):
        for index in reversed(range(len(blocks))):
            inputs = blocks[index].needed(outputs[index])[1] - {STACK, ZERO}
            for before, block in enumerate(blocks):
                if index in (before + 1, block.repeats):
                    outputs[before] |= inputs
    return outputs


def compile_blocks(
    blocks: Sequence[Block], arguments: Sequence[Virtual], label: str, stack_bytes: int, headroom: int
) -> tuple[list[str], set[str], int]:
    """Returns the lines, the registers that they use, and the stack that they need."""
    homes = dict(zip(arguments, ARGUMENTS, strict=False))
    used: set[str] = set()
    lines: list[str] = []
    first_slot = stack_bytes
    for index, (block, live) in enumerate(zip(blocks, _outputs(blocks), strict=True)):
        operations, needed = block.needed(live)
        inputs = {value: register for value, register in homes.items() if value in needed}
        # In the order of their birth, so that the text does not depend on how a set is hashed.
        outputs = [x for x in (*homes, *(o.result for o in block.operations)) if x is not None and x in live]
        end = Operation("end", None, tuple(block.updates.get(value, value) for value in outputs))
        limit = min(len(REGISTERS), max(len(REGISTERS) - headroom, len(inputs) + 1, len(outputs) + 1))
        operations, slots_end = spill([*operations, end], inputs, limit, first_slot)
        stack_bytes = max(stack_bytes, slots_end)
        operations = schedule(
            Block(operations).needed(set())[0], len(REGISTERS)
        )  # a reload may replace a load

        finals = {
            x: final
            for x, final in zip(outputs, operations[-1].operands, strict=True)
            if isinstance(final, Virtual)
        }
        names = assign_registers(operations, inputs, {finals[x]: homes[x] for x in outputs if x in homes})
        taken = {homes[x] for x in outputs if x in homes}
        for value in outputs:
            if value not in homes:
                homes[value] = next(
                    r for r in (names[finals[value]], *REGISTERS) if r in REGISTERS and r not in taken
                )
                taken.add(homes[value])
        used |= {*names.values(), *taken}

        if any(other.repeats == index for other in blocks):
            lines.append(f"{label}{index}:")
        lines += [render(operation, names) for operation in operations[:-1]]
        lines += parallel_move({homes[value]: names[final] for value, final in finals.items()})
        if block.repeats is not None:
            left, right = ((homes | {ZERO: "zero"})[value] for value in block.unequal)
            lines.append(f"bne {left}, {right}, {label}{block.repeats}")
    return lines, used, stack_bytes
