"""The plain Python Saber against the official known-answer files."""

from hashlib import sha256

import pytest
from support import SCHEMES, public_file
from vector_files import values

from vexsaber.schemes.rsp import read_records

# SHA-256 of PQCkemKAT_*.rsp in the Saber team's round-3 package.
OFFICIAL = {
    "LightSaber": "d15eabf67e7a00aa1429369d2dd3c54a091c3bc33c733a7c50963b4d3b68f347",
    "Saber": "4066d962d8e71dad0b389d321771dd509cd273ec266e032029995516fb351053",
    "FireSaber": "f1cbf649d410da9fdb32dfeb7963b2b6e91c199c3e7208ed487116aa1462978a",
}


@pytest.mark.parametrize("name", OFFICIAL)
def test_the_official_file_is_regenerated(name):
    scheme, text = SCHEMES[name.lower()], f"# {name}\n\n"
    for count in range(100):
        fields = "".join(f"{key} = {value.hex().upper()}\n" for key, value in scheme.answer(count).items())
        text += f"count = {count}\n{fields}\n"
    assert sha256(text.encode()).hexdigest() == OFFICIAL[name]


@pytest.mark.parametrize("name", OFFICIAL)
def test_rejections_agree_with_the_public_file(name):
    scheme, records = SCHEMES[name.lower()], read_records(public_file(f"saber/{name}.reject.rsp"))
    assert len(records) == 40
    for case in map(values, records):
        assert scheme.decaps(case["sk"], case["ct"]) == case["ss"]


@pytest.mark.parametrize("name", OFFICIAL)
def test_saber_plus_round_trips_and_is_not_saber(name):
    plus, plain = SCHEMES[f"{name.lower()}-plus"], SCHEMES[name.lower()]
    answer = plus.answer(0)
    assert plus.decaps(answer["sk"], answer["ct"]) == answer["ss"]
    assert answer["pk"] != plain.answer(0)["pk"]
    assert "interoperates with neither" in plus.note
