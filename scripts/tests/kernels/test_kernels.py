"""The kernel compiler: random kernels against plain arithmetic, with more values than registers."""

import random
import re
import struct

import pytest
from support import BASE, FIRMWARE, FULL, SCALAR, SCHEMES, VECTOR, each_soc

from vexsaber.build.firmware import Sources, build_server
from vexsaber.kernels.kernel import Kernel, KernelError, assembly
from vexsaber.kernels.scalar import emitter
from vexsaber.support.paths import SW
from vexsaber.targets import InOut, Out

WORD = 2**32
TP_OR_GP = re.compile(r"\b(?:tp|gp|x3|x4)\b")
OPERATIONS = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__, "xor": int.__xor__}


def packed(words):
    return struct.pack(f"<{len(words)}I", *words)


def random_steps(source, values, count):
    """Each is an operation, the value that it replaces, and its two sources."""
    return [(source.choice([*OPERATIONS]), *source.choices(range(values), k=3)) for _ in range(count)]


def mixed(words, lanes, steps, trips):
    """The first values are carried through a loop. Each trip adds one more of the rest to the first."""
    values = [words[at : at + lanes] for at in range(0, len(words), lanes)]
    values, rest = values[:-trips], values[-trips:]
    for more in rest:
        values[0] = [(x + y) % WORD for x, y in zip(values[0], more, strict=True)]
        for name, to, x, y in steps:
            values[to] = [OPERATIONS[name](*pair) % WORD for pair in zip(values[x], values[y], strict=True)]
    return [word for value in values + rest for word in value]


def with_methods(name, soc, lanes, count, steps, trips, grouped=False):
    k = Kernel(name, soc)
    load, store, prefix = (k.vld, k.vst, "v") if lanes > 1 else (k.lw, k.sw, "")
    (data,), size = k.arguments(1), 4 * lanes
    if grouped:  # twice through a group gives the words back in their order
        groups = [k.load_group(4, data, at * size) for at in range(0, count, 4)]
        for at, group in enumerate(groups):
            k.store_group(group, data, 4 * at * size)
    values = [load(data, at * size) for at in range(count)]
    rest = k.pointer(data, count * size)
    with k.loop(trips, {rest: size}, unroll=(1,)):
        getattr(k, f"{prefix}add")(values[0], load(rest), into=values[0])
        for operation, to, x, y in steps:
            getattr(k, prefix + operation)(values[x], values[y], into=values[to])
    for at, value in enumerate(values):
        store(value, data, at * size)
    return assembly(k)


def with_operators(name, count, steps, trips):
    code = emitter.Function(name)
    (data,) = code.arguments(1)
    variables = [data.load(4 * at) for at in range(count)]
    rest = data + 4 * count
    with code.loop(trips) as loop:
        values = [variables[0] + rest.load(), *variables[1:]]
        for operation, to, x, y in steps:
            values[to] = code.emit(operation, values[x], values[y])
        for variable, value in zip(variables, values, strict=True):
            loop.carry(variable, value)
        loop.advance(rest, 4)
    for at, variable in enumerate(variables):
        data.store(4 * at, variable)
    return emitter.assembly(code)


@pytest.mark.parametrize(
    ("form", "count", "spills"),
    [
        *((form, 8, False) for form in ("vector", "scalar", "operators")),
        *(("vector", 24, True), ("groups", 24, True), ("scalar", 40, True), ("operators", 40, True)),
    ],
)
def test_a_random_kernel(simulator, seed, form, count, spills):
    source, trips = random.Random(seed), 5
    lanes, soc = (4, FULL) if form in ("vector", "groups") else (1, BASE)
    steps = random_steps(source, count, 2 * count)
    words = [source.randrange(WORD) for _ in range(lanes * (count + trips))]
    if form == "operators":
        text = with_operators("mix", count, steps, trips)
    else:
        text = with_methods("mix", soc, lanes, count, steps, trips, grouped=form == "groups")
    assert (text.frames["mix"] > 64) == spills
    assert not TP_OR_GP.search(text)
    with simulator(soc).start(build_server(Sources(generated={"mix.S": text}), soc)) as session:
        call = session.call("mix", InOut(packed(words)))
    assert call.outputs == [packed(mixed(words, lanes, steps, trips))]


def test_carried_values_change_all_at_once(simulator):
    code = emitter.Function("rotate")
    (data,) = code.arguments(1)
    values = [data.load(4 * at) for at in range(3)]
    with code.loop(4) as loop:
        for at, value in enumerate(values):
            loop.carry(value, values[at - 1])
    for at, value in enumerate(values):
        data.store(4 * at, value)
    image = build_server(Sources(generated={"k.S": emitter.assembly(code)}), BASE)
    with simulator(BASE).start(image) as session:
        assert session.call("rotate", InOut(packed([1, 2, 3]))).outputs == [packed([3, 1, 2])]


@pytest.mark.parametrize(
    ("write", "complaint"),
    [
        (lambda k, p: k.vst(k.vad(k.vld(p), 1), p), "no instruction vad"),
        (lambda k, p: k.vst(k.vsll(k.vld(p), 32), p), "cannot be 32"),
        (lambda k, p: k.store_group(k.load_group(4, p), p), "does not fit in its vector registers"),
    ],
)
def test_a_mistake_is_named(write, complaint):
    k = Kernel("mistaken", FULL, vector_registers=3)
    with pytest.raises(KernelError, match=f"mistaken.*{complaint}"):
        write(k, *k.arguments(1))
        assembly(k)


def test_no_hand_written_kernel_names_tp_or_gp():
    files = [
        file for file in SW.rglob("*.[Sch]") if file.relative_to(SW).parts[0] not in ("apps", "platform")
    ]
    assert len([file for file in files if file.suffix == ".S"]) > 2
    assert [file for file in files if TP_OR_GP.search(file.read_text())] == []


@each_soc([BASE, SCALAR, VECTOR])
def test_a_handler_may_rely_on_tp_and_gp(simulator, soc):
    scheme, coins = SCHEMES["lightsaber"], bytes(range(96))
    image = build_server([scheme.library(soc), Sources(files=[FIRMWARE / "errno_handler.c"])], soc)
    operation = image.address("crypto_kem_keypair_derand")
    with simulator(FULL).start(image) as session:
        call = session.call("interrupted", operation, Out(scheme.pk_bytes), Out(scheme.sk_bytes), coins)
        assert session.read_word(image.address("interrupts")) > 100
        assert session.read_word(image.address("broken_promises")) == 0
    assert call.outputs == [*scheme.keygen(coins)]
