"""A subclass of `Kem` or `Signature` that gives only what docs/schemes.md requires gets every check."""

from dataclasses import fields

import pytest
from support import FULL, SCHEMES

from vexsaber.measure.trials import trials
from vexsaber.schemes.kem import Kem
from vexsaber.schemes.signature import Signature

SABER, ML_DSA = SCHEMES["lightsaber"], SCHEMES["ml-dsa-44"]


class PlainKem(Kem):
    constants, exercise_kernels = SABER.constants, SABER.exercise_kernels
    keygen, encaps, decaps = SABER.keygen, SABER.encaps, SABER.decaps


class PlainSignature(Signature):
    constants, exercise_kernels = ML_DSA.constants, ML_DSA.exercise_kernels
    keygen, sign, verify = ML_DSA.keygen, ML_DSA.sign, ML_DSA.verify


@pytest.mark.parametrize(("kind", "ours"), [(PlainKem, SABER), (PlainSignature, ML_DSA)], ids=["kem", "sign"])
def test_the_defaults_are_enough(simulator, kind, ours):
    scheme = kind(**{field.name: getattr(ours, field.name) for field in fields(kind)})
    cases = [*scheme.api_checks(0), *scheme.forgeries(0)]
    assert len(cases) >= 7
    with simulator(FULL).start(scheme.image(FULL)) as session:
        assert tuple(scheme.exercise(session, 0)) == scheme.ops
        for case in cases:
            case.run(session)
        next(trials(scheme, scheme.ops[2 if scheme.interface.is_kem else 1])).with_other_secrets().run(
            session
        )
