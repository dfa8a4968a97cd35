"""Turn vector files into cases that the firmware can run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vexsaber.schemes import catalogue, rsp
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.cases import Suite
from vexsaber.schemes.kem import Kem
from vexsaber.schemes.mldsa import MlDsa
from vexsaber.schemes.mlkem import MlKem
from vexsaber.schemes.rsp_fields import Fields, Names, spellings
from vexsaber.schemes.signature import Signature
from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text
from vexsaber.vectors import acvp, mldsa, mlkem, openssl
from vexsaber.vectors.answers import Answer, as_cases
from vexsaber.vectors.kem import KEM_FIELDS, kem_answer
from vexsaber.vectors.signature_text import SIGNATURE_FIELDS, pure_form, signature_answers

_SAMPLES = 8  # cases that show a file's scheme. One alone may be damaged, or invalid on purpose.


def suite(scheme: Scheme, file: Path | None, expected: Path | None = None) -> Suite:
    """The cases of a vector file, or without one, cases from the reference."""
    return _read(file, expected).suite(scheme)


def suites(
    schemes: Sequence[Scheme], file: Path | None, expected: Path | None, *, are_defaults: bool = False
) -> dict[Scheme, Suite]:
    """The `suite` of each. Schemes that are mere defaults give way to those of the file."""
    content = _read(file, expected)  # once, as the file may be a pipe
    if are_defaults:
        schemes = content.schemes() or schemes
    return {scheme: content.suite(scheme) for scheme in schemes}


class _NoFile:
    def schemes(self) -> list[Scheme]:
        return []

    def suite(self, scheme: Scheme) -> Suite:
        return scheme.known_answers()


@dataclass(frozen=True)
class _AcvpFile:
    file: Path
    tests: Sequence[acvp.Vector]

    def schemes(self) -> list[Scheme]:
        names = {test.parameter_set for test in self.tests}
        return [scheme for name, scheme in catalogue().items() if name in names]

    def suite(self, scheme: Scheme) -> Suite:
        if not isinstance(scheme, MlKem | MlDsa):
            raise InputError(
                f"{self.file} is ACVP JSON, which is for ML-KEM and ML-DSA; choose one with --scheme"
            )
        chosen = acvp.of_parameter_set(self.tests, scheme.name, self.file)
        answers = [
            mlkem.acvp_answer(scheme, test) if isinstance(scheme, MlKem) else mldsa.acvp_answer(scheme, test)
            for test in chosen
        ]
        return Suite(as_cases(scheme, self.file, answers), len(self.tests) - len(chosen))


@dataclass(frozen=True)
class _TextFile:
    file: Path
    records: Sequence[rsp.Record]

    def schemes(self) -> list[Scheme]:
        """The likeliest one, even if the file is damaged, so that a message speaks of that scheme."""
        if named := {record.scheme for record in self.records} - {""}:
            return [scheme for name, scheme in catalogue().items() if name in named]
        lines = [line for record in self.records[:_SAMPLES] for line in record.lines.values()]
        keys, sizes = {line.key for line in lines}, {len("".join(line.value.split())) // 2 for line in lines}

        def likeness(scheme: Scheme) -> tuple[int, int]:
            known_keys = keys & spellings(_field_names(scheme)).keys()
            return len(known_keys), sum(size in sizes for size in scheme.sizes.values())

        return [max(catalogue().values(), key=likeness)]

    def suite(self, scheme: Scheme) -> Suite:
        if not isinstance(scheme, Kem | Signature):
            raise InputError(
                f"{scheme.name} is neither a KEM nor a signature scheme, and takes no vector file"
            )
        chosen = [record for record in self.records if record.scheme in ("", scheme.name)]
        if not chosen:
            present = ", ".join(each.name for each in self.schemes())
            raise InputError(f"{self.file} holds no test for {scheme.name}; it has tests for {present}")
        runnable = [*filter(None, map(_with_its_result, chosen))]
        refusals = "a refusal that the standard's functions need not give"
        if not runnable:
            raise InputError(f"every test for {scheme.name} in {self.file} expects {refusals}")
        cases = (Fields(scheme.name, self.file, record, _field_names(scheme)) for record in runnable)
        answers, note = _text_answers(scheme, cases)
        if not chosen[0].scheme:  # OpenSSL's tests differ in their lines
            rsp.require_whole(self.records, self.file)
        if len(runnable) < len(chosen):
            note = f"{len(chosen) - len(runnable)} left out as they expect {refusals}. {note}".strip()
        return Suite(as_cases(scheme, self.file, answers), len(self.records) - len(chosen), note)


def _with_its_result(record: rsp.Record) -> rsp.Record | None:
    """A `result` says what a library returns. None if it is an error of that library's own interface."""
    lines = dict(record.lines)
    if not (result := lines.pop("result", None)):
        return record
    invalid = {"testpassed": result._replace(key="testpassed", value="false")}
    match result.value.lower():
        case "pass":
            return replace(record, lines=lines)
        case "verify_error":
            return replace(record, lines=lines | invalid)
        case "test_parse_public_key_error" if "pk" in lines:
            key = {name: line for name, line in lines.items() if name in ("pk", "")}
            return replace(record, lines=key | invalid) if lines["pk"].value else None
        case word:
            is_refusal = word == "fail" or word.endswith("_error")
            return None if is_refusal and "" not in lines else record


def _field_names(scheme: Scheme) -> Names:
    if isinstance(scheme, Kem):
        return mlkem.FIELDS if isinstance(scheme, MlKem) else KEM_FIELDS
    if isinstance(scheme, Signature):
        return mldsa.FIELDS if isinstance(scheme, MlDsa) else SIGNATURE_FIELDS
    return {}


def _text_answers(scheme: Kem | Signature, cases: Iterable[Fields]) -> tuple[Sequence[Answer], str]:
    if isinstance(scheme, MlKem):
        return [mlkem.text_answer(scheme, case) for case in cases], ""
    if isinstance(scheme, Kem):
        return [kem_answer(scheme, case) for case in cases], ""
    forms = mldsa.message_forms(scheme) if isinstance(scheme, MlDsa) else [pure_form(scheme)]
    return signature_answers(scheme, cases, forms)


def _read(file: Path | None, expected: Path | None) -> _NoFile | _AcvpFile | _TextFile:
    text = read_text(file) if file else ""
    if file and acvp.is_acvp(text):
        return _AcvpFile(file, acvp.parse_tests(text, file, expected))
    if expected:
        cause = f", and {file} does not start as JSON does" if file else ""
        raise InputError(f"--expected needs the ACVP prompt that it answers{cause}")
    if not file:
        return _NoFile()
    is_openssl = openssl.is_openssl(text)
    return _TextFile(
        file, openssl.parse_records(text, file) if is_openssl else rsp.parse_records(text, str(file))
    )
