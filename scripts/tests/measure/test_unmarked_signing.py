"""`leaks` on the signing of an ML-DSA that has no marks, as a user's folder has none."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from support import FULL, SCHEMES

from vexsaber.measure import leaks
from vexsaber.measure.bench import Point
from vexsaber.reference.mldsa import bit_unpack
from vexsaber.schemes import mldsa_twins
from vexsaber.schemes.outside.folder_impl import FolderImpl
from vexsaber.schemes.outside.settings import Folder
from vexsaber.support.errors import InputError

SCHEME = SCHEMES["ml-dsa-44"]


def test_the_keys_differ_and_all_that_is_public_but_z_stays():
    reference = SCHEME.reference
    trials = mldsa_twins.of_signing(SCHEME, reference).runs
    session = SimpleNamespace(
        image=SimpleNamespace(symbols={}), call=lambda *given, coins: (given[-1].data, coins)
    )
    keys, coins = zip(*(trial.run(session) for trial in trials), strict=True)
    message = SCHEME.answer(0).message
    signatures = [SCHEME.sign(sk, message, rnd) for sk, rnd in zip(keys, coins, strict=True)]
    hints = reference.omega + reference.k
    assert len({(each[: reference.challenge_bytes], each[-hints:]) for each in signatures}) == 1
    assert len(set(signatures)) == len(trials) == 4

    vectors = [
        bit_unpack(key[128 : SCHEME.secret_fields[1].end], reference.eta, reference.eta_bits) for key in keys
    ]
    assert all(len({tuple(f) for f in same_place}) == 4 for same_place in zip(*vectors, strict=True))


@pytest.mark.slow
def test_signing_is_judged_in_part_and_the_rest_is_named(monkeypatch, tmp_path):
    image = SCHEME.image(FULL)
    plain = {name: address for name, address in image.symbols.items() if not name.endswith("_derand")}
    monkeypatch.setattr(Point, "image", lambda _, marking: replace(image, symbols=plain))
    said = r"folder's keygen.*\nOf sign it varied .* s2, and cannot judge .*\nNo leak was found in sign"
    with pytest.raises(InputError, match=said):
        [*leaks.check(Point(SCHEME, FULL, FolderImpl(Folder.at(tmp_path))), usual_runs=0)]
