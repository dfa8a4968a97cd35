"""Write a leaf function as Python arithmetic, in its natural order, and get scheduled assembly.

    code = Function("scale")
    data, factor = code.arguments(2)
    with code.loop(64) as loop:
        for offset in range(0, 16, 4):
            data.store(offset, data.load(offset) * factor + 1)
        loop.advance(data, 16)
    text = assembly(code)

Registers are allocated, and spilled if need be. Unused results are dropped. Between two loop
boundaries, accesses through different pointer values must not overlap.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from vexsaber.kernels.scalar.blocks import Block, compile_blocks
from vexsaber.kernels.scalar.operations import STACK, ZERO, Operand, Operation, Virtual
from vexsaber.kernels.scalar.registers import SAVED
from vexsaber.kernels.tables import signed, table


def _fits_immediate(number: int) -> bool:
    return -2048 <= number < 2048


class Value(Virtual):
    """A word. Operators wrap, and >> is arithmetic."""

    def __init__(self, code: "Function") -> None:
        self.code = code

    def _binary(self, mnemonic: str, other: "Value | int") -> "Value":
        if isinstance(other, Value):
            return self.code.emit(mnemonic, self, other)
        if mnemonic != "mul" and _fits_immediate(other):
            return self.code.emit(f"{mnemonic}i", self, other)
        return self.code.emit(mnemonic, self, self.code.constant(other))

    def __add__(self, other: "Value | int") -> "Value":
        return self._binary("add", other)

    def __sub__(self, other: "Value | int") -> "Value":
        return self + -other if isinstance(other, int) else self._binary("sub", other)

    def __mul__(self, other: "Value | int") -> "Value":
        return self._binary("mul", other)

    def __and__(self, other: "Value | int") -> "Value":
        return self._binary("and", other)

    def __or__(self, other: "Value | int") -> "Value":
        return self._binary("or", other)

    def __xor__(self, other: "Value | int") -> "Value":
        return self._binary("xor", other)

    def __lshift__(self, other: "Value | int") -> "Value":
        return self._binary("sll", other)

    def __rshift__(self, other: "Value | int") -> "Value":
        return self._binary("sra", other)

    def __neg__(self) -> "Value":
        return self.code.emit("neg", self)

    def __invert__(self) -> "Value":
        return self ^ -1

    def srl(self, other: "Value | int") -> "Value":
        return self._binary("srl", other)

    def mulh(self, other: "Value") -> "Value":
        return self.code.emit("mulh", self, other)

    def load(self, offset: int = 0, mnemonic: str = "lw") -> "Value":
        return self.code.emit(mnemonic, self, offset)

    def store(self, offset: int, value: Virtual, mnemonic: str = "sw") -> None:
        self.code.effect(mnemonic, value, self, offset)


class Local:
    """Bytes of the function's stack frame."""

    def __init__(self, code: "Function", start: int) -> None:
        self.code, self.start = code, start

    def load(self, offset: int = 0, mnemonic: str = "lw") -> Value:
        return self.code.emit(mnemonic, STACK, self.start + offset)

    def store(self, offset: int, value: Virtual, mnemonic: str = "sw") -> None:
        self.code.effect(mnemonic, value, STACK, self.start + offset)

    def pointer(self) -> Value:
        return self.code.emit("addi", STACK, self.start)


class Loop:
    """The body of a loop, which runs at least once."""

    def __init__(self, code: "Function", preamble: Block) -> None:
        self.code, self.preamble = code, preamble
        self.strides: dict[Value, int] = {}
        self.updates: dict[Virtual, Virtual] = {}
        self.unequal: tuple[Virtual, ...] = ()
        self._constants: dict[int, Value] = {}

    @contextmanager
    def before(self) -> Iterator[None]:
        """What is emitted inside runs once, ahead of the loop."""
        body, self.code.block = self.code.block, self.preamble
        yield
        self.code.block = body

    def constant(self, number: int) -> Value:
        """A constant that keeps a register for the whole loop."""
        if number not in self._constants:
            with self.before():
                self._constants[number] = self.code.constant(number)
        return self._constants[number]

    def advance(self, pointer: Value, stride: int) -> None:
        """Moves a pointer after each pass. After the loop it is back at its start."""
        self.strides[pointer] = stride

    def carry(self, variable: Value, value: Virtual) -> None:
        """In the next pass, and after the loop, a value from before the loop stands for this one."""
        self.updates[variable] = value

    def repeat_unless_zero(self, value: Value) -> None:
        """The condition of a loop that has no count."""
        self.unequal = (value, ZERO)


class Function:
    """`headroom` registers are kept from the spiller, for the scheduler to hide latencies with."""

    def __init__(self, name: str, headroom: int = 2) -> None:
        self.name, self.headroom = name, headroom
        self.block = Block()
        self._blocks = [self.block]
        self._arguments: list[Value] = []
        self._local_bytes = 0
        self._tables: dict[str, Sequence[int]] = {}

    def arguments(self, count: int) -> list[Value]:
        self._arguments = [Value(self) for _ in range(count)]
        return list(self._arguments)

    def emit(self, mnemonic: str, *operands: Operand) -> Value:
        """Any instruction, custom ones too, whose first operand is its result. Give the others."""
        result = Value(self)
        self.block.operations.append(Operation(mnemonic, result, operands))
        return result

    def effect(self, mnemonic: str, *operands: Operand) -> None:
        self.block.operations.append(Operation(mnemonic, None, operands))

    def write_csr(self, name: str, value: Value) -> None:
        """`name` is as in isa.toml. Nothing is scheduled across the write."""
        self.effect("csrw", f"VX_CSR_{name.upper()}", value)
        self._start_block()

    def constant(self, number: int) -> Value:
        number = signed(number, 32)
        if _fits_immediate(number):
            return self.emit("li", number)
        low = (number + 2048) % 4096 - 2048
        high = self.emit("lui", (number - low) >> 12 & 0xFFFFF)
        return high + low if low else high

    def address(self, symbol: str) -> Value:
        return self.emit("addi", self.emit("lui", f"%hi({symbol})"), f"%lo({symbol})")

    def table(self, words: Sequence[int]) -> Value:
        """A pointer to constant words. A list may still grow until the text is written."""
        symbol = f"{self.name}_table{len(self._tables)}"
        self._tables[symbol] = words
        return self.address(symbol)

    def local(self, size: int) -> Local:
        start, self._local_bytes = self._local_bytes, self._local_bytes + -(-size // 4) * 4
        return Local(self, start)

    def _start_block(self) -> None:
        self.block = Block()
        self._blocks.append(self.block)

    @contextmanager
    def loop(self, count: int | None = None) -> Iterator[Loop]:
        """Loops may nest. One with a count must advance a pointer, and the first such pointer ends it."""
        loop, first = Loop(self, self.block), len(self._blocks)
        self._start_block()
        yield loop
        if count is not None:
            pointer, stride = next(iter(loop.strides.items()))
            with loop.before():
                loop.unequal = (pointer, pointer + count * stride)
        self.block.updates = loop.updates | {p: p + stride for p, stride in loop.strides.items()}
        self.block.repeats, self.block.unequal = first, loop.unequal
        self._start_block()
        if count is not None:
            self.block.updates = {p: p - count * stride for p, stride in loop.strides.items()}
            self._start_block()

    def text(self) -> str:
        name = self.name
        body, used, frame = compile_blocks(
            self._blocks, self._arguments, f".L{name}_", self._local_bytes, self.headroom
        )
        saved = sorted((register for register in SAVED if register in used), key=lambda r: r != "ra")
        size = -(-(frame + 4 * len(saved)) // 16) * 16
        if not _fits_immediate(size):
            raise ValueError(f"{name} needs a frame of {size} bytes; an offset reaches only 2047")
        if size:
            places = [f"{register}, {frame + 4 * i}(sp)" for i, register in enumerate(saved)]
            body = [f"addi sp, sp, -{size}", *(f"sw {place}" for place in places), *body]
            body += [*(f"lw {place}" for place in places), f"addi sp, sp, {size}"]
        lines = [f'.section .text.{name}, "ax"', ".balign 4", f".globl {name}", f".type {name}, @function"]
        lines += [f"{name}:", *body, "ret", f".size {name}, . - {name}"]
        for alias, words in self._tables.items():
            symbol, definition = table(words, 32)
            lines += [f".weakref {alias}, {symbol}", definition]
        return "".join(f"{line}\n" if line.endswith(":") else f"    {line}\n" for line in lines)


def assembly(*functions: Function) -> str:
    """The text of a .S file."""
    return "\n".join(["#include <vexsaber/isa.inc>\n", *(function.text() for function in functions)])
