"""RV32IM. Each word becomes a closure once, which takes its address and returns the next."""

import operator
from collections.abc import Callable, Mapping

from vexsaber.isa.table import Instruction
from vexsaber.model import privileged
from vexsaber.model.state import DISCARD, WORD, Cause, State, Trap

Step = Callable[[int], int]
Operands = Mapping[str, int]

_SIGN = 1 << 31


def _signed(word: int) -> int:
    return (word ^ _SIGN) - _SIGN


def _quotient(a: int, b: int) -> int:
    """Rounded towards zero; all ones for a divisor of zero, which leaves the remainder `a`."""
    if b == 0:
        return -1
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "sll": lambda a, b: a << (b & 31),
    "srl": lambda a, b: a >> (b & 31),
    "sra": lambda a, b: _signed(a) >> (b & 31),
    "slt": lambda a, b: (a ^ _SIGN) < (b ^ _SIGN),
    "sltu": operator.lt,
    "mul": operator.mul,
    "mulh": lambda a, b: (_signed(a) * _signed(b)) >> 32,
    "mulhsu": lambda a, b: (_signed(a) * b) >> 32,
    "mulhu": lambda a, b: (a * b) >> 32,
    "div": lambda a, b: _quotient(_signed(a), _signed(b)),
    "divu": _quotient,
    "rem": lambda a, b: a - b * _quotient(_signed(a), _signed(b)),
    "remu": lambda a, b: a - b * _quotient(a, b),
}

_CONDITIONS: dict[str, Callable[[int, int], int]] = {
    "beq": operator.eq,
    "bne": operator.ne,
    "blt": _ARITHMETIC["slt"],
    "bge": lambda a, b: (a ^ _SIGN) >= (b ^ _SIGN),
    "bltu": operator.lt,
    "bgeu": operator.ge,
}

ACCESS_BYTES = {"b": 1, "h": 2, "w": 4}


def compile_standard(m: State, row: Instruction, operands: Operands) -> Step:
    name = row.name
    if name in _CONDITIONS:
        return _branch(m, name, operands)
    if name in ("jal", "jalr"):
        return _jump(m, operands)
    if name in ("lui", "auipc"):
        return _upper(m, name, operands)
    if name.startswith("csr"):
        return _csr(m, row, operands)
    if row.definition.memory:
        return (_load if row.definition.memory == "load" else _store)(m, name, operands)
    return _arithmetic(m, name, operands) if "rd" in operands else _system(m, row)


def _arithmetic(m: State, name: str, operands: Operands) -> Step:
    x, rd, rs1 = m.x, operands["rd"] or DISCARD, operands["rs1"]
    if "rs2" in operands:
        function, rs2 = _ARITHMETIC[name], operands["rs2"]

        def with_register(pc: int) -> int:
            x[rd] = function(x[rs1], x[rs2]) & WORD
            return pc + 4

        return with_register

    function = _ARITHMETIC[name.replace("i", "")]
    constant = operands["imm" if "imm" in operands else "amount"] & WORD

    def with_constant(pc: int) -> int:
        x[rd] = function(x[rs1], constant) & WORD
        return pc + 4

    return with_constant


def _upper(m: State, name: str, operands: Operands) -> Step:
    def step(pc: int) -> int:
        m.x[operands["rd"] or DISCARD] = ((operands["imm"] << 12) + (pc if name == "auipc" else 0)) & WORD
        return pc + 4

    return step


def _aligned(target: int) -> int:
    if target & 3:
        raise Trap(Cause.MISALIGNED_FETCH, target & WORD)
    return target & WORD


def _branch(m: State, name: str, operands: Operands) -> Step:
    x, holds, (rs1, rs2, distance) = m.x, _CONDITIONS[name], operands.values()
    return lambda pc: _aligned(pc + distance) if holds(x[rs1], x[rs2]) else pc + 4


def _jump(m: State, operands: Operands) -> Step:
    def step(pc: int) -> int:
        if "target" in operands:
            target = _aligned(pc + operands["target"])
        else:
            target = _aligned((m.x[operands["rs1"]] + operands["offset"]) & ~1)
        m.x[operands["rd"] or DISCARD] = pc + 4
        return target

    return step


def _load(m: State, name: str, operands: Operands) -> Step:
    x, rd, rs1, offset = m.x, operands["rd"] or DISCARD, operands["rs1"], operands["offset"]
    size = ACCESS_BYTES[name[1]]
    sign = 0 if name.endswith("u") else 1 << (8 * size - 1)

    def step(pc: int) -> int:
        try:
            x[rd] = ((m.load(x[rs1] + offset, size, align=size) ^ sign) - sign) & WORD
        except Trap as trap:
            if trap.cause != Cause.LOAD_FAULT or not m.is_device(trap.value):
                raise
            x[rd], m.last_guess = 1, m.retired  # as if the UART were ready
        return pc + 4

    return step


def _store(m: State, name: str, operands: Operands) -> Step:
    x, size, (rs2, rs1, offset) = m.x, ACCESS_BYTES[name[1]], operands.values()

    def step(pc: int) -> int:
        try:
            m.store(x[rs1] + offset, size, x[rs2], align=size)
        except Trap as trap:
            if trap.cause != Cause.STORE_FAULT or not m.is_device(trap.value):
                raise
        return pc + 4

    return step


def _csr(m: State, row: Instruction, operands: Operands) -> Step:
    rd, address, source = operands.values()
    name, action = privileged.csr_names(m.soc.isa).get(address, ""), row.name[4]
    writes = action == "w" or source != 0

    def step(pc: int) -> int:
        if name not in m.csr or (writes and privileged.is_read_only(address)):
            raise Trap(Cause.ILLEGAL_INSTRUCTION, row.encode(rd, address, source))
        old, operand = privileged.read_csr(m, name), source if "imm" in operands else m.x[source]
        if writes:
            privileged.write_csr(m, name, {"w": operand, "s": old | operand, "c": old & ~operand}[action])
        m.x[rd or DISCARD] = old
        return pc + 4

    return step


def _system(m: State, row: Instruction) -> Step:
    def step(pc: int) -> int:
        if cause := {"ecall": Cause.ENVIRONMENT_CALL, "ebreak": Cause.BREAKPOINT}.get(row.name):
            raise Trap(cause)
        return privileged.leave_trap(m) if row.name == "mret" else pc + 4

    return step
