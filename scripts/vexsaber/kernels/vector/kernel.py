"""Write a vector kernel in natural order, on virtual registers. See docs/kernels.md.

k = Kernel("add_one", soc, lane_bits=16)
out, source = k.arguments(2)
with k.loop(32, {out: 16, source: 16}):
    k.vst(k.vadd(k.vld(source), 1), out)
text = assembly(k)
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from vexsaber.isa import rv32im
from vexsaber.isa.encoding import instructions
from vexsaber.isa.schema import Operand
from vexsaber.isa.table import Instruction
from vexsaber.kernels.scheduler.emit import Function, compile_function
from vexsaber.kernels.scheduler.program import ZERO, Argument, Item, KernelError, Loop, Operation, Register
from vexsaber.kernels.tables import signed, table
from vexsaber.soc import Soc

__all__ = ["VECTOR_BYTES", "ZERO", "Kernel", "KernelError", "Register", "Scalar", "assembly", "signed"]

VECTOR_BYTES = 16

Scalar = Register | int

_FIRST_ARGUMENT = rv32im.REGISTER_NAMES.index("a0")
_MOST_TRIPS = 2047
_OPTIONAL = ("offset", "skip")


class Kernel:
    """One function with the C calling convention.

    Every instruction is a method, named without its suffix (`and_`, `or_` for the keywords). It takes
    the operands in assembly order, less those that are only written, and returns the register written.

    - The form follows from `lane_bits` (or `bits=`), and from whether the last source is a scalar.
    - An integer where a register belongs becomes a constant.
    - The result is a new register, unless `into=` names one. Accumulators, both halves of a butterfly
      and the pointer of a post-incrementing access change in place.
    - Accesses through different arguments or tables may be reordered, so such buffers may coincide
      only if each store depends on the loads of the bytes that it overwrites.
    """

    def __init__(self, name: str, soc: Soc, lane_bits: int = 32, vector_registers: int = 16) -> None:
        self.name = name
        self.soc = soc
        self.lane_bits = lane_bits
        self.lanes = 8 * VECTOR_BYTES // lane_bits
        self.tables: dict[str, str] = {}
        self.vector_registers = vector_registers
        self._open: list[list[Item]] = [[]]
        self._constants: dict[int, Register] = {0: ZERO}
        self._result: Register | None = None

    def __getattr__(self, stem: str) -> Callable[..., Register]:
        if stem.startswith("_"):
            raise AttributeError(stem)
        return partial(self._instruction, stem.rstrip("_"))

    def arguments(self, count: int) -> list[Register]:
        return [Register("scalar", _FIRST_ARGUMENT + index) for index in range(count)]

    def returns(self, value: Register) -> None:
        self._result = value

    def constant(self, value: int) -> Register:
        """A scalar that is set once, outside every loop. Do not change it."""
        value = signed(value, 32)
        if value not in self._constants:
            with self.outside_loops():
                self._constants[value] = self.variable(value)
        return self._constants[value]

    def variable(self, value: int) -> Register:
        """A scalar that is set here."""
        low = signed(value, 12)
        high = (value - low >> 12) % (1 << 20)
        upper = self.lui(high) if high else ZERO
        return self.addi(upper, low) if low or not high else upper

    def address(self, symbol: str) -> Register:
        return self.addi(self.lui(f"%hi({symbol})"), f"%lo({symbol})")

    def table(self, values: Iterable[int], bits: int | None = None) -> Register:
        """A pointer to read-only lanes."""
        symbol, self.tables[symbol] = table(values, bits or self.lane_bits)
        return self.address(symbol)

    def pointer(self, base: Register, offset: int = 0) -> Register:
        """A new pointer into the same buffer."""
        return self.addi(base, offset) if signed(offset, 12) == offset else self.add(base, offset)

    def advance(self, pointer: Register, step: int) -> None:
        """Move a pointer in place. Accesses with an offset are scheduled freely across this."""
        if signed(step, 12) != step:
            self.add(pointer, step, into=pointer)
        elif step:
            self.addi(pointer, step, into=pointer)

    def copy(self, vector: Register, into: Register | None = None) -> Register:
        return self.vor(vector, vector, into=into)

    def write_csr(self, name: str, value: Scalar) -> None:
        """This drains the units, so nothing is scheduled across it."""
        self.csrrw(name, value, into=ZERO)

    def load_group(self, size: int, base: Register, offset: int = 0) -> list[Register]:
        """A whole `vld2` or `vld4`: word `size * b + r` goes to lane b of register r."""
        group = _grouped([Register("vector") for _ in range(size)])
        row = self._row(f"vld{size}", self.lane_bits, scalar=False)
        for index, member in enumerate(group):
            self._append(row, {f"vl{size}": member, "rs1": base, "offset": offset}, keeps_lanes=index > 0)
        return list(group)

    def store_group(self, vectors: Sequence[Register], base: Register, offset: int = 0) -> None:
        """A whole `vst2` or `vst4`. It copies the registers if they already belong to other groups."""
        group = tuple(vectors)
        if group[0].group != group:
            group = _grouped(
                [
                    self.copy(each) if each.group or each in group[:at] else each
                    for at, each in enumerate(group)
                ]
            )
        for member in group:
            self._instruction(f"vst{len(group)}", member, base, offset)

    @contextmanager
    def loop(
        self, trips: Scalar, steps: Mapping[Register, int] | None = None, unroll: Sequence[int] = (1, 2)
    ) -> Iterator[None]:
        """Repeat the body, advancing the pointers in `steps` after each trip.

        An innermost loop is software-pipelined, with the best of the factors in `unroll`. A count in a
        register must be at least 1; it is destroyed, and the iterations do not overlap.
        """
        if isinstance(trips, Register):
            loop = Loop(1, counter=trips)
        elif 1 <= trips <= _MOST_TRIPS:
            loop = Loop(trips, unrollings=tuple(unroll))
        else:
            raise KernelError(f"{self.name}: a loop makes 1 to {_MOST_TRIPS} trips, not {trips}")
        self._open.append(loop.body)
        yield
        for pointer, step in (steps or {}).items():
            self.advance(pointer, step)
        self._open.pop()
        self._open[-1] += loop.body if trips == 1 else [loop]

    @contextmanager
    def outside_loops(self) -> Iterator[None]:
        """What is written here runs once, before the outermost open loop."""
        self._open.append(self._open[0])
        yield
        self._open.pop()

    def compiled(self) -> Function:
        return compile_function(self.name, self.soc, self._open[0], self._result, self.vector_registers)

    def _instruction(
        self, stem: str, *sources: Argument, into: Register | None = None, bits: int | None = None
    ) -> Register:
        bits = bits or self.lane_bits
        has_scalar = any(not isinstance(each, Register) or each.kind == "scalar" for each in sources)
        row = self._row(stem, bits, scalar=has_scalar)
        steps_pointer = row.definition.pipe == "load_store"
        wanted = [name for name, operand in row.operands.items() if operand.access != "w"]
        if len(sources) == len(wanted) - 1 and wanted[-1] in _OPTIONAL:
            sources = (*sources, 0)
        if len(sources) != len(wanted):
            raise KernelError(f"{self.name}: {row.name} takes {', '.join(wanted) or 'no operands'}")
        arguments = {
            name: self._source(row.operands[name], value, 16 if row.name.endswith(".hx") else 32)
            for name, value in zip(wanted, sources, strict=True)
        }
        for name, operand in row.operands.items():
            if name == "rd" and steps_pointer:
                arguments[name] = arguments["rs1"]
            elif operand.access == "w":
                arguments[name] = into or Register("vector" if operand.kind == "vector" else "scalar")
        operation = self._append(row, arguments)
        if stem in ("addi", "add") and not into and operation.reads:
            operation.writes[0].origin = operation.reads[0]
        return operation.writes[0] if operation.writes else ZERO

    def _row(self, stem: str, bits: int, *, scalar: bool) -> Instruction:
        form = "h" if bits == 16 else "w"
        names = [f"{stem}.{form}x"] * scalar + [f"{stem}.{form}", stem]
        # An instruction with a single form needs no `bits=`.
        names += [f"{stem}.{other}" for other in ("h", "w", "hx", "wx")]
        row = next((instructions()[name] for name in names if name in instructions()), None)
        if row is None:
            raise KernelError(f"{self.name}: there is no instruction {stem}")
        if row.definition.group not in (rv32im.GROUP, *self.soc.groups):
            raise KernelError(f"{self.name}: {row.name} needs the group {row.definition.group}")
        return row

    def _source(self, operand: Operand, value: Argument, bits: int) -> Argument:
        if operand.kind == "scalar" and isinstance(value, int):
            return self.constant(signed(value, bits))
        return value

    def _append(
        self, row: Instruction, arguments: Mapping[str, Argument], keeps_lanes: bool = False
    ) -> Operation:
        for name, value in arguments.items():
            operand = row.operands[name]
            kind = value.kind if isinstance(value, Register) else "immediate"
            if kind != operand.kind:
                raise KernelError(f"{self.name}: {name} of {row.name} must be {operand.kind}, not {kind}")
            if isinstance(value, int) and value not in operand.values:
                raise KernelError(f"{self.name}: {name} of {row.name} cannot be {value}")
            if operand.span > 1 and isinstance(value, Register) and len(value.group) != operand.span:
                raise KernelError(f"{self.name}: write {row.name} as load_group or store_group")
        operation = Operation(row, arguments, keeps_lanes)
        self._open[-1].append(operation)
        return operation


def _grouped(members: Sequence[Register]) -> tuple[Register, ...]:
    group = tuple(members)
    for member in group:
        member.group = group
    return group


def assembly(*kernels: Kernel) -> str:
    """One source file with these kernels and their tables."""
    tables = {symbol: text for kernel in kernels for symbol, text in kernel.tables.items()}
    functions = [kernel.compiled().assembly() for kernel in kernels]
    return "\n".join(["#include <vexsaber/isa.inc>\n", *functions, *tables.values()])
