"""Whole schemes on the SoC, against the references."""

import cocotb

from vexsaber import schemes
from vexsaber.verification.bench import Bench, soc_under_test

SABER_SETS = ("lightsaber", "saber", "firesaber")
MLKEM_SETS = ("ml-kem-512", "ml-kem-768", "ml-kem-1024")
MLDSA_SETS = ("ml-dsa-44", "ml-dsa-65", "ml-dsa-87")
MOST_CYCLES = 50_000_000  # enough for a schoolbook multiplier
# `exercise` tries an invalid ciphertext or signature with its first seed only.
SEED_WITH_REJECTION = 0


def from_extensions():
    """Each extension's implementations that the SoC can run, with the first scheme that has it."""
    found, soc = {}, soc_under_test()
    for scheme in schemes.catalogue().values():
        for name, implementation in scheme.implementations(soc).items():
            if any(implementation.folder.is_relative_to(folder.root) for folder in soc.path.extensions):
                found.setdefault(implementation.folder, cocotb.Param((scheme, name), f"{scheme.name}:{name}"))
    return list(found.values())


async def exercise(dut, scheme, implementation=None):
    bench = Bench(dut, MOST_CYCLES)
    image = scheme.image(bench.soc, implementation)
    calls = await bench.serve(image, lambda session: scheme.exercise(session, SEED_WITH_REJECTION))
    for operation, call in calls.items():
        cocotb.log.info(f"{scheme.name} {operation} takes {call.cycles} cycles")


@cocotb.test()
@cocotb.parametrize(name=SABER_SETS)
async def saber(dut, name):
    """The first official known answer, then the rejection of a damaged ciphertext."""
    await exercise(dut, schemes.catalogue()[name])


@cocotb.test()
@cocotb.parametrize(name=[cocotb.Param(name, name) for name in MLKEM_SETS])
async def mlkem(dut, name):
    """One exchange, then the rejection of a damaged ciphertext."""
    await exercise(dut, schemes.catalogue()[name])


@cocotb.test()
@cocotb.parametrize(name=[cocotb.Param(name, name) for name in MLDSA_SETS])
async def mldsa(dut, name):
    """One key and signature, then its rejection for another message."""
    await exercise(dut, schemes.catalogue()[name])


@cocotb.test()
@cocotb.parametrize(of=from_extensions())
async def implementation(dut, of):
    await exercise(dut, *of)
