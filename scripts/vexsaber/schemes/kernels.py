"""Check and measure the kernels that every scheme has: Keccak-f, and any NTT."""

import random
import struct
from collections.abc import Iterable, Sequence

from vexsaber.model.operations.keccak import keccak_f1600
from vexsaber.reference.ring import N, Ring
from vexsaber.schemes.cases import expect
from vexsaber.targets import Call, InOut, Session

_FORMATS = {2: "h", 4: "i"}


def to_bytes(polynomials: Iterable[Sequence[int]], size: int) -> bytes:
    return b"".join(struct.pack(f"<{len(each)}{_FORMATS[size]}", *each) for each in polynomials)


def expect_residues(field: str, got: bytes, wanted: Iterable[Sequence[int]], size: int, modulus: int) -> None:
    residues = [value % modulus for (value,) in struct.iter_unpack(f"<{_FORMATS[size]}", got)]
    expect(
        field, to_bytes([residues], size), to_bytes(([x % modulus for x in each] for each in wanted), size)
    )


def keccak(session: Session) -> dict[str, Call]:
    state = random.Random(0).randbytes(200)
    call = session.call("fast_keccak", InOut(state))
    lanes = keccak_f1600(list(struct.unpack("<25Q", state)))
    expect("the Keccak state", call.outputs[0], struct.pack("<25Q", *lanes))
    return {"keccak": call}


def transforms(session: Session, ring: Ring, size: int, prefix: str = "", factor: int = 1) -> dict[str, Call]:
    """The functions `ntt` and `intt`, which work in place on coefficients of `size` bytes.

    The inverse also multiplies by `factor`.
    """
    source = random.Random(0)
    calls = {}
    for op, transform in (("ntt", ring.ntt), ("intt", lambda f: [x * factor for x in ring.inverse_ntt(f)])):
        data = [source.randrange(1 - ring.q, ring.q) for _ in range(N)]
        calls[op] = session.call(prefix + op, InOut(to_bytes([data], size)))
        expect_residues(f"the result of {op}", calls[op].outputs[0], [transform(data)], size, ring.q)
    return calls
