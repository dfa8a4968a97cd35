"""Put the stanzas of OpenSSL's evp_test files into the fields of other text files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from vexsaber.schemes import catalogue, rsp
from vexsaber.schemes.rsp import Line, Record
from vexsaber.support.errors import InputError

_SWITCHES = ("mu", "message-encoding", "deterministic")
_SIGNING = {
    **{"input": "msg", "output": "sig", "hexcontext-string": "ctx", "hextest-entropy": "rnd"},
    **{name: name for name in _SWITCHES},
}
# By the line that starts a test, our names for its other lines. `Ctrl = name:value` counts as `name = value`.
_TESTS: Mapping[str, Mapping[str, str]] = {
    "keygen": {"hexseed": "seed", "hexpub": "pk", "hexpriv": "sk"},
    "keyfromdata": {"hexseed": "seed", "hexpub": "pk", "hexpriv": "sk"},
    "kem": {
        **{"entropy": "m", "encodedpublickey": "pk", "encodedprivatekey": "sk"},
        **{"ciphertext": "ct", "input": "ct", "output": "ss"},
    },
    "sign-message": _SIGNING,
    "verify-message-public": _SIGNING,
}
_KEYS = {"privatekeyraw": "sk", "publickeyraw": "pk"}  # as `name:algorithm:bytes`, for later tests
_FOR_OPENSSL_ONLY = ("fipsversion", "availablein", "unapproved", "keyname")


def is_openssl(text: str) -> bool:
    """One line does not tell, as another file may have a `kem` or a `keygen` too."""
    keys = {line.key for line in islice(rsp.split_lines(text), 8)}
    return bool(keys & {*_FOR_OPENSSL_ONLY, *_KEYS}) or any(
        test in keys and keys & {"ctrl", "output", "result"} for test in _TESTS
    )


def parse_records(text: str, file: Path) -> list[Record]:
    return rsp.collected(_records(rsp.split_lines(text), file), str(file))


def _records(lines: Iterable[Line], file: Path) -> Iterator[Record]:
    keys: dict[tuple[str, str], Line] = {}
    for head, fields in _stanzas(lines, file):
        if head.key in _KEYS:
            name, _, rest = head.value.partition(":")
            keys[_KEYS[head.key], name] = head._replace(key=_KEYS[head.key], value=rest.partition(":")[2])
            continue
        algorithm, _, name = head.value.partition(":")
        if _TESTS[head.key] is _SIGNING:
            kind = "sk" if head.key == "sign-message" else "pk"
            if (kind, name) not in keys:
                maker = "PrivateKeyRaw" if kind == "sk" else "PublicKeyRaw"
                raise _error(file, head, f"no {maker} before it has the name {name[:40]!r}")
            fields = {kind: keys[kind, name]} | _of_a_signature(head, fields)
        yield Record(fields, head.number, scheme=algorithm.lower())


def _stanzas(lines: Iterable[Line], file: Path) -> Iterator[tuple[Line, dict[str, Line]]]:
    """Each test or key, and its other lines under our names."""
    head: Line | None = None
    fields: dict[str, Line] = {}
    for line in (line for line in lines if line.key not in _FOR_OPENSSL_ONLY):
        if line.key in _TESTS and (algorithm := line.value.partition(":")[0]).lower() not in catalogue():
            raise _error(file, line, f"{algorithm[:40]!r} is none of the schemes {', '.join(catalogue())}")
        if line.key in _TESTS or line.key in _KEYS:
            if head:
                yield head, fields
            head, fields = line, {}
        elif head and head.key in _TESTS:
            field = _field(line, head, file)
            if fields.setdefault(field.key, field) is not field:
                raise _error(file, line, f"{field.name} repeats {fields[field.key].name} of the same test")
        else:
            raise _error(file, line, f"{(line.name or line.value)[:40]!r} starts no test of ML-KEM or ML-DSA")
    if head:
        yield head, fields


def _field(line: Line, head: Line, file: Path) -> Line:
    if line.key in ("ctrl", "ctrlout"):
        name, _, value = (part.strip() for part in line.value.partition(":"))
        line = line._replace(key=name.lower() or line.key, name=name or line.name, value=value)
    if line.key in ("", "result"):  # which any file may have
        return line
    if line.key not in _TESTS[head.key]:
        raise _error(file, line, f"{line.name[:40]!r} cannot be checked in a test of {head.name}")
    if line.key in _SWITCHES and line.value not in ("0", "1"):
        raise _error(file, line, f"{line.name} must be 0 or 1")
    text = re.fullmatch(r'"(.*)"', line.value)
    return line._replace(key=_TESTS[head.key][line.key], value=text[1].encode().hex() if text else line.value)


def _of_a_signature(head: Line, fields: Mapping[str, Line]) -> dict[str, Line]:
    """A case without a hedge signs deterministically, so that switch adds nothing."""
    switches = {key: line.value for key, line in fields.items() if key in _SWITCHES}
    stated = {key: line for key, line in fields.items() if key not in _SWITCHES}
    if switches.get("mu") == "1" and "msg" in stated:
        stated["mu"] = stated.pop("msg")._replace(key="mu")
    interface = "internal" if switches.get("message-encoding") == "0" else "external"
    stated["signatureinterface"] = head._replace(key="signatureinterface", value=interface)
    if head.key != "sign-message":
        stated["testpassed"] = head._replace(key="testpassed", value="true")
    return stated


def _error(file: Path, line: Line, problem: str) -> InputError:
    return InputError(f"{file}, line {line.number}: {problem}")
