"""Schedule a kernel, allocate its registers, and write it out as a function in assembly."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from vexsaber.isa import rv32im
from vexsaber.isa.encoding import csr_addresses, csr_symbol
from vexsaber.kernels.scheduler.allocate import colour, lifetimes
from vexsaber.kernels.scheduler.loops import schedule, time
from vexsaber.kernels.scheduler.program import ZERO, Item, KernelError, Loop, Operation, Register, live_before
from vexsaber.model.timing import Pipeline
from vexsaber.soc import Soc

_NAMES = rv32im.REGISTER_NAMES
_TEMPORARIES = [number for number, name in enumerate(_NAMES) if name[0] in "at" and name != "tp"]
_SAVED = [number for number, name in enumerate(_NAMES) if name[0] == "s" and name != "sp"]
_STACK_ALIGNMENT = 16


@dataclass(frozen=True)
class Function:
    """A scheduled kernel on physical registers."""

    name: str
    soc: Soc
    items: Sequence[Item]
    numbers: Mapping[Register, int]
    result: Register | None

    @property
    def cycles(self) -> int:
        """The timing model's count for the body, with one trip for a loop that counts in a register."""
        return time(Pipeline(self.soc), self.items).cycle + 1

    def assembly(self) -> str:
        used = {number for register, number in self.numbers.items() if register.kind == "scalar"}
        saved = [_NAMES[number] for number in _SAVED if number in used]
        frame = -(-4 * len(saved) // _STACK_ALIGNMENT) * _STACK_ALIGNMENT
        body = [
            *([f"addi sp, sp, -{frame}"] if saved else []),
            *(f"sw {name}, {4 * slot}(sp)" for slot, name in enumerate(saved)),
            *self._lines(self.items, count()),
            *([f"mv a0, {self._name(self.result)}"] if self.result else []),
            *(f"lw {name}, {4 * slot}(sp)" for slot, name in enumerate(saved)),
            *([f"addi sp, sp, {frame}"] if saved else []),
            "ret",
        ]
        return "\n".join(
            [
                f'.section .text.{self.name}, "ax", @progbits',
                ".balign 4",
                f".global {self.name}",
                f".type {self.name}, @function",
                f"{self.name}:",
                *(line if line.endswith(":") else f"    {line}" for line in body),
                f".size {self.name}, . - {self.name}\n",
            ]
        )

    def _lines(self, items: Sequence[Item], labels: Iterator[int], label: str = "") -> Iterator[str]:
        for item in items:
            if isinstance(item, Loop):
                inner = f".L{self.name}_{next(labels)}"
                yield f"{inner}:"
                yield from self._lines(item.body, labels, inner)
            else:
                yield self._line(item, label)

    def _line(self, operation: Operation, label: str) -> str:
        texts = {
            name: self._name(value) if isinstance(value, Register) else str(value)
            for name in operation.row.operands
            for value in [operation.arguments[name]]
        }
        if "target" in texts:
            texts["target"] = label
        if texts.get("csr") in csr_addresses().keys() - rv32im.CSRS.keys():
            texts["csr"] = csr_symbol(texts["csr"])
        if operation.row.definition.group == rv32im.GROUP and "offset" in texts:
            texts["offset"] += f"({texts.pop('rs1')})"
        return f"{operation.row.name} {', '.join(texts.values())}".rstrip()

    def _name(self, register: Register) -> str:
        number = 0 if register is ZERO else self.numbers[register]
        return _NAMES[number] if register.kind == "scalar" else f"v{number}"


def compile_function(
    name: str, soc: Soc, items: Sequence[Item], result: Register | None, vector_registers: int
) -> Function:
    live_after = {result} if result else set()
    if any(register.number is None for register in live_before(items, live_after)):
        raise KernelError(f"{name} reads a register that it has not written")
    # Aligned groups and values that cross a loop's end can fail to fit where their count would.
    for limit in range(vector_registers, vector_registers - 5, -1):
        scheduled = schedule(soc, items, live_after, limit)
        masks = lifetimes(scheduled, live_after)
        scalars = colour(masks, "scalar", _TEMPORARIES) or colour(masks, "scalar", _TEMPORARIES + _SAVED)
        if scalars is None:
            raise KernelError(f"{name} keeps more scalar values than there are registers")
        vectors = colour(masks, "vector", range(vector_registers))
        if vectors is not None:
            return Function(name, soc, scheduled, scalars | vectors, result)
    raise KernelError(f"{name} does not fit in {vector_registers} vector registers")
