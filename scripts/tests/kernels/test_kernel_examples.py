"""The generators in docs/kernels.md give kernels that do what the page says."""

import re
import struct

from support import FULL, WIDE, each_soc

from vexsaber.build.firmware import Sources, build_server
from vexsaber.support.paths import ROOT
from vexsaber.targets import InOut, Out

PAGE = (ROOT / "docs" / "kernels.md").read_text()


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
