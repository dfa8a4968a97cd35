"""Which bytes of a secret key are secret, without knowing its encoding."""

import hashlib
from itertools import groupby

from vexsaber.schemes.oracle import Oracle

# So many bytes, with so many different values, equal public ones only by being those.
_RUN, _DIFFERENT_VALUES = 16, 8
_LONGEST_HASH = 64


def of_keys(oracle: Oracle) -> list[range]:
    """All but the parts of the public key and of its hashes. In one key, a neighbour may match by chance."""
    keys = [oracle.known(count) for count in range(min(2, oracle.runs))]
    public = set.intersection(*(_public_places(key["sk"], key["pk"]) for key in keys))
    parts = groupby(range(len(keys[0]["sk"])), public.__contains__)
    secret = ([*places] for is_public, places in parts if not is_public)
    return [range(places[0], places[-1] + 1) for places in secret]


def _public_places(sk: bytes, pk: bytes) -> set[int]:
    hashes = [hashlib.new(name, pk).digest() for name in ("sha256", "sha512", "sha3_256", "sha3_512")]
    hashes += [shake(pk).digest(_LONGEST_HASH) for shake in (hashlib.shake_128, hashlib.shake_256)]
    public = {part[at : at + _RUN] for part in (pk, *hashes) for at in range(len(part) - _RUN + 1)}
    runs = ((at, sk[at : at + _RUN]) for at in range(len(sk)))
    starts = (at for at, run in runs if run in public and len(set(run)) >= _DIFFERENT_VALUES)
    return {place for start in starts for place in range(start, start + _RUN)}
