"""ML-DSA on 32-bit lanes. A kernel whose instruction group is absent is left to portable C."""

from collections.abc import Callable, Iterator

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, assembly
from vexsaber.kernels.mldsa.lanes import (
    LANE_RING,
    TRANSFORMED,
    NearlyCentredNtt,
    kernel,
    modular_kernel,
    vectors,
)
from vexsaber.kernels.vector.modular import Value
from vexsaber.kernels.vector.ntt import Ntt
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import Fields, Halfwords, Vectors, lanewise, step
from vexsaber.reference.mldsa import D, MlDsa, Q
from vexsaber.soc import Soc

WHOLE = 32


def _transforms(unit: Soc) -> Iterator[Kernel]:
    k, arithmetic = modular_kernel("ntt", unit)
    arithmetic.prepare()
    require_within(Ntt(arithmetic, LANE_RING).forward(k.arguments(1)[0], Q), TRANSFORMED)
    yield k
    k, arithmetic = modular_kernel("intt", unit)
    arithmetic.prepare()
    NearlyCentredNtt(arithmetic, LANE_RING).inverse(k.arguments(1)[0], 5 * Q, arithmetic.radix)
    yield k


def _products(name: str, unit: Soc, terms: int, a_bound: int, promised: int) -> Kernel:
    k, arithmetic = modular_kernel(name, unit)
    arithmetic.prepare()
    out, a, b = k.arguments(3)
    # An offset reaches four polynomials forwards and four back.
    middle = terms // 2 * vectors(k)
    target, (left, right) = Vectors(k, out), (Vectors(k, base, k.vector_bytes * middle) for base in (a, b))
    with k.loop(vectors(k) // 2):
        for index in range(2):
            total = None
            for at in range(index - middle, terms * vectors(k) - middle, vectors(k)):
                total = arithmetic.multiply(
                    Value(left.load(at), a_bound), Value(right.load(at), TRANSFORMED), total
                )
            assert total
            require_within(total.bound, promised)
            target.store(index, total.register)
        for port in (target, left, right):
            port.advance(2)
    return k


def _exceeds(unit: Soc) -> Kernel:
    """Gathers the signs of bound - 1 - |x|, where |x| - 1 = ~x for a negative x."""
    k = kernel("exceeds", unit)
    pointer, bound = k.arguments(2)
    source, largest, signs = Vectors(k, pointer), k.addi(bound, -1), k.vdup(0)
    top = k.vdup(largest)
    with k.loop(vectors(k) // 4):
        for x in map(source.load, range(4)):
            # The multiplier takes one of the two tests off the add pipe.
            below_top = k.vmla(k.copy(top), x, -1)
            k.vor(signs, k.vor(below_top, k.vadd(x, largest)), into=signs)
        source.advance(4)
    k.returns(k.srli(k.fold("or", signs), 31))
    return k


def _raised_if_negative(x: Vector) -> Vector:
    return Vector(x.k, x.k.vmla(x.register, (x >> 31).register, -Q))


def _decompose(unit: Soc, parameters: MlDsa) -> Kernel:
    """As split_high in sw/mldsa/rounding.h."""
    k, gamma2 = kernel("decompose", unit), parameters.gamma2
    packed, pointer = k.arguments(2)

    def split(w: Vector) -> tuple[Vector, Vector]:
        t = _raised_if_negative(_raised_if_negative(w + (gamma2 - Q)))
        high = t.apply("vdmulh", (1 << 48) // (2 * gamma2)) >> 17
        return high, Vector(k, k.vmla((t - gamma2).register, high.register, -2 * gamma2))

    w = Vectors(k, pointer)
    lanewise(k, split, [Fields(k, packed, parameters.w1_bits), w], w)
    return k


def _power2round(unit: Soc) -> Kernel:
    k, top = kernel("power2round", unit), 1 << (D - 1)
    packed, low, pointer = k.arguments(3)

    def split(t: Vector) -> tuple[Vector, Vector]:
        canonical = _raised_if_negative(t)
        return (canonical + (top - 1)) >> D, canonical * -1 + top

    lanewise(k, split, [Fields(k, packed, 10), Halfwords(k, low)], Vectors(k, pointer))
    return k


def _steps(unit: Soc, parameters: MlDsa) -> Iterator[Kernel]:
    def mldsa(name: str, formula: Callable[..., Vector], *widths: int, in_place: bool = False) -> Kernel:
        return step(kernel(name, unit), formula, *widths, in_place=in_place)

    def below(top: int) -> Callable[[Vector], Vector]:
        return lambda x: x * -1 + top

    yield mldsa("add", lambda f, g: f + g, WHOLE, WHOLE, in_place=True)
    yield mldsa("subtract", lambda f, g: f - g, WHOLE, WHOLE, in_place=True)
    yield _exceeds(unit)
    if not unit.has("bitfield"):
        return
    yield _decompose(unit, parameters)
    yield _power2round(unit)
    yield step(kernel("pack_t0", unit, lane_bits=16), lambda t0: t0, D, 16)
    yield mldsa("pack_z", below(parameters.gamma1), parameters.z_bits, WHOLE)
    yield mldsa("unpack_z", below(parameters.gamma1), WHOLE, parameters.z_bits)
    yield mldsa("unpack_small", below(parameters.eta), WHOLE, parameters.eta_bits)
    yield mldsa("unpack_t0", below(1 << (D - 1)), WHOLE, D)
    yield mldsa("unpack_t1", lambda t1: t1 << D, WHOLE, 10)
    if parameters.eta_bits % 2 == 0:  # 32-bit lanes pack at even widths only
        yield mldsa("pack_small", below(parameters.eta), parameters.eta_bits, WHOLE)


def kernels(unit: Soc, parameters: MlDsa) -> Assembly:
    multiply = _products("multiply", unit, 1, TRANSFORMED, 3 * Q // 4)
    dot = _products("dot", unit, parameters.ell, Q, 4 * Q)
    return assembly(*_transforms(unit), multiply, dot, *_steps(unit, parameters))
