"""Replay a trace of the RTL on the instruction model, and stop at the first difference."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable

from vexsaber.build.image import Image
from vexsaber.isa.encoding import disassemble
from vexsaber.isa.rv32im import REGISTER_NAMES
from vexsaber.isa.table import Instruction
from vexsaber.model import privileged
from vexsaber.model.machine import Machine
from vexsaber.model.state import Cause, Trap
from vexsaber.soc import Soc
from vexsaber.support.errors import ResultError
from vexsaber.targets.trace import EFFECTS, Event, Kind

# An instruction's last write comes at most this long after it retires: a ksample of 100 steps.
_SETTLING_CYCLES = 112
_NEIGHBOURS = 6
_UNIT_HISTORY = 12
_LOAD_AND_STORE_OPCODES = (0x03, 0x23)
_BYTE_MASKS = [sum(0xFF << (8 * byte) for byte in range(4) if (mask >> byte) & 1) for mask in range(16)]

Observer = Callable[[Machine, Event], None]


class _Difference(ResultError):
    """Raised in the middle of a step. As a wrong result, it is not blamed on a user's model."""


class Lockstep(Machine):
    """Units write in their own time, so writes are matched in order for each word and each beat.

    `replay` is the command that a report ends with. `observer` sees each step before it is taken.
    """

    def __init__(self, soc: Soc, image: Image, replay: str = "", observer: Observer | None = None) -> None:
        super().__init__(soc)
        self._image, self._replay, self._observer = image, replay, observer
        self._stores: defaultdict[int, deque[Event]] = defaultdict(deque)
        self._beats: defaultdict[tuple[int, int], deque[Event]] = defaultdict(deque)
        self._waiting: deque[Event] = deque()
        self._recent: deque[Event] = deque(maxlen=_NEIGHBOURS + 1)
        self._unit_rows = [row for row in soc.instructions if row.unit]
        self._unit_history: deque[str] = deque(maxlen=_UNIT_HISTORY)
        self._last_access = 0  # the cycle in which the core's latest load or store retired
        for address, data in image.segments:
            self.write(address, data)

    def follow(self, events: Iterable[Event]) -> None:
        """Raise ResultError unless the model does all that `events` show, and nothing else."""
        waiting = self._waiting
        try:
            for event in events:
                if event.kind == Kind.BANK:
                    if event.flags:
                        self._stores[event.a].append(event)
                elif event.kind == Kind.VECTOR:
                    self._beats[event.a, event.index].append(event)
                elif event.kind in EFFECTS:
                    waiting.append(event)
                    if event.kind == Kind.RETIRE and event.b & 0x7F in _LOAD_AND_STORE_OPCODES:
                        self._last_access = event.cycle
                    while waiting[0].cycle + _SETTLING_CYCLES < event.cycle and not self._may_store(
                        waiting[0]
                    ):
                        self._take(waiting.popleft())
            while waiting:
                self._take(waiting.popleft())
            self._require_no_spare_write()
        except _Difference as difference:
            raise ResultError(self._report(str(difference))) from None

    def describe_next(self) -> str:
        """Where the model stands, which is where a program that hangs has stopped."""
        word = self._image.word_at(self.pc) or 0
        return f"{self._image.locate(self.pc)}, in `{disassemble(self._image.soc.isa, word, self.pc)}`"

    def _unit_row(self, event: Event) -> Instruction | None:
        if not self._unit_rows or event.kind != Kind.RETIRE:
            return None
        return next((row for row in self._unit_rows if event.b & row.mask == row.match), None)

    def _may_store(self, event: Event) -> bool:
        """A Verilog unit stores for as long as it likes. It has finished once the core has had the port."""
        row = self._unit_row(event)
        return row is not None and row.definition.memory == "store" and self._last_access < event.cycle

    def _remember(self, event: Event, row: Instruction) -> None:
        """What is wrong in a unit's state may show only many instructions later."""
        sources = (
            f", {name} = {self.x[operand.decode(event.b)]:#010x}"
            for name, operand in row.operands.items()
            if "r" in operand.access
        )
        text = disassemble(self.soc.isa, event.b, event.a)
        self._unit_history.append(f"  cycle {event.cycle}  {text}{''.join(sources)}")

    def _take(self, event: Event) -> None:
        if event.kind == Kind.HOST_WRITE:
            for byte in range(4):
                if (event.flags >> byte) & 1:
                    self.write(event.a + byte, bytes([(event.b >> (8 * byte)) & 0xFF]))
            return
        self._recent.append(event)
        if event.a != self.pc:
            raise _Difference(f"the pc is {event.a:#010x} in the RTL, and {self.pc:#010x} in the model")
        if self._observer:
            self._observer(self, event)
        if event.kind == Kind.RETIRE:
            self._retire(event)
        elif event.b == Cause.TIMER_INTERRUPT:
            if not privileged.timer_may_interrupt(self):
                raise _Difference("the RTL takes an interrupt that is masked")
            if event.c:
                raise _Difference(_both("mtval after an interrupt", event.c, 0))
            privileged.enter_trap(self, Trap(Cause.TIMER_INTERRUPT))
        else:
            self._trap(event)

    def _retire(self, event: Event) -> None:
        before = self.x[:32]
        if row := self._unit_row(event):
            self._remember(event, row)
        if trap := self.step():
            raise _Difference(f"the RTL retires it, and the model traps: {trap}")
        if event.b != self.word:
            raise _Difference(f"the word is {event.b:#010x} in the RTL, and {self.word:#010x} in the model")
        if event.flags and (rd := (event.b >> 7) & 31):
            before[rd] = event.c
            if self.last_guess == self.retired - 1:  # a clock or a device, which the model lacks
                self.x[rd] = event.c
        if before != self.x[:32]:
            rd = next(n for n, value in enumerate(before) if value != self.x[n])
            raise _Difference(_both(REGISTER_NAMES[rd], before[rd], self.x[rd]))

    def _trap(self, event: Event) -> None:
        trap = self.step()
        if trap is None or (trap.cause, trap.value) != (event.b, event.c):
            raise _Difference(
                f"the RTL traps with cause {event.b}, value {event.c:#010x}; the model: {trap or 'no trap'}"
            )

    def wrote_memory(self, address: int, data: bytes) -> None:
        lead = address % 4
        value, mask = int.from_bytes(data, "little") << (8 * lead), ((1 << len(data)) - 1) << lead
        for word in range(address - lead, address + len(data), 4):
            if mask & 15:
                self._match_store(word, mask & 15, value & 0xFFFF_FFFF)
            value, mask = value >> 32, mask >> 4

    def _match_store(self, word: int, mask: int, value: int) -> None:
        """The RTL may fill a word in parts, as ksample does, if it writes each byte once."""
        stores = self._stores[word]
        if not stores:
            raise _Difference(f"the model stores to {word:#010x}, and the RTL does not")
        written = stored = 0
        while written != mask and stores and not stores[0].flags & written:
            store = stores.popleft()
            written |= store.flags
            stored |= store.b & _BYTE_MASKS[store.flags]
        if written != mask:
            raise _Difference(_both(f"the byte mask at {word:#010x}", written, mask))
        if stored != value:
            raise _Difference(_both(f"the store to {word:#010x}", stored, value))

    def wrote_beat(self, register: int, beat: int, word: int) -> None:
        if not self._beats[register, beat]:
            raise _Difference(f"the model writes beat {beat} of v{register}, and the RTL does not")
        if (written := self._beats[register, beat].popleft().b) != word:
            raise _Difference(_both(f"beat {beat} of v{register}", written, word))

    def _require_no_spare_write(self) -> None:
        spare = [event for queue in (*self._stores.values(), *self._beats.values()) for event in queue]
        # A store may be followed by the end of the trace before it retires.
        end = self._recent[-1].cycle - 2 if self._recent else 0
        if early := [event for event in spare if event.cycle < end]:
            event = min(early)
            place = f"{event.a:#010x}" if event.kind == Kind.BANK else f"beat {event.index} of v{event.a}"
            raise _Difference(f"in cycle {event.cycle} the RTL writes {place}, and the model never does")

    def _report(self, difference: str) -> str:
        def text(event: Event) -> str:
            word = event.b if event.kind == Kind.RETIRE else self._image.word_at(event.a) or 0
            return disassemble(self._image.soc.isa, word, event.a)

        def line(event: Event, mark: str = " ") -> str:
            trapped = f"  (trap {event.b:#x})" if event.kind == Kind.TRAP else ""
            return f"{mark} cycle {event.cycle}  {event.a:#010x}  {text(event)}{trapped}"

        *before, current = self._recent
        after = [event for event in self._waiting if event.kind != Kind.HOST_WRITE][: _NEIGHBOURS // 2]
        place = f"{self._image.locate(current.a)}, in `{text(current)}`"
        lines = [f"The RTL and the model differ at {place}: {difference}"]
        lines += [*map(line, before), line(current, ">"), *map(line, after)]
        if self._unit_row(current):
            lines += ["The fault may lie in an earlier instruction of the unit. The last were:"]
            lines += self._unit_history
        return "\n".join([*lines, f"Replay with waveforms: {self._replay}"] if self._replay else lines)


def _both(what: str, rtl: int, model: int) -> str:
    return f"{what} is {rtl:#010x} in the RTL, and {model:#010x} in the model"
