"""Put the SoC's fastest Keccak in the place of a folder's own.

Where the folder's fips202.h has a common API, ours stands in for all of it. Elsewhere the folder keeps its
sponges, and only the permutation is replaced.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from vexsaber.build import questions
from vexsaber.build.firmware import Sources, preprocess_for
from vexsaber.build.image import Image
from vexsaber.schemes.outside.gathering import read_unit
from vexsaber.soc import Soc
from vexsaber.support.paths import SW

OUR_HEADER = SW / "compat" / "fips202.h"
# What compiles only after a header of each common API, and the defines that give ours that API.
_COMMON_APIS = {
    "keccak_state *state; void *finalize = shake256_finalize;": ["VX_CRYSTALS_FIPS202"],
    **{f"shake{kind}ctx *state;": [] for kind in ("128", "256", "128inc", "256inc")},
}
_HASHING_FILE = re.compile(r"fips202|keccak", re.IGNORECASE)
# The head of a function such as KeccakF1600_StatePermute, which takes 25 lanes and nothing else. It is mostly
# static and inlined, so no linker could replace it, and the preprocessor's output is edited.
_PERMUTATION = re.compile(
    r"\bvoid\s+\w*keccak_?[fp]_?1600(?:_?(?:state)?_?permute(?:_24rounds)?)?\s*"
    r"\(\s*uint64_t\s*\*?\s*(\w+)\s*(?:\[[^\]]*\])?\s*\)\s*\{",
    re.IGNORECASE,
)
_OUR_SYMBOLS = {"keccak_last_bit", "vx_keccak_permute"}
_HASHING_SYMBOL = re.compile(r"keccak|shake|sha3", re.IGNORECASE)


def common_api(header: Path, soc: Soc, sources: Sources) -> list[str] | None:
    """The defines that make a folder's fips202.h empty and choose its API of ours. None if ours has less."""

    def declared(file: Path, *defines: str, text: str = "") -> set[str]:
        asked = questions.after(file, sources + Sources(defines=defines, flags=()), text)
        return {name for name, home in questions.functions(soc, asked).items() if home == file.resolve()}

    for probe, defines in _COMMON_APIS.items():
        with questions.tentatively():
            theirs = declared(header, text=probe)
            own = questions.own_lines(soc, sources, header)
            guard = [line.split()[1] for line in own if line.startswith("#define ")][:1]
            ours = {*declared(OUR_HEADER, *defines), *_aliases(soc, defines), "KeccakF1600_StatePermute"}
            # Their header's macros put our names into their namespace.
            renamed = preprocess_for(soc, questions.after(header, sources, " ".join(sorted(ours)), "-P"))
            is_covered = theirs <= {*renamed.splitlines()[-1].split()}
            return [*guard, *defines] if theirs and is_covered and not declared(header, *guard) else None
    return None


def _aliases(soc: Soc, defines: Sequence[str]) -> list[str]:
    """The functions that our header has as macros."""
    names = questions.macros(soc, Sources(defines=defines, flags=()), OUR_HEADER)
    return [name for name in names if name.startswith("shake")]


def is_hashing_file(file: Path) -> bool:
    return bool(_HASHING_FILE.match(file.name))


def with_our_permutation(preprocessed: str) -> str | None:
    """The text in which each permutation calls ours and returns. None if it defines none."""

    def redirected(head: re.Match[str]) -> str:
        return f"{head[0]} {{ void vx_keccak_permute(void *); vx_keccak_permute({head[1]}); return; }}"

    text, count = _PERMUTATION.subn(redirected, preprocessed)
    return text if count else None


def has_ours(image: Image) -> bool:
    """The objects tell, as the linker may have dropped these symbols and kept others of ours."""
    return any(_OUR_SYMBOLS & read_unit(file, file).defined for file in image.objects)


def has_its_own(image: Image) -> bool:
    return not has_ours(image) and any(_HASHING_SYMBOL.search(each.name) for each in image.functions)
