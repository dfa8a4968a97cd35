"""What the regression tells the tests that run inside a simulator, and what they leave for it."""

import os
from functools import cache

from vexsaber import extensions
from vexsaber.soc import NAMED_SOCS, Soc
from vexsaber.support.errors import InputError

HITS_FILE = "hits.jsonl"  # in the simulator's working folder: the functional coverage of each program

_RUNG, _SETTINGS = "VEXSABER_BENCH_RUNG", "VEXSABER_BENCH_SETTINGS"


def environment_for(soc: Soc) -> dict[str, str]:
    return {_RUNG: soc.name, _SETTINGS: soc.settings, extensions.VARIABLE: os.pathsep.join(soc.path.roots)}


@cache
def soc_under_test() -> Soc:
    """It is known while a test module is imported, so a test can be parametrized by it."""
    if _RUNG not in os.environ:
        raise InputError("cocotb tests are run by `vexsaber verify`, which chooses their SoC")
    rung = NAMED_SOCS[os.environ[_RUNG]].on(extensions.current())
    return rung.with_settings(filter(None, os.environ[_SETTINGS].split(",")))
