"""The edges that ML-KEM and Saber share."""

from collections.abc import Callable, Iterator
from functools import partial

from vexsaber.schemes.cases import Case, expect
from vexsaber.schemes.edges.agreement import agree
from vexsaber.schemes.edges.kept import kept, seed_of
from vexsaber.schemes.interface import Values
from vexsaber.schemes.kem import Kem
from vexsaber.targets import Session


def kept_cases(scheme: Kem, key_coins: Callable[[bytes], bytes]) -> Iterator[Case]:
    """`key_coins` gives the coins of key generation for a seed. Encapsulations are to the key of seed 0."""

    def with_key(seed: bytes, session: Session) -> None:
        exchange(scheme, session, agree(scheme, session, "keygen", {}, key_coins(seed)))

    def with_coins(seed: bytes, session: Session) -> None:
        exchange(scheme, session, scheme.compute("keygen", {}, key_coins(seed_of(0))).values, seed)

    for each in kept(scheme.name, "keys"):
        yield Case(f"a key with {each}", partial(with_key, each.seed))
    for each in kept(scheme.name, "encapsulations"):
        yield Case(f"an encapsulation with {each}", partial(with_coins, each.seed))


def constant_cases(scheme: Kem) -> Iterator[Case]:
    def with_coins(byte: bytes, session: Session) -> None:
        keys = agree(scheme, session, "keygen", {}, byte * sum(scheme.keygen_draws))
        exchange(scheme, session, keys, byte * sum(scheme.encaps_draws))

    def with_ciphertext(byte: bytes, session: Session) -> None:
        inputs = {**scheme.oracle.known(0), "ct": byte * scheme.ct_bytes}
        # Code may also report an implicit rejection, so its status is left aside.
        (ss,) = scheme.interface.call(session, "decaps", inputs).outputs
        expect("the ss of an invalid ciphertext", ss, scheme.decaps(inputs["sk"], inputs["ct"]))

    for name, byte in (("zeros", b"\0"), ("ones", b"\xff")):
        yield Case(f"a ciphertext of all {name}", partial(with_ciphertext, byte))
        yield Case(f"coins of all {name}", partial(with_coins, byte))


def exchange(scheme: Kem, session: Session, keys: Values, coins: bytes = seed_of(0)) -> None:
    agree(scheme, session, "decaps", agree(scheme, session, "encaps", keys, coins))
