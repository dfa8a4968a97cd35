"""Find the cocotb tests in the `cocotb_tests` of each folder on the search path.

A module's tests run on the SoC, unless its TOPLEVEL names another Verilog module. They are left out
if the SoC lacks one of its GROUPS, which by default are those of its extension.

Each folder's modules are imported in a process of their own, since two folders may use one name.
"""

import importlib
import json
import os
import sys
import tempfile
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from vexsaber.extensions import PROJECT, Extension
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError
from vexsaber.support.steps import run_step
from vexsaber.verification.settings import environment_for


@dataclass(frozen=True)
class Test:
    """One test function, which gets a simulation to itself. Its cases are its parametrizations."""

    folder: Extension
    module: str
    function: str
    top: str
    cases: tuple[str, ...]  # as cocotb names them, without the module
    left_out: str  # why it does not run, or nothing

    @property
    def suite(self) -> str:
        return self.module if self.folder == PROJECT else f"{self.folder.name}.{self.module}"

    @property
    def name(self) -> str:
        return f"{self.suite}.{self.function}"


def tests_folder(folder: Extension) -> Path:
    return folder.root / "cocotb_tests"


def python_environment(folder: Extension, soc: Soc) -> dict[str, str]:
    """For a process that imports the folder's tests. A shell's own cocotb settings must not choose them."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("COCOTB_")}
    path = [tests_folder(folder), *(Path(entry).absolute() for entry in sys.path)]
    return {
        **inherited,
        **environment_for(soc),
        "PYTHONPATH": os.pathsep.join(map(str, path)),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
    }


def discover(soc: Soc) -> list[Test]:
    return [test for folder in soc.path.folders for test in _tests_of(folder, soc)]


def _tests_of(folder: Extension, soc: Soc) -> Iterator[Test]:
    modules = _modules(tests_folder(folder))
    if not modules and folder != PROJECT:
        return
    found = _inspect_apart(folder, soc, list(modules))
    if "error" in found:
        raise InputError(found["error"])
    if not any(each["tests"] for each in found["modules"].values()):
        raise InputError(f"{tests_folder(folder)} has no test. Mark each with @cocotb.test().")

    isa = soc.isa
    own_groups = [group for group in isa.groups if isa.origins["groups", group] == folder]
    for module, description in found["modules"].items():
        if not description["tests"] and modules[module].stem.lower().startswith("test"):
            raise InputError(f"{modules[module]} has no test. Mark each with @cocotb.test().")
        groups = description["groups"]
        if groups is None:
            groups = [] if folder == PROJECT else own_groups
        if unknown := [group for group in groups if group not in isa.groups]:
            raise InputError(f"{modules[module]}: GROUPS has {unknown[0]!r}, which is no group")
        lacking = [f"{group} is off" for group in groups if not soc.has(group)]
        for function, test in description["tests"].items():
            reasons = ["marked to be skipped"] if test["skip"] else lacking
            yield Test(folder, module, function, description["top"], tuple(test["cases"]), ", ".join(reasons))


def _modules(tests: Path) -> dict[str, Path]:
    modules = {}
    for file in sorted(tests.rglob("*.py")):
        parts = file.relative_to(tests).with_suffix("").parts
        if parts[-1] == "conftest" or any(part.startswith((".", "_")) for part in parts):
            continue
        if parts[0] in sys.stdlib_module_names or any(mark in part for part in parts for mark in ".,"):
            raise InputError(f"rename {file}: Python cannot import it, or has a module of that name")
        modules[".".join(parts)] = file
    return modules


def _inspect_apart(folder: Extension, soc: Soc, modules: list[str]) -> Any:
    with tempfile.TemporaryDirectory() as work:
        answer = Path(work, "tests.json")
        command = [sys.executable, "-m", __name__, str(answer), str(tests_folder(folder)), *modules]
        title = f"Reading {tests_folder(folder)}"
        run_step(title, command, cwd=Path(work), env=python_environment(folder, soc))
        return json.loads(answer.read_text())


def _describe(module: ModuleType) -> dict[str, object]:
    from cocotb.regression import Test as Case  # slow to import, and only this process needs it
    from cocotb.regression import TestGenerator

    tests: dict[str, dict[str, Any]] = {}
    for member in vars(module).values():
        # A test that is imported from another module runs there.
        if isinstance(member, Case | TestGenerator) and member.module == module.__name__:
            for case in member.generate_tests() if isinstance(member, TestGenerator) else [member]:
                test = tests.setdefault(case.name.partition("/")[0], {"cases": [], "skip": case.skip})
                test["cases"].append(case.name)
    groups = getattr(module, "GROUPS", None)
    return {
        "top": str(getattr(module, "TOPLEVEL", "Soc")),
        "groups": [groups] if isinstance(groups, str) else groups and [*map(str, groups)],
        "tests": tests,
    }


def _inspect(tests: str, modules: list[str]) -> dict[str, object]:
    described = {}
    for name in modules:
        try:
            described[name] = _describe(importlib.import_module(name))
        except SyntaxError as error:
            return {"error": f"{error.filename}:{error.lineno}: {error.msg}"}
        except (Exception, SystemExit) as error:
            frames = [each for each in traceback.extract_tb(error.__traceback__) if tests in each.filename]
            place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else f"{name} in {tests}"
            return {"error": f"{place}: {type(error).__name__}: {error}"}
    return {"modules": described}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(_inspect(sys.argv[2], sys.argv[3:])))
