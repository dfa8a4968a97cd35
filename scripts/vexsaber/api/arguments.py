"""The checks and conversions that a command leaves to its parser."""

from pathlib import Path

from vexsaber.support.errors import InputError


def require_at_least(least: int, **numbers: int | None) -> None:
    """None stands for an option that was not given."""
    for name, number in numbers.items():
        if number is not None and not (isinstance(number, int) and number >= least):
            raise InputError(f"{name} cannot be {number!r}; give a whole number from {least} up")


def optional_path(file: str | Path | None) -> Path | None:
    return None if file is None else Path(file)
