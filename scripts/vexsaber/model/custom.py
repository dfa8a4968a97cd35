"""Bind a custom instruction's operation to the registers that its word names."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from vexsaber import extensions
from vexsaber.isa import pairs
from vexsaber.isa.table import Instruction, Isa
from vexsaber.model import operations
from vexsaber.model.lanes import VECTOR_BITS, Lanes
from vexsaber.model.notation import join, signed, split
from vexsaber.model.privileged import write_csr
from vexsaber.model.standard import Operands, Step
from vexsaber.model.state import BEATS, DISCARD, WORD, State, Trap
from vexsaber.support.errors import InputError

Reader = Callable[[], object]
Writer = Callable[[Any], None]


@cache
def _named_parameters(isa: Isa, row: Instruction) -> list[str]:
    """The keyword-only parameters of the model, once its others are known to suit the entry."""
    operation = operations.find(isa, row)
    wanted = inspect.getfullargspec(operation)
    sources = [name for name, operand in row.operands.items() if operand.access != "w" or operand.span > 1]
    try:
        inspect.signature(operation).bind(*sources, **dict.fromkeys(wanted.kwonlyargs))
    except TypeError:
        raise InputError(
            f"{inspect.getfile(operation)}: the model of {row.name} must take the sources "
            f"({', '.join(sources)}), and anything else after a `*`"
        ) from None
    return wanted.kwonlyargs


def compile_custom(m: State, row: Instruction, operands: Operands) -> Step:
    if row.unit:
        return _in_unit(m, row, operands)
    if row.plain is None:
        return _compile_half(m, row, pairs.Half(operands))
    first, second = (_compile_half(m, row.plain, half) for half in pairs.halves(m.soc.isa, row, operands))

    def both(pc: int) -> int:
        first(pc)
        return second(pc)

    return _paired_access(m, row, operands, both) if row.definition.memory else both


def _in_unit(m: State, row: Instruction, operands: Operands) -> Step:
    """The SoC resets a Verilog unit and checks its addresses, so neither is left to the user's model."""
    entry = row.definition

    def reset(pc: int) -> int:
        m.group_states.pop(entry.group, None)
        return pc + 4

    work = reset if row.resets_unit else _compile_half(m, row, pairs.Half(operands))

    def checked(pc: int) -> int:
        m.check(m.x[operands["rs1"]], entry.bytes or 0, store=entry.memory == "store")
        return work(pc)

    return checked if entry.memory else work


def _paired_access(m: State, row: Instruction, operands: Operands, both: Step) -> Step:
    """The memory of both halves is checked before either runs."""
    has_fields, is_store = "spread" in operands, row.definition.memory == "store"
    extent, advance = pairs.extent(row, operands), pairs.advance(row, operands)
    write_pointer = _scalar_writer(m, operands.get("rd", 0), 32)

    def step(pc: int) -> int:
        base = m.x[operands["rs1"]]
        m.check(base + operands.get("offset", 0), extent, align=1 if has_fields else 4, store=is_store)
        next_pc = both(pc)
        write_pointer(base + advance)
        return next_pc

    return step


def _compile_half(m: State, row: Instruction, half: pairs.Half) -> Step:
    isa = m.soc.isa
    operation, n = operations.find(isa, row), row.lane_bits or 32
    sources: list[Reader] = []
    writers: dict[str, Writer] = {}
    for written, (name, operand) in zip(row.definition.operands, row.operands.items(), strict=True):
        value = half.operands[name]
        if operand.kind not in ("scalar", "vector") or operand.span > 1:
            sources.append(_constant(value))
            continue
        if name == "rs1" and half.displacement:
            sources.append(_displaced(m, value, half.displacement))
        elif "r" in operand.access:
            reader = _vector if operand.kind == "vector" else _scalar if written == name else _broadcast
            sources.append(reader(m, value, n))
        if "w" in operand.access:
            writers[written] = (_vector_writer if operand.kind == "vector" else _scalar_writer)(m, value, n)
    writers |= {name: _csr_writer(m, half.csrs.get(name, name)) for name in row.definition.writes}
    context = {name: _context(m, row, half.csrs.get(name, name), n) for name in _named_parameters(isa, row)}

    def step(pc: int) -> int:
        result = operation(*[read() for read in sources], **{name: read() for name, read in context.items()})
        if not isinstance(result, dict):
            result = dict.fromkeys(writers, result)
        next_pc: int = result.pop("pc", pc + 4)
        for name, value in result.items():
            writers[name](value)
        return next_pc & WORD

    if isa.origin(row) == extensions.PROJECT:
        return step
    return _blaming_the_model(step, f"{inspect.getfile(operation)}: the model of {row.name}")


def _blaming_the_model(step: Step, model: str) -> Step:
    """A user's model may fail, or return what its destination cannot take."""

    def guarded(pc: int) -> int:
        try:
            return step(pc)
        except Trap:
            raise
        except Exception as error:
            raise extensions.blame(error, model) or error from None

    return guarded


def _context(m: State, row: Instruction, name: str, n: int) -> Reader:
    if name in m.csr:
        return lambda: m.csr[name]
    if name == "pc":
        return lambda: m.pc
    if name == "state":
        return _group_state(m, row)
    constants = {"m": m, "n": n, **m.soc.isa.parameters_of(m.soc.isa.origin(row))}
    if name not in constants:
        raise InputError(
            f"the model of {row.name} asks for {name!r}, which is not m, n, pc, state, a parameter "
            "or one of its CSRs"
        )
    return _constant(constants[name])


def _group_state(m: State, row: Instruction) -> Reader:
    group, new_state = row.definition.group, operations.state_after_reset(m.soc.isa, row)

    def read() -> object:
        if group not in m.group_states:
            m.group_states[group] = new_state()
        return m.group_states[group]

    return read


def _constant(value: object) -> Reader:
    return lambda: value


def _scalar(m: State, register: int, n: int) -> Reader:
    return lambda: m.x[register]


def _displaced(m: State, register: int, displacement: int) -> Reader:
    return lambda: m.x[register] + displacement


def _broadcast(m: State, register: int, n: int) -> Reader:
    return lambda: Lanes([signed(m.x[register], n)] * (VECTOR_BITS // n))


def _vector(m: State, register: int, n: int) -> Reader:
    return lambda: signed(split(m.v[register], n, VECTOR_BITS // n), n)


def _scalar_writer(m: State, register: int, n: int) -> Writer:
    def write(value: int) -> None:
        m.x[register or DISCARD] = value & WORD

    return write


def _vector_writer(m: State, register: int, n: int) -> Writer:
    def write(lanes: Lanes) -> None:
        bits = join(lanes, n)
        for beat in range(BEATS):
            m.set_beat(register, beat, (bits >> (32 * beat)) & WORD)

    return write


def _csr_writer(m: State, name: str) -> Writer:
    return lambda value: write_csr(m, name, value)
