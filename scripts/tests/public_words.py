"""What an operation may leave on the stack, although it differs from one key to the next."""

import hashlib
import struct
from itertools import product

from vexsaber.reference.mlkem import sample_ntt

_BYTES_AN_ENTRY = 5 * 168


def public_words(scheme, pk):
    """No scheme need wipe its matrix. These are its words in the RAM."""
    words = {"mlkem": _mlkem_pairs, "mldsa": _mldsa_candidates, "saber": _saber_words}.get(scheme.family)
    return words(scheme, pk) if words else set()


def _mlkem_pairs(scheme, pk):
    rho = bytes(pk[scheme.pk_bytes - 32 : scheme.pk_bytes])
    entries = (sample_ntt(rho + bytes(indices)) for indices in product(range(scheme.reference.k), repeat=2))
    return {struct.pack("<2H", *entry[n : n + 2]) for entry in entries for n in range(0, len(entry), 2)}


def _mldsa_candidates(scheme, pk):
    sizes = scheme.reference
    seeds = (bytes([*pk[:32], column, row]) for row in range(sizes.k) for column in range(sizes.ell))
    stream = b"".join(hashlib.shake_128(seed).digest(_BYTES_AN_ENTRY) for seed in seeds)
    return {bytes([low, middle, high % 128, 0]) for low, middle, high in struct.iter_unpack("3B", stream)}


def _saber_words(scheme, pk):
    """On the Toeplitz unit, its entries lie packed, or in halfwords."""
    seed, rank = bytes(pk[scheme.pk_bytes - 32 : scheme.pk_bytes]), range(scheme.reference.rank)
    packed = b"".join(scheme.reference.entry_bytes(seed, row, column) for row in rank for column in rank)
    halfwords = b"".join(
        struct.pack("<256H", *entry) for row in scheme.reference.matrix(seed) for entry in row
    )
    return {word for (word,) in struct.iter_unpack("4s", packed + halfwords)}


def without(words, memory):
    """The memory with zeros in place of those words."""
    if not words:
        return bytes(memory)
    return b"".join(bytes(4) if word in words else word for (word,) in struct.iter_unpack("4s", memory))
