"""Saber's multiplier by a 32-bit NTT on the vector unit.

A public operand is left before its last pass: those layers feed the product in registers.
Passes over memory cost more than fused butterflies do, so with those a sum stays in registers too.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, Register, assembly
from vexsaber.kernels.saber import ring
from vexsaber.kernels.saber.ring import LARGEST_PUBLIC, MODULUS
from vexsaber.kernels.vector.modular import Arithmetic, Doubling, Factor, Rounding, Value, fastest
from vexsaber.kernels.vector.ntt import WORDS, Ntt, Ring
from vexsaber.kernels.vector.ports import Fields, Halfwords, Source, Target, Vectors
from vexsaber.soc import Soc

_PRODUCTS: dict[str, Callable[[Kernel, int], Arithmetic]] = {
    "fastest": fastest,
    "doubling": Doubling,
    "rounding": Rounding,
}
_TILES = 16
_POLYNOMIAL_BYTES = _TILES * WORDS * VECTOR_BYTES
_DIAGONALS = range(1 - WORDS, WORDS)


class _ExactNtt(Ntt):
    """Stores the true sum, and not another residue of it."""

    always_centres = False

    def store(self, target: Target, index: int, value: Value) -> None:
        if isinstance(target, Halfwords) and (self.always_centres or not ring.is_exact(value.bound)):
            value = self.arithmetic.centre(value)
        super().store(target, index, value)


class _Bounds(NamedTuple):
    """On the two prepared operands."""

    public: int
    secret: int


class _Complete:
    """Eight layers, and a Montgomery product of each coefficient."""

    layers = 8
    product_factor = 1 << 32
    secret_bytes = _POLYNOMIAL_BYTES

    def __init__(self, unit: Soc, product: str, centring: str) -> None:
        self.unit, self.product, self.centring = unit, product, centring
        self.kernels: list[Kernel] = []
        # A fused sum of products fills the registers, and leaves no room for the groups of vld4.
        self.transposes_early = unit.has("butterfly")

    def start(self, name: str, *, ordered: bool = False, prepares: bool = True) -> tuple[Kernel, Ntt]:
        """A product need not prepare the unit, since it follows the preparation of an operand."""
        self.kernels.append(k := Kernel(name, self.unit))
        shape = Ring(MODULUS, ring.root(self.layers), self.layers)
        ntt = _ExactNtt(_PRODUCTS[self.product](k, MODULUS), shape, ordered=ordered)
        ntt.always_centres = self.centring == "predicated"
        if prepares:
            ntt.arithmetic.prepare()
        return k, ntt

    def public(self, name: str, source: Callable[[Kernel, Register], Source]) -> int:
        k, ntt = self.start(name)
        out, data = k.arguments(2)
        bound = ntt.first_pass(Vectors(k, out), source(k, data), LARGEST_PUBLIC)
        return ntt.middle_passes(out, bound, transpose=self.transposes_early)

    def secret(self, name: str, source: Callable[[Kernel, Register], Source]) -> int:
        k, ntt = self.start(name)
        out, data = k.arguments(2)
        return ntt.forward(out, LARGEST_PUBLIC, source(k, data))

    def multiply(self, name: str, bounds: _Bounds, *, adds: bool) -> int:
        """Returns the bound on one product."""
        k, ntt = self.start(name, prepares=False)
        total, public, secret = (Vectors(k, pointer) for pointer in k.arguments(3))
        table = ntt.twiddle_table(inverse=False)
        with k.loop(_TILES):
            twiddles = ntt.vector_twiddles(table)
            a = self._transformed(ntt, public, 0, bounds.public, twiddles)
            for i, s in enumerate(self._secret_tile(ntt, secret, 0, bounds.secret, twiddles)):
                term = ntt.arithmetic.multiply(a[i], s, Value(total.load(i), 0) if adds else None)
                total.store(i, term.register)
            for port in (total, public, secret):
                port.advance(WORDS)
        return term.bound

    def finish(self, bound: int) -> None:
        k, ntt = self.start("saber_finish")
        out, product = k.arguments(2)
        ntt.inverse(product, bound, self.product_factor, Halfwords(k, out))

    def finished_sum(self, name: str, terms: int, bounds: _Bounds) -> None:
        """Each tile goes from the last layers of all terms into the inverse without a store."""
        k, ntt = self.start(name, prepares=False)
        out, publics, secrets = k.arguments(3)
        public, secret = Vectors(k, publics), Vectors(k, secrets)
        forward, backward = ntt.twiddle_table(False), ntt.twiddle_table(True)
        with k.loop(_TILES, unroll=(1,)):
            twiddles, sums = ntt.vector_twiddles(forward), dict[int, Value]()
            for first in range(0, terms * ntt.vectors, ntt.vectors):
                a = self._transformed(ntt, public, first, bounds.public, twiddles)
                for i, s in enumerate(self._secret_tile(ntt, secret, first, bounds.secret, twiddles)):
                    sums[i] = ntt.arithmetic.multiply(a[i], s, sums.get(i))
            bound = self._start_inverse(ntt, public, [*sums.values()], backward)
            for port in (public, secret):
                port.advance(WORDS)
        self._end_inverse(ntt, out, publics, bound)

    def transforms(self) -> None:
        """For `bench --kernels`: in place, on residues within q."""
        k, ntt = self.start("ntt", ordered=True)
        ntt.forward(k.arguments(1)[0], MODULUS)
        k, ntt = self.start("intt", ordered=True)
        ntt.inverse(k.arguments(1)[0], MODULUS)

    def _transformed(
        self, ntt: Ntt, port: Vectors, first: int, bound: int, twiddles: Sequence[Factor]
    ) -> list[Value]:
        """A tile that `public` has left, after its last layers."""
        tile = ntt.load_tile(port, first, bound, transpose=not self.transposes_early)
        return ntt.butterflies(tile, twiddles, False)

    def _secret_tile(
        self, ntt: Ntt, port: Vectors, first: int, bound: int, twiddles: Sequence[Factor]
    ) -> Iterable[Value]:
        return (Value(port.load(first + index), bound) for index in range(WORDS))

    def _start_inverse(self, ntt: Ntt, port: Vectors, products: Sequence[Value], table: Register) -> int:
        tile = ntt.make_room(ntt.butterflies(products, ntt.vector_twiddles(table), True), ntt.passes[-1])
        ntt.store_tile(port, 0, tile, transpose=not self.transposes_early)
        return max(value.bound for value in tile)

    def _end_inverse(self, ntt: Ntt, out: Register, data: Register, bound: int) -> None:
        bound = ntt.middle_passes(data, bound, inverse=True, transpose=self.transposes_early)
        ntt.first_pass(Halfwords(ntt.k, out), Vectors(ntt.k, data), bound, inverse_factor=self.product_factor)


class _Deferred(_Complete):
    """For a build that prepares its secrets again and again: the product does their last layers too."""

    def secret(self, name: str, source: Callable[[Kernel, Register], Source]) -> int:
        return self.public(name, source)

    def _secret_tile(
        self, ntt: Ntt, port: Vectors, first: int, bound: int, twiddles: Sequence[Factor]
    ) -> Iterable[Value]:
        return self._transformed(ntt, port, first, bound, twiddles)


class _Expanded(_Complete):
    """Six layers, and products modulo x^4 - root, four blocks at a time.

    The secret is expanded into the seven diagonals of each block's matrix, each with its Barrett
    companion. A product is then sums of low halves and of quotients, and one correction by q.
    """

    layers = 6
    product_factor = 1
    secret_bytes = 2 * len(_DIAGONALS) * _TILES * VECTOR_BYTES

    def secret(self, name: str, source: Callable[[Kernel, Register], Source]) -> int:
        k, ntt = self.start(name)
        out, data = k.arguments(2)
        # The transform lies at the end of the secret's place, where the expansion reaches it last.
        transform = k.pointer(out, self.secret_bytes - _POLYNOMIAL_BYTES)
        bound = ntt.forward(transform, LARGEST_PUBLIC, source(k, data))
        arithmetic, blocks, expanded = ntt.arithmetic, Vectors(k, transform), Vectors(k, out)
        roots = k.table(
            lane
            for tile in range(_TILES)
            for part in zip(
                *(arithmetic.encode(ntt.ring.block_root(WORDS * tile + i)) for i in range(WORDS)), strict=True
            )
            for lane in part
        )
        with k.loop(_TILES, unroll=(1,)):
            root = [k.vldp(roots, VECTOR_BYTES) for _ in arithmetic.encode(1)]
            tile = [arithmetic.reduce(value) for value in ntt.load_tile(blocks, 0, bound, transpose=True)]
            for at, d in enumerate(_DIAGONALS):
                diagonal = arithmetic.scale(tile[d], root) if d < 0 else tile[d]
                expanded.store(2 * at, diagonal.register)
                expanded.store(2 * at + 1, _companion(k, diagonal.register))
            blocks.advance(WORDS)
            expanded.advance(2 * len(_DIAGONALS))
        return MODULUS

    def multiply(self, name: str, bounds: _Bounds, *, adds: bool) -> int:
        k, _ = self.start(name, prepares=False)
        total, public, secret = (Vectors(k, pointer) for pointer in k.arguments(3))
        with k.loop(_TILES, unroll=(1,)):
            inputs = k.load_group(WORDS, public.pointer)
            lows = dict(enumerate(k.load_group(WORDS, total.pointer))) if adds else {}
            quotients: dict[int, Register] = {}
            for at, d in enumerate(_DIAGONALS):
                diagonal, companion = secret.load(2 * at), secret.load(2 * at + 1)
                for i in (i for i in range(WORDS) if 0 <= i + d < WORDS):
                    _accumulate(lows, i + d, (k.vmul, k.vmla), inputs[i], diagonal)
                    _accumulate(quotients, i + d, (k.vrdmulh, k.vrdmlah), inputs[i], companion)
            k.store_group([k.vmla(lows[i], quotients[i], -MODULUS) for i in range(WORDS)], total.pointer)
            for port, vectors in ((total, WORDS), (public, WORDS), (secret, 2 * len(_DIAGONALS))):
                port.advance(vectors)
        # Each quotient is off by 1/2 for its rounding, and by |a| / 2^31 for a companion that is off by 1.
        return WORDS * (MODULUS // 2 + 1 + MODULUS * bounds.public // 2**31)


def _companion(k: Kernel, x: Register) -> Register:
    """x 2^31 / q, to within 1, for |x| < q."""
    whole, rest = divmod(1 << 31, MODULUS)
    return k.vrdmlah(k.vmul(x, whole), x, (rest << 31) // MODULUS)


def _accumulate(
    sums: dict[int, Register], at: int, forms: Sequence[Callable[..., Register]], *factors: Register
) -> None:
    first, further = forms
    sums[at] = further(sums[at], *factors) if at in sums else first(*factors)


def kernels(
    unit: Soc,
    rank: int,
    layers: Literal[6, 8],
    product: Literal["fastest", "doubling", "rounding"] = "fastest",
    centring: Literal["by bounds", "predicated"] = "by bounds",
    lean: bool = False,
) -> Assembly:
    fused = unit.has("butterfly") and layers == 8
    method = {8: _Deferred if lean and fused else _Complete, 6: _Expanded}[layers]
    multiplier = method(unit, product, centring)
    bounds = _Bounds(
        multiplier.public("saber_prepare_public", Halfwords),
        multiplier.secret("saber_prepare_secret", Halfwords),
    )
    multiplier.multiply("saber_multiply", bounds, adds=False)
    multiplier.finish(ring.MOST_TERMS * multiplier.multiply("saber_multiply_add", bounds, adds=True))
    multiplier.transforms()
    stages = len(multiplier.kernels)
    if unit.has("bitfield"):
        multiplier.public("saber_load_13", partial(Fields, width=13, signed=True))
        multiplier.public("saber_load_10", partial(Fields, width=10, signed=True))
        multiplier.secret("saber_load_secret", partial(Fields, width=4, signed=True))
    loads = len(multiplier.kernels)
    if fused:
        multiplier.finished_sum("saber_multiply_finish", 1, bounds)
    if fused and not lean:
        multiplier.finished_sum("saber_multiply_row", rank, bounds)
    sizes = ring.form_sizes(multiplier.secret_bytes, _POLYNOMIAL_BYTES, _POLYNOMIAL_BYTES)
    return (
        assembly(*multiplier.kernels[:stages]).stating(sizes=sizes)
        + assembly(*multiplier.kernels[stages:loads]).stating(fuses=ring.LOADING_STAGES)
        + assembly(*multiplier.kernels[loads:]).stating(fuses=ring.PRODUCT_STAGES)
    )
