"""ML-KEM on 16-bit lanes. A kernel whose instruction group is absent is left to portable C."""

from collections.abc import Callable, Iterator
from functools import partial

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, PairedKernel, Register, assembly
from vexsaber.kernels.vector.modular import Arithmetic, Barrett, Value, fastest
from vexsaber.kernels.vector.ntt import Ntt, Ring
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import Vectors, step
from vexsaber.reference.mlkem import GAMMAS, RING, Q
from vexsaber.soc import Soc

WHOLE = 16
_ANY = 2**15 - 1
_TILES = 16  # of two vectors: eight pairs
_POLYNOMIAL_BYTES, _PREPARED_BYTES = 512, 1024


def _start(name: str, unit: Soc) -> tuple[Kernel, Arithmetic]:
    k = Kernel(f"mlkem_{name}", unit, lane_bits=WHOLE)
    arithmetic = fastest(k, Q)
    arithmetic.prepare()
    return k, arithmetic


def _transforms(unit: Soc) -> Iterator[Kernel]:
    ring = Ring(Q, RING.zeta, RING.layers)
    k, arithmetic = _start("ntt", unit)
    require_within(Ntt(arithmetic, ring).forward(k.arguments(1)[0], Q) - Q, 78 * Q // 10 - 3)
    yield k
    k, arithmetic = _start("intt", unit)
    require_within(Ntt(arithmetic, ring).inverse(k.arguments(1)[0], 2 * Q), 2 * Q)
    yield k


def _halves(k: Kernel, one: Register, other: Register) -> tuple[Register, Register]:
    """The even and the odd lanes of two vectors. Doing it again gives the vectors back."""
    return k.vpacklo(one, other), k.vpackhi(one, other)


def _prepare(unit: Soc) -> tuple[Kernel, int]:
    """Each tile becomes b0, b1 and b1 times its root, all times R so that the products come out plain."""
    k, arithmetic = _start("prepare", unit)
    out, source = (Vectors(k, pointer) for pointer in k.arguments(2))
    lift = arithmetic.encode(arithmetic.radix)
    pairs = [[8 * tile + lane // 2 + 4 * (lane % 2) for lane in range(8)] for tile in range(_TILES)]
    roots = k.table(
        lane
        for tile in pairs
        for part in zip(*(arithmetic.encode(GAMMAS[pair]) for pair in tile), strict=True)
        for lane in part
    )
    with k.loop(_TILES):
        even, odd = (
            arithmetic.scale(Value(x, _ANY), lift) for x in _halves(k, source.load(0), source.load(1))
        )
        out.store(0, even.register)
        out.store(1, odd.register)
        out.store(2, arithmetic.scale(odd, [k.vldp(roots, VECTOR_BYTES) for _ in lift]).register)
        source.advance(2)
        out.advance(3)
    return k, even.bound


def _dot(unit: Soc, rank: int, prepared_bound: int) -> Kernel:
    k, arithmetic = _start("dot", unit)
    out, row, prepared = (Vectors(k, pointer) for pointer in k.arguments(3))
    with k.loop(_TILES, unroll=(1,)):
        even = odd = None
        for term in range(rank):
            at, prepared_at = (term * size // VECTOR_BYTES for size in (_POLYNOMIAL_BYTES, _PREPARED_BYTES))
            a0, a1 = (Value(x, 4095) for x in _halves(k, row.load(at), row.load(at + 1)))
            b0, b1, twisted = (Value(prepared.load(prepared_at + i), prepared_bound) for i in range(3))
            even = arithmetic.multiply(a1, twisted, arithmetic.multiply(a0, b0, even))
            odd = arithmetic.multiply(a1, b0, arithmetic.multiply(a0, b1, odd))
        assert even and odd
        even, odd = arithmetic.reduce(even), arithmetic.reduce(odd)
        require_within(max(even.bound, odd.bound), 2 * Q)
        for index, vector in enumerate(_halves(k, even.register, odd.register)):
            out.store(index, vector)
        for port, vectors in ((out, 2), (row, 2), (prepared, 3)):
            port.advance(vectors)
    return k


def _canonical(x: Vector) -> Vector:
    reduced = Barrett(x.k, Q).reduce(Value(x.register, _ANY))
    require_within(reduced.bound, Q - 1)
    x.k.vcmplt(reduced.register, 0)
    return Vector(x.k, reduced.register).apply("vaddp", Q)


def _compressed(x: Vector, d: int) -> Vector:
    """The estimate of x 2^d / q is off by at most 1, and the remainder, which fits a lane, says which way."""
    k = x.k
    estimate = x.apply("vrdmulh", ((1 << (15 + d)) + Q // 2) // Q)
    remainder = k.vmla((x << d).register, estimate.register, -Q)
    k.vcmplt(remainder, -(Q // 2))
    lowered = estimate.apply("vsubp", 1)
    k.vcmpge(remainder, Q // 2 + 1)
    return lowered.apply("vaddp", 1)


def _decompressed(y: Vector, d: int) -> Vector:
    return (y << (15 - d)).apply("vrdmulh", Q)


class Excess:
    """Counts the fields that 2^12 - q carries into bit 12. A rounded product shifts and adds at once."""

    def __init__(self, k: Kernel, packed: Register) -> None:
        self._k, self._packed = k, packed
        self._counts = [k.vdup(0) for _ in range(2)]

    def count(self, vectors: int) -> None:
        """Among the next fields."""
        k = self._k
        for n in range(vectors):
            k.vrdmlah(self._counts[n % 2], k.vadd(k.vldb(self._packed, 12), 2**12 - Q), 2**14 // 2**12)

    def is_none(self) -> Register:
        return self._k.sltiu(self._k.fold("or", self._k.vor(*self._counts)), 1)


def _is_reduced(unit: Soc) -> Kernel:
    k = PairedKernel("mlkem_is_reduced", unit, lane_bits=WHOLE)
    excess = Excess(k, *k.arguments(1))
    with k.loop(_TILES // k.twins, unroll=(8,)):
        excess.count(2)
    k.returns(excess.is_none())
    return k


def _steps(unit: Soc, eta1: int, du: int, dv: int) -> Iterator[Kernel]:
    def mlkem(name: str, formula: Callable[..., Vector], *widths: int, in_place: bool = False) -> Kernel:
        return step(Kernel(f"mlkem_{name}", unit, lane_bits=WHOLE), formula, *widths, in_place=in_place)

    yield mlkem("add", lambda f, g: f + g, WHOLE, WHOLE, in_place=True)
    yield mlkem("subtract", lambda f, g: f - g, WHOLE, WHOLE, in_place=True)
    if not unit.has("bitfield"):
        return
    yield mlkem("encode", _canonical, 12, WHOLE)
    yield _is_reduced(unit)
    yield mlkem("decode", lambda f: f, WHOLE, 12)
    for name, d in (("u", du), ("v", dv), ("message", 1)):
        yield mlkem(f"compress_{name}", partial(_compressed, d=d), d, WHOLE)
        yield mlkem(f"decompress_{name}", partial(_decompressed, d=d), WHOLE, d)
    for number, eta in ((1, eta1), (2, 2)) if unit.has("binomial") else ():
        yield mlkem(f"sample_{number}", partial(Vector.apply, stem="vbinom", other=eta), WHOLE, 2 * eta)


def kernels(unit: Soc, rank: int, eta1: int, du: int, dv: int) -> Assembly:
    prepare, bound = _prepare(unit)
    return assembly(*_transforms(unit), prepare, _dot(unit, rank, bound), *_steps(unit, eta1, du, dv))
