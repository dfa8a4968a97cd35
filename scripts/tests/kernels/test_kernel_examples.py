"""The generators in the manual give kernels that do what the page says."""

import random
import re
import struct

from support import BASE, FULL, WIDE, each_soc

from vexsaber.build.firmware import Sources, build_server
from vexsaber.support.paths import ROOT
from vexsaber.targets import InOut, Out

PAGE = "".join((ROOT / "docs" / name).read_text() for name in ("kernels.md", "masking.md"))


def example(function):
    """The generator in the page's block of Python that writes this function."""
    (code,) = (block for block in re.findall(r"```python\n(.*?)```", PAGE, re.S) if function in block)
    names = {}
    exec(code, names)
    return names["kernels"]


def call(simulator, text, function, *arguments):
    with simulator(FULL).start(build_server(Sources(generated={"example.S": text}), FULL)) as session:
        return session.call(function, *arguments).outputs[0]


def test_the_vector_example(simulator):
    text = example("triple_plus_one")(FULL.vector_unit)
    output = call(simulator, text, "triple_plus_one", Out(512), struct.pack("<256H", *range(256)))
    assert output == struct.pack("<256H", *range(1, 3 * 256, 3))


@each_soc([FULL, WIDE])
def test_the_example_with_pairs(simulator, soc):
    image = build_server(Sources(generated={"example.S": example("any_bits")(soc.vector_unit)}), soc)
    with simulator(soc).start(image) as session:
        assert session.call("any_bits", struct.pack("<256H", 1, *[0] * 254, 2)).value == 0x20001


def test_the_scalar_example(simulator):
    text = example('"scale"')()
    output = call(simulator, text, "scale", InOut(struct.pack("<256I", *range(256))), 5)
    assert output == struct.pack("<256I", *range(1, 5 * 256, 5))


@each_soc([BASE, FULL])
def test_the_gadget(simulator, soc):
    image = build_server(Sources(generated={"example.S": example("masked_and")(soc.vector_unit)}), soc)
    x, y, pads = (random.Random(seed).randbytes(128) for seed in range(3))
    with simulator(soc).start(image) as session:
        z, _ = session.call("masked_and", Out(128), x, y, pads[:64], InOut(bytes(256)), bytes(32)).outputs
    x, y, z = (int.from_bytes(each[:64]) ^ int.from_bytes(each[64:]) for each in (x, y, z))
    assert z == x & y
