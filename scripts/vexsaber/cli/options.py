"""The options that several commands share, and what they stand for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Option

from vexsaber import schemes
from vexsaber.errors import InputError
from vexsaber.fpga.boards import BOARDS, Board
from vexsaber.fpga.target import BoardTarget, connect
from vexsaber.measure.bench import Point, points
from vexsaber.schemes.base import Scheme
from vexsaber.soc import RUNGS, Soc

Named = TypeVar("Named")
Names = list[str] | None

Schemes = Annotated[Names, Option("--scheme", metavar="NAMES", help="Schemes, or all. [default: saber]")]
Socs = Annotated[Names, Option("--soc", metavar="NAMES", help="base, scalar, vector, full, or all.")]
OneSoc = Annotated[str, Option("--soc", metavar="NAME", help="base, scalar, vector or full.")]
Impls = Annotated[
    Names, Option("--impl", metavar="NAMES", help="Implementations, or all. [default: the fastest]")
]
ImplDir = Annotated[Path | None, Option(metavar="DIR", help="Your implementation, as in pqm4 or PQClean.")]
Settings = Annotated[
    Names, Option("--set", metavar="KEY=VALUE", help="beats=1|2|4, overlap=on|off or GROUP=on|off.")
]
Port = Annotated[str | None, Option(metavar="DEVICE", help="Run on the board at this serial port.")]
Json = Annotated[Path | None, Option("--json", metavar="FILE", help="Write a result file.")]
MaxCycles = Annotated[int, Option(min=1, metavar="N", help="When a call or a program counts as hung.")]
BoardName = Annotated[str, Option("--board", metavar="NAME", help=f"{', '.join(BOARDS)}.")]
Seeds = Annotated[
    int | None, Option(min=1, max=100, metavar="N", help="Runs in a mean, where cycles vary. [default: 100]")
]
Profiled = Annotated[bool, Option("--profile", help="Show where the cycles go.")]
Flame = Annotated[Path | None, Option(metavar="FILE", help="Profile, and write the call stacks here.")]


def split(values: Names) -> list[str]:
    """Repeated options and comma-separated lists mean the same."""
    names = [name.strip().lower() for value in values or [] for name in value.split(",") if name.strip()]
    if values and not names:
        raise InputError("an option was given an empty list")
    return list(dict.fromkeys(names))


def numbers(option: str, values: Names) -> list[int]:
    if wrong := [name for name in split(values) if not (name.isdecimal() and len(name) < 10)]:
        raise InputError(f"{option} takes whole numbers, not {wrong[0]!r}")
    return [int(name) for name in split(values)]


def one_of(kind: str, choices: Mapping[str, Named], name: str) -> Named:
    if (key := name.strip().lower()) not in choices:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")
    return choices[key]


def _several(kind: str, choices: Mapping[str, Named], names: Sequence[str]) -> list[Named]:
    return list(choices.values()) if "all" in names else [one_of(kind, choices, name) for name in names]


def chosen_schemes(names: Names) -> list[Scheme]:
    return _several("scheme", schemes.catalogue(), split(names) or ["saber"])


def chosen_socs(names: Names, settings: Names, default: str = "all") -> list[Soc]:
    return [soc.with_settings(split(settings)) for soc in _several("SoC", RUNGS, split(names) or [default])]


def chosen_soc(name: str, settings: Names) -> Soc:
    return one_of("SoC", RUNGS, name).with_settings(split(settings))


def chosen_board(name: str) -> Board:
    return one_of("board", BOARDS, name)


def chosen_points(names: Names, socs: Sequence[Soc], impls: Names, folder: Path | None = None) -> list[Point]:
    """With a folder, ours are included only if they are named."""
    chosen = chosen_schemes(names)
    theirs = [Point(scheme, soc, folder) for scheme in chosen for soc in socs] if folder else []
    return theirs + (points(chosen, socs, split(impls)) if impls or not folder else [])


@contextmanager
def board_at(port: str | None, max_cycles: int) -> Iterator[BoardTarget | None]:
    if port is None:
        yield None
        return
    with connect(port, max_cycles) as board:
        yield board


def fitted(socs: Sequence[Soc], board: BoardTarget | None, *, named: bool) -> list[Soc]:
    """SoCs that the user named must run on the board. Otherwise, take those that do."""
    if board is None:
        return list(socs)
    kept = [soc for soc in socs if named or soc.groups <= board.soc.groups] or list(socs)
    for soc in kept:
        board.require(soc)
    return kept


def refuse_on_board(port: str | None, **options: object) -> None:
    for name, value in options.items():
        if port and value:
            raise InputError(f"--{name} reads the simulator's signals, so it cannot go with --port")
