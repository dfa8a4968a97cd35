"""Operations of the load/store pipe. `m.load`, `m.store` and `m.check` take an address and a size."""

from vexsaber.model.lanes import Lanes
from vexsaber.model.notation import join, selected, signed, split
from vexsaber.model.state import State


def vld(rs1: int, offset: int, *, m: State) -> Lanes:
    return split(m.load(rs1 + offset, 16), 32, 4)


def vld2(k: int, rs1: int, offset: int, *, m: State) -> None:
    words = split(m.load(rs1 + offset, 32), 32, 8)
    for b, flip in enumerate((0, 1, 1, 0)):
        m.set_beat(k ^ flip, b, words[2 * b + (k ^ flip) % 2])


def vld4(k: int, rs1: int, offset: int, *, m: State) -> None:
    words = split(m.load(rs1 + offset, 64), 32, 16)
    for b in range(4):
        m.set_beat(k ^ b, b, words[4 * b + (k ^ b) % 4])


def vldw(rs1: int, offset: int, *, m: State) -> Lanes:
    return signed(split(m.load(rs1 + offset, 8), 16, 4), 16)


def vst(va: Lanes, rs1: int, offset: int, *, m: State) -> None:
    m.store(rs1 + offset, 16, join(va, 32))


def vst2(k: int, rs1: int, offset: int, *, m: State) -> None:
    m.check(rs1 + offset, 32, store=True)
    for b, flip in enumerate((0, 1, 1, 0)):
        m.store(rs1 + offset + 4 * (2 * b + (k ^ flip) % 2), 4, m.beat(k ^ flip, b))


def vst4(k: int, rs1: int, offset: int, *, m: State) -> None:
    m.check(rs1 + offset, 64, store=True)
    for b in range(4):
        m.store(rs1 + offset + 4 * (4 * b + (k ^ b) % 4), 4, m.beat(k ^ b, b))


def vstn(va: Lanes, rs1: int, offset: int, *, m: State) -> None:
    m.store(rs1 + offset, 8, join(va, 16))


def vldp(rs1: int, step: int, *, m: State) -> dict[str, Lanes | int]:
    return {"vl": split(m.load(rs1, 16), 32, 4), "rd": rs1 + step}


def vstp(va: Lanes, rs1: int, step: int, *, m: State) -> int:
    m.store(rs1, 16, join(va, 32))
    return rs1 + step


def vldb_h(rs1: int, width: int, *, m: State) -> dict[str, Lanes | int]:
    return {"vl": split(m.load(rs1, width, align=1), width, 8), "rd": rs1 + width}


def vldb_w(rs1: int, width: int, skip: int, *, m: State) -> dict[str, Lanes | int]:
    end = skip + 4 * width
    fields = split(m.load(rs1, (end + 7) // 8, align=1) >> skip, width, 4)
    return {"vl": fields, "rd": rs1 + end // 8}


def vldbs_w(rs1: int, width: int, skip: int, *, m: State) -> dict[str, Lanes | int]:
    end = skip + 4 * width
    fields = split(m.load(rs1, (end + 7) // 8, align=1) >> skip, width, 4)
    return {"vl": signed(fields, width), "rd": rs1 + end // 8}


def vstb(va: Lanes, rs1: int, width: int, *, m: State, n: int) -> int:
    size = 128 // n * width // 8
    m.store(rs1, size, join(va, width), align=1)
    return rs1 + size


def vstc_h(va: Lanes, rs1: int, *, m: State, predicate: int) -> int:
    m.check(rs1, 8, align=2, store=True)
    kept = [va[i] for i in range(4) if selected(predicate, 32)[i]]
    m.store(rs1, 2 * len(kept), join(kept, 16), align=2)
    return rs1 + 2 * len(kept)


def vstc_w(va: Lanes, rs1: int, *, m: State, predicate: int) -> int:
    m.check(rs1, 16, store=True)
    kept = [va[i] for i in range(4) if selected(predicate, 32)[i]]
    m.store(rs1, 4 * len(kept), join(kept, 32))
    return rs1 + 4 * len(kept)
