"""Run the Python functions that write assembly kernels, and cache their text."""

import ast
import functools
import importlib
from collections.abc import Iterator
from pathlib import Path

from vexsaber.cache import cached
from vexsaber.errors import InputError
from vexsaber.paths import PACKAGE, RTL


def generate(generator: str, *arguments: object) -> str:
    """Call `module:function`. Scheduling a kernel takes seconds, so it is done once."""
    module, _, function = generator.partition(":")
    if not _source_of(module):
        raise InputError(f"the generator {generator!r} names no module of vexsaber")

    def build(folder: Path) -> None:
        text = getattr(importlib.import_module(module), function)(*arguments)
        (folder / "kernel.S").write_text(text, encoding="utf-8")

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
