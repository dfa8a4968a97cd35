"""Run the Python functions that write assembly kernels, and cache their text."""

import ast
import functools
import importlib
import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path

from vexsaber.cache import cached
from vexsaber.console import progress
from vexsaber.errors import InputError
from vexsaber.paths import PACKAGE, RTL


def generate(generator: str, available: Mapping[str, object]) -> str:
    """Call `module:function` with those of `available` that it names as parameters.

    Scheduling a kernel takes seconds, so every build that gives the same arguments shares the text.
    """
    module, _, name = generator.partition(":")
    function = getattr(importlib.import_module(module), name, None) if _source_of(module) else None
    if function is None:
        raise InputError(f"the generator {generator!r} names no function of vexsaber")
    arguments = {key: available[key] for key in inspect.signature(function).parameters if key in available}

    def build(folder: Path) -> None:
        with progress(f"Generating kernels with {module}"):
            (folder / "kernel.S").write_text(function(**arguments), encoding="utf-8")

    key = generator, arguments, _sources_behind(module), RTL / "isa.toml"
    return (cached("kernels", key, build) / "kernel.S").read_text(encoding="utf-8")


def _source_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    base = PACKAGE.joinpath(*parts)
    files = (base.with_suffix(".py"), base / "__init__.py") if package == PACKAGE.name else ()
    return next((file for file in files if file.is_file()), None)


@functools.cache
def _sources_behind(module: str) -> list[bytes]:
    """The text of `module` and of every module of ours that it imports, directly or not."""
    texts: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in texts and (source := _source_of(name)):
            texts[name] = source.read_bytes()
            waiting += _imports(texts[name])
    return list(texts.values())


@functools.cache
def _imports(text: bytes) -> list[str]:
    def names(node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)

    return [name for node in ast.walk(ast.parse(text)) for name in names(node)]
