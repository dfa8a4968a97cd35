"""Vector files, result files and frames, however they arrive."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from support import SCHEMES
from vector_files import values

from vexsaber import results, vectors
from vexsaber.build.protocol import MAX_PAYLOAD, Decoder, Frame
from vexsaber.schemes.rsp import read_records
from vexsaber.support import files
from vexsaber.support.errors import InputError

seeded = settings(derandomize=True, database=None, deadline=None)
records = some.lists(
    some.dictionaries(some.sampled_from(["seed", "pk", "ss"]), some.binary(max_size=20)), min_size=1
)
frames = some.builds(Frame, some.integers(0, 9), some.integers(0, 0xFFFF), some.binary(max_size=MAX_PAYLOAD))


@seeded
@given(
    records,
    some.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    some.sampled_from(["=", " = ", "\t=  ", ": ", ":"]),
    some.booleans(),
)
def test_an_rsp_file_reads_alike_however_it_is_saved(tmp_path_factory, cases, line_end, equals, shouted):
    lines = ["\ufeff# Title", "[section]"]
    for count, fields in enumerate(cases):
        lines += [f"count{equals}{count}", *(f"{key}{equals}{value.hex()}" for key, value in fields.items())]
    file, text = tmp_path_factory.getbasetemp() / "cases.rsp", line_end.join(lines)
    file.write_bytes((text.upper() if shouted else text).encode())
    assert [*map(values, read_records(file))] == cases


PIECES = ["count", "pk", "=", ":", " ", "\n", "1", "²", "g", "#", "[", "]"]
PIECES += [
    "\nKem = ML-KEM-512\n",
    "\nCtrl = ",
    "\nResult = ",
    "\nPublicKeyRaw = ",
    "\nSign-Message = ML-DSA-44",
]


@seeded
@given(some.lists(some.sampled_from(PIECES)).map("".join) | some.text())
def test_any_text_that_holds_no_answer_gives_a_message(tmp_path_factory, text):
    (file := tmp_path_factory.getbasetemp() / "noise.rsp").write_text(text)
    with pytest.raises(InputError, match=r"noise\.rsp"):
        vectors.suites([SCHEMES["saber"]], file, None, are_defaults=True)


@seeded
@given(some.lists(some.tuples(some.binary(max_size=30), frames), max_size=5), some.integers(1, 99))
def test_frames_survive_noise_between_them_and_any_split(parts, size):
    stream, decoder = b"".join(noise + frame.encode() for noise, frame in parts), Decoder()
    items = [item for at in range(0, len(stream), size) for item in decoder.feed(stream[at : at + size])]
    assert [item for item in items if isinstance(item, Frame)] == [frame for _, frame in parts]


@seeded
@given(frames, some.integers(0), some.integers(0, 255))
def test_a_damaged_frame_is_never_another_frame(frame, place, flip):
    damaged = bytearray(frame.encode())
    place %= len(damaged)
    damaged[place : place + 1] = [damaged[place] ^ flip] if flip else []
    assert {item for item in Decoder().feed(bytes(damaged)) if isinstance(item, Frame)} <= {frame}


def acvp_file(path, tests, **group):
    groups = [{"tgId": 1, "parameterSet": "ML-KEM-512", **group, "tests": tests}]
    text = json.dumps({"algorithm": "ML-KEM", "mode": "keyGen", "testGroups": groups}).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


PROMPT = {"tcId": 7, "d": "00" * 32, "z": "11" * 32}
ANSWER = {"tcId": 7, "ek": "00" * 800, "dk": "00" * 1632}


@pytest.mark.parametrize(
    ("tests", "answers", "scheme", "complaint"),
    [
        ([PROMPT], None, "ml-kem-512", "tcId 7: there is no 'ek'.*--expected"),
        ([PROMPT], [{**ANSWER, "tcId": 8}], "ml-kem-512", "has no answer for tgId 1, tcId 7"),
        ([PROMPT | ANSWER], None, "ml-kem-768", "no test for ml-kem-768; it has tests for ml-kem-512"),
        ([PROMPT], [PROMPT | ANSWER | {"d": "22" * 32}], "ml-kem-512", "has another 'd'"),
        ([PROMPT], [ANSWER, ANSWER], "ml-kem-512", "more than one answer"),
        ([PROMPT | ANSWER], None, "saber", "is ACVP JSON"),
        ([PROMPT | ANSWER | {"d": "0"}], None, "ml-kem-512", "d is not whole bytes"),
        ([PROMPT | ANSWER | {"d": "00"}], None, "ml-kem-512", "d has 1 bytes, not 32"),
        ("none", None, "ml-kem-512", "is not an ACVP file: testGroups.0.tests"),
    ],
)
def test_a_bad_acvp_file_names_its_fault(tmp_path, tests, answers, scheme, complaint):
    expected = answers and acvp_file(tmp_path / "answers.json", answers)
    with pytest.raises(InputError, match=complaint):
        vectors.suite(SCHEMES[scheme], acvp_file(tmp_path / "prompt.json.gz", tests), expected)


def test_every_vector_set_of_a_list_is_run_or_counted(tmp_path):
    file = tmp_path / "sets.json"
    ek, dk = SCHEMES["ml-kem-512"].keygen(bytes.fromhex(PROMPT["d"] + PROMPT["z"]))
    test = PROMPT | {"ek": ek.hex(), "dk": dk.hex()}
    sets = [
        json.loads(acvp_file(file, [test], parameterSet=name).read_text())
        for name in ("ML-KEM-512", "ML-KEM-768", "ML-KEM-512")
    ]
    file.write_text(json.dumps([{"acvVersion": "1.0"}, *sets]))
    suite = vectors.suite(SCHEMES["ml-kem-512"], file, None)
    assert (len(suite.cases), suite.left_out) == (2, 1)


def test_a_file_past_the_limit_is_refused_even_if_packed_small(tmp_path):
    (bomb := tmp_path / "big.json.gz").write_bytes(gzip.compress(b" " * (files.MAX_FILE_BYTES + 1), 1))
    with pytest.raises(InputError, match="larger than 64 MiB"):
        files.read_json(bomb)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "is empty"),
        (b'{"format": 1, "prov', "damaged, truncated or not JSON"),
        (b"[]", "has no format number"),
        (b'{"format": 2, "results": "new"}', "has format 2.*newer release"),
        (b'{"format": 1, "provenance": {}, "results": [{"soc": "base"}]}', "is damaged: results.0"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_result_file_is_refused_by_name(tmp_path, content, complaint):
    (file := tmp_path / "mine.json").write_bytes(content)
    with pytest.raises(InputError, match=f"mine.json .*{complaint}"):
        results.load(file)


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    (file := tmp_path / "kept").write_text("old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(files.os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        files.write_atomically(file, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
