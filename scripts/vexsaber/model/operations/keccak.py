"""Operations of the Keccak unit. `m.keccak[x + 5 * y]` is a 64-bit lane."""

from collections.abc import Iterator, Sequence

from vexsaber.isa.schema import SET_SHIFT
from vexsaber.model.notation import join, split
from vexsaber.model.state import BUFFER_BYTES, GUARD_BITS, KECCAK_LANES, State

_LANE = (1 << 64) - 1
GUARD_COLUMNS = (3, 4)

Row = Sequence[int]  # five lanes


def kclear(*, m: State) -> None:
    m.keccak = [0] * 25
    m.keccak_masks = [[0] * 26, [0] * 26]
    if "sampled" in m.csr:
        m.csr["sampled"] = 0


def kpermute(*, m: State) -> None:
    if any(map(any, m.keccak_masks)):
        m.keccak, *m.keccak_masks = shared_keccak_f1600(m.keccak, *m.keccak_masks)
    else:
        m.keccak = keccak_f1600(m.keccak)


def kabsorb(rs1: int, rs2: int, count: int, *, m: State) -> None:
    for i, value in enumerate(split(m.load(rs1, 8 * count), 64, count)):
        if (lane := (rs2 + i) % 32) < 25:
            m.keccak[lane] ^= value


def ksqueeze(rs1: int, rs2: int, count: int, *, m: State) -> None:
    lanes = m.keccak + [0] * 7
    m.store(rs1, 8 * count, join((lanes[(rs2 + i) % 32] for i in range(count)), 64))


def kabsorb_shares(rs1: int, rs2: int, count: int, *, m: State) -> None:
    for i, value in enumerate(split(m.load(rs1, 8 * count), 64, count)):
        for share in _shares_named(rs2, m):
            if (lane := (rs2 + i) % 32) < len(share):
                share[lane] ^= value if lane < KECCAK_LANES else value % (1 << GUARD_BITS)


def ksqueeze_shares(rs1: int, rs2: int, count: int, *, m: State) -> None:
    lanes = [0] * 32
    for share in _shares_named(rs2, m):
        for lane, value in enumerate(share):
            lanes[lane] ^= value
    m.store(rs1, 8 * count, join((lanes[(rs2 + i) % 32] for i in range(count)), 64))


def ksample(rs1: int, rs2: int, bits: int, steps: int, *, m: State, n: int) -> int:
    m.check(rs1, 8 * steps, align=n // 8, store=True)
    kept = _below(rs2, bits, steps, m, n)
    m.store(rs1, len(kept), int.from_bytes(kept, "little"), align=n // 8)
    return len(kept)


def kgather(rs2: int, bits: int, steps: int, blocks: int, *, m: State, n: int) -> int:
    gathered = 0
    for _ in range(blocks):
        kpermute(m=m)
        gathered = _append(_below(rs2, bits, steps, m, n), gathered, m)
    return gathered


def kappend(lanes: int, *, m: State, gathered: int) -> int:
    return _append(_first_lanes(lanes, m).to_bytes(8 * lanes, "little"), gathered & ~1, m)


def kdeliver(rs1: int, rows: int, *, m: State, gathered: int) -> dict[str, int]:
    m.store(rs1, 16 * rows, int.from_bytes(m.buffer, "little"), align=16)
    return {"rd": gathered, "gathered": 0}


def _shares_named(rs2: int, m: State) -> list[list[int]]:
    return [share for bit, share in enumerate((m.keccak, *m.keccak_masks), SET_SHIFT) if rs2 >> bit & 1]


def _first_lanes(count: int, m: State) -> int:
    lanes = m.keccak + [0] * 7
    return join((lanes[i % 32] for i in range(count)), 64)


def _below(rs2: int, bits: int, steps: int, m: State, n: int) -> bytes:
    """The state's fields that are below the bound, side by side at n bits each."""
    bound = rs2 % (1 << n)
    fields = split(_first_lanes(steps, m), bits, 64 // n * steps)
    candidates = [field % (1 << bound.bit_length()) for field in fields]
    return b"".join(each.to_bytes(n // 8, "little") for each in candidates if each < bound)


def _append(data: bytes, start: int, m: State) -> int:
    """Returns where the data ends in the buffer."""
    end = start + len(data)
    m.buffer = (m.buffer[:start] + data + m.buffer[end:])[:BUFFER_BYTES]
    return min(end, BUFFER_BYTES)


def _rotate(lane: int, distance: int) -> int:
    return ((lane << (distance % 64)) | (lane >> (-distance % 64))) & _LANE


def keccak_f1600(a: list[int]) -> list[int]:
    """FIPS 202, section 3.3, with the rotations and round constants derived as it defines them."""
    for constant in _ROUND_CONSTANTS:
        b = _theta_rho_pi(a)
        a = [b[x + y] ^ (~b[(x + 1) % 5 + y] & b[(x + 2) % 5 + y]) for y in range(0, 25, 5) for x in range(5)]
        a[0] ^= constant
    return a


def shared_keccak_f1600(a: list[int], b: list[int], c: list[int]) -> list[list[int]]:
    """The same on three shares. `b` and `c` end in a lane with the guards of the first row."""
    for constant in _ROUND_CONSTANTS:
        guards = b[KECCAK_LANES], c[KECCAK_LANES]
        a, b, c = map(_theta_rho_pi, (a, b, c))
        (b_guards, b_last), (c_guards, c_last) = map(_guards, (b, c), guards)
        rows = [
            guarded_chi(*(each[y : y + 5] for each in (a, b, c, b_guards, c_guards))) for y in range(0, 25, 5)
        ]
        a, b, c = ([lane for row in rows for lane in row[share]] for share in range(3))
        a[0] ^= constant
        b, c = [*b, b_last], [*c, c_last]
    return [a, b, c]


def guarded_chi(a: Row, b: Row, c: Row, b_guards: Row, c_guards: Row) -> tuple[Row, Row, Row]:
    """Each result lacks one share. The guards of a share go to the two results that read it anyway."""

    def part(p: Row, q: Row, x: int) -> int:
        first, second = (x + 1) % 5, (x + 2) % 5
        return p[x] ^ (~p[first] & p[second]) ^ (p[first] & q[second]) ^ (q[first] & p[second])

    return (
        [part(a, b, x) ^ b_guards[x] for x in range(5)],
        [part(b, c, x) ^ b_guards[x] ^ c_guards[x] for x in range(5)],
        [part(c, a, x) ^ c_guards[x] for x in range(5)],
    )


def _guards(lanes: list[int], first: int) -> tuple[list[int], int]:
    """Row 5 z + y takes two bits of the row before it. Returns those as lanes, and the last row's bits."""
    guards, last = [0] * 25, 0
    for bit, x in enumerate(GUARD_COLUMNS):
        guards[x::5] = [(lanes[x + 20] << 1 & _LANE) | (first >> bit & 1), *lanes[x:20:5]]
        last |= lanes[x + 20] >> 63 << bit
    return guards, last


def _theta_rho_pi(a: list[int]) -> list[int]:
    parity = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
    mix = [parity[x - 1] ^ _rotate(parity[(x + 1) % 5], 1) for x in range(5)]
    b = [a[0] ^ mix[0]] * 25
    x, y = 1, 0
    for t in range(24):
        lane = _rotate(a[x + 5 * y] ^ mix[x], (t + 1) * (t + 2) // 2)
        x, y = y, (2 * x + 3 * y) % 5
        b[x + 5 * y] = lane
    return b


def _round_constants() -> Iterator[int]:
    shift_register = 1
    for _ in range(24):
        constant = 0
        for j in range(7):
            constant ^= (shift_register & 1) << (2**j - 1)
            shift_register = ((shift_register << 1) ^ ((shift_register >> 7) * 0x171)) & 0xFF
        yield constant


_ROUND_CONSTANTS = [*_round_constants()]
