"""A key-encapsulation mechanism, given its sizes and its reference."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from vexsaber.reference.drbg import Drbg, official_seeds
from vexsaber.schemes import forgeries, forging
from vexsaber.schemes.cases import Case
from vexsaber.schemes.forgeries import Forgery
from vexsaber.schemes.interface import Interface, Values
from vexsaber.schemes.judging import Judge
from vexsaber.schemes.masking import SPLIT, Masking
from vexsaber.schemes.oracle import Reply
from vexsaber.schemes.referenced import Referenced
from vexsaber.targets import Call, Session

SS_BYTES = 32
_FUNCTIONS = {"keygen": "crypto_kem_keypair", "encaps": "crypto_kem_enc", "decaps": "crypto_kem_dec"}


@dataclass(frozen=True, kw_only=True)
class Kem(Referenced):
    ct_bytes: int
    encaps_draws: tuple[int, ...]

    @abstractmethod
    def encaps(self, pk: bytes, coins: bytes) -> tuple[bytes, bytes]:
        """The reference's ciphertext and shared secret."""

    @abstractmethod
    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        """The reference's shared secret."""

    def decrypt(self, sk: bytes, ct: bytes) -> bytes | None:
        """The reference's decrypted message, before any check, so that a forgery can keep it as it is."""
        return None

    @property
    def ciphertext_parts(self) -> Sequence[range]:
        """Each gets its own forgeries."""
        return forging.quarters(self.ct_bytes)

    @property
    def interface(self) -> Interface:
        sizes = {"pk": self.pk_bytes, "sk": self.sk_bytes, "ct": self.ct_bytes, "ss": SS_BYTES}
        return replace(Interface.usual(_FUNCTIONS, sizes), masking=self.masking)

    @property
    def masking(self) -> Masking | None:
        """How a masked implementation holds the secret key, if the scheme has one."""
        return None

    @property
    def draws(self) -> Mapping[str, Sequence[int]]:
        return {"keygen": self.keygen_draws, "encaps": self.encaps_draws}

    def compute(self, op: str, inputs: Values, coins: bytes = b"") -> Reply:
        if op == "encaps":
            ct, ss = self.encaps(inputs["pk"], coins)
            return Reply(0, {"ct": ct, "ss": ss})
        if op == "decaps":
            return Reply(0, {"ss": self.decaps(inputs["sk"], inputs["ct"])})
        return super().compute(op, inputs, coins)

    def coins(self, seed: bytes) -> tuple[bytes, bytes]:
        """What key generation and then encapsulation draw from NIST's generator."""
        draw = Drbg(seed).random_bytes
        return self.oracle.coins("keygen", {}, draw), self.oracle.coins("encaps", {}, draw)

    def answer(self, count: int) -> Values:
        """A run, as a case of NIST's file."""
        return {"seed": official_seeds()[count], **self.oracle.known(count)}

    def exercise(self, session: Session, seed: int, misalign: int = 0) -> dict[str, Call]:
        calls = super().exercise(session, seed, misalign)
        if seed == 0:  # or a decapsulation that skipped its re-encryption would pass, and look fast
            forged = forging.flipped(self.oracle.known(0)["ct"], [-1])
            Judge(self.oracle, 0).attempt(forgeries.replacing("a forged ciphertext", "ct", forged), session)
        return calls

    def api_checks(self, count: int) -> Sequence[Case]:
        """Every other case splits its key on the host."""
        return [*super().api_checks(count), Case(SPLIT, partial(self._check_splitting, count=count))]

    def _check_splitting(self, session: Session, count: int) -> None:
        if self.masking and self.interface.is_masked(session.image, "decaps"):
            self.masking.check_splitting(session, self.oracle.known(count)["sk"])

    def _forged(self, count: int, *, thorough: bool) -> Iterable[Forgery]:
        parts = {"ct": self.ciphertext_parts}
        return forgeries.of_ciphertext(self.oracle, count, parts, self.decrypt, thorough=thorough)
