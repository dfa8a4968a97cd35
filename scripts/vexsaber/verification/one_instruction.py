"""The program behind `Bench.execute`: put values where one instruction reads them, and run it."""

from collections.abc import Mapping, Sequence
from numbers import Integral

from vexsaber.isa.encoding import encode, instructions
from vexsaber.isa.schema import VECTOR_REGISTERS, Operand
from vexsaber.model.lanes import VECTOR_BITS
from vexsaber.model.machine import Machine
from vexsaber.model.notation import join, signed, split
from vexsaber.model.state import WORD, Cause
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError, ResultError
from vexsaber.verification import programs
from vexsaber.verification.programs import COUNTER, ZERO, any_csr, constant

_VECTOR_BYTES = VECTOR_BITS // 8
_VECTORS = programs.DATA  # where the vector sources are loaded from
BUFFER = programs.DATA + 16 * _VECTOR_BYTES

Value = int | Sequence[int]


class OneInstruction:
    """Operand N of the instruction is register N + 1, of the scalar or the vector ones.

    In a paired instruction a vector has twice the lanes: the register's, and then its twin's.
    """

    def __init__(self, soc: Soc, mnemonic: str, values: Mapping[str, Value], step: int = 0) -> None:
        """`step` is its place in a sequence."""
        row = instructions(soc.isa).get(mnemonic)
        if row is None or not soc.implements(row):
            forms = [each.name for each in soc.instructions if each.stem == mnemonic.partition(".")[0]]
            advice = f"; it has {', '.join(forms)}" if forms else ""
            raise InputError(f"{soc.label} has no instruction {mnemonic!r}{advice}")
        if any(operand.kind == "label" or operand.span > 1 for operand in row.operands.values()):
            raise InputError(f"{mnemonic} jumps or uses a group of registers, so it needs Bench.run")
        self._row, self._lane_bits = row, row.lane_bits or 32
        self._vector_bits = VECTOR_BITS * (2 if row.plain else 1)
        self._vectors = _VECTORS - step * (BUFFER - _VECTORS)
        self.code: list[int] = []
        self.data: list[tuple[int, bytes]] = []

        sources = [name for name, operand in row.operands.items() if operand.access != "w"]
        csrs = programs.custom_csrs(soc)
        if not set(sources) <= values.keys() <= {*sources, *csrs}:
            raise InputError(
                f"{mnemonic} takes {', '.join(sources) or 'nothing'} and any CSR, "
                f"but was given {', '.join(values) or 'nothing'}"
            )
        for name in (name for name in csrs if name in values):
            self.code += [
                *constant(COUNTER, _number(name, values[name])),
                any_csr(soc, "csrrw", ZERO, name, COUNTER),
            ]
        fields = [
            self._prepare(name, operand, register, values.get(name, 0))
            for register, (name, operand) in enumerate(row.operands.items(), start=1)
        ]
        self.code.append(row.encode(*fields))

    def _prepare(self, name: str, operand: Operand, register: int, value: Value) -> int:
        """Add the code that loads a source. Returns the operand's field."""
        if operand.kind == "immediate":
            return _number(name, value)
        if "r" in operand.access and operand.kind == "scalar":
            self.code += constant(register, _number(name, value))
        elif "r" in operand.access:
            lanes = self._vector_bits // self._lane_bits
            if isinstance(value, Integral | int) or len(value) != lanes:
                raise InputError(f"{name} of {self._row.name} is a list of {lanes} lanes, not {value!r}")
            address = self._vectors + 2 * _VECTOR_BYTES * register
            bits = join([int(lane) for lane in value], self._lane_bits)
            self.data.append((address, bits.to_bytes(self._vector_bits // 8, "little")))
            load = (
                ("vld.p", register, COUNTER, 0, _VECTOR_BYTES)
                if self._row.plain
                else ("vld", register, COUNTER, 0)
            )
            self.code += [*constant(COUNTER, address), encode(*load)]
        return register

    def result(self, model: Machine) -> object:
        """Scalars are unsigned and lanes are signed, as an instruction's model sees them."""
        # The last trap is that of the prologue, unless the instruction raised one.
        if model.csr["mcause"] != Cause.ENVIRONMENT_CALL:
            cause = Cause(model.csr["mcause"]).text
            raise ResultError(f"{self._row.name} traps, in the RTL and in the model: {cause}")
        written: dict[str, object] = {}
        for register, (name, operand) in enumerate(self._row.operands.items(), start=1):
            if "w" in operand.access and operand.kind == "scalar":
                written[name] = model.x[register] & WORD
            elif "w" in operand.access:
                bits = join(model.v[register::VECTOR_REGISTERS], VECTOR_BITS)
                lanes = split(bits, self._lane_bits, self._vector_bits // self._lane_bits)
                written[name] = list(signed(lanes, self._lane_bits))
        return written if len(written) > 1 else next(iter(written.values()), None)


def _number(name: str, value: Value) -> int:
    if not isinstance(value, Integral | int) or not -(1 << 31) <= int(value) <= WORD:
        raise InputError(f"{name} is a number of 32 bits, not {value!r}")
    return int(value)
