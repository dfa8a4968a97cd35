"""Saber's multiplier by a 32-bit NTT on scalar registers. sw/saber/impl/ntt/scalar.c has the rest.

A public operand is left half transformed: its last layers feed the base multiplication in registers.
In the fused stages, each row of the product goes on into the first layers of the inverse.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.saber import ring
from vexsaber.kernels.saber.ring import LARGEST_PUBLIC, MODULUS
from vexsaber.kernels.scalar.emitter import Function, Value, assembly
from vexsaber.kernels.scalar.modular import WORD, Montgomery, Term, barrett
from vexsaber.kernels.scalar.ntt import SIDE, Polynomial, Row, Sweep, Transform

_MONTGOMERY = Montgomery(MODULUS)
_POLYNOMIAL_BYTES = 1024
_DIGITS_A_TRIP = 4


class _Bounds(NamedTuple):
    """On the two prepared operands."""

    public: int
    secret: int


class _Multiplier:
    def __init__(self, transform: Transform, inverse: str) -> None:
        self.transform = transform
        self.invert = transform.inverse_ct if inverse == "cooley-tukey" else transform.inverse_gs
        self.functions: list[Function] = []

    def start(self, name: str, arguments: int) -> list[Value]:
        self.functions.append(code := Function(name))
        values = code.arguments(arguments)
        self.transform.method.set_up(code)
        return values

    def columns(self) -> int:
        out, coefficients = self.start("ntt_columns_widening", 2)
        self.transform.forward_columns(Polynomial(coefficients, 2, LARGEST_PUBLIC), Polynomial(out))
        data = Polynomial(self.start("ntt_columns", 1)[0], bound=LARGEST_PUBLIC)
        return self.transform.forward_columns(data, data).bound

    def secret_rows(self, bound: int) -> int:
        """A second polynomial holds each coefficient times its block's root, for the terms that wrap."""
        (pointer,) = self.start("ntt_secret_rows", 1)
        secret, wrapped = Polynomial(pointer, bound=bound), Polynomial(pointer + _POLYNOMIAL_BYTES)
        with self.transform.sweep(pointer.code, by_rows=True) as sweep:
            terms = self.transform.forward_row(sweep, secret)
            for i, term in enumerate(terms):
                sweep.store_one(secret, i, term)
                if i % self.transform.degree:

                    def root(row: int, i: int = i) -> int:
                        return self.transform.block_root(row * SIDE + i)

                    sweep.store_one(wrapped, i, sweep.multiplied(term, root))
        return max(term.bound for term in terms)

    def multiply(self, name: str, bounds: _Bounds, *, adds: bool) -> int:
        """Returns the bound on one product, which is divided by 2^32."""
        pointer, public, secret = self.start(name, 3)
        product, bound = Polynomial(pointer), 0
        with self.transform.sweep(pointer.code, by_rows=True) as sweep:
            for i, term in enumerate(self._products(sweep, public, secret, bounds)):
                bound = max(bound, term.bound)
                sweep.store_one(product, i, term + sweep.load_one(product, i) if adds else term)
        return bound

    def multiply_digits(self, terms: int, bound: int) -> int:
        """For shares: see sw/saber/impl/masked/product.h. Returns the bound on the two sums."""
        out, *operands = self.start("saber_multiply_digits", 3)
        # A pointer to each term, as offsets reach no further.
        pointers = [[each + 2 * j * _POLYNOMIAL_BYTES for j in range(terms)] for each in operands]
        with out.code.loop(SIDE * SIDE // _DIGITS_A_TRIP) as loop:
            for at in range(0, 4 * _DIGITS_A_TRIP, 4):
                (lows, highs), (other_lows, other_highs) = (
                    [
                        [Term(each.load(at + start), bound) for each in side]
                        for start in (0, _POLYNOMIAL_BYTES)
                    ]
                    for side in pointers
                )
                mixed = [*zip(lows, other_highs, strict=True), *zip(highs, other_lows, strict=True)]
                out.store(at, _MONTGOMERY.dot(loop, [*zip(lows, other_lows, strict=True)]).value)
                out.store(at + _POLYNOMIAL_BYTES, (larger := _MONTGOMERY.dot(loop, mixed)).value)
            for pointer in (out, *pointers[0], *pointers[1]):
                loop.advance(pointer, 4 * _DIGITS_A_TRIP)
        return larger.bound

    def finish(self, bound: int) -> None:
        out, product = self.start("saber_finish", 2)
        self._invert(out, Polynomial(product, bound=bound))

    def multiply_finish(self, bounds: _Bounds) -> None:
        """The inverse works in the place of the public operand."""
        out, public, secret = self.start("saber_multiply_finish", 3)
        self._invert(out, Polynomial(public), lambda sweep: [*self._products(sweep, public, secret, bounds)])

    def multiply_add_finish(self, bounds: _Bounds, sum_bound: int) -> None:
        out, product, public, secret = self.start("saber_multiply_add_finish", 4)
        earlier = Polynomial(product, bound=sum_bound)

        def row(sweep: Sweep) -> list[Term]:
            terms = self._products(sweep, public, secret, bounds)
            return [term + sweep.load_one(earlier, i) for i, term in enumerate(terms)]

        self._invert(out, earlier, row)

    def _products(self, sweep: Sweep, public: Value, secret: Value, bounds: _Bounds) -> Iterator[Term]:
        """One row of the product, after the public operand's last layers."""
        degree, plain = self.transform.degree, Polynomial(secret, bound=bounds.secret)
        with sweep.loop.before():
            wrapped = replace(plain, pointer=secret + _POLYNOMIAL_BYTES)
        terms = self.transform.forward_row(sweep, Polynomial(public, bound=bounds.public))
        for first in range(0, SIDE, degree):
            diagonals = _diagonals(sweep, plain, wrapped, first, degree)
            for k in range(degree):
                yield _MONTGOMERY.dot(
                    sweep.loop, [(terms[first + i], diagonals[k - i]) for i in range(degree)]
                )

    def _invert(self, out: Value, product: Polynomial, row: Row | None = None) -> None:
        result = self.invert(product, Polynomial(out, 2), WORD, _MONTGOMERY, row)
        if not ring.is_exact(result.bound):
            raise OverflowError(f"a result within {result.bound} need not be the true sum")

    def transforms(self) -> None:
        """For `bench --kernels`: in place, on residues within q."""
        for name, transform in (("ntt", self.transform.forward), ("intt", self.invert)):
            data = Polynomial(self.start(name, 1)[0], bound=MODULUS)
            transform(data, data)


def _diagonals(
    sweep: Sweep, secret: Polynomial, wrapped: Polynomial, first: int, degree: int
) -> dict[int, Term]:
    """The factor from input i to output k of a block is entry k - i."""
    return {
        d: sweep.load_one(wrapped if d < 0 else secret, first + d % degree) for d in range(1 - degree, degree)
    }


def kernels(
    layers: Literal[5, 6, 7, 8],
    modmul: bool,
    product: Literal["barrett", "montgomery", "fastest"] = "barrett",
    inverse: Literal["gentleman-sande", "cooley-tukey"] = "gentleman-sande",
    lean: bool = False,
    *,
    digit_terms: int = 0,
) -> Assembly:
    if product == "fastest" and not modmul:  # each of these two then gains less than one percent
        product, inverse = "montgomery", "cooley-tukey"
    method = _MONTGOMERY if product == "montgomery" else barrett(MODULUS, fused=modmul)
    multiplier = _Multiplier(Transform(method, ring.root(layers), layers), inverse)
    half_done = multiplier.columns()
    bounds = _Bounds(half_done, multiplier.secret_rows(half_done))
    if not lean:  # a lean build leaves this to the C, which clears the product and adds to it
        multiplier.multiply("saber_multiply", bounds, adds=False)
    term = multiplier.multiply("saber_multiply_add", bounds, adds=True)
    digits = multiplier.multiply_digits(digit_terms, bounds.secret) if digit_terms else 0
    multiplier.finish(max(ring.MOST_TERMS * term, digits))
    multiplier.transforms()
    stages = len(multiplier.functions)
    if lean:
        multiplier.multiply_finish(bounds)
    elif layers == 8:  # the products of larger blocks leave no registers for the inverse
        multiplier.multiply_add_finish(bounds, (ring.MOST_TERMS - 1) * term)
    secret_bytes = _POLYNOMIAL_BYTES if layers == 8 else 2 * _POLYNOMIAL_BYTES  # see `secret_rows`
    sizes = ring.form_sizes(secret_bytes, _POLYNOMIAL_BYTES, _POLYNOMIAL_BYTES)
    fused = assembly(*multiplier.functions[stages:]).stating(fuses=ring.PRODUCT_STAGES)
    return assembly(*multiplier.functions[:stages]).stating(sizes=sizes) + fused
