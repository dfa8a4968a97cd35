"""Write a kernel in natural order, on virtual registers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache

from vexsaber.isa.encoding import instructions
from vexsaber.isa.table import Instruction, Isa
from vexsaber.kernels.compiler import loops, passes, program
from vexsaber.kernels.compiler.allocate import ARGUMENTS
from vexsaber.kernels.compiler.emit import Function
from vexsaber.kernels.compiler.program import (
    STACK,
    VECTOR_BYTES,
    ZERO,
    Item,
    KernelError,
    Operation,
    Register,
)
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.tables import signed, table
from vexsaber.soc import Soc

__all__ = ["VECTOR_BYTES", "ZERO", "Kernel", "KernelError", "PairedKernel", "Register", "Scalar", "assembly"]

FURTHEST_TWIN = 1024  # bytes: the largest stride

Scalar = Register | int
Operand = program.Argument | Sequence[Register]

_OPTIONAL = ("offset", "skip")
_UNSTEPPED = {"vldp": "vld", "vstp": "vst"}
_VECTOR_WORDS = VECTOR_BYTES // 4


class Kernel:
    """One function with the C calling convention. Every instruction is a method: see docs/kernels.md."""

    disjoint = False  # whether buffers never coincide, so that a second load can take the place of a spill
    headroom = 1  # scalar registers that are kept from the spiller, for a loop's count and to hide latencies
    wants_pairs = False

    def __init__(self, name: str, soc: Soc, lane_bits: int = 32, vector_registers: int = 16) -> None:
        self.name, self.soc, self.vector_registers = name, soc, vector_registers
        self.lane_bits = lane_bits
        self.twins = 2 if self.wants_pairs and soc.paired else 1  # the registers that make up one vector
        self.tables: dict[str, str] = {}
        self.open_bodies: list[list[Item]] = [[]]  # the function's, and then that of each open loop
        self._arguments = [Register("scalar", number, buffers={number}) for number in ARGUMENTS]
        self._constants: dict[int, Register] = {0: ZERO}
        self._result: Register | None = None
        self.local_bytes = 0  # of the stack frame, from `sp` up, that are the kernel's own
        self.kept_arguments: list[Register] = []  # whose registers take no other value

    def __getattr__(self, stem: str) -> Callable[..., Register]:
        if stem.startswith("_"):
            raise AttributeError(stem)

        def method(
            *sources: Operand,
            into: Register | None = None,
            bits: int | None = None,
            stride: int | None = None,
        ) -> Register:
            results = self.emit(stem.rstrip("_"), *sources, into=into, bits=bits, stride=stride)
            return results[0] if results else ZERO

        return method

    @property
    def vector_bytes(self) -> int:
        return self.twins * VECTOR_BYTES

    @property
    def lanes(self) -> int:
        return 8 * self.vector_bytes // self.lane_bits

    def arguments(self, count: int) -> list[Register]:
        if count > len(self._arguments):
            raise KernelError(f"{self.name}: a kernel has at most {len(self._arguments)} arguments")
        return self._arguments[:count]

    def returns(self, value: Register) -> None:
        self._result = value

    def constant(self, value: int) -> Register:
        """A scalar that is set once, outside every loop. Do not change it."""
        value = signed(value, 32)
        if value not in self._constants:
            with self.outside_loops():
                self._constants[value] = self.variable(value)
        return self._constants[value]

    def variable(self, value: int, into: Register | None = None) -> Register:
        """A scalar that is set here."""
        result = into or Register("scalar")
        self.open_bodies[-1] += program.summed(result, ZERO, value)
        return result

    def address(self, symbol: str) -> Register:
        pointer = self.addi(self.lui(f"%hi({symbol})"), f"%lo({symbol})")
        pointer.buffers.add(symbol)
        return pointer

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
        """This drains the units, so no access and no custom instruction is scheduled across it."""
        self.csrrw(name, value, into=ZERO)

    def load_group(
        self, size: int, base: Register, offset: int = 0, stride: int | None = None
    ) -> list[Register]:
        """A whole `vld2` or `vld4`: word `size * b + r` goes to lane b of register r."""
        return list(self.emit(f"vld{size}", base, offset, stride=stride))

    def store_group(
        self, vectors: Sequence[Register], base: Register, offset: int = 0, stride: int | None = None
    ) -> None:
        """A whole `vst2` or `vst4`."""
        self.emit(f"vst{len(vectors)}", vectors, base, offset, stride=stride)

    def fold(self, stem: str, vector: Register) -> Register:
        """A scalar from all the 32-bit words of a vector, by "add", "and", "or" or "xor"."""
        if self.twins > 1:
            # Only memory leads from a twin to any other register.
            place, self.local_bytes = self.local_bytes, self.local_bytes + self.vector_bytes
            self.vst(vector, STACK, place)
            with self.unpaired():
                (halves,) = self.emit(f"v{stem}", vector, self.vld(STACK, place + VECTOR_BYTES), bits=32)
                return self.fold(stem, halves)
        words = [self.vext(vector, word) for word in range(_VECTOR_WORDS)]
        combined: Callable[..., Register] = getattr(self, stem)
        return combined(combined(*words[:2]), combined(*words[2:]))

    @contextmanager
    def unpaired(self) -> Iterator[None]:
        """What is written here has plain instructions, which leave the twins alone."""
        usual, self.twins = self.twins, 1
        yield
        self.twins = usual

    @contextmanager
    def loop(
        self, trips: Scalar, steps: Mapping[Register, int] | None = None, unroll: Sequence[int] = (1, 2)
    ) -> Iterator[None]:
        """Repeat the body, advancing the pointers in `steps` after each trip.

        An innermost loop is software-pipelined, with the best of the factors in `unroll`; a long body gets
        the smallest. If any factor would leave under three trips, the loop is unrolled whole. A count in a
        register must be at least 1; it is destroyed, and the iterations do not overlap.
        """
        if isinstance(trips, int) and trips < 1:
            raise KernelError(f"{self.name}: a loop makes at least one trip, not {trips}")
        body: list[Item] = []
        with self.writing_to(body):
            yield
            for pointer, step in (steps or {}).items():
                self.advance(pointer, step)
        if trips == 1:
            self.open_bodies[-1] += body
        elif isinstance(trips, int) and (loop := loops.left_open(body, trips, unroll)):
            self.open_bodies[-1].append(loop)
        else:
            self.open_bodies[-1] += loops.counted(self.soc, body, trips)

    @contextmanager
    def writing_to(self, body: list[Item]) -> Iterator[None]:
        """What is written here goes to the end of this body, such as one of `open_bodies`."""
        self.open_bodies.append(body)
        yield
        self.open_bodies.pop()

    def outside_loops(self) -> AbstractContextManager[None]:
        """What is written here runs once, before the outermost open loop."""
        return self.writing_to(self.open_bodies[0])

    def emit(
        self,
        name: str,
        *sources: Operand,
        into: Register | None = None,
        bits: int | None = None,
        stride: int | None = None,
    ) -> tuple[Register, ...]:
        """An instruction by its stem or its whole name. Returns all the registers that it writes.

        An operand that spans a group is a list of registers. Any that are in another group are copied.
        `stride` says how many bytes further on the twin's memory is, if there is a twin.
        """
        row = self._row(name, sources, bits or self.lane_bits)
        if self.twins > 1 and name in _UNSTEPPED:  # these have no paired form
            *stored, pointer, step = sources
            assert isinstance(pointer, Register) and isinstance(step, int)
            loaded = self.emit(_UNSTEPPED[name], *stored, pointer, into=into, stride=stride)
            self.advance(pointer, step)
            return (*loaded, pointer)
        given = self._named(row, sources)
        if (
            self.twins > 1
            and not row.plain
            and any(operand.kind == "vector" for operand in row.operands.values())
        ):
            row, given = self._paired(row, given, stride)
        first = self._with_twins_noted(self._operation(row, given, into))
        self.open_bodies[-1].append(first)
        # A group takes one instruction for each member, unless the sources name a single one.
        if first.row.definition.in_parts and not any(isinstance(it, Register) and it.group for it in sources):
            operand = next(name for name, each in first.row.operands.items() if each.span > 1)
            for member in first.registers(operand)[1:]:
                part = first.changed({operand: member})
                self.open_bodies[-1].append(replace(part, partial=operand in first.operands("w")))
        return first.writes

    def compiled(self) -> Function:
        items, live_after = list(self.open_bodies[0]), set(self.kept_arguments)
        if self._result:
            items.append(program.operation("addi", self._arguments[0], self._result, 0))
            live_after.add(self._arguments[0])
        try:
            settings = self.vector_registers, self.headroom, self.disjoint
            ordered, numbers = passes.compiled(self.soc, items, live_after, *settings)
            return Function(self.name, self.soc, ordered, numbers, self.local_bytes)
        except KernelError as error:
            raise KernelError(f"{self.name} {error}") from None

    def _row(self, name: str, sources: Sequence[Operand], bits: int) -> Instruction:
        """Of the forms that take as many vectors as there are, that for these lanes, or else the first."""
        forms = _forms(self.soc.isa).get(name)
        if not forms:
            raise KernelError(f"{self.name}: there is no instruction {name}")
        vectors = sum(_kind(source) == "vector" for source in sources)

        def misfit(row: Instruction) -> tuple[bool, bool]:
            taken = sum(each.kind == "vector" and "r" in each.access for each in row.operands.values())
            return taken != vectors, (row.lane_bits or (16 if row.name.endswith(".h") else 32)) != bits

        row = min(forms, key=misfit)
        if not self.soc.implements(row):
            raise KernelError(f"{self.name}: {row.name} needs the group {' or '.join(row.definition.groups)}")
        return row

    def _named(self, row: Instruction, sources: Sequence[Operand]) -> dict[str, Operand]:
        wanted = [name for name, operand in row.operands.items() if operand.access != "w"]
        if len(sources) == len(wanted) - 1 and wanted[-1] in _OPTIONAL:
            sources = (*sources, 0)
        if len(sources) != len(wanted):
            raise KernelError(f"{self.name}: {row.name} takes {', '.join(wanted) or 'no operands'}")
        return dict(zip(wanted, sources, strict=True))

    def _paired(
        self, plain: Instruction, sources: dict[str, Operand], stride: int | None
    ) -> tuple[Instruction, dict[str, Operand]]:
        """The paired form and its sources. Without a stride, the twin's memory follows directly."""
        row = self.soc.isa.paired(plain)
        if row is None:
            raise KernelError(f"{self.name}: {plain.name} has no paired form; write it within `unpaired`")
        if sources.pop("skip", 0):
            raise KernelError(f"{self.name}: {row.name} starts at a whole byte, and takes no skip")
        if "stride" in row.operands:
            sources["stride"] = stride or plain.definition.bytes or 0
        elif "spread" in row.operands:
            *_, width = sources.values()
            assert isinstance(width, int)
            field_bits = width * 8 * VECTOR_BYTES // (row.lane_bits or 32)  # of one register
            sources["spread"], rest = divmod(8 * stride, field_bits) if stride else (1, 0)
            if rest:
                raise KernelError(f"{self.name}: the stride of {row.name} cannot be {stride}")
        return row, sources

    def _with_twins_noted(self, operation: Operation) -> Operation:
        """A plain instruction changes only half of a vector that has a twin."""
        reads, writes = (program.in_order(side, "vector") for side in (operation.reads, operation.writes))
        if not operation.row.plain:
            return replace(operation, partial=True) if any(each.has_twin for each in writes) else operation
        if not all(each.has_twin for each in reads):
            raise KernelError(f"{self.name}: {operation.row.name} reads a twin that nothing has written")
        for register in writes:
            register.has_twin = True
        return operation

    def _operation(
        self, row: Instruction, sources: Mapping[str, Operand], into: Register | None
    ) -> Operation:
        given = {name: self._source(row, name, value) for name, value in sources.items()}
        base = given["rs1"] if row.definition.memory else None
        pointers = [each.buffers for each in given.values() if isinstance(each, Register)]
        for name in (name for name in row.operands if name not in sources):
            operand = row.operands[name]
            if operand.kind == "vector":
                members = [into or Register("vector"), *(Register("vector") for _ in range(operand.span - 1))]
                given[name] = members[0] if into or operand.span == 1 else program.grouped(members)[0]
            elif base and row.definition.pipe == "load_store":  # its new address
                given[name] = base
                continue
            else:
                # A word from memory may point anywhere, and any other into the buffers of its sources.
                given[name] = result = into or Register("scalar")
                if result is not ZERO:
                    result.buffers.update(*([[result]] if base else pointers))
            self._check(row, name, given[name])
            into = None
        return Operation(row, given, (base.buffers or {"absolute"}) if isinstance(base, Register) else set())

    def _source(self, row: Instruction, name: str, value: Operand) -> program.Argument:
        operand = row.operands[name]
        if operand.kind == "scalar" and isinstance(value, int):
            # A scalar that a form puts in place of a vector stands in every lane.
            fills_lanes = name not in row.definition.operands
            value = self.constant(signed(value, row.lane_bits if fills_lanes and row.lane_bits else 32))
        elif not isinstance(value, program.Argument):
            group = tuple(value)
            if group[0].group != group:
                own = [self.copy(it) if it.group or it in group[:at] else it for at, it in enumerate(group)]
                group = program.grouped(own)
            value = group[0]
        self._check(row, name, value)
        return value

    def _check(self, row: Instruction, name: str, value: program.Argument) -> None:
        operand, place = row.operands[name], f"{self.name}: {name} of {row.name}"
        if _kind(value) != operand.kind:
            raise KernelError(f"{place} must be {operand.kind}, not {_kind(value)}")
        if isinstance(value, int) and value not in operand.values:
            raise KernelError(f"{place} cannot be {value}")
        if operand.span > 1 and isinstance(value, Register) and len(value.group) != operand.span:
            raise KernelError(f"{place} must be a list of {operand.span} registers")


class PairedKernel(Kernel):
    """On a SoC with the group `paired`, each vector is a register and its twin, with twice the lanes."""

    wants_pairs = True


def _kind(value: Operand) -> str:
    if isinstance(value, Register):
        return value.kind
    return "immediate" if isinstance(value, int | str) else "vector"


@cache
def _forms(isa: Isa) -> Mapping[str, Sequence[Instruction]]:
    """The rows that each stem or whole name stands for."""
    forms = {name: [row] for name, row in instructions(isa).items()}
    for row in instructions(isa).values():
        if row.stem not in instructions(isa) and not row.plain:
            forms.setdefault(row.stem, []).append(row)
    return forms


def assembly(*kernels: Kernel) -> Assembly:
    """One source file with these kernels and their tables."""
    tables = {symbol: text for kernel in kernels for symbol, text in kernel.tables.items()}
    functions = [kernel.compiled() for kernel in kernels]
    parts = ["#include <vexsaber/isa.inc>\n", *(each.assembly() for each in functions), *tables.values()]
    return Assembly("\n".join(parts)).stating(frames={each.name: each.frame_bytes for each in functions})
