"""The calls that `leaks` makes, with what is secret and what is public in each."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vexsaber.build.image import Image
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.forging import flipped
from vexsaber.schemes.interface import Values
from vexsaber.schemes.oracle import Oracle, Reply
from vexsaber.targets import Call, InOut, Session
from vexsaber.targets.taint import Secret

_PUBLIC_OUTPUTS = {"keygen": "pk", "encaps": "ct", "sign": "signature"}
_TAKE_THE_KEY = ("decaps", "sign")


@dataclass(frozen=True)
class Trial:
    oracle: Oracle
    op: str
    name: str
    inputs: Values
    reply: Reply | None  # unless only a file knows the answers, and lacks this one
    secret_fields: Sequence[range]
    derand: bool = True

    @property
    def coins(self) -> bytes:
        return self.reply.coins if self.reply else b""

    def secrets(self, image: Image) -> list[Secret]:
        """Each share of a masked key is secret too, and so are the masks."""
        if not self.takes_the_key:
            return [Secret.whole(self.coins)]
        key, fields, coins, interface = (
            self.inputs["sk"],
            self.secret_fields,
            self.coins,
            self.oracle.interface,
        )
        if interface.masking and interface.is_masked(image, self.op):
            _, (*_, masked), drawn = interface.invocation(image, self.op, self.inputs)
            assert isinstance(masked, InOut) and drawn
            key, fields, coins = masked.data, [interface.masking.secret_part], drawn
        return [Secret(key, _with_fields(bytes(len(key)), b"\xff" * len(key), fields)), Secret.whole(coins)]

    @property
    def public_output(self) -> bytes:
        """Decapsulation has none. Its re-encryption is secret, though it equals an honest ciphertext."""
        if self.op not in _PUBLIC_OUTPUTS or not self.reply or self.reply.status != 0:
            return b""
        return self.reply.values[_PUBLIC_OUTPUTS[self.op]]

    def run(self, session: Session) -> Call:
        """Raises ResultError for a wrong output, so that code that does nothing cannot pass."""
        call = self.oracle.interface.call(session, self.op, self.inputs, self.coins, derand=self.derand)
        return self.oracle.require_alike(self.op, call, self.reply) if self.reply else call

    def changed(self, name: str, **inputs: bytes) -> "Trial":
        """With these inputs, and other coins."""
        given, reply = {**self.inputs, **inputs}, None
        if self.oracle.takes_any_input:
            with self.oracle.blamed():
                draw = random.Random(name).randbytes if self.op != "decaps" else None
                reply = self.oracle.reply(self.op, given, draw)
        return replace(self, name=name, inputs=given, reply=reply)

    def with_other_secrets(self) -> "Trial":
        if not self.takes_the_key:
            return self.changed("other coins")
        with self.oracle.blamed():
            sk = self.oracle.reply("keygen", {}, random.Random("another key").randbytes).values["sk"]
        return self.changed("another secret key", sk=self.key_with_secrets_of(sk))

    @property
    def takes_the_key(self) -> bool:
        return self.op in _TAKE_THE_KEY

    @property
    def keeps_public_fields(self) -> bool:
        """An unknown scheme might never finish signing with a key whose parts do not belong together."""
        return self.op == "decaps" or self.oracle.is_reference

    def key_with_secrets_of(self, sk: bytes) -> bytes:
        return _with_fields(self.inputs["sk"], sk, self.secret_fields) if self.keeps_public_fields else sk


def secret_ops(scheme: Scheme) -> list[str]:
    return [op for op in scheme.ops if op != "verify"]


def trials(scheme: Scheme, op: str, seeds: int = 1) -> Iterator[Trial]:
    """One for each seed. Decapsulation also gets a forged ciphertext."""
    oracle, fields = scheme.oracle, scheme.secret_fields if op in _TAKE_THE_KEY else ()
    for seed in range(min(seeds, oracle.runs)):
        step = oracle.step(seed, op)
        yield (honest := Trial(oracle, op, f"seed {seed}", step.inputs, step.reply, fields))
        if op == "decaps" and seed == 0:
            yield honest.changed("a forged ciphertext", ct=flipped(step.inputs["ct"], [-1], 7))


def _with_fields(key: bytes, other: bytes, fields: Sequence[range]) -> bytes:
    mixed = bytearray(key)
    for field in fields:
        mixed[field.start : field.stop] = other[field.start : field.stop]
    return bytes(mixed)
