"""Turn vector files into cases that the firmware can run."""

from collections.abc import Sequence
from dataclasses import dataclass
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
from vexsaber.vectors import acvp, mldsa, mlkem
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
        samples = self.records[:_SAMPLES]
        keys = {key for record in samples for key in record.keys}
        sizes = {len(value) for record in samples for value in record.fields.values()}

        def likeness(scheme: Scheme) -> tuple[int, int]:
            known_keys = keys & spellings(_field_names(scheme)).keys()
            return len(known_keys), sum(size in sizes for size in scheme.sizes.values())

        return [max(catalogue().values(), key=likeness)]

    def suite(self, scheme: Scheme) -> Suite:
        if not isinstance(scheme, Kem | Signature):
            raise InputError(
                f"{scheme.name} is neither a KEM nor a signature scheme, and takes no vector file"
            )
        cases = [Fields(scheme.name, self.file, record, _field_names(scheme)) for record in self.records]
        answers, reading = _text_answers(scheme, cases)
        rsp.require_whole(self.records, self.file)
        return Suite(as_cases(scheme, self.file, answers), note=reading)


def _field_names(scheme: Scheme) -> Names:
    if isinstance(scheme, Kem):
        return mlkem.FIELDS if isinstance(scheme, MlKem) else KEM_FIELDS
    if isinstance(scheme, Signature):
        return mldsa.FIELDS if isinstance(scheme, MlDsa) else SIGNATURE_FIELDS
    return {}


def _text_answers(scheme: Kem | Signature, cases: Sequence[Fields]) -> tuple[Sequence[Answer], str]:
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
    return _TextFile(file, rsp.parse_records(text, str(file))) if file else _NoFile()
