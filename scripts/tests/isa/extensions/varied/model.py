from vexsaber.model.lanes import Lanes


def pick(rs1, rs2, rs3):
    return (rs1 & rs3) | (rs2 & ~rs3)


def salted(rs1, rs2, *, salt):
    return (rs1 + rs2) ^ salt


def vmin(va, vb):
    return Lanes(map(min, va, vb))


def vmax(va, vb):
    return Lanes(map(max, va, vb))


def vramp(va, shift, *, salt):
    return (va + (Lanes(range(4)) << shift)) ^ salt


def mirror(rs1):
    return int(f"{rs1:032b}"[::-1], 2)


def vxandn(vc, va, vb):
    return vc ^ ((va ^ -1) & vb)
