"""Put the SoC's fastest Keccak in the place of a folder's own.

Where the folder's fips202.h has a common API, ours stands in for all of it. Elsewhere the folder keeps its
sponges, and only the permutation is replaced.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vexsaber.build.image import Image
from vexsaber.schemes.outside.gathering import read_unit
from vexsaber.schemes.outside.listing import code_of

_GUARD = re.compile(r"\A\s*#\s*ifndef\s+(\w+)")
_DECLARED = re.compile(r"\b(?:void|int)\s+(\w+)\s*\(")
_CONTEXTS = r"ctx_clone|ctx_release"
_OF_BOTH = r"shake(128|256)(_absorb|_squeezeblocks)?|sha3_(256|384|512)|KeccakF1600_StatePermute"
_OF_CRYSTALS = re.compile(rf"{_OF_BOTH}|shake(128|256)_(init|finalize|squeeze|absorb_once)")
_OF_PQCLEAN = re.compile(
    rf"{_OF_BOTH}|shake\d+_({_CONTEXTS})|(shake|sha3_)\d+_inc_(init|absorb|finalize|squeeze|{_CONTEXTS})"
)
_HASHING_FILE = re.compile(r"fips202|keccak", re.IGNORECASE)
# The head of a function such as KeccakF1600_StatePermute, which takes 25 lanes and nothing else.
_PERMUTATION = re.compile(
    r"\bvoid\s+\w*keccak_?[fp]_?1600(?:_?(?:state)?_?permute(?:_24rounds)?)?\s*"
    r"\(\s*uint64_t\s*\*?\s*(\w+)\s*(?:\[[^\]]*\])?\s*\)\s*\{",
    re.IGNORECASE,
)
_OUR_SYMBOLS = {"keccak_last_bit", "vx_keccak_permute"}
_HASHING_SYMBOL = re.compile(r"keccak|shake|sha3", re.IGNORECASE)


@dataclass(frozen=True)
class CommonApi:
    defines: Sequence[str]  # which make the folder's header empty, and choose the API of ours


def common_api(headers: Sequence[Path]) -> CommonApi | None:
    """`headers` are the folder's files named fips202.h."""
    if len(headers) != 1 or not (guard := _GUARD.match(text := code_of(headers[0]))):
        return None
    declared = _DECLARED.findall(text)
    if "keccak_state" in text and "shake256_finalize" in declared:
        is_common, defines = all(map(_OF_CRYSTALS.fullmatch, declared)), [guard[1], "VX_CRYSTALS_FIPS202"]
    else:
        has_contexts = re.search(r"\bshake\d+(inc)?ctx\b", text)
        is_common, defines = bool(has_contexts) and all(map(_OF_PQCLEAN.fullmatch, declared)), [guard[1]]
    return CommonApi(defines) if is_common else None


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
