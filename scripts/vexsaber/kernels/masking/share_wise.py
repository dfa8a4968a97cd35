"""The kernels of sw/masking/portable.c, on 16-bit lanes. They see one share at a time."""

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, PairedKernel, Register, Scalar, assembly
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import POLYNOMIAL, Fields, Vectors, lanewise
from vexsaber.soc import Soc

PLANES = 16
PLANE_BYTES = 32  # of one polynomial


def scaled(k: Kernel, x: Register, whole: Scalar, part: Scalar, addend: Register) -> Register:
    """All on the multiply pipe. Destroys the addend."""
    return k.vmla(k.vmla(addend, x, whole), k.vdmulh(x, part), 1)


def _transposed(rows: list[Vector]) -> list[Vector]:
    """Each lane holds squares of as many bits as there are rows. The corners of each change places."""
    half = len(rows) // 2
    if not half:
        return rows
    low_bits = sum(1 << bit for bit in range(PLANES) if not bit & half)
    upper, lower = [], []
    for top, bottom in zip(rows[:half], rows[half:], strict=True):
        # The two products are shifts that spare the add pipe.
        moving = (top.apply("vdmulh", 1 << (15 - half)) ^ bottom) & low_bits
        upper.append(top ^ moving * (1 << half))
        lower.append(bottom ^ moving)
    return _transposed(upper) + _transposed(lower)


def _slice(unit: Soc, row_bytes: int) -> Kernel:
    k = PairedKernel("mask_slice", unit, lane_bits=16)
    planes, share, offsets, whole, part = k.arguments(5)
    with k.loop(PLANE_BYTES // k.vector_bytes, dict.fromkeys([planes, share, offsets], k.vector_bytes), ()):
        rows = [
            Vector(k, scaled(k, k.vld(share, at), whole, part, k.vld(offsets, at)))
            for at in range(0, PLANES * PLANE_BYTES, PLANE_BYTES)
        ]
        for bit, plane in enumerate(_transposed(rows)):
            k.vst(plane.register, planes, bit * row_bytes)
    return k


def _scale(unit: Soc) -> Kernel:
    k = PairedKernel("mask_scale", unit, lane_bits=16)
    *pointers, whole, part, addend = k.arguments(5)
    out, source = (Vectors(k, pointer) for pointer in pointers)
    for index in range(POLYNOMIAL // k.lanes):
        x = source.load(index)
        out.store(index, k.vmla(k.vadd(k.vdmulh(x, part), addend), x, whole))
    return k


def _accumulate(unit: Soc) -> Kernel:
    k = PairedKernel("mask_accumulate", unit, lane_bits=16)
    *pointers, factor = k.arguments(3)
    total, term = (Vectors(k, pointer) for pointer in pointers)
    for index in range(POLYNOMIAL // k.lanes):
        total.store(index, k.vmla(total.load(index), term.load(index), factor))
    return k


def _refresh(unit: Soc, modulus: int) -> Kernel:
    k = PairedKernel("mask_refresh", unit, lane_bits=16)
    out, packed, pads, sign = k.arguments(4)
    # Each store depends on the load of the bytes that it overwrites, so the two need no further order.
    written = k.pointer(packed)
    written.buffers = {"written"}

    def refreshed(share: Vector, pad: Vector) -> list[Vector]:
        total = k.vmla(share.register, pad.register, sign)
        if modulus % 2:
            k.vcmplt(total, 0)
            k.vcmpge(total := k.vaddp(total, modulus), modulus)
            total = k.vsubp(total, modulus)
        return [Vector(k, total)] * 2

    width = (modulus - 1).bit_length()
    targets = Vectors(k, out), Fields(k, written, width)
    lanewise(k, refreshed, targets, Fields(k, packed, width), Vectors(k, pads))
    return k


def kernels(unit: Soc, row_bytes: int, modulus: int) -> Assembly:
    return assembly(_slice(unit, row_bytes), _scale(unit), _accumulate(unit), _refresh(unit, modulus))
