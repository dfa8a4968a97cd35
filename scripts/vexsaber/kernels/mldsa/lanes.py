"""Formulas on 32-bit lanes that several of ML-DSA's vector kernels share."""

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, Register, assembly
from vexsaber.kernels.vector.modular import Arithmetic, Value, fastest
from vexsaber.kernels.vector.ntt import Ntt, Ring
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import Target
from vexsaber.reference.mldsa import RING, Q
from vexsaber.soc import Soc

VECTORS = 64  # of a polynomial
TRANSFORMED = 10 * Q  # the bound on a transform
LANE_RING = Ring(Q, RING.zeta, RING.layers)
_NEARLY_CENTRED = 7 * Q // 8


def modular_kernel(name: str, unit: Soc) -> tuple[Kernel, Arithmetic]:
    k = Kernel(f"mldsa_{name}", unit)
    arithmetic = fastest(k, Q)
    arithmetic.prepare()
    return k, arithmetic


class NearlyCentredNtt(Ntt):
    """Its inverse ends within 7/8 q."""

    def store(self, target: Target, index: int, value: Value) -> None:
        if value.bound > _NEARLY_CENTRED:
            value = self.arithmetic.reduce(value)
        require_within(value.bound, _NEARLY_CENTRED)
        super().store(target, index, value)


def in_every_lane(k: Kernel, value: int) -> Vector:
    """A vector that is set once, outside every loop."""
    with k.outside_loops():
        return Vector(k, k.vdup(value))


def plus_multiple(x: Vector, y: Vector, factor: int) -> Vector:
    """x + y factor, which destroys x."""
    return Vector(x.k, x.k.vmla(x.register, y.register, factor))


def raised_if_below(x: Vector, least: int) -> Vector:
    x.k.vcmplt(x.register, least)
    return x.apply("vaddp", Q)


def high_part(w: Vector, gamma2: int) -> tuple[Vector, Vector]:
    """For a w within q - gamma2: its high part, and w as 2 gamma2 times that plus its low part.

    The high part is w / (2 gamma2), with halves rounded towards zero. A reciprocal that is rounded down gives
    just that.
    """
    raised = raised_if_below(w, -gamma2)
    quotient = raised.apply("vdmulh", (1 << 48) // (2 * gamma2))  # with 17 bits of fraction
    return quotient.apply("vrdmulh", 1 << (31 - 17)), raised


class Range:
    """Tests lanes against two bounds with one comparison.

    Adding `bias` takes the upper bound to the largest lane, so that anything above wraps round to the bottom.
    """

    def __init__(self, k: Kernel, least: int, most: int) -> None:
        self.bias = (1 << 31) - 1 - most
        self._k, self._least = k, least + self.bias
        self._found = in_every_lane(k, 0).register

    def select_outside(self, biased: Vector) -> None:
        """Sets the predicate."""
        self._k.vcmplt(biased.register, self._least)

    def check_biased(self, biased: Vector) -> None:
        self.select_outside(biased)
        self._k.vsubp(self._found, 1, into=self._found)

    def check(self, x: Vector) -> Vector:
        """Returns x, and notes it for `any_outside`."""
        self.check_biased(x + self.bias)
        return x

    def any_outside(self) -> Register:
        """A scalar that is 1 or 0."""
        k = self._k
        lanes = [k.vext(self._found, lane) for lane in range(k.lanes)]
        return k.srli(k.or_(k.or_(*lanes[:2]), k.or_(*lanes[2:])), 31)


def fused(kernel: Kernel, *plain: str) -> Assembly:
    """A kernel that does the work of these of sw/mldsa/poly.h."""
    return assembly(kernel).stating(fuses=[f"mldsa_{name}" for name in plain])
