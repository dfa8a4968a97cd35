"""From the names that a user gives, to a command or to the Python API, to what they stand for.

Here a SoC gets the current search path, with its files as they are now, so that a result's digests are true.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from vexsaber import extensions, schemes
from vexsaber.fpga.boards import BOARDS, DEFAULT_BOARD, LARGER_BOARD, Board
from vexsaber.schemes.base import Scheme
from vexsaber.soc import NAMED_SOCS, RUNGS, Soc
from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError

Named = TypeVar("Named")
Names = str | Sequence[str] | None
Socs = str | Soc | Sequence[str | Soc] | None


def split(values: Names) -> list[str]:
    """A list of names and one comma-separated string mean the same."""
    given = [values] if isinstance(values, str) else values or []
    names = [name.strip().lower() for value in given for name in value.split(",") if name.strip()]
    if given and not names:
        raise InputError("an option was given an empty list")
    return list(dict.fromkeys(names))


def one_of(kind: str, choices: Mapping[str, Named], name: str) -> Named:
    if (key := name.strip().lower()) not in choices:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")
    return choices[key]


def _several(kind: str, choices: Mapping[str, Named], names: Sequence[str]) -> list[Named]:
    return list(choices.values()) if "all" in names else [one_of(kind, choices, name) for name in names]


def chosen_schemes(names: Names) -> list[Scheme]:
    return _several("scheme", schemes.catalogue(extensions.reread()), split(names) or ["saber"])


def _named_socs(names: Sequence[str]) -> list[Soc]:
    """`all` is the ladder, so `wide` must be named beside it."""
    named = [one_of("SoC", NAMED_SOCS, name) for name in names if name != "all"]
    return [*RUNGS.values(), *named] if "all" in names else named


def _settings(given: Names) -> list[str]:
    """Settings apply in order, so of two values for one key only the last counts."""
    settings: dict[str, str] = {}
    for setting in split(given):
        key, _, value = (part.strip() for part in setting.partition("="))
        if (first := settings.setdefault(key, value)) != value:
            problem = f"--set gives {key} both {first} and {value}"
            err.print(printable(f"warning: {problem}. Only the last counts; `sweep` measures several."))
    return split(given)


def chosen_socs(given: Socs, settings: Names, default: str = "all") -> list[Soc]:
    listed = [given] if isinstance(given, str | Soc) else given or [default]
    socs: list[Soc] = []
    for each in listed:
        socs += [each] if isinstance(each, Soc) else _named_socs(split(each))
    path = extensions.reread()
    distinct = dict.fromkeys(soc.on(path) for soc in socs)
    return [soc.with_settings(_settings(settings)) for soc in distinct]


def chosen_soc(given: str | Soc, settings: Names) -> Soc:
    soc = given if isinstance(given, Soc) else one_of("SoC", NAMED_SOCS, given)
    return soc.on(extensions.reread()).with_settings(_settings(settings))


def chosen_board(name: str | None, socs: Iterable[Soc]) -> Board:
    """By default, one with room for all their rungs."""
    if name is None:
        name = DEFAULT_BOARD if all(soc.name in RUNGS for soc in socs) else LARGER_BOARD
    return one_of("board", BOARDS, name)
