"""Gives the values of a scheduled block their registers, and writes the block out."""

from collections.abc import Mapping, Sequence

from vexsaber.kernels.scalar.operations import ACCESS_BYTES, STACK, ZERO, Operation, Virtual

ARGUMENTS = tuple(f"a{i}" for i in range(8))
# The firmware has no use for gp or tp, so kernels borrow them like saved registers.
SAVED = (*(f"s{i}" for i in range(12)), "ra", "gp", "tp")
REGISTERS = (*(f"t{i}" for i in range(7)), *reversed(ARGUMENTS), *SAVED)


def assign_registers(
    operations: Sequence[Operation], inputs: Mapping[Virtual, str], wishes: Mapping[Virtual, str]
) -> dict[Virtual, str]:
    """`wishes` are the registers in which values should end the block; one that is missed costs a move."""
    dies = {value: time for time, operation in enumerate(operations) for value in operation.sources}
    born = {operation.result: time for time, operation in enumerate(operations)}
    wanted_from = {register: born[value] for value, register in wishes.items() if value in born}
    names = dict(inputs)
    busy_until = {register: dies.get(value, -1) for value, register in inputs.items()}
    for time, operation in enumerate(operations):
        if value := operation.result:
            free = [register for register in REGISTERS if busy_until.get(register, -1) <= time]
            harmless = [r for r in free if not time < wanted_from.get(r, time) < dies[value]]
            names[value] = wishes[value] if wishes.get(value) in free else (harmless or free)[0]
            busy_until[names[value]] = dies[value]
    return names | {STACK: "sp", ZERO: "zero"}


def render(operation: Operation, names: Mapping[Virtual, str]) -> str:
    operands = [operation.result, *operation.operands] if operation.result else operation.operands
    words = [names[x] if isinstance(x, Virtual) else str(x) for x in operands]
    if operation.mnemonic in ACCESS_BYTES:
        words[-2:] = [f"{words[-1]}({words[-2]})"]
    return f"{operation.mnemonic} {', '.join(words)}"


def parallel_move(sources: Mapping[str, str]) -> list[str]:
    """Sets each register to the old value of its source."""
    pending, lines = dict(sources), []
    while pending := {target: source for target, source in pending.items() if target != source}:
        if unread := [target for target in pending if target not in pending.values()]:
            lines.append(f"mv {unread[0]}, {pending.pop(unread[0])}")
        else:  # only cycles are left, and there may be no spare register
            a, b = pending.popitem()
            lines += [f"xor {a}, {a}, {b}", f"xor {b}, {a}, {b}", f"xor {a}, {a}, {b}"]
            pending = {target: b if source == a else source for target, source in pending.items()}
    return lines
