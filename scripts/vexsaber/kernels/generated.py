"""What a generator returns, and the header that tells the C side of an implementation's kernels."""

from collections.abc import Iterable, Mapping, Sequence

HEADER = "vexsaber/kernels.h"


class Assembly(str):
    """The text of a .S file, with what the build must know of it."""

    frames: Mapping[str, int] = {}  # the bytes of stack that each of its functions takes
    sizes: Mapping[str, int] = {}  # of the buffers that they work on, by the name of the C macro
    fuses: Mapping[str, Sequence[str]] = {}  # for a fused function, the kernels whose work it does

    def stating(
        self, *, sizes: Mapping[str, int] = {}, fuses: Iterable[str] = (), frames: Mapping[str, int] = {}
    ) -> "Assembly":
        """The same text with further facts. `fuses` holds for all its functions."""
        stated, kernels = Assembly(), [*fuses]
        stated.sizes, stated.frames = sizes, frames
        stated.fuses = dict.fromkeys([*self.frames, *frames], kernels) if kernels else {}
        return self + stated

    def __add__(self, other: str) -> "Assembly":
        return joined([self, other])

    def __radd__(self, other: str) -> "Assembly":
        return joined([other, self])


def joined(texts: Iterable[str]) -> Assembly:
    """These texts as one, with the facts of all. `str.join` would lose those."""
    parts = list(texts)
    whole = Assembly("".join(parts))
    for part in parts:
        if isinstance(part, Assembly):
            whole.frames, whole.sizes = _larger(whole.frames, part.frames), _larger(whole.sizes, part.sizes)
            whole.fuses = {**whole.fuses, **part.fuses}
    return whole


def _larger(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, int]:
    return {name: max(first.get(name, 0), second.get(name, 0)) for name in (*first, *second)}


def header(provided: Iterable[str], sizes: Mapping[str, int]) -> str:
    lines = [
        "/* Generated from an implementation's objects, and from what its generators state. */",
        "#pragma once",
        *(f"#define VX_PROVIDES_{name} 1" for name in sorted(provided) if name.isidentifier()),
    ]
    for name, size in sizes.items():
        # An impl.toml may define the macro too, to make the buffer larger.
        lines += [f"#ifndef {name}", f"#define {name} {size}", f"#elif {name} < {size}"]
        lines += [f'#error "impl.toml gives {name} less than the {size} that a generator needs"', "#endif"]
    return "\n".join([*lines, ""])
