"""An oracle knows the right answers: a Python reference, a host build or a file."""

import copy
import io
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from vexsaber.reference.drbg import Drbg, official_seeds
from vexsaber.schemes.cases import expect
from vexsaber.schemes.interface import Draw, Interface, Values
from vexsaber.support.errors import blamed_on
from vexsaber.targets import Call, Session

MOST_RUNS = 512
_SWEEPING_RUNS = range(100, 356)  # after those of NIST's files
MESSAGE_BYTES = 59  # as in pqm4's benchmarks
_COINS_GRAIN = 1024


def drawing(coins: bytes) -> Draw:
    return io.BytesIO(coins).read


class _Sweeping(Drbg):
    """One stream for 256 runs, each with its own mask, so that every coin takes every value."""

    def __init__(self, mask: int) -> None:
        super().__init__(official_seeds(MOST_RUNS)[_SWEEPING_RUNS.start])
        self._mask = mask

    def random_bytes(self, length: int) -> bytes:
        return bytes(byte ^ self._mask for byte in super().random_bytes(length))


def _generator_of(run: int) -> Drbg:
    if run in _SWEEPING_RUNS:
        return _Sweeping(_SWEEPING_RUNS.index(run))
    return Drbg(official_seeds(MOST_RUNS)[run])


class Reply(NamedTuple):
    status: int
    values: Values
    coins: bytes = b""  # all that it drew
    seconds: float = 0  # on the host, if it ran there


class KnownAnswer(NamedTuple):
    """A case of a file: the inputs and the outputs of all three operations."""

    name: str
    seed: bytes
    values: Values


@dataclass(frozen=True)
class Step:
    """One operation of a run."""

    inputs: Values  # all that the operations before it gave
    reply: Reply
    generator: Drbg  # as the operation left it

    @property
    def known(self) -> Values:
        return {**self.inputs, **self.reply.values}


@dataclass(eq=False, kw_only=True)
class Oracle(ABC):
    """Its runs are numbered. Each has all three operations, with coins from one of NIST's seeds."""

    interface: Interface
    description: str  # of the check, for result rows
    culprit: str  # in a message, when its own answers are unsound
    answers: Sequence[KnownAnswer] = ()  # of a file, whose cases are then the runs
    is_independent: bool = False  # it is other code than the SoC's, which the user has named
    _steps: dict[tuple[int, str], Step] = field(default_factory=dict)

    is_reference = False  # it defines the scheme. Any other may be as wrong as the code that it checks.
    takes_any_input = True  # a file alone knows only its own cases

    @property
    def source(self) -> object:
        """What decides its answers beside the scheme's Python, as a key of the cache."""
        return repr(self.interface), self.answers, self.is_independent

    @abstractmethod
    def reply(self, op: str, inputs: Values, draw: Draw | None = None) -> Reply:
        """Without `draw`, an operation gets no coins."""

    def coins(self, op: str, inputs: Values, draw: Draw) -> bytes:
        """Enough for the operation. They are padded, so that their number does not move a call's buffers."""
        with self.blamed():
            coins = self.reply(op, inputs, draw).coins
        return coins + bytes(-len(coins) % _COINS_GRAIN)

    @property
    def runs(self) -> int:
        """Those that `bench` can measure and `kat` runs."""
        return len(self.answers or official_seeds())

    @property
    def checkable_runs(self) -> int:
        """Those past `runs` have coins of our choice."""
        return MOST_RUNS if self.takes_any_input else self.runs

    def step(self, count: int, op: str) -> Step:
        if (count, op) not in self._steps:
            self._steps[count, op] = self._step(count, op)
        return self._steps[count, op]

    def known(self, count: int) -> Values:
        """The inputs and the outputs of all three operations."""
        answer = self._answer(count)
        return answer.values if answer else self.step(count, self.interface.ops[1]).known

    def replay(
        self, session: Session, count: int, op: str, misalign: int = 0, *, derand: bool = True
    ) -> Call:
        """Require the same of the firmware. It gets the oracle's inputs, so no other call need have run."""
        step = self.step(count, op)
        call = self.interface.call(session, op, step.inputs, step.reply.coins, misalign, derand=derand)
        return self.require_alike(op, call, step.reply)

    def firmware_reply(self, session: Session, op: str, inputs: Values, coins: bytes = b"") -> Reply:
        call = self.interface.call(session, op, inputs, coins)
        return Reply(call.value, self.interface.results(op, call.value, call.outputs))

    def require_alike(self, op: str, call: Call, reply: Reply) -> Call:
        if reply.status != 0:  # the outputs may then hold anything
            expect(f"the success of {op}", call.value == 0, False)
            return call
        for name, value in self.interface.successful(op, call).items():
            expect(f"{name} from {op}", value, reply.values[name])
        return call

    def blamed(self) -> AbstractContextManager[None]:
        return blamed_on(self.culprit)

    def _answer(self, count: int) -> KnownAnswer | None:
        return self.answers[count] if count < len(self.answers) else None

    def _draw_from(self, generator: Drbg, op: str, inputs: Values) -> Reply:
        return self.reply(op, inputs, generator.random_bytes)

    def _step(self, count: int, op: str) -> Step:
        inputs, generator = self._start(count, op)
        with self.blamed():
            # The last operation must give back what is among its inputs: the ss, or the message.
            if op != self.interface.ops[2]:
                reply = self._draw_from(generator, op, inputs)
            elif self.takes_any_input and not self.is_reference:
                reply = self.reply(op, inputs)
            else:
                reply = Reply(0, inputs)
            expect(f"the status of {op}", reply.status, 0)
            wanted = answer.values if (answer := self._answer(count)) else inputs
            for name, value in reply.values.items():
                expect(f"{name} from {op}", value, wanted.get(name, value))
        return Step(inputs, reply, generator)

    def _start(self, count: int, op: str) -> tuple[Values, Drbg]:
        """As in NIST's files, one generator serves the whole run."""
        answer = self._answer(count)
        generator = Drbg(answer.seed) if answer else _generator_of(count)
        if op == "keygen":
            return {}, generator
        if op == self.interface.ops[2]:
            return self.known(count), generator
        keys = self.step(count, "keygen")
        generator = copy.copy(keys.generator)
        if op == "encaps":
            return keys.known, generator
        message = answer.values["message"] if answer else generator.random_bytes(MESSAGE_BYTES)
        return {**keys.known, "message": message}, generator
