"""The ML-KEM and ML-DSA references against kyber-py and dilithium-py, which others wrote."""

import random

import pytest
from dilithium_py import ml_dsa
from kyber_py import ml_kem

from vexsaber.reference import mldsa, mlkem
from vexsaber.reference.ring import Ring


def outside(module, name):
    return getattr(module, name.upper().replace("-", "_"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", mlkem.PARAMETER_SETS)
def test_ml_kem_agrees_with_kyber_py(name, seed):
    ours, theirs, rng = mlkem.PARAMETER_SETS[name], outside(ml_kem, name), random.Random(seed)
    d, z, m = (rng.randbytes(32) for _ in range(3))
    ek, dk = ours.keygen(d, z)
    assert (ek, dk) == theirs.key_derive(d + z)
    c, key = ours.encaps(ek, m)
    assert (key, c) == theirs._encaps_internal(ek, m)
    assert ours.decaps(dk, c) == key
    forged = rng.randbytes(len(c))
    assert ours.decaps(dk, forged) == theirs.decaps(dk, forged)


def test_ml_kem_refuses_invalid_keys():
    kem = mlkem.PARAMETER_SETS["ml-kem-512"]
    ek, dk = kem.keygen(bytes(32), bytes(32))
    for invalid in (ek[:-1], mlkem.Q.to_bytes(2, "little") + ek[2:]):
        with pytest.raises(ValueError, match="invalid"):
            kem.encaps(invalid, bytes(32))
    for invalid in (dk[1:], dk[:-64] + bytes(64)):
        with pytest.raises(ValueError, match="invalid"):
            kem.decaps(invalid, bytes(kem.ciphertext_bytes))


@pytest.mark.parametrize("name", mldsa.PARAMETER_SETS)
def test_ml_dsa_agrees_with_dilithium_py(name):
    ours, theirs, rng = mldsa.PARAMETER_SETS[name], outside(ml_dsa, name), random.Random(name)
    xi, rnd, text, context = (rng.randbytes(32) for _ in range(4))
    pk, sk = ours.keygen(xi)
    assert (pk, sk) == theirs.key_derive(xi)
    message = mldsa.format_message(text, context)
    assert ours.sign(sk, message, bytes(32)) == theirs.sign(sk, text, context, deterministic=True)
    hedged = ours.sign(sk, message, rnd)
    assert hedged == theirs._sign_internal(sk, message, rnd)
    assert ours.verify(pk, message, hedged)
    assert not ours.verify(pk, mldsa.format_message(text), hedged)
    assert not ours.verify(pk, message, hedged + b"\0")


@pytest.mark.parametrize(("q", "non_residue"), [(40_960_001, 3), (3 * 2**30 + 1, 5)])
def test_the_transform_of_another_ring_is_exact(q, non_residue):
    """The second prime's products are too large for 64 bits."""
    ring, f = Ring(q, pow(non_residue, (q - 1) // 512, q), layers=8), [q - 1 - n for n in range(256)]
    assert ring.ntt(f)[0] == sum(a * ring.zeta**n for n, a in enumerate(f)) % q
    assert ring.inverse_ntt(ring.ntt(f)) == f
