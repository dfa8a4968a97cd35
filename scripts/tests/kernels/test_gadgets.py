"""Each gadget's formula over its whole domain, what its steps see, and its compiled code."""

import re
from collections import Counter

import numpy as np
import pytest
from support import BASE, FULL, MASKED, case

import gadget_power
from gadget_power import evaluated
from vexsaber.build.firmware import Sources, build_server
from vexsaber.kernels.compiler.program import KernelError
from vexsaber.kernels.masking import emit, gadgets
from vexsaber.kernels.masking.circuit import Gadget, Place
from vexsaber.kernels.masking.steps import divided
from vexsaber.targets import Emulator, InOut

PLANE = 32
SABER_Q, MLKEM_Q = 8192, 3329


def truth_table(gadget):
    """Every value of one bit of each input. It is bit 4, so that a public factor of 16 brings bit 0 there."""
    cases = np.arange(1 << len(gadget.inputs))
    inputs = {word: -(cases >> number & 1) for number, word in enumerate(gadget.inputs)}
    return inputs, {word: value >> 4 & 1 for word, value in (inputs | evaluated(gadget, inputs)).items()}


class Bits:
    """The truth table by the places of a gadget's arguments."""

    def __init__(self, gadget):
        _, self.values = truth_table(gadget)
        self._before, self._after = (
            {place: word for word, place in each.items()} for each in (gadget.inputs, gadget.outputs)
        )

    def given(self, *places):
        return np.bitwise_xor.reduce([self.values[self._before[Place(*place)]] for place in places])

    def made(self, *places):
        return np.bitwise_xor.reduce([self.values[self._after[Place(*place)]] for place in places])


def of_toffoli():
    bits = Bits(gadget := gadgets.toffoli())
    z, x, y = (bits.given([n], [n + 1]) for n in (0, 2, 4))
    return gadget, bits, [z, x, y], [(bits.made([0], [1]), z ^ (1 - x) & y)]


def of_conjunction():
    bits = Bits(gadget := gadgets.conjunction(PLANE))
    x, y = (bits.given([n], [n, PLANE]) for n in (0, 1))
    return gadget, bits, [x, y], [(bits.made([0], [0, PLANE]), x & y)]


def of_adder(make, sums, bit):
    """The shares of an addend are the addends of a secret, so they count as one only together."""
    bits = Bits(gadget := make("adder", PLANE, sums, PLANE))
    firsts, b = [bits.given([2, n * 16 * PLANE]) for n in range(sums)], bits.given([3])
    shares = [(n * PLANE, (sums + n) * PLANE) for n in range(sums)]
    carries = [bits.given([1, one], [1, other]) for one, other in shares]
    results = [
        (bits.made([0, one], [0, other]), a + b + carry >> bit & 1)
        for (one, other), a, carry in zip(shares, firsts, carries, strict=True)
    ]
    return gadget, bits, [*(a ^ b for a in firsts), *carries], results


BITWISE = {
    "toffoli": of_toffoli,
    "conjunction": of_conjunction,
    "carry": lambda: of_adder(gadgets.carry, 1, bit=1),
    "top bit": lambda: of_adder(gadgets.top_bit, 1, bit=0),
}


def views(words, values, among):
    return Counter(zip(*(values[word][among].tolist() for word in words), strict=True))


@pytest.mark.parametrize("name", BITWISE)
def test_a_bitwise_gadget_is_right_and_no_step_sees_a_secret(name):
    gadget, bits, secrets, results = BITWISE[name]()
    assert all(np.array_equal(made, wanted) for made, wanted in results)
    secret = sum(bit << number for number, bit in enumerate(secrets))
    for step in divided(gadget):
        first, *others = (views(step.loaded + step.made, bits.values, secret == each) for each in set(secret))
        assert others and all(other == first for other in others)


@pytest.mark.parametrize(("make", "bit"), [(gadgets.carry, 1), (gadgets.top_bit, 0)])
def test_two_sums_are_right_too(make, bit):
    *_, results = of_adder(make, 2, bit)
    assert [np.array_equal(made, wanted) for made, wanted in results] == [True, True]


@pytest.mark.parametrize("name", BITWISE)
def test_either_share_of_a_result_is_uniform_whatever_the_secrets(name):
    gadget, bits, secrets, _ = BITWISE[name]()
    secret = sum(bit << number for number, bit in enumerate(secrets))
    for word in gadget.outputs:
        assert all(bits.values[word][secret == each].mean() == 0.5 for each in set(secret))


def test_toffoli_permutes_its_shares():
    gadget, bits, *_ = of_toffoli()
    after = [bits.made([0]), bits.made([1]), *(bits.given([n]) for n in range(2, 6))]
    assert len(set(zip(*after, strict=True))) == 1 << len(gadget.inputs)


def bit_sum_of(weights, modulus, first, second, pads):
    gadget = gadgets.bit_sum("sum", weights, modulus)
    sides = [word for word in gadget.inputs if word not in gadget.pads]
    inputs = dict(zip([*sides, *gadget.pads], [first, second, *pads], strict=True))
    return gadget, inputs | evaluated(gadget, inputs)


@pytest.mark.parametrize(
    ("weights", "modulus"),
    [
        *(([1] * eta + [-1] * eta, SABER_Q) for eta in (3, 4, 5)),
        *(([1] * eta + [-1] * eta, MLKEM_Q) for eta in (2, 3)),
        ([1665], MLKEM_Q),
    ],
)
def test_a_sum_of_bits_is_right_for_all_shares_with_random_and_extreme_pads(weights, modulus):
    width, rng = len(weights), np.random.default_rng(0)
    first, second = divmod(np.arange(max(1 << 2 * width, 1 << 18)) % (1 << 2 * width), 1 << width)
    bound = modulus if modulus % 2 else 1 << 16
    extremes = np.array([0, bound - 1, bound - abs(weights[0]), bound - abs(weights[0]) - 1])
    pads = np.where(
        rng.random(len(first)) < 0.5,
        rng.integers(bound, size=(width, len(first))),
        rng.choice(extremes, (width, len(first))),
    )
    gadget, values = bit_sum_of(weights, modulus, first, second, pads)
    shares = [values[word] for word in gadget.outputs]
    wanted = sum(weight * ((first ^ second) >> number & 1) for number, weight in enumerate(weights))
    assert not np.any((sum(shares) - wanted) % modulus)
    assert modulus == SABER_Q or np.abs(shares).max() < modulus


@pytest.mark.parametrize(("weight", "modulus"), [(1, SABER_Q), (-1, SABER_Q), (1, MLKEM_Q), (1665, MLKEM_Q)])
def test_no_step_of_one_bits_conversion_sees_that_bit(weight, modulus):
    """Over every pad. The bits of a sum have a pad each."""
    cases = np.arange(4 * (modulus if modulus % 2 else 1 << 16))
    first, second = cases & 1, cases >> 1 & 1
    gadget, values = bit_sum_of([weight], modulus, first, second, [cases >> 2])
    for step in divided(gadget):
        zero, one = (views(step.loaded + step.made, values, first ^ second == bit) for bit in (0, 1))
        assert zero == one


def joins_shares(g, out, x0, x1):
    g.store(out, x0 ^ x1)


def joins_a_pad_with_what_it_hides(g, out, x0, _):
    pad = g.pad()
    g.store(out, pad.hide(x0) & pad)


def hides_with_an_older_pad(g, out, x0, _):
    older, newer = g.pad(), g.pad()
    g.store(out, older.hide(newer.hide(x0)))


def hides_with_a_product(g, out, x0, x1):
    g.store(out, (g.pad() & x0).hide(x1))


def overwrites_one_share_with_the_other(g, _, x0, x1):
    g.store(g.inputs[x0], ~x1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (joins_shares, "combines both shares"),
        (joins_a_pad_with_what_it_hides, "a pad with what it hides"),
        (hides_with_an_older_pad, "from older shares"),
        (hides_with_a_product, "can hide a word"),
        (overwrites_one_share_with_the_other, "another of its family"),
    ],
)
def test_an_unsound_formula_is_refused(body, message):
    g = Gadget("unsound", PLANE)
    out, *places = g.arguments(3)
    with pytest.raises(KernelError, match=message):
        body(g, out, *g.shares(*places))
        divided(g)


def copies(size):
    g = Gadget("copies", size)
    out, x = g.arguments(2)
    (x0, x1), pad = g.shares(x, x + size), g.pad()
    hidden = pad.hide(x0)
    for slot, word in enumerate([hidden, hidden, pad, x1]):
        g.store(out + slot * size, word)
    return g


@pytest.mark.parametrize("soc", [BASE, MASKED], ids=lambda soc: soc.name)
def test_an_input_or_a_stored_word_can_be_stored(soc):
    text = emit.compiled(soc.vector_unit, copies(64), on_vectors=soc.has("bitfield"))
    x0, x1, pad = np.random.default_rng(0).integers(256, size=(3, 64), dtype=np.uint8)
    arguments = bytes(256), bytes([*x0, *x1]), bytes(pad), bytes(256), bytes(32)
    with Emulator(soc).start(build_server(Sources(generated={"gadget.S": text}), soc)) as session:
        call = session.call("copies", *map(InOut, arguments))
    assert call.outputs[0] == bytes([*x0 ^ pad, *x0 ^ pad, *pad, *x1])


@pytest.mark.parametrize("soc", [case(FULL, slow=True), case(MASKED)])
def test_the_pointers_to_the_zeros_stay_in_their_registers_when_others_spill(soc):
    text = emit.compiled(soc.vector_unit, gadgets.binomial("noise", 5, 1 << 13), on_vectors=True)
    assert re.search(r"sw [at]\d, \d+\(sp\)", text), "nothing spills"
    assert re.findall(r"^ +(?:lw|lui|add|addi) a[56],.*", text, re.MULTILINE) == []


@pytest.mark.parametrize(("soc", "size"), [(BASE, 6), (BASE, 0), (MASKED, 48), (MASKED, 16)])
def test_a_size_that_is_not_whole_registers_is_refused(soc, size):
    with pytest.raises(KernelError, match="must be a multiple of"):
        emit.compiled(soc.vector_unit, copies(size), on_vectors=soc.has("bitfield"))


@pytest.mark.parametrize("soc", [case(BASE), case(FULL, slow=True), case(MASKED, slow=True)])
def test_each_compiled_gadget_gives_its_formula_and_does_not_leak(soc):
    reports = [gadget_power.assess(*each, soc, traces=1000) for each in gadget_power.every_gadget(soc)]
    assert len(reports) == 12 and [str(report) for report in reports if report.leaks] == []


@pytest.mark.parametrize("soc", [case(BASE), case(MASKED, slow=True)])
def test_it_leaks_at_second_order_and_without_the_compilers_clearing(soc, monkeypatch):
    """In a gadget of one column, each step follows directly on the other shares of the same bits."""
    size = PLANE if soc.paired else 4
    gadget = gadgets.top_bit("one_column", size, 1, size)
    assert [gadget_power.assess(gadget, None, soc, 3000, order).leaks for order in (1, 2)] == [False, True]
    for kernel in (emit._GadgetKernel, emit._VectorGadgetKernel):
        monkeypatch.setattr(kernel, "_clearing", lambda *_: [])
    assert gadget_power.assess(gadget, None, soc, 3000).leaks


@pytest.mark.slow
def test_the_hash_on_the_units_shares_does_not_leak():
    assert not gadget_power.assess_hash(MASKED, traces=2000).leaks
