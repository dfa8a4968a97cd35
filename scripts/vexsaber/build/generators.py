"""Run the Python functions that write assembly kernels, and cache their text."""

import ast
import functools
import importlib
import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args, get_origin

from vexsaber.extensions import NO_EXTENSIONS, PROJECT, Extension, SearchPath, blaming
from vexsaber.kernels.generated import Assembly, joined
from vexsaber.soc import Soc
from vexsaber.support.cache import cached
from vexsaber.support.console import progress
from vexsaber.support.errors import InputError
from vexsaber.support.paths import PACKAGE


def generate(generator: str, available: Mapping[str, object], path: SearchPath) -> Assembly:
    """Call `module:function` with those of `available` that it names as parameters.

    Scheduling a kernel takes seconds, so every build that gives the same arguments shares the text.
    """
    module, function = generator.partition(":")[0], _function(generator, path)
    arguments = {key: available[key] for key in parameters(generator, path) if key in available}
    for key, parameter in parameters(generator, path).items():
        if key in arguments:
            _check_value(f"the {key} of {generator}", arguments[key], parameter.annotation)
        elif parameter.default is parameter.empty:
            raise InputError(f"{generator} asks for {key!r}, which is none of {', '.join(available)}")

    def build(folder: Path) -> None:
        with progress(f"Generating kernels with {module}"), blaming():
            text = function(**arguments)
        if not isinstance(text, str):
            raise InputError(f"{generator} must return assembly, not {type(text).__name__}")
        (folder / "kernel.S").write_text(text, encoding="utf-8")
        (folder / "facts.json").write_text(json.dumps(vars(joined([text]))), encoding="utf-8")

    # Of the path, only the tables count, and for our own generators only ours.
    owner = path.owner(module)
    tables = [folder.isa for folder in (path.folders if owner else [PROJECT]) if folder.isa.exists()]
    values = {
        key: replace(value, path=NO_EXTENSIONS) if isinstance(value, Soc) else value
        for key, value in arguments.items()
    }
    inputs = generator, values, _sources_behind(module, owner), _sources_behind(Assembly.__module__), tables
    folder = cached("generators", inputs, build)
    assembly = Assembly((folder / "kernel.S").read_text(encoding="utf-8"))
    vars(assembly).update(json.loads((folder / "facts.json").read_bytes()))
    return assembly


def _check_value(what: str, value: object, annotation: object) -> None:
    if get_origin(annotation) is Literal and value not in get_args(annotation):
        choices = ", ".join(map(repr, get_args(annotation)))
        raise InputError(f"{what} cannot be {value!r}; choose from {choices}")
    if annotation in (bool, int) and isinstance(value, str):  # "false" would count as true
        wanted = "true or false" if annotation is bool else "a number"
        raise InputError(f"{what} cannot be {value!r}; give {wanted}, without quotes")


def parameters(generator: str, path: SearchPath) -> dict[str, inspect.Parameter]:
    """Those that can be given by name."""
    found = inspect.signature(_function(generator, path)).parameters
    return {
        key: each for key, each in found.items() if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def _function(generator: str, path: SearchPath) -> Callable[..., object]:
    module, _, name = generator.partition(":")
    function: Callable[..., object] | None = getattr(_imported(module, path), name, None)
    if not callable(function):
        raise InputError(f"the generator {generator!r} names no function of vexsaber or of an extension")
    return function


def _imported(module: str, path: SearchPath) -> object:
    if extension := path.owner(module):
        return extension.load(module.partition(".")[2])
    return importlib.import_module(module) if _source_of(module) else None


def _source_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    base = PACKAGE.joinpath(*parts)
    files = (base.with_suffix(".py"), base / "__init__.py") if package == PACKAGE.name else ()
    return next((file for file in files if file.is_file()), None)


@functools.cache
def _sources_behind(module: str, extension: Extension | None = None) -> list[bytes]:
    """The text of `module` and of every module of ours that it imports, directly or not.

    For a module of an extension, all that folder's files count.
    """
    texts: dict[str, bytes] = {}
    waiting = [module]
    if extension:
        extension.require_unedited()
        texts = {name: file.read_bytes() for name, file in extension.files().items()}
        waiting = [each for name, text in texts.items() if name.endswith(".py") for each in _imports(text)]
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
        elif not isinstance(node, ast.expr):  # most nodes are expressions, which hold no import
            for child in ast.iter_child_nodes(node):
                yield from names(child)

    return [*names(ast.parse(text))]
