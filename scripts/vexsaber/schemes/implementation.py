"""Implementations: the folders sw/<family>/impl/<name>, each described by its impl.toml."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from vexsaber.extensions import PROJECT, Extension, SearchPath
from vexsaber.isa import table
from vexsaber.soc import NAMED_SOCS, RUNGS, Soc
from vexsaber.support.errors import InputError


class Variant(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    needs: tuple[str, ...] = ()  # instruction groups
    sources: tuple[str, ...] = ()  # relative to sw/
    generators: tuple[str, ...] = ()  # module:function, giving assembly; see docs/kernels.md
    defines: dict[str, int | str] = {}


class Manifest(Variant):
    """Its own lists apply always; those of the last variant that can run are added to them."""

    summary: str
    rank: int = 0  # the default on a SoC is the highest that can run
    default_with: str | None = None  # a group of ours that puts it first, whatever its rank
    schemes: tuple[str, ...] | None = None  # all of the family, if not given
    hash: str | None = None  # the hash backend, if not the default one
    only: tuple[str, ...] | None = None  # the groups that all but its hashing keeps to
    options: dict[str, bool | int | str] = {}  # for its generators
    variant: tuple[Variant, ...] = ()


Part = TypeVar("Part", bound=Variant)


@dataclass(frozen=True)
class Implementation:
    """A manifest as it applies to one SoC."""

    name: str
    folder: Path
    manifest: Manifest
    variant: Variant

    @property
    def family(self) -> str:
        return self.folder.parents[1].name

    @property
    def sources(self) -> tuple[str, ...]:
        return self.manifest.sources + self.variant.sources

    @property
    def generators(self) -> tuple[str, ...]:
        return self.manifest.generators + self.variant.generators

    @property
    def defines(self) -> dict[str, int | str]:
        return self.manifest.defines | self.variant.defines

    def kept_of(self, soc: Soc) -> Soc:
        """`soc` without the groups that this does without."""
        only = self.manifest.only
        return soc if only is None else replace(soc, groups=soc.groups & {*only})


@functools.cache
def manifests(family: str, path: SearchPath) -> Mapping[str, Manifest]:
    """By name, the highest rank first."""
    found = {}
    for name, (origin, file) in _manifest_files(family, path).items():
        manifest = load_manifest(file, table.load(path))
        found[name] = manifest if origin == PROJECT else _located(manifest, origin, path)
    return dict(sorted(found.items(), key=lambda item: -item[1].rank))


@functools.cache
def _manifest_files(family: str, path: SearchPath) -> Mapping[str, tuple[Extension, Path]]:
    """Those of every folder of the search path, by the name that `--impl` takes."""
    files: dict[str, tuple[Extension, Path]] = {}
    for origin in path.folders:
        for file in sorted((origin.sw / family).glob("impl/*/impl.toml")):
            _, first = files.setdefault(file.parent.name.lower(), (origin, file))
            if first != file:
                raise InputError(f"{file.parent} has the same name as {first.parent}. Rename it.")
    return files


def _located(part: Part, origin: Extension, path: SearchPath) -> Part:
    """An extension's manifest names its own files as ours do, and may name ours too."""
    changes: dict[str, object] = {
        "sources": tuple(str(path.source(name, origin)) for name in part.sources),
        "generators": tuple(map(origin.generator, part.generators)),
    }
    if isinstance(part, Manifest):
        changes["variant"] = tuple(_located(variant, origin, path) for variant in part.variant)
    return part.model_copy(update=changes)


def load_manifest(file: Path, isa: table.Isa) -> Manifest:
    try:
        manifest = Manifest(**tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    for part in (manifest, *manifest.variant):
        if unknown := {*part.needs, *(manifest.only or ())} - {*isa.groups, *isa.displaced}:
            raise InputError(f"{file} names the unknown instruction group {min(unknown)!r}")
    return manifest


def runnable(family: str, scheme: str, soc: Soc) -> dict[str, Implementation]:
    """The family's implementations of `scheme` that `soc` can run, the default first."""

    def comes_first(name: str) -> bool:
        """The rung counts too, so that `masked` still masks when it has lost the group."""
        group = known[name].default_with
        return group is not None and any(each.has_ours(group) for each in (soc, rung))

    found, known, rung = {}, manifests(family, soc.path), NAMED_SOCS.get(soc.name, soc)
    for name in sorted(known, key=comes_first, reverse=True):
        manifest = known[name]
        variants = [variant for variant in manifest.variant or [Variant()] if soc.has(*variant.needs)]
        if variants and soc.has(*manifest.needs) and scheme in (manifest.schemes or [scheme]):
            _, file = _manifest_files(family, soc.path)[name]
            found[name] = Implementation(name, file.parent, manifest, variants[-1])
    return found


def choose(family: str, scheme: str, soc: Soc, name: str | None) -> Implementation:
    choices = runnable(family, scheme, soc)
    name = next(iter(choices)) if name is None else name.strip().lower()
    if name in choices:
        return choices[name]
    if name not in manifests(family, soc.path):
        raise InputError(
            f"{scheme} has no implementation {name!r}; on `{soc.name}` it has {', '.join(choices)}"
        )
    rungs = [rung.name for rung in RUNGS.values() if name in runnable(family, scheme, rung.on(soc.path))]
    raise InputError(
        f"{name!r} cannot run {scheme} on `{soc.name}`. SoCs that can run it: {', '.join(rungs) or 'none'}. "
        f"Implementations that `{soc.name}` can run: {', '.join(choices)}."
    )
