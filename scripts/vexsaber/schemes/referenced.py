"""A scheme that has a reference in Python. `Kem` and `Signature` are its two kinds."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from vexsaber.schemes.base import Scheme
from vexsaber.schemes.cases import Case
from vexsaber.schemes.interface import Draw, Interface, Values
from vexsaber.schemes.oracle import Oracle, Reply
from vexsaber.support.errors import InputError
from vexsaber.targets import Session


@dataclass(frozen=True, kw_only=True)
class Referenced(Scheme):
    pk_bytes: int
    sk_bytes: int
    # The sizes of an operation's requests to NIST's generator, whose output depends on them.
    keygen_draws: tuple[int, ...]

    @abstractmethod
    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        """The reference's public and secret key."""

    @property
    @abstractmethod
    def interface(self) -> Interface: ...

    @property
    @abstractmethod
    def draws(self) -> Mapping[str, Sequence[int]]:
        """Those of each operation that has coins."""

    def compute(self, op: str, inputs: Values, coins: bytes = b"") -> Reply:
        """What the reference gives. Each kind adds its other two operations."""
        pk, sk = self.keygen(coins)
        return Reply(0, {"pk": pk, "sk": sk})

    @property
    def oracle(self) -> Oracle:
        return _oracle_of(self)

    def api_checks(self, count: int) -> Sequence[Case]:
        """The functions that draw from randombytes, which other cases pass over for a `_derand` form."""

        def beside_derand(op: str, function: str) -> Case:
            def run(session: Session) -> None:
                if derand_form := self.interface.derand_form(session.image, op):
                    if function not in session.image.symbols:
                        raise InputError(f"the firmware defines {derand_form}, but not {function}")
                    self._check_drawing(session, count, op)

            return Case(function, run)

        return [beside_derand(op, self.interface.functions[op]) for op in self.draws]

    def _check_drawing(self, session: Session, count: int, op: str) -> None:
        self.oracle.replay(session, count, op, derand=False)


@dataclass(eq=False, kw_only=True)
class _PythonReference(Oracle):
    scheme: Referenced

    is_reference = True

    def reply(self, op: str, inputs: Values, draw: Draw | None = None) -> Reply:
        coins = self.coins(op, inputs, draw) if draw else b""
        return self.scheme.compute(op, inputs, coins)._replace(coins=coins)

    def coins(self, op: str, inputs: Values, draw: Draw) -> bytes:
        return b"".join(map(draw, self.scheme.draws.get(op, ())))


@cache
def _oracle_of(scheme: Referenced) -> Oracle:
    name = "Python reference"
    return _PythonReference(
        scheme=scheme, interface=scheme.interface, description=name, culprit=f"the {name}"
    )
