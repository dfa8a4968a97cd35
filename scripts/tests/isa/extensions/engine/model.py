from vexsaber.model.notation import join, split


class State:
    def __init__(self, delay):
        self.r, self.delay = [0] * 4, delay


def eput(rs1, rs2, *, state):
    state.r[rs1 % 4] = rs2


def eget(rs1, *, state, delay):
    assert state.delay == delay
    return state.r[rs1 % 4] + delay


def efly(*, state):
    state.r[:2] = state.r[0] + state.r[1], state.r[0] - state.r[1]


def eload(rs1, *, m, state):
    state.r = list(split(m.load(rs1, 16), 32, 4))


def estore(rs1, *, m, state):
    m.store(rs1, 14, join(state.r, 32))


def eswap(rs1, *, m, state):
    held = join(state.r, 32)
    eload(rs1, m=m, state=state)
    m.store(rs1, 16, held)


def efault(rs1):
    pass


def invert(rs1):
    return ~rs1
