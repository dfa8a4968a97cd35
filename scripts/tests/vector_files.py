"""Small vector files in the layouts that users have, written from the references."""

import hashlib
import json
from functools import cache

from support import SCHEMES

from vexsaber.reference.drbg import Drbg, official_seeds
from vexsaber.reference.mldsa import PRE_HASHES, format_message

ZEROS = bytes(32)


def noise(label, count, size=32):
    return hashlib.shake_128(f"{label} {count}".encode()).digest(size)


def flipped(value):
    return value + 1 if isinstance(value, int) else value[:-1] + bytes([value[-1] ^ 1])


def text(cases, between="\n"):
    def lines(case):
        return "".join(f"{k} = {v.hex() if isinstance(v, bytes) else v}\n" for k, v in case.items())

    return between.join(map(lines, cases))


def values(record):
    return {key: bytes.fromhex(line.value) for key, line in record.lines.items()}


def acvp(mode, *groups, **header):
    """Each group is its own fields and a list of tests."""
    numbered = [
        {"tgId": number, **fields, "tests": [{"tcId": n, **test} for n, test in enumerate(tests)]}
        for number, (fields, tests) in enumerate(groups)
    ]
    return json.dumps({**header, "mode": mode, "testGroups": numbered}, default=bytes.hex)


def nist_kem(name, count):
    return {"count": count, **SCHEMES[name].answer(count)}


def uncounted_kem(name, count):
    kem, d, z, m = SCHEMES[name], noise("d", count), noise("z", count), noise("m", count)
    pk, sk = kem.keygen(d + z)
    ct, ss = kem.encaps(pk, m)
    return {"d": d, "z": z, "pk": pk, "sk": sk, "m": m, "ct": ct, "ss": ss}


def kem_with_stated_coins(name, count):
    """Its `seed` gives other coins."""
    case = uncounted_kem(name, count)
    coins = {"z": case.pop("z"), "d": case.pop("d"), "msg": case.pop("m")}
    ct_n = flipped(case["ct"])
    rejection = {"ct_n": ct_n, "ss_n": SCHEMES[name].decaps(case["sk"], ct_n)}
    return {"count": count, **coins, "seed": official_seeds()[count], **rejection, **case}


@cache
def signed(name, xi, formatted_message, rnd):
    pk, sk = SCHEMES[name].keygen(xi)
    return pk, sk, SCHEMES[name].reference.sign(sk, formatted_message, rnd)


def nist_signature(name, count, *, hedged=True):
    seed, msg = official_seeds()[count], noise("msg", count, 33 * count)
    generator = Drbg(seed)
    xi, rnd = generator.random_bytes(32), generator.random_bytes(32)
    pk, sk, signature = signed(name, xi, format_message(msg), rnd if hedged else ZEROS)
    inputs = {"count": count, "seed": seed, "mlen": len(msg), "msg": msg or b"\0"}
    return inputs | {"pk": pk, "sk": sk, "smlen": len(signature + msg), "sm": signature + msg}


def signature_with_stated_coins(name, count, *, form="pure", hedged=False):
    """`form` is raw, pure, or the name of a hash. Its `seed` gives other coins."""
    xi, rng, msg, ctx = (noise(label, count) for label in ("xi", "rng", "msg", "ctx"))
    formatted = msg if form == "raw" else format_message(msg, ctx, PRE_HASHES.get(form))
    pk, sk, signature = signed(name, xi, formatted, rng if hedged else ZEROS)
    case = {"count": count, "xi": xi, "rng": rng, "seed": official_seeds()[count], "pk": pk, "sk": sk}
    case |= {"msg": msg, "mlen": len(msg), "sm": signature + msg, "smlen": len(signature + msg), "ctx": ctx}
    if not hedged:
        del case["rng"]
    if form == "raw":
        del case["ctx"]
    return case


def uncounted_signature(name, count):
    seed, rnd, msg, ctx = (noise(label, count) for label in ("xi", "rng", "msg", "ctx"))
    pk, sk, signature = signed(name, seed, format_message(msg, ctx), rnd)
    message = {"mlen": len(msg), "msg": msg, "ctx_len": len(ctx), "ctx": ctx}
    return {"seed": seed, "pkey": pk, "skey": sk, **message, "rnd": rnd, "sig": signature}
