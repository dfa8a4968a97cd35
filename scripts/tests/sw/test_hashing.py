"""sw/hash against hashlib, on each side of the lengths and alignments at which it takes another way."""

import hashlib
import random
import struct
from dataclasses import replace

import pytest
from support import FIRMWARE, FULL, SCHEMES, VECTOR, name_of

from vexsaber.build.firmware import build_server
from vexsaber.targets import In, InOut, Out

MESSAGE = random.Random(0).randbytes(1024)
SPONGE_BYTES = 208


@pytest.fixture(params=[VECTOR, FULL], ids=name_of)
def session(request, simulator):
    scheme, soc = SCHEMES["ml-kem-512"], request.param
    program = replace(scheme.headers(soc), files=[FIRMWARE / "hashing.c", FIRMWARE / "dump_units.c"])
    with simulator(FULL).start(build_server([program, scheme.hashing(soc)], soc)) as started:
        yield started


def test_one_call(session):
    for length in (0, 1, 7, 8, 33, 71, 72, 135, 136, 137, 167, 168, 344):
        for skew in (0, 1):
            message = MESSAGE[skew : skew + length]
            wanted = hashlib.sha3_256(message).digest() + hashlib.sha3_512(message).digest()
            wanted += hashlib.shake_128(message).digest(length)
            call = session.call(
                "one_call", Out(skew + len(wanted)), MESSAGE[: skew + length + 1], length, skew
            )
            assert call.outputs[0][skew:] == wanted, (length, skew)


def test_in_pieces(session):
    for piece, pieces in ((8, 18), (12, 13), (33, 5), (128, 3), (136, 2), (416, 2)):
        message = MESSAGE[: piece * pieces]
        call = session.call("in_pieces", Out(len(message)), message, piece, pieces)
        assert call.outputs == [hashlib.shake_256(message).digest(len(message))], piece


def test_lengths_that_the_compiler_knows(session):
    wanted = hashlib.sha3_256(MESSAGE[:272]).digest() + hashlib.shake_256(MESSAGE[:536]).digest(288)
    for misalign in range(4):
        call = session.call("known_lengths", Out(len(wanted), misalign), In(MESSAGE[:536], misalign))
        assert call.outputs == [wanted], misalign


def test_sponges_side_by_side_and_a_copy(session):
    first, second = (shake(MESSAGE[:150]).digest(200) for shake in (hashlib.shake_128, hashlib.shake_256))
    assert session.call("side_by_side", Out(600), MESSAGE[:150], 150).outputs == [first + second + first]


@pytest.mark.parametrize("misalign", [0, 1])
def test_a_hash_leaves_nothing_on_the_stack_or_in_a_unit(session, misalign):
    def leftovers(message):
        source, state = In(message, misalign), InOut(bytes(SPONGE_BYTES))
        yield after("sha3_256", Out(32), source, len(message))
        yield after("sha3_512", Out(64), source, len(message))
        yield after("shake128", Out(201, misalign), 201, source, len(message))
        yield after("shake256", Out(201, misalign), 201, source, len(message))
        yield after("keccak", InOut(message[:200]))
        yield after("shake128_start", state, source, len(message))
        state = InOut(session.call("shake256_start", state, source, len(message)).outputs[0])
        yield after("sponge_squeeze", state, Out(201, misalign), 201)
        yield after("sponge_absorb", state, source, len(message))
        yield after("sponge_finish", state, 6)

    def after(function, *arguments):
        call = session.call(function, *arguments)
        stack = session.read(call.stack_pointer - call.stack_bytes, call.stack_bytes)
        return function, stack, session.call("dump_units", Out(3072)).outputs

    for first, second in zip([*leftovers(MESSAGE[:301])], [*leftovers(MESSAGE[301:602])], strict=True):
        assert first == second


def test_a_padded_seed(session):
    call = session.call("padded", Out(344), InOut(MESSAGE[:40]), 0x0201)
    assert call.outputs[0] == hashlib.shake_128(MESSAGE[:32] + b"\1\2").digest(344)


def fields_below(bound, width, stream):
    number = int.from_bytes(stream, "little")
    fields = [(number >> at) % (1 << bound.bit_length()) for at in range(0, 8 * len(stream), width)]
    return [field for field in fields if field < bound]


@pytest.mark.parametrize("session", [FULL], ids=name_of, indirect=True)
def test_gathering_survives_a_switch_of_tasks_and_is_wiped(session):
    stream = hashlib.shake_128(MESSAGE[:32] + bytes(2)).digest(5 * 168)
    halfwords, words = fields_below(3000, 12, stream[: 3 * 168]), fields_below(8_000_000, 24, stream)
    output = session.call("gathered", Out(3 * 1024 + 16), InOut(MESSAGE[:40])).outputs[0]
    assert struct.unpack_from(f"<{len(halfwords)}H", output) == tuple(halfwords)
    assert len(words) > 256 and struct.unpack_from("<256I", output, 1024) == tuple(words[:256])
    assert struct.unpack_from("<2I", output, 2048) == (2 * len(halfwords), 1024)
    assert output[-1024:] == bytes(1024)


@pytest.mark.parametrize("session", [FULL], ids=name_of, indirect=True)
def test_sampling(session):
    stream = hashlib.shake_128(MESSAGE[:32]).digest(2 * 168)
    outputs = session.call("sampled", InOut(bytes(256)), InOut(bytes(256)), MESSAGE[:32]).outputs
    for output, block, form, width, bound in (
        (outputs[0], stream[:168], "h", 12, 3000),
        (outputs[1], stream[168:], "i", 24, 5_000_000),
    ):
        kept = fields_below(bound, width, block)
        assert struct.unpack_from(f"<{len(kept) + 1}{form}", output) == (*kept, -1)
