"""The options that say how to build and check a user's code, which several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from vexsaber.schemes.outside.listing import idle_patterns
from vexsaber.schemes.outside.settings import chosen_code
from vexsaber.support.console import err, printable


def _several(kind: type, metavar: str, text: str) -> object:
    return Annotated[list[kind] | None, Option(metavar=metavar, help=text)]  # type: ignore[valid-type]


def _one(kind: type, metavar: str, text: str) -> object:
    return Annotated[kind | None, Option(metavar=metavar, help=text)]


_BUILDING = {
    "impl_dir": _several(Path, "DIR", "A folder of your code, or a .toml file that lists some."),
    "define": _several(str, "NAME[=VALUE]", "A macro for your code."),
    "include": _several(Path, "DIR", "A folder with more of its headers, and of their sources."),
    "source": _several(Path, "FILE", "One more source of the folder."),
    "exclude": _several(str, "GLOB", "Files or subfolders to leave out."),
    "cflags": _several(str, "FLAGS", "Compiler flags, which follow ours."),
    "compiler": _one(str, "NAME", "gcc, clang, or the path of either. [default: gcc]"),
    "keccak": _one(str, "ours|theirs", "Whose Keccak a folder uses. [default: its own, if it has one]"),
}
_CHECKING = {
    "header": _one(Path, "FILE", "The folder's header with its sizes, if another is found."),
    "function": _several(str, "OP=NAME", "The folder's keygen, encaps, decaps, sign or verify."),
    "reference": _one(Path, "DIR", "For --scheme any: portable code to check against."),
    "rsp": _one(Path, "FILE", "For --scheme any: NIST's known answers to check against."),
    "op": _several(str, "NAMES", "For --scheme any: run only these operations."),
}

Command = Callable[..., None]


def for_schemes(command: Command) -> Command:
    """Puts the options in the place of the command's parameter `code`, which gets what they come to."""
    return _with_options(command, _BUILDING | _CHECKING)


def for_programs(command: Command) -> Command:
    """Likewise, without those that find and check a scheme."""
    return _with_options(command, _BUILDING)


def _with_options(command: Command, offered: dict[str, object]) -> Command:
    """An option that the command has itself stays its own."""
    signature = inspect.signature(command)
    options = {name: each for name, each in offered.items() if name not in signature.parameters}

    @functools.wraps(command)
    def with_code(**given: Any) -> None:
        chosen = {name: given.pop(name) for name in options}
        code = chosen_code(is_for_program=bool(given.get("files")), **chosen)
        for pattern in idle_patterns(code.folders):
            err.print(printable(f"warning: --exclude {pattern} matches no file or subfolder"))
        command(**given, code=code)

    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in options.items()
    ]
    parameters = [*(each for each in signature.parameters.values() if each.name != "code"), *added]
    with_code.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_code.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_code
