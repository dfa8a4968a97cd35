"""The schemes. A family is a module in schemes/ that ends in `SCHEMES`, and the folder of its name in sw/."""

import functools
from collections.abc import Iterator, Mapping

from vexsaber import extensions
from vexsaber.schemes.base import Scheme
from vexsaber.support.errors import InputError


def catalogue(path: extensions.SearchPath | None = None) -> Mapping[str, Scheme]:
    """Ours, then those of each extension. Without a path, of the current one."""
    return _catalogue(path or extensions.current())


@functools.cache
def _catalogue(path: extensions.SearchPath) -> Mapping[str, Scheme]:
    found: dict[str, Scheme] = {}
    for folder in path.folders:
        for scheme in _schemes_of(folder, path):
            if found.setdefault(scheme.name.lower(), scheme) is not scheme:
                raise InputError(f"{folder.python / 'schemes'}: there is a scheme {scheme.name} already")
    return found


def _schemes_of(folder: extensions.Extension, path: extensions.SearchPath) -> Iterator[Scheme]:
    # Backwards, which gives Saber, ML-KEM, ML-DSA.
    for file in sorted((folder.python / "schemes").glob("[!_.]*.py"), reverse=True):
        if folder == extensions.PROJECT and not (folder.sw / file.stem / "api.h").exists():
            continue
        # An extension's module may also add parameter sets to one of our families, or only help another.
        for scheme in getattr(folder.load(f"schemes.{file.stem}"), "SCHEMES", ()):
            if not (header := path.source(scheme.family, folder) / "api.h").exists():
                raise InputError(f"{file}: the scheme {scheme.name} needs {header}")
            yield scheme
