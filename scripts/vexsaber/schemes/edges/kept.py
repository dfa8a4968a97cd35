"""The seeds that `make edges` has kept in seeds.json. Each is a number, which stands for its 32 bytes."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

FILE = Path(__file__).with_name("seeds.json")
SEED_BYTES = 32


def seed_of(number: int) -> bytes:
    return number.to_bytes(SEED_BYTES, "little")


class Kept(BaseModel):
    number: int
    edges: dict[str, int]  # how far it goes on each; 1 for an edge that is either reached or not

    @property
    def seed(self) -> bytes:
        return seed_of(self.number)

    def __str__(self) -> str:
        return "; ".join(
            edge if extent == 1 else f"{edge} ({extent:,})" for edge, extent in self.edges.items()
        )


class Found(BaseModel):
    searched: int  # the numbers below this
    kept: list[Kept]


FINDINGS = TypeAdapter(dict[str, dict[str, Found]])  # by scheme and by search


@cache
def findings() -> dict[str, dict[str, Found]]:
    return FINDINGS.validate_json(FILE.read_bytes())


def kept(scheme: str, search: str) -> Sequence[Kept]:
    """There are none for a parameter set that an extension adds."""
    return findings()[scheme][search].kept if scheme in findings() else []
