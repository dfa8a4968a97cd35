"""Find the functions of a KEM or a signature scheme among a folder's names."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from vexsaber.schemes.interface import KEM_OPS, SIGNATURE_OPS
from vexsaber.schemes.outside.settings import Folder
from vexsaber.support.errors import InputError

ADAPTER = (
    "A folder with no NIST API needs an adapter: one short C file, added with --source FILE. "
    "docs/your-code.md shows one, under `An adapter`."
)
_KEYGEN = re.compile(r"(.*?)(keypair|keygen)")
_INNER_SCHEME = re.compile(r"cpa|pke", re.IGNORECASE)


class _Spelling(NamedTuple):
    """What follows the prefix in the names of the second and the third operation."""

    ops: tuple[str, ...]
    second: tuple[str, ...]
    third: tuple[str, ...]


_KEM = _Spelling(KEM_OPS, ("enc", "encaps", "encapsulate"), ("dec", "decaps", "decapsulate"))
_WITH_CONTEXT = _Spelling(SIGNATURE_OPS, ("signature_ctx",), ("verify_ctx",))
_DETACHED = _Spelling(SIGNATURE_OPS, ("signature",), ("verify",))
_ATTACHED = _Spelling(SIGNATURE_OPS, ("", "sign"), ("open",))  # crypto_sign and crypto_sign_open
_SHORT = _Spelling(SIGNATURE_OPS, ("sign",), ("verify",))


@dataclass(frozen=True)
class Functions:
    prefix: str
    by_op: Mapping[str, str]  # in the order of the operations

    @property
    def is_kem(self) -> bool:
        return "encaps" in self.by_op


def find_functions(folder: Folder, names: Set[str], *, prefers_attached: bool = False) -> Functions | None:
    given = dict(folder.functions)
    if not set(given.values()) <= names:
        return None
    signatures = [_WITH_CONTEXT, _DETACHED, _ATTACHED, _SHORT]
    spellings = [_KEM, _ATTACHED, *signatures] if prefers_attached else [_KEM, *signatures]
    found = []
    for keygen in [given["keygen"]] if "keygen" in given else sorted(filter(_KEYGEN.fullmatch, names)):
        complete = (_spelt(keygen, spelling, given, names) for spelling in spellings)
        if functions := next(filter(None, complete), None):
            found.append(functions)
    likeliest = (
        [each for each in found if each.prefix.endswith(("crypto_kem_", "crypto_sign_"))]
        or [each for each in found if not _INNER_SCHEME.search(each.prefix)]
        or found
    )
    if len(likeliest) > 1:
        keygens = ", ".join(each.by_op["keygen"] for each in likeliest)
        raise InputError(
            f"{folder.path} has several schemes: {keygens}. "
            "Choose one with --function keygen=NAME, or leave the others out with --exclude GLOB."
        )
    return likeliest[0] if likeliest else None


def _spelt(keygen: str, spelling: _Spelling, given: Mapping[str, str], names: Set[str]) -> Functions | None:
    prefix = match[1] if (match := _KEYGEN.fullmatch(keygen)) else keygen
    functions = {"keygen": keygen}
    for op, endings in zip(spelling.ops[1:], (spelling.second, spelling.third), strict=True):
        usual = [prefix + ending if ending else prefix.removesuffix("_") for ending in endings]
        if not (name := given.get(op) or next((name for name in usual if name in names), None)):
            return None
        functions[op] = name
    return Functions(prefix, functions) if given.keys() <= functions.keys() else None
