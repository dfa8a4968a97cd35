"""Write a compiled kernel out as a function in assembly."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from vexsaber.isa import rv32im
from vexsaber.isa.encoding import csr_symbol
from vexsaber.kernels.compiler import program
from vexsaber.kernels.compiler.allocate import SAVED
from vexsaber.kernels.compiler.program import STACK, VECTOR_BYTES, Item, Loop, Operation, Register, operation
from vexsaber.kernels.compiler.schedule import after
from vexsaber.model.timing import Pipeline
from vexsaber.soc import Soc

_WORD_BYTES = 4
_STACK_ALIGNMENT = 16
_LARGEST_FRAME = 2032  # that one `addi` can open and close


class Function:
    """A scheduled kernel on physical registers.

    From `sp` up, its frame holds its own locals, the vector slots, the scalar slots and the saved registers.
    """

    def __init__(self, name: str, soc: Soc, items: Sequence[Item], numbers: Mapping[Register, int], own: int):
        self.name, self.soc, self.items, self.numbers = name, soc, items, numbers
        used = {(register.kind, number) for register, number in numbers.items()}
        counts = Counter(kind for kind, _ in used)
        spills = (
            each for each in program.operations(items) if isinstance(each.arguments.get("offset"), Register)
        )
        self._slot_bytes = VECTOR_BYTES * (2 if any(each.row.plain for each in spills) else 1)
        self._vector_slots = own + -own % VECTOR_BYTES if counts["vector slot"] else own
        self._scalar_slots = self._vector_slots + self._slot_bytes * counts["vector slot"]
        saved = sorted(number for number in SAVED if ("scalar", number) in used)  # `ra` is needed first
        start = self._scalar_slots + _WORD_BYTES * counts["scalar slot"]
        self._saves = [(Register("scalar", n), STACK, start + _WORD_BYTES * at) for at, n in enumerate(saved)]
        end = start + _WORD_BYTES * len(saved)
        self.frame_bytes = end + -end % _STACK_ALIGNMENT
        if self.frame_bytes > _LARGEST_FRAME:
            raise program.KernelError(f"needs a frame of {end} bytes, and may have {_LARGEST_FRAME}")

    @property
    def cycles(self) -> int:
        """The timing model's count for the body, with one trip for a loop whose count is not known."""
        return after(Pipeline(self.soc), self.items).cycle + 1

    def assembly(self) -> str:
        name, frame, items = self.name, self.frame_bytes, self.items
        if frame:
            saves, restores = ([operation(way, *place) for place in self._saves] for way in ("sw", "lw"))
            opening, closing = (operation("addi", STACK, STACK, step) for step in (-frame, frame))
            items = [opening, *saves, *items, *restores, closing]
        head = f'.section .text.{name}, "ax", @progbits\n.balign 4\n.global {name}\n.type {name}, @function'
        foot = f"    ret\n.size {name}, . - {name}\n"
        return "\n".join([head, f"{name}:", *self._lines(items, count()), foot])

    def _lines(self, items: Sequence[Item], labels: Iterator[int], label: str = "") -> Iterator[str]:
        for item in items:
            if isinstance(item, Loop):
                inner = f".L{self.name}_{next(labels)}"
                yield f"{inner}:"
                yield from self._lines(item.body, labels, inner)
            else:
                yield f"    {self._line(item, label)}".rstrip()

    def _line(self, each: Operation, label: str) -> str:
        arguments = [(name, each.arguments[name]) for name in each.row.operands]
        texts = {name: label if it == program.AGAIN else self._text(it) for name, it in arguments}
        if texts.get("csr") in self.soc.isa.csrs:
            texts["csr"] = csr_symbol(texts["csr"])
        if each.row.definition.group == rv32im.GROUP and "offset" in texts:
            texts["offset"] += f"({texts.pop('rs1')})"
        return f"{each.row.name} {', '.join(texts.values())}"

    def _text(self, argument: program.Argument) -> str:
        if not isinstance(argument, Register):
            return str(argument)
        number = self.numbers[argument] if argument.number is None else argument.number
        if argument.kind == "vector slot":
            return str(self._vector_slots + self._slot_bytes * number)
        if argument.kind == "scalar slot":
            return str(self._scalar_slots + _WORD_BYTES * number)
        return rv32im.REGISTER_NAMES[number] if argument.kind == "scalar" else f"v{number}"
