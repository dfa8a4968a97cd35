"""The t-test of every gadget, on `base` and on `masked`: python scripts/gadget_power.py --json FILE

The fixed set has secrets of all zeros. Each trace's outputs are checked against the gadget's formula.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha3_256
from pathlib import Path
from typing import Any

import numpy as np
import typer
from numpy.typing import NDArray

import vexsaber
from vexsaber import schemes
from vexsaber.api.programs import Program
from vexsaber.build.firmware import Sources, build_server
from vexsaber.kernels.masking import emit, gadgets
from vexsaber.kernels.masking.circuit import HIGH_SHIFT, Gadget, Place, Word
from vexsaber.kernels.masking.steps import divided
from vexsaber.measure.power.report import PowerReport
from vexsaber.reference.mlkem import Q as MLKEM_Q
from vexsaber.reference.saber import Q as SABER_Q
from vexsaber.soc import NAMED_SOCS, Soc
from vexsaber.support.paths import SW
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES

Lanes = NDArray[np.int64]
Flags = NDArray[np.bool_]

SOCS = NAMED_SOCS["base"], NAMED_SOCS["masked"]
FACTOR = 16  # the public argument, of the one gadget that has such
_RANK, _BLOCK_BYTES = 3, 32
_HASH_PROGRAM = SW / "apps" / "masked_hash.c"


def every_gadget(soc: Soc) -> Iterator[tuple[Gadget, int | None]]:
    """With the modulus of its pads. A sum of bits is long and all its columns are alike, so it has few."""
    size = 128 if soc.paired else 16
    yield from ((gadget, None) for gadget in gadgets.common_gadgets(_RANK))
    yield gadgets.toffoli(), None
    for name, etas, modulus in (("saber", (3, 4, 5), SABER_Q), ("mlkem", (2, 3), MLKEM_Q)):
        for eta in etas:
            yield gadgets.binomial(f"{name}_noise_eta_{eta}", eta, modulus, size), modulus
    yield gadgets.bit_sum("mask_decompress_message", [(MLKEM_Q + 1) // 2], MLKEM_Q, size), MLKEM_Q


def evaluated(gadget: Gadget, inputs: Mapping[Word, Lanes]) -> dict[Word, Lanes]:
    """Every word that a step makes, in signed lanes."""
    half = 1 << (gadget.lane_bits - 1)

    @cache
    def value(word: Word | int) -> Any:
        if isinstance(word, int) or word in inputs:
            return word if isinstance(word, int) else inputs[word]
        if word.operator == "public":
            return FACTOR
        x, y, *factor = map(value, word.operands)
        result = {
            "xor": lambda: x ^ y,
            "and": lambda: x & y,
            "add": lambda: x + y,
            "add multiple": lambda: x + y * factor[0],
            "mul": lambda: x * y,
            "high": lambda: x * y >> HIGH_SHIFT,
            "bit": lambda: -(x >> y & 1),
        }[word.operator]()
        return (result + half) % (2 * half) - half

    return {word: value(word) for step in divided(gadget) for word in step.made}


def shared_inputs(
    gadget: Gadget, modulus: int | None, rng: np.random.Generator, fixed: Flags
) -> dict[Word, Lanes]:
    """The n-th word of a family's first share and the n-th of its second are shares of one secret."""
    shape = len(fixed), 8 * gadget.size // gadget.lane_bits
    values: dict[Word, Lanes] = {}
    firsts: dict[int, list[Lanes]] = {}
    for word, place in sorted(gadget.inputs.items(), key=lambda item: item[0].members.pop().number):
        (member,) = word.members
        residues = modulus if modulus and modulus % 2 and word in gadget.pads else None
        values[word] = rng.integers(residues or 1 << (place.width or gadget.lane_bits), size=shape)
        if member.number == 0:
            firsts.setdefault(member.family, []).append(values[word])
        else:
            values[word] = firsts[member.family].pop(0) ^ values[word] * ~fixed[:, None]
    return values


def _as_bytes(gadget: Gadget, place: Place, lanes: Lanes) -> NDArray[np.uint8]:
    if not place.width:
        return lanes.astype(f"<u{gadget.lane_bits // 8}").view(np.uint8)
    bits = (lanes[:, :, None] >> np.arange(place.width) & 1).astype(np.uint8)
    return np.packbits(bits.reshape(len(lanes), -1), axis=1, bitorder="little")


def laid_out(gadget: Gadget, values: Mapping[Word, Lanes]) -> list[Any]:
    """The arguments of a call with these inputs."""
    runs = len(next(iter(values.values())))
    sizes = [0] * (gadget.named_arguments + bool(gadget.pads))
    for place in (gadget.inputs | gadget.outputs).values():
        sizes[place.argument] = max(sizes[place.argument], place.offset + gadget.size)
    arguments: list[Any] = [np.zeros((runs, size), np.uint8) if size else FACTOR for size in sizes]
    for word, place in gadget.inputs.items():
        content = _as_bytes(gadget, place, values[word])
        arguments[place.argument][:, place.offset : place.offset + content.shape[1]] = content
    scratch = sum(len(step.made) for step in divided(gadget)) * gadget.size
    return [*arguments, np.zeros((runs, emit.ZERO_BYTES + scratch), np.uint8), bytes(emit.ZERO_BYTES)]


def gives_its_formula(gadget: Gadget, inputs: Mapping[Word, Lanes], after: Sequence[Any]) -> bool:
    made, last = evaluated(gadget, inputs), {place: word for word, place in gadget.outputs.items()}
    return all(
        np.array_equal(
            after[place.argument][:, place.offset :][:, : gadget.size], _as_bytes(gadget, place, made[word])
        )
        for place, word in last.items()
    )


def assess(gadget: Gadget, modulus: int | None, soc: Soc, traces: int, order: int = 1) -> PowerReport:
    text = emit.compiled(soc.vector_unit, gadget, on_vectors=soc.has("bitfield") and gadget.size % 16 == 0)
    program = Program(build_server(Sources(generated={"gadget.S": text}), soc), None, DEFAULT_MAX_CYCLES)
    batches: dict[int, dict[Word, Lanes]] = {}

    def arguments(rng: np.random.Generator, fixed: Flags) -> list[Any]:
        inputs = shared_inputs(gadget, modulus, rng, fixed)
        made = laid_out(gadget, inputs)
        batches[id(made[0])] = inputs  # a rehearsal's two traces stay here, as they are not checked
        return made

    def check(before: Sequence[Any], after: Sequence[Any], _: object) -> bool:
        return gives_its_formula(gadget, batches.pop(id(before[0])), after)

    return program.power(gadget.name, arguments, traces=traces, order=order, check=check)


def assess_hash(soc: Soc, traces: int) -> PowerReport:
    """SHA3-256 of 32 bytes in shares: the unit's three shares, or else 24 rounds of gates."""
    saber = schemes.catalogue()["saber"]
    image = build_server(saber.library(soc, "masked") + Sources(files=[_HASH_PROGRAM]), soc)

    def arguments(rng: np.random.Generator, fixed: Flags) -> list[Any]:
        mask, secret, coins = rng.integers(256, size=(3, len(fixed), _BLOCK_BYTES), dtype=np.uint8)
        shares = np.stack([mask, mask ^ secret * ~fixed[:, None]], axis=1)
        return [np.zeros_like(shares), shares, coins]

    def check(_: object, after: Sequence[Any], __: object) -> bool:
        digests, secrets = (each[:, 0] ^ each[:, 1] for each in after[:2])
        return all(
            sha3_256(x.tobytes()).digest() == y.tobytes() for x, y in zip(secrets, digests, strict=True)
        )

    return Program(image, None, DEFAULT_MAX_CYCLES).power(
        "masked_hash", arguments, traces=traces, check=check
    )


def main(json: Path = typer.Option(), traces: int = typer.Option(100_000, min=500)) -> None:  # noqa: B008
    reports = []
    for soc in SOCS:
        reports += [assess(gadget, modulus, soc, traces) for gadget, modulus in every_gadget(soc)]
        # In software the hash is a hundred times as long, and is made of a gadget above.
        reports.append(assess_hash(soc, traces if soc.has_ours("shares") else traces // 50))
    has_leaked = any(report.leaks for report in reports)
    reports += [assess(gadgets.common_gadgets(_RANK)[0], None, soc, traces // 10, order=2) for soc in SOCS]
    print(*(report.describe(0 if report.order == 2 else None) for report in reports), sep="\n")
    vexsaber.save_results([report.row for report in reports], json)
    sys.exit(has_leaked or not all(report.leaks for report in reports[-len(SOCS) :]))


if __name__ == "__main__":
    typer.run(main)
