"""The helpers that PQClean's and pqm4's folders expect, against Python's libraries."""

import ctypes
import hashlib
import random

import pytest
import toy_folders as toys
from Crypto.Cipher import AES
from Crypto.Hash import cSHAKE128, cSHAKE256
from support import BASE, FIRMWARE, SCHEMES, vexsaber

from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.native import build_native
from vexsaber.schemes.outside.building import COMPAT
from vexsaber.targets import Out

DATA = random.Random(0).randbytes(300)
HELPERS = Sources(files=[FIRMWARE / "native" / "compat.c", *sorted(COMPAT.glob("*.c"))], includes=[COMPAT])


@pytest.fixture(scope="module")
def call():
    sources = SCHEMES["saber"].hashing(BASE, "portable") + HELPERS
    library = ctypes.CDLL(build_native(sources, BASE.path, ["-shared"]))

    def call(name, size, *arguments):
        out = ctypes.create_string_buffer(size)
        passed = [ctypes.c_size_t(each) if isinstance(each, int) else each for each in arguments]
        return getattr(library, f"test_{name}")(out, *passed), out.raw

    return call


def aes_answer(key):
    stream = AES.new(key, AES.MODE_CTR, nonce=DATA[:12]).encrypt(bytes(70))
    return AES.new(key, AES.MODE_ECB).encrypt(DATA[:48]) + stream


@pytest.mark.parametrize("name", ["sha224", "sha256", "sha384", "sha512"])
def test_sha2_at_every_length(call, name):
    for length in range(len(DATA)):
        _, out = call(name, 128, DATA, length)
        assert out == 2 * hashlib.new(name, DATA[:length]).digest().ljust(64, b"\0")


@pytest.mark.parametrize("bits", [128, 192, 256])
def test_aes(call, bits):
    for start in range(20):
        key = DATA[start : start + bits // 8]
        assert call(f"aes{bits}", 118, key, DATA)[1] == aes_answer(key)


def test_cshake(call):
    for length in range(1, 200):
        wanted = (each.new(DATA[:9], custom=DATA[:length]).read(200) for each in (cSHAKE128, cSHAKE256))
        assert call("cshake", 400, DATA, length)[1] == b"".join(wanted)


def test_what_only_pqm4_has(call):
    assert call("aes_publicinputs", 118, DATA[:24], DATA)[1] == aes_answer(DATA[:24])
    wanted = cSHAKE128.new(DATA, custom=b"AB").read(200) + cSHAKE256.new(DATA, custom=b"AB").read(272)
    assert call("cshake_simple", 472, DATA, len(DATA))[1] == wanted
    assert call("bare_keccak", 165, DATA, 37)[1] == hashlib.shake_128(DATA[:37]).digest(168)[3:]
    padded = (DATA[:200] + b"\x80").ljust(240, b"\0") + (1600).to_bytes(16, "big")
    assert call("hashblocks", 64, padded + b"extra", 261) == (5, hashlib.sha512(DATA[:200]).digest())


def test_pqm4s_way_to_report_cycles(tmp_path):
    main = 'hal_setup(CLOCK_FAST); hal_send_str("a"); send_unsigned("b", hal_get_time() > 0);'
    main += 'send_unsignedll("c", -1);'
    files = {"main.c": f'#include "sendfn.h"\nint main(void) {{ {main} }}', "toy/empty.c": ""}
    toys.written(tmp_path, files)
    printed = vexsaber("run", tmp_path / "main.c", "--impl-dir", tmp_path / "toy", "--soc", "base")
    assert f"a\nb\n1\nc\n{2**64 - 1}\n" in printed


def test_the_seed_expander_and_its_limit(call):
    cipher = AES.new(DATA[:32], AES.MODE_CTR, nonce=DATA[32:40] + (5001).to_bytes(4, "big"))
    assert call("seedexpander", 5000, DATA, DATA[32:]) == (-3, cipher.encrypt(bytes(5000)))


@pytest.mark.slow
def test_on_the_soc_no_key_changes_the_cycles(simulator):
    image = build_server(SCHEMES["saber"].hashing(BASE) + HELPERS, BASE)
    with simulator(BASE).start(image) as session:
        keys = bytes(32), DATA[:32]
        calls = [session.call("test_aes256", Out(118), key, DATA) for key in keys]
        assert [call.outputs[0] for call in calls] == [*map(aes_answer, keys)]
        assert calls[0].cycles == calls[1].cycles
        (out,) = session.call("test_sha512", Out(128), DATA, 250).outputs
        assert out == 2 * hashlib.sha512(DATA[:250]).digest()
