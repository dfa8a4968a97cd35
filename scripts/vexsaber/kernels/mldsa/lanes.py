"""Formulas on 32-bit lanes that several of ML-DSA's vector kernels share."""

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, PairedKernel, Register, assembly
from vexsaber.kernels.vector.modular import Arithmetic, Value, fastest
from vexsaber.kernels.vector.ntt import Ntt, Ring
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import Fields, Target
from vexsaber.reference.mldsa import RING, Q
from vexsaber.reference.ring import N
from vexsaber.soc import Soc

TRANSFORMED = 10 * Q  # the bound on a transform
LANE_RING = Ring(Q, RING.zeta, RING.layers)
NEARLY_CENTRED = 7 * Q // 8


def kernel(name: str, unit: Soc, lane_bits: int = 32) -> Kernel:
    return PairedKernel(f"mldsa_{name}", unit, lane_bits)


def modular_kernel(name: str, unit: Soc) -> tuple[Kernel, Arithmetic]:
    """One that relies on mldsa_set_modulus, unless it calls `prepare`."""
    k = kernel(name, unit)
    return k, fastest(k, Q)


def vectors(k: Kernel) -> int:
    """Those of a polynomial."""
    return N // k.lanes


class BelowTop(Fields):
    """Coefficients that are packed as their distance below `top`."""

    def __init__(self, k: Kernel, base: Register, width: int, top: int) -> None:
        super().__init__(k, base, width)
        self._top = in_every_lane(k, top)

    def load(self, index: int) -> Register:
        return self._k.vsub(self._top.register, super().load(index))


class NearlyCentredNtt(Ntt):
    """Its inverse ends within 7/8 q."""

    def store(self, target: Target, index: int, value: Value) -> None:
        if value.bound > NEARLY_CENTRED:
            value = self.arithmetic.reduce(value)
        require_within(value.bound, NEARLY_CENTRED)
        super().store(target, index, value)


def in_every_lane(k: Kernel, value: int) -> Vector:
    """A vector that is set once, outside every loop."""
    with k.outside_loops():
        return Vector(k, k.vdup(value))


def in_place(k: Kernel, source: Register) -> Register:
    """A pointer for stores that need no order, as each depends on the load of what it overwrites."""
    target = k.pointer(source)
    target.buffers = {target}
    return target


def plus_multiple(x: Vector, y: Vector, factor: int) -> Vector:
    """x + y factor, which destroys x."""
    return Vector(x.k, x.k.vmla(x.register, y.register, factor))


def raised_if_below(x: Vector, least: int) -> Vector:
    x.k.vcmplt(x.register, least)
    return x.apply("vaddp", Q)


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
        return self._k.srli(self._k.fold("or", self._found), 31)


def fused(k: Kernel, *plain: str) -> Assembly:
    """A kernel that does the work of these of sw/mldsa/poly.h."""
    return assembly(k).stating(fuses=[f"mldsa_{name}" for name in plain])
