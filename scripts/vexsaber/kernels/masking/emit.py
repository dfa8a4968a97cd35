"""Compile a gadget: a loop over the columns for each step, and then what clears the machine.

The last two arguments point to zeros, one below and one above all the arrays. Each bank of each part of the
RAM keeps the last word that it gave, and reading those zeros replaces it. The words that pass from step to
step lie behind the first zeros.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, zip_longest
from math import gcd

from vexsaber.kernels.compiler import program
from vexsaber.kernels.compiler.emit import Function
from vexsaber.kernels.compiler.program import ZERO, Item, KernelError, Operation, Register, operation
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, Scalar, assembly
from vexsaber.kernels.masking.circuit import HIGH_SHIFT, Gadget, Operator, Place, Word
from vexsaber.kernels.masking.steps import Step, divided
from vexsaber.soc import Soc

ZERO_BYTES = 32
_END_OF_STEP = "fence"  # which no access crosses; what clears the machine takes its place
_REACH = 1024  # bytes from a pointer to an array, which leaves an offset room for a trip's columns
_OPERATIONS_A_TRIP = 100  # or so: enough that a loop's own cost is small
_VECTOR_REGISTERS = 8  # more would gain less than it costs to clear them


class _GadgetKernel(Kernel):
    """On scalar registers, with one column in each."""

    holds_shares = "scalar"  # the kind of register that must not spill, as no clearing reaches the stack

    def __init__(self, gadget: Gadget, soc: Soc) -> None:
        super().__init__(gadget.name, soc, gadget.lane_bits, _VECTOR_REGISTERS)
        register_bytes = self.columns * self.lane_bits // 8
        if gadget.size <= 0 or gadget.size % register_bytes:
            raise KernelError(f"the size of {gadget.name} must be a multiple of {register_bytes} bytes here")
        self._size, self._steps = gadget.size, divided(gadget)
        self._bases = self.arguments(gadget.named_arguments + bool(gadget.pads) + 2)
        self.kept_arguments = self._bases[-2:]
        loaded = dict.fromkeys(word for step in self._steps for word in step.loaded)
        passing = [word for word in loaded if word not in gadget.inputs | gadget.outputs]
        scratch = Place(len(self._bases) - 2, ZERO_BYTES)
        self._places = gadget.inputs | gadget.outputs
        self._places |= {word: scratch + slot * gadget.size for slot, word in enumerate(passing)}
        self.scratch_bytes = len(passing) * gadget.size
        for step in self._steps:
            self._write(step)
            self.emit(_END_OF_STEP, 0)

    @property
    def columns(self) -> int:
        """How many a register holds."""
        return 1

    def _write(self, step: Step) -> None:
        stored = [word for word in step.made if word in self._places]
        places = [self._places[word] for word in step.loaded + stored]
        work = _work(stored, step)
        uses = Counter([*stored, *(operand for word in work for operand in word.operands)])
        whole = 8 * self._size // self.lane_bits // self.columns
        a_trip = self._registers_a_trip(len(work), places, whole)

        def start(place: Place) -> Place:
            return place._replace(offset=place.offset - place.offset % _REACH)

        pointers = {
            each: self.pointer(self._bases[each.argument], each.offset)
            for each in dict.fromkeys(map(start, places))
        }

        def column(index: int) -> list[Register]:
            @cache
            def value(word: Word | int) -> Scalar:
                if isinstance(word, int):
                    return word
                if word in step.loaded:
                    return self._load(pointers[start(self._places[word])], self._places[word], index)
                if word.operator == "public":
                    return next(self._bases[each] for each in word.operands if isinstance(each, int))
                left, *others = map(value, word.operands)
                assert isinstance(left, Register)
                return self._apply(word.operator, left, *others, is_last_use=uses[word.operands[0]] == 1)

            return [register for word in stored if isinstance(register := value(word), Register)]

        with self.loop(whole // a_trip, unroll=(1,)):
            for index in range(a_trip):
                for word, register in zip(stored, column(index), strict=True):
                    place = self._places[word]
                    self._store(register, pointers[start(place)], self._offset(place, index))
            for place, pointer in pointers.items():
                self._pass(pointer, place, a_trip)

    def _registers_a_trip(self, operations: int, places: Sequence[Place], whole: int) -> int:
        """A divisor of `whole`, after which packed fields start at a byte."""
        least = max(8 // gcd(8, self.columns * (place.width or 8)) for place in places)
        size = len(places) + operations
        choices = [each for each in range(least, whole + 1, least) if whole % each == 0]
        return next((each for each in choices if each * size >= _OPERATIONS_A_TRIP), whole)

    def _offset(self, place: Place, index: int) -> int:
        return place.offset % _REACH + index * self.columns * (place.width or self.lane_bits) // 8

    def _pass(self, pointer: Register, place: Place, registers: int) -> None:
        self.advance(pointer, self._offset(place, registers))

    def _load(self, pointer: Register, place: Place, index: int) -> Register:
        """The bits above a packed field have no meaning."""
        offset = self._offset(place, index)
        if not place.width:
            return self.lw(pointer, offset) if self.lane_bits == 32 else self.lh(pointer, offset)
        bits, first = self.lbu(pointer, offset), index * place.width % 8
        if first + place.width > 8:
            bits = self.or_(bits, self.slli(self.lbu(pointer, offset + 1), 8))
        return self.srli(bits, first) if first else bits

    def _store(self, register: Register, pointer: Register, offset: int) -> None:
        self.emit("sw" if self.lane_bits == 32 else "sh", register, pointer, offset)

    def _apply(
        self, operator: Operator, left: Register, right: Scalar, factor: Scalar = 1, *, is_last_use: bool
    ) -> Register:
        match operator, right, factor:
            case "bit", int(number), _:
                return self.srai(self.slli(left, 31 - number), 31)
            case "high", _, _:
                return self.srai(self.mul(left, right), HIGH_SHIFT)
            case "add multiple", _, 1 | -1:
                return self.add(left, right) if factor == 1 else self.sub(left, right)
            case "add multiple", _, _:
                return self.add(left, self.mul(right, factor))
        return self.emit(operator, left, right)[0]

    def compiled(self) -> Function:
        function = super().compiled()
        if any(register.kind == f"{self.holds_shares} slot" for register in function.numbers):
            raise KernelError(f"{self.name} has a step with more values than registers")
        items, written = list[Item](), list[Operation]()
        for position, item in enumerate(function.items):
            if isinstance(item, Operation) and item.row.name == _END_OF_STEP:
                live = program.live_before(function.items[position:], set(self.kept_arguments))
                items += self._clearing(written, live, function)
                written = []
            else:
                items.append(item)
                written += program.operations([item])
        function.items = items
        return function

    def _clearing(
        self, step: Sequence[Operation], live: set[Register], code: Function
    ) -> Iterator[Operation]:
        """What stays live is public: no share passes from step to step in a register."""
        numbers = {code.numbers[register] for each in step for register in each.writes}
        for number in sorted(numbers - {code.numbers[register] for register in live}):
            yield operation("addi", Register("scalar", number), ZERO, 0)
        for zeros in self.kept_arguments:
            yield from (operation("lw", ZERO, zeros, offset) for offset in range(0, VECTOR_BYTES, 4))


class _VectorGadgetKernel(_GadgetKernel):
    """Its scalar registers hold only pointers and public numbers."""

    holds_shares = "vector"
    wants_pairs = True

    @property
    def columns(self) -> int:
        return self.lanes

    def _pass(self, pointer: Register, place: Place, registers: int) -> None:
        if not place.width:  # a load of fields has moved its pointer
            super()._pass(pointer, place, registers)

    def _load(self, pointer: Register, place: Place, index: int) -> Register:
        return (
            self.vldb(pointer, place.width) if place.width else self.vld(pointer, self._offset(place, index))
        )

    def _store(self, register: Register, pointer: Register, offset: int) -> None:
        self.vst(register, pointer, offset)

    def _apply(
        self, operator: Operator, left: Register, right: Scalar, factor: Scalar = 1, *, is_last_use: bool
    ) -> Register:
        """Where either pipe could do the work, the one with less of it does."""
        pipes = Counter(each.row.definition.pipe for each in program.operations(self.open_bodies[-1]))
        match operator, right, factor:
            case "bit", int(number), _:
                return self.vsra(self.vmul(left, 1 << (self.lane_bits - 1 - number)), self.lane_bits - 1)
            case "high", _, _:
                return self.vdmulh(left, right)
            case "add multiple", _, 1 | -1 if not is_last_use or pipes["add"] <= pipes["multiply"]:
                return self.vadd(left, right) if factor == 1 else self.vsub(left, right)
            case "add multiple", _, _:
                return self.vmla(left if is_last_use else self.copy(left), right, factor)
        return self.emit(f"v{operator}", left, right)[0]

    def _clearing(
        self, step: Sequence[Operation], live: set[Register], code: Function
    ) -> Iterator[Operation]:
        """Each pipe has its own copy of the registers, which only it can overwrite."""
        used: dict[str, set[int]] = {"add": set(), "multiply": set(), "load_store": set()}
        for each in step:
            for register in program.in_order(each.writes, "vector"):
                used[each.row.definition.pipe].add(code.numbers[register])
        adds, products, loads = ([Register("vector", n) for n in sorted(used[pipe])] for pipe in used)
        lanewise, load, stride = ("wxp", "vld.p", [VECTOR_BYTES]) if self.twins > 1 else ("wx", "vld", [])
        below, above = self.kept_arguments
        by_pipe = (
            [operation(f"vmul.{lanewise}", each, each, ZERO) for each in products],
            [operation(load, each, below, 0, *stride) for each in loads],
            [operation(f"vdup.{lanewise}", each, ZERO) for each in reversed(adds)],
        )
        yield from filter(None, chain.from_iterable(zip_longest(*by_pipe)))
        yield operation("vld", loads[0], above, 0)


def _work(words: Iterable[Word | int], step: Step) -> set[Word]:
    """All that the step computes to get these."""
    computed = [each for each in words if isinstance(each, Word) and each not in step.loaded]
    return set(computed).union(*(_work(each.operands, step) for each in computed))


def compiled(soc: Soc, *gadgets: Gadget, on_vectors: bool) -> Assembly:
    """With the bytes of scratch that the largest needs, as the size MASK_SCRATCH_BYTES."""
    kernels = [(_VectorGadgetKernel if on_vectors else _GadgetKernel)(gadget, soc) for gadget in gadgets]
    return assembly(*kernels).stating(sizes={"MASK_SCRATCH_BYTES": max(k.scratch_bytes for k in kernels)})
