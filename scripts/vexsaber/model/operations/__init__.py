"""What each custom instruction does: one function each, named after its mnemonic.

`vldb.h` is `vldb_h` if that exists, else `vldb`. Positional parameters are the source operands in the
order of `isa.toml`: a scalar register as an unsigned word, a vector as signed `Lanes`, an immediate or
a group of registers as its number. Keyword-only parameters ask for more: `n`, the lane width; `pc`; a
custom CSR by name; or `m`, the whole `State`. A function returns its one result, or several by name,
which are written in that order. Results wrap to the width of their destination.

An extension's model.py holds functions of the same kind.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from vexsaber.isa import table
from vexsaber.support.errors import InputError


@cache
def find(isa: table.Isa, row: table.Instruction) -> Callable[..., Any]:
    """The model of `row`, from the folder that defines it. A paired instruction has its plain form's."""
    folder, row = isa.origin(row), row.plain or row
    for name in (row.name.replace(".", "_"), row.stem):
        for module in folder.models():
            function: Callable[..., Any] | None = getattr(module, name, None)
            # One that the module only imported, such as `signed`, is not meant.
            if callable(function) and function.__module__.startswith(folder.model_package):
                return function
    raise InputError(f"{row.name} has no model: write a function {row.stem} in {folder.model}")
