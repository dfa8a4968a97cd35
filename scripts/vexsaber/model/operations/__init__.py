"""What each custom instruction does: one function each, named after its mnemonic.

`vldb.h` is `vldb_h` if that exists, else `vldb`. Positional parameters are the source operands in the
order of `isa.toml`: a scalar register as an unsigned word, a vector as signed `Lanes`, an immediate or
a group of registers as its number. Keyword-only parameters ask for more: `n`, the lane width; `pc`; a
custom CSR by name; or `m`, the whole `State`. A function returns its one result, or several by name,
which are written in that order. Results wrap to the width of their destination.

An extension's model.py holds functions of the same kind. They may also ask for a parameter by name, and
for `state`, their group's instance of the file's class `State`.
"""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from vexsaber.extensions import Extension
from vexsaber.isa import table
from vexsaber.support.errors import InputError


class NoModel(InputError):
    """An instruction that has none yet can still run on the RTL."""


@cache
def find(isa: table.Isa, row: table.Instruction) -> Callable[..., Any]:
    """The model of `row`, from the folder that defines it. A paired instruction has its plain form's."""
    folder, row = isa.origin(row), row.plain or row
    for name in (row.name.replace(".", "_"), row.stem):
        if function := _defined(folder, name):
            return function
    raise NoModel(f"{row.name} has no model: write a function {row.stem} in {folder.model}")


@cache
def state_after_reset(isa: table.Isa, row: table.Instruction) -> Callable[[], object]:
    """Makes the state that `row` works on. The class may ask for parameters by name."""
    folder = isa.origin(row)
    if not (state := _defined(folder, "State")):
        raise InputError(f"the model of {row.name} asks for `state`: write a class State in {folder.model}")
    wanted = inspect.signature(state).parameters
    return partial(
        state, **{name: value for name, value in isa.parameters_of(folder).items() if name in wanted}
    )


def _defined(folder: Extension, name: str) -> Callable[..., Any] | None:
    for module in folder.models():
        function: Callable[..., Any] | None = getattr(module, name, None)
        # One that the module only imported, such as `signed`, is not meant.
        if callable(function) and function.__module__.startswith(folder.model_package):
            return function
    return None
