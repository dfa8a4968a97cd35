"""Saber's multiplier by a 32-bit NTT on the vector unit.

A public operand is left after its first pass: its last layers feed the product in registers.
"""

from collections.abc import Callable, Sequence
from functools import partial

from vexsaber.kernels.saber import ring
from vexsaber.kernels.saber.ring import LARGEST_PUBLIC, MODULUS
from vexsaber.kernels.vector.kernel import VECTOR_BYTES, Kernel, Register, assembly
from vexsaber.kernels.vector.modular import Arithmetic, Doubling, Rounding, Value, fastest
from vexsaber.kernels.vector.ntt import WORDS, Ntt, Ring
from vexsaber.kernels.vector.ports import Fields, Halfwords, Source, Target, Vectors
from vexsaber.soc import Soc

_PRODUCTS: dict[str, Callable[[Kernel, int], Arithmetic]] = {
    "fastest": fastest,
    "doubling": Doubling,
    "rounding": Rounding,
}
_TILES = 16
_DIAGONALS = range(1 - WORDS, WORDS)


class _ExactNtt(Ntt):
    """Stores the true sum, and not another residue of it."""

    always_centres = False

    def store(self, target: Target, index: int, value: Value) -> None:
        if isinstance(target, Halfwords) and (self.always_centres or not ring.is_exact(value.bound)):
            value = self.arithmetic.centre(value)
        super().store(target, index, value)


class _Complete:
    """Eight layers, and a Montgomery product of each coefficient."""

    layers = 8
    product_factor = 1 << 32

    def __init__(self, unit: Soc, product: str, centring: str) -> None:
        self.unit, self.product, self.centring = unit, product, centring
        self.kernels: list[Kernel] = []

    def start(self, name: str, *, ordered: bool = False) -> tuple[Kernel, Ntt]:
        self.kernels.append(k := Kernel(name, self.unit))
        shape = Ring(MODULUS, ring.root(self.layers), self.layers)
        ntt = _ExactNtt(_PRODUCTS[self.product](k, MODULUS), shape, ordered=ordered)
        ntt.always_centres = self.centring == "predicated"
        if "multiply" not in name:  # which follows the preparation of its operand
            ntt.arithmetic.prepare()
        return k, ntt

    def public(self, name: str, source: Callable[[Kernel, Register], Source]) -> int:
        k, ntt = self.start(name)
        out, data = k.arguments(2)
        return ntt.first_pass(Vectors(k, out), source(k, data), LARGEST_PUBLIC)

    def secret(self, name: str, source: Callable[[Kernel, Register], Source]) -> int:
        k, ntt = self.start(name)
        out, data = k.arguments(2)
        return ntt.forward(out, LARGEST_PUBLIC, source(k, data))

    def multiply(self, name: str, public_bound: int, secret_bound: int, *, adds: bool) -> int:
        """Returns the bound on one product."""
        k, ntt = self.start(name)
        arguments = k.arguments(3)
        public_bound = ntt.middle_passes(arguments[1], public_bound)
        total, public, secret = (Vectors(k, pointer) for pointer in arguments)
        table = ntt.twiddle_table(inverse=False)
        with k.loop(_TILES):
            twiddles = ntt.vector_twiddles(table)
            tile = ntt.butterflies(ntt.load_tile(public, 0, public_bound, transpose=True), twiddles, False)
            for i, a in enumerate(tile):
                addend = Value(total.load(i), 0) if adds else None
                term = ntt.arithmetic.multiply(a, Value(secret.load(i), secret_bound), addend)
                total.store(i, term.register)
            for port in (total, public, secret):
                port.advance(WORDS)
        return term.bound

    def finish(self, bound: int) -> None:
        k, ntt = self.start("saber_finish")
        out, product = k.arguments(2)
        ntt.inverse(product, bound, self.product_factor, Halfwords(k, out))

    def fused_product(self) -> None:
        k, ntt = self.start("fused_product")
        out, *factors, scratch = k.arguments(4)
        for at, factor in enumerate(factors):
            target = Vectors(k, scratch, at * ntt.vectors * VECTOR_BYTES)
            bound = ntt.first_pass(target, Halfwords(k, factor), LARGEST_PUBLIC)
        bound = ntt.middle_passes(scratch, bound, count=2)
        port, forward, backward = Vectors(k, scratch), ntt.twiddle_table(False), ntt.twiddle_table(True)
        with k.loop(_TILES, unroll=(1,)):
            twiddles = ntt.vector_twiddles(forward)
            a, s = (
                ntt.butterflies(ntt.load_tile(port, first, bound, transpose=True), twiddles, False)
                for first in (0, ntt.vectors)
            )
            tile = ntt.butterflies([*map(ntt.arithmetic.multiply, a, s)], ntt.vector_twiddles(backward), True)
            tile = ntt.make_room(tile, ntt.passes[-1])
            ntt.store_tile(port, 0, tile, transpose=True)
            port.advance(WORDS)
        bound = ntt.middle_passes(scratch, max(value.bound for value in tile), inverse=True)
        ntt.first_pass(Halfwords(k, out), Vectors(k, scratch), bound, inverse_factor=self.product_factor)

    def transforms(self) -> None:
        """For `bench --kernels`: in place, on residues within q."""
        k, ntt = self.start("ntt", ordered=True)
        ntt.forward(k.arguments(1)[0], MODULUS)
        k, ntt = self.start("intt", ordered=True)
        ntt.inverse(k.arguments(1)[0], MODULUS)


class _Expanded(_Complete):
    """Six layers, and products modulo x^4 - root, four blocks at a time.

    The secret is expanded into the seven diagonals of each block's matrix, each with its Barrett
    companion. A product is then sums of low halves and of quotients, and one correction by q.
    """

    layers = 6
    product_factor = 1

    def secret(self, name: str, source: Callable[[Kernel, Register], Source]) -> int:
        k, ntt = self.start(name)
        out, data = k.arguments(2)
        # The transform lies at the end of the secret's place, where the expansion reaches it last.
        transform = k.pointer(out, (2 * len(_DIAGONALS) - WORDS) * _TILES * VECTOR_BYTES)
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

    def multiply(self, name: str, public_bound: int, secret_bound: int, *, adds: bool) -> int:
        k, ntt = self.start(name)
        arguments = k.arguments(3)
        public_bound = ntt.middle_passes(arguments[1], public_bound)
        total, public, secret = (Vectors(k, pointer) for pointer in arguments)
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
        return WORDS * (MODULUS // 2 + 1 + MODULUS * public_bound // 2**31)


def _companion(k: Kernel, x: Register) -> Register:
    """x 2^31 / q, to within 1, for |x| < q."""
    whole, rest = divmod(1 << 31, MODULUS)
    return k.vrdmlah(k.vmul(x, whole), x, (rest << 31) // MODULUS)


def _accumulate(
    sums: dict[int, Register], at: int, forms: Sequence[Callable[..., Register]], *factors: Register
) -> None:
    first, further = forms
    sums[at] = further(sums[at], *factors) if at in sums else first(*factors)


def kernels(unit: Soc, layers: int, product: str = "fastest", centring: str = "by bounds") -> str:
    multiplier = {8: _Complete, 6: _Expanded}[layers](unit, product, centring)
    public = multiplier.public("saber_prepare_public", Halfwords)
    secret = multiplier.secret("saber_prepare_secret", Halfwords)
    if unit.has("bitfield"):
        multiplier.public("saber_load_13", partial(Fields, width=13, signed=True))
        multiplier.public("saber_load_10", partial(Fields, width=10, signed=True))
        multiplier.secret("saber_load_secret", partial(Fields, width=4, signed=True))
    multiplier.multiply("saber_multiply", public, secret, adds=False)
    multiplier.finish(ring.MOST_TERMS * multiplier.multiply("saber_multiply_add", public, secret, adds=True))
    multiplier.transforms()
    if layers == 8:
        multiplier.fused_product()
    return assembly(*multiplier.kernels)
