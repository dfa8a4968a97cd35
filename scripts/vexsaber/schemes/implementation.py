"""Implementations: the folders sw/<family>/impl/<name>, each described by its impl.toml."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from vexsaber.errors import InputError
from vexsaber.isa import table
from vexsaber.paths import SW
from vexsaber.soc import RUNGS, Soc


class Variant(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    needs: tuple[str, ...] = ()  # instruction groups
    sources: tuple[str, ...] = ()  # relative to sw/
    generators: tuple[str, ...] = ()  # module:function, giving assembly; see build/generators.py
    defines: dict[str, int | str] = {}


class Manifest(Variant):
    """Its own lists apply always; those of the last variant that can run are added to them."""

    summary: str
    rank: int = 0  # the default on a SoC is the highest that can run
    schemes: tuple[str, ...] | None = None  # all of the family, if not given
    hash: str | None = None  # the hash backend, if not the default one
    only: tuple[str, ...] | None = None  # the groups that all but its hashing keeps to
    options: dict[str, bool | int | str] = {}  # for its generators
    variant: tuple[Variant, ...] = ()


@dataclass(frozen=True)
class Implementation:
    """A manifest as it applies to one SoC."""

    name: str
    folder: Path
    manifest: Manifest
    variant: Variant

    @property
    def sources(self) -> tuple[str, ...]:
        return self.manifest.sources + self.variant.sources

    @property
    def generators(self) -> tuple[str, ...]:
        return self.manifest.generators + self.variant.generators

    @property
    def defines(self) -> dict[str, int | str]:
        return self.manifest.defines | self.variant.defines


@functools.cache
def manifests(family: str) -> Mapping[str, Manifest]:
    """By name, the highest rank first."""
    found = {path.parent.name: load_manifest(path) for path in sorted((SW / family).glob("impl/*/impl.toml"))}
    return dict(sorted(found.items(), key=lambda item: -item[1].rank))


def load_manifest(path: Path) -> Manifest:
    try:
        manifest = Manifest(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    for part in (manifest, *manifest.variant):
        if unknown := {*part.needs, *(manifest.only or ())} - set(table.load().groups):
            raise InputError(f"{path} names the unknown instruction group {min(unknown)!r}")
    return manifest


def runnable(family: str, scheme: str, soc: Soc) -> dict[str, Implementation]:
    """The family's implementations of `scheme` that `soc` can run, the default first."""
    found = {}
    for name, manifest in manifests(family).items():
        variants = [variant for variant in manifest.variant or [Variant()] if soc.has(*variant.needs)]
        if variants and soc.has(*manifest.needs) and scheme in (manifest.schemes or [scheme]):
            found[name] = Implementation(name, SW / family / "impl" / name, manifest, variants[-1])
    return found


def choose(family: str, scheme: str, soc: Soc, name: str | None) -> Implementation:
    choices = runnable(family, scheme, soc)
    if name is None or name in choices:
        return choices[name or next(iter(choices))]
    if name not in manifests(family):
        raise InputError(
            f"{scheme} has no implementation {name!r}; on `{soc.name}` it has {', '.join(choices)}"
        )
    rungs = [rung.name for rung in RUNGS.values() if name in runnable(family, scheme, rung)]
    raise InputError(
        f"{name!r} cannot run {scheme} on `{soc.name}`. SoCs that can run it: {', '.join(rungs) or 'none'}. "
        f"Implementations that `{soc.name}` can run: {', '.join(choices)}."
    )
