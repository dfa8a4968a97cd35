"""Write a scalar `Kernel` as Python arithmetic. docs/kernels.md has an example.

Between two loop boundaries, accesses through different pointer values must not overlap.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from vexsaber import extensions
from vexsaber.isa import table as isa_table
from vexsaber.kernels import kernel
from vexsaber.kernels.compiler import loops, program
from vexsaber.kernels.compiler.program import STACK, ZERO, Argument, Register
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.tables import signed, table
from vexsaber.soc import Soc


def _operator(mnemonic: str) -> Callable[["Value", "Value | int"], "Value"]:
    def apply(self: "Value", other: "Value | int") -> "Value":
        if isinstance(other, int) and not mnemonic.startswith("mul") and signed(other, 12) == other:
            return self.code.emit(f"{mnemonic}i", self, other)
        return self.code.emit(mnemonic, self, self.code.constant(other) if isinstance(other, int) else other)

    return apply


class Value(Register):
    """A word. Operators wrap, and >> is arithmetic."""

    def __init__(self, code: "Function") -> None:
        super().__init__("scalar", buffers={self})
        self.code = code

    __add__, __mul__, __and__, __or__, __xor__ = map(_operator, ("add", "mul", "and", "or", "xor"))
    __lshift__, __rshift__, srl, mulh = map(_operator, ("sll", "sra", "srl", "mulh"))

    def __sub__(self, other: "Value | int") -> "Value":
        return self + -other if isinstance(other, int) else self.code.emit("sub", self, other)

    def __neg__(self) -> "Value":
        return self.code.emit("sub", ZERO, self)

    def __invert__(self) -> "Value":
        return self ^ -1

    def load(self, offset: int = 0, mnemonic: str = "lw") -> "Value":
        return self.code.emit(mnemonic, self, offset)

    def store(self, offset: int, value: Register, mnemonic: str = "sw") -> None:
        self.code.kernel.emit(mnemonic, value, self, offset)


class Local:
    """Bytes of the function's stack frame."""

    def __init__(self, code: "Function", start: int) -> None:
        self.code, self.start = code, start

    def load(self, offset: int = 0, mnemonic: str = "lw") -> Value:
        return self.code.emit(mnemonic, STACK, self.start + offset)

    def store(self, offset: int, value: Register, mnemonic: str = "sw") -> None:
        self.code.kernel.emit(mnemonic, value, STACK, self.start + offset)

    def pointer(self) -> Value:
        return self.code.emit("addi", STACK, self.start)


class Loop:
    """The body of a loop, which runs at least once."""

    def __init__(self, code: "Function") -> None:
        self.code, self._preamble = code, code.kernel.open_bodies[-1]
        self.strides: dict[Register, int] = {}
        self.updates: dict[Register, Register] = {}
        self.condition: Value | None = None
        self._constants: dict[int, Value] = {}

    def before(self) -> AbstractContextManager[None]:
        """What is emitted inside runs once, ahead of the loop."""
        return self.code.kernel.writing_to(self._preamble)

    def constant(self, number: int) -> Value:
        """A constant that is set ahead of the loop."""
        if number not in self._constants:
            with self.before():
                self._constants[number] = self.code.constant(number)
        return self._constants[number]

    def advance(self, pointer: Value, stride: int) -> None:
        """Moves a pointer after each pass. After a loop with a count, it is back at its start."""
        self.strides[pointer] = stride

    def carry(self, variable: Value, value: Register) -> None:
        """In the next pass, and after the loop, a value from before the loop stands for this one."""
        self.updates[variable] = value

    def repeat_unless_zero(self, value: Value) -> None:
        """The condition of a loop that has no count."""
        self.condition = value


class Function:
    """`headroom` registers are kept from the spiller, for the scheduler to hide latencies with."""

    def __init__(self, name: str, headroom: int = 0) -> None:
        path = extensions.current()  # the manual shows this without a SoC
        scalar_core = Soc("scalar", frozenset(isa_table.load(path).groups) - {"helium"}, path=path)
        self.name, self.kernel = name, kernel.Kernel(name, scalar_core)
        self.kernel.disjoint, self.kernel.headroom = True, headroom
        self.tables: dict[str, Sequence[int]] = {}

    def arguments(self, count: int) -> list[Value]:
        with self.kernel.outside_loops():
            return [self.emit("addi", argument, 0) for argument in self.kernel.arguments(count)]

    def emit(self, mnemonic: str, *operands: Argument) -> Value:
        """Any instruction, custom ones too, whose first operand is its result. Give the others."""
        self.kernel.emit(mnemonic, *operands, into=(result := Value(self)))
        result.buffers.intersection_update([result])
        return result

    def write_csr(self, name: str, value: Value) -> None:
        """`name` is as in isa.toml. No access and no custom instruction is scheduled across the write."""
        self.kernel.write_csr(name, value)

    def constant(self, number: int) -> Value:
        self.kernel.variable(number, into=(result := Value(self)))
        return result

    def address(self, symbol: str) -> Value:
        return self.emit("addi", self.emit("lui", f"%hi({symbol})"), f"%lo({symbol})")

    def table(self, words: Sequence[int]) -> Value:
        """A pointer to constant words. A list may still grow until the text is written."""
        symbol = f"{self.name}_table{len(self.tables)}"
        self.tables[symbol] = words
        return self.address(symbol)

    def local(self, size: int) -> Local:
        local = Local(self, self.kernel.local_bytes)
        self.kernel.local_bytes += size + -size % 4  # whole words
        return local

    @contextmanager
    def loop(self, count: int | None = None) -> Iterator[Loop]:
        """Loops may nest. Their passes do not overlap."""
        k, loop, body = self.kernel, Loop(self), list[program.Item]()
        with k.writing_to(body):
            yield loop
            # By way of copies, since all variables change at once. The compiler drops the needless ones.
            for variable, copy in [(variable, k.addi(value, 0)) for variable, value in loop.updates.items()]:
                k.addi(copy, 0, into=variable)
            for pointer, stride in loop.strides.items():
                k.advance(pointer, stride)
        if count:
            k.open_bodies[-1] += loops.counted(k.soc, body, count)
            for pointer, stride in loop.strides.items():
                k.open_bodies[-1] += program.summed(pointer, pointer, -stride * count)
        elif loop.condition:
            branch = program.operation("bne", loop.condition, ZERO, program.AGAIN)
            k.open_bodies[-1].append(program.Loop([*body, branch], 1))
        else:
            raise kernel.KernelError(f"{self.name}: a loop needs a count or a condition")


def assembly(*functions: Function) -> Assembly:
    """The text of a .S file."""
    for function in functions:
        for alias, words in function.tables.items():
            symbol, definition = table(words, 32)
            function.kernel.tables |= {symbol: definition, alias: f".weakref {alias}, {symbol}\n"}
    return kernel.assembly(*(function.kernel for function in functions))
