"""When an operation returns, no flip-flop and no memory of the SoC depends on a secret."""

import json
import random
import re
from dataclasses import replace

import pytest
from elftools.elf.elffile import ELFFile
from public_words import public_words, without
from support import (
    BASE,
    BEAT_CONFIGURATIONS,
    EVERYTHING,
    FIRMWARE,
    FULL,
    MASKED,
    PARTIAL,
    SCHEMES,
    WIDE,
    case,
)

from vexsaber.build.firmware import Sources, build_program
from vexsaber.soc import RAM_BASE, RUNGS
from vexsaber.targets import Simulator
from vexsaber.targets.trace import Kind
from vexsaber.verification.checks import recording

SMALLEST = ("lightsaber", "ml-kem-512", "ml-dsa-44")
RUNS = 3
COIN_BYTES = 128
COINS_SEED = 0

# These follow from which instructions ran, and from no data. docs/verification.md says why they may differ.
EXCUSED = re.compile(r"_(mcycle|minstret|tags_\d)$")
READ_REGISTER = re.compile(r"\.part_\d+_bank_\d_port\d$")
RAM_PART = re.compile(r"\.part_(\d+)$")


def callers_buffers(image):
    """Their offsets in RAM."""
    with image.elf.open("rb") as stream:
        (symbol,) = ELFFile(stream).get_section_by_name(".symtab").get_symbol_by_name("buffers")
    start = symbol["st_value"] - RAM_BASE
    return range(start, start + symbol["st_size"])


def with_ram_in_order(state):
    """The same state, with one entry in place of the RAM's parts."""
    parts = {int(found[1]): name for name in state if (found := RAM_PART.search(name))}
    ram = bytearray(b"".join(state[parts[number]] for number in sorted(parts)))
    return {"ram": ram} | {name: value for name, value in state.items() if name not in parts.values()}


def states(scheme, image, hardware, coins, folder):
    """After each operation, every state element by name, without the caller's buffers and what is public.

    A read register of the RAM that shows such a word is left out too.
    """
    buffers, dump = callers_buffers(image), folder / "states.json"
    with_coins = replace(image, segments=[*image.segments, (RAM_BASE + buffers.start, coins)])
    assert Simulator(hardware, plusargs=(f"+states={dump}",)).run(with_coins, print) == 0
    for line in dump.read_text().splitlines():
        state = with_ram_in_order({name: bytes.fromhex(value) for name, value in json.loads(line).items()})
        assert state["ram"].startswith(coins, buffers.start)
        callers = {bytes(state["ram"][at : at + 4]) for at in buffers[::4]}
        public = public_words(scheme, state["ram"][buffers.start + COIN_BYTES :])
        for name in [*filter(READ_REGISTER.search, state)]:
            if state[name] in callers | public:
                del state[name]
        state["ram"][buffers.start : buffers.stop] = bytes(len(buffers))
        ram = bytearray(without(public, state["ram"]))
        for address, contents in image.segments:  # an instruction may equal a public word by chance
            loaded = slice(address - RAM_BASE, address - RAM_BASE + len(contents))
            ram[loaded] = state["ram"][loaded]
        yield state | {"ram": ram}


def leftovers(scheme, soc, library, folder, hardware=None, defines=()):
    """For each operation, the state elements that differ between runs with other secrets."""
    program = scheme.headers(soc) + Sources(files=[FIRMWARE / "operations.c"], defines=defines)
    image = build_program([program, library], soc)
    coins = (random.Random(run).randbytes(COIN_BYTES) for run in range(RUNS))
    runs = [[*states(scheme, image, hardware or soc, each, folder)] for each in coins]
    return [
        {name for other in others for name in first.keys() & other.keys() if other[name] != first[name]}
        for first, *others in zip(*runs, strict=True)
    ]


def builds():
    """A scheme and its implementation, the SoC that its firmware is for, and the hardware that runs it.

    A simulator takes half a minute to build, so most are those that other tests need too.
    """
    for name in SMALLEST:
        for soc in RUNGS.values():
            yield case(name, None, soc, soc, slow=soc != FULL)
    for name in ("saber", "ml-kem-768", "ml-dsa-44"):
        for soc in RUNGS.values() if name == "ml-dsa-44" else (BASE, FULL):
            yield case(name, "lean", soc, soc, slow=soc != FULL)
    # Saber wipes most of its memory by itself on the Toeplitz unit, in a way that depends on the rank.
    for name, soc in (("saber", FULL), ("saber", WIDE), ("firesaber", FULL), ("saber-plus", FULL)):
        yield case(name, None, soc, soc, slow=True)
    yield case("firesaber", None, FULL.with_settings(["binomial=off"]), FULL, slow=True)
    # Without `butterfly` the register file has other ports, so that needs hardware of its own.
    for soc in (
        *PARTIAL,
        WIDE,
        FULL.with_settings(["butterfly=off"]),
        BASE.with_settings(["zbb=on", "zbkb=on"]),
    ):
        yield case("ml-kem-512", None, soc, soc, slow=True)
    for soc in (soc for soc in BEAT_CONFIGURATIONS if soc != EVERYTHING):
        # Beats and overlap change only the kernels' schedule, so one other schedule is enough.
        built_for = soc if (soc.beats, soc.overlap) == (1, False) else FULL
        yield case("ml-kem-512", None, built_for, soc, slow=True)
    for group in sorted(FULL.groups - {"butterfly"}):
        yield case("ml-kem-512", None, FULL.with_settings([f"{group}=off"]), FULL, slow=True)


@pytest.mark.parametrize(("name", "impl", "soc", "hardware"), [*builds()])
def test_no_state_depends_on_a_secret(name, impl, soc, hardware, tmp_path):
    scheme = SCHEMES[name]
    found = leftovers(scheme, soc, scheme.library(soc, impl), tmp_path, hardware)
    assert len(found) == (2 if name.startswith("ml-dsa") else 3)
    assert not {name for names in found for name in names if not EXCUSED.search(name)}


@pytest.mark.parametrize(
    ("name", "soc"), [case(name, soc, slow=True) for name in SMALLEST[:2] for soc in (BASE, FULL, MASKED)]
)
def test_nor_on_a_share_or_a_mask(name, soc, tmp_path):
    scheme = SCHEMES[name]
    found = leftovers(scheme, soc, scheme.library(soc, "masked"), tmp_path, defines=["MASKED"])
    assert len(found) == 5
    assert not {name for names in found for name in names if not EXCUSED.search(name)}


def test_a_wipe_of_one_copy_of_the_registers_is_noticed(tmp_path):
    """Instructions can no longer see the other copies, but they are still in the chip."""
    scheme = SCHEMES["ml-kem-512"]
    library = scheme.library(FULL)
    (wipe,) = (file for file in library.files if file.name == "wipe_traces.S")
    without_loads = re.sub(r"^ *ACCESS\(vld, .*", "", wipe.read_text(), flags=re.MULTILINE)
    faulty = replace(library, files=[file for file in library.files if file != wipe])
    faulty += Sources(generated={wipe.name: without_loads})
    for names in leftovers(scheme, FULL, faulty, tmp_path):
        assert any("copies_0" in name for name in names)


def public_outputs(scheme, buffers):
    """The addresses of the public key, and of the ciphertext or signature, as operations.c lays them out."""
    sizes, pk = scheme.sizes, RAM_BASE + buffers.start + COIN_BYTES
    last = sizes.get("CRYPTO_CIPHERTEXTBYTES") or sizes["CRYPTO_BYTES"]
    end = RAM_BASE + buffers.stop - -last % 4
    return range(pk, pk + sizes["CRYPTO_PUBLICKEYBYTES"]), range(end - last, end)


@pytest.mark.parametrize(
    ("name", "soc", "impl"),
    [
        *(case(name, FULL, impl) for name in SMALLEST for impl in (None, "lean")),
        *(case(name, RUNGS["vector"], None, slow=True) for name in SMALLEST),
        *(case(name, RUNGS["base"], None, slow=True) for name in SMALLEST),
    ],
)
def test_a_public_output_only_ever_holds_zeros_or_its_last_bytes(name, soc, impl):
    """So a reset or another task finds no secret there. These coins make signing reject a z."""
    scheme = SCHEMES[name]
    program = replace(scheme.headers(soc, impl), files=[FIRMWARE / "operations.c"])
    image = build_program([program, scheme.library(soc, impl)], soc)
    buffers = callers_buffers(image)
    coins = RAM_BASE + buffers.start, random.Random(COINS_SEED).randbytes(COIN_BYTES)
    stored = {address: [] for addresses in public_outputs(scheme, buffers) for address in addresses}
    with recording(Simulator(soc), Kind.BANK) as (traced, events):
        assert traced.run(replace(image, segments=[*image.segments, coins]), print) == 0
        for event in events():
            if event.flags and event.a in stored:
                for byte in (n for n in range(4) if event.flags >> n & 1):
                    stored[event.a + byte].append(event.b >> 8 * byte & 0xFF)
    assert all(stored.values())
    assert [hex(address) for address, values in stored.items() if {*values} - {0, values[-1]}] == []
