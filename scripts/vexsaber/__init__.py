"""VexSaber: a workbench for lattice cryptography on a small RISC-V SoC. docs/python.md describes this API."""

import importlib

# Each name is imported when it is first used, so that importing one module of ours does not load them all.
# __init__.pyi gives type checkers the same list.
_HOMES = {
    "use_extensions": "vexsaber.api.measuring",
    "choose_soc": "vexsaber.api.measuring",
    "bench": "vexsaber.api.measuring",
    "kat": "vexsaber.api.measuring",
    "KatReport": "vexsaber.measure.known_answers",
    "leaks": "vexsaber.api.measuring",
    "LeakReport": "vexsaber.measure.leaks",
    "power": "vexsaber.api.measuring",
    "PowerReport": "vexsaber.measure.power.report",
    "synth": "vexsaber.api.measuring",
    "load_results": "vexsaber.api.result_files",
    "save_results": "vexsaber.api.result_files",
    "run": "vexsaber.api.programs",
    "ProgramRun": "vexsaber.api.programs",
    "build_program": "vexsaber.api.programs",
    "Program": "vexsaber.api.programs",
    "Out": "vexsaber.targets",
    "Call": "vexsaber.targets",
    "Soc": "vexsaber.soc",
    "CycleRow": "vexsaber.results",
    "AreaRow": "vexsaber.results",
    "PowerRow": "vexsaber.results",
    "InputError": "vexsaber.support.errors",
    "ResultError": "vexsaber.support.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'vexsaber' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
