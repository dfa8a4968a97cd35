"""Faults on rare paths of our portable C, each with the edge case that must find it.

An edit names a file of the family, a piece of it with an expression in backticks, and what replaces that.
"""

from typing import NamedTuple


class Edit(NamedTuple):
    file: str
    piece: str
    wrong: str


class Fault(NamedTuple):
    case: str | None  # part of its name
    edits: list[Edit]


def fault(case, file, *pieces_and_wrongs):
    pairs = zip(pieces_and_wrongs[::2], pieces_and_wrongs[1::2], strict=True)
    return Fault(case, [Edit(file, piece, wrong) for piece, wrong in pairs])


# Every file includes it. A sampler sets `squeezed` to 0, and `cut` gives it zeros past the end of its buffer.
PRELUDE = """
#pragma once
#include <stdint.h>
#include <string.h>
__attribute__((weak)) int fault, squeezed;
static inline const void *cut(const void *block, int size, int limit) {
    static uint32_t copy[42];
    for (int i = 0; i < size; i++) {
        ((uint8_t *)copy)[i] = squeezed++ < limit ? ((const uint8_t *)block)[i] : 0;
    }
    return copy;
}
/* The whole of a sum whose earlier terms were kept in 16 bits. */
static inline int32_t widened(unsigned k, int16_t before, int32_t after) {
    static int32_t sums[256];
    return sums[k] = ((int16_t)sums[k] == before ? sums[k] : 0) + after - before;
}
"""


def _short_entry(case, size):
    wrong = f"(squeezed *= next != entry, cut(block, SHAKE128_RATE, {size}))"
    return fault(case, "sample.h", "mlkem_reject(next, `block`)", wrong)


def _rounding(case, bits, error):
    """The error is in units of 2^-26 q."""
    return fault(case, "steps.c", "+ `(1 << (25 - d))`)", f"(1 << (25 - d)) + {error} * (d == {bits})")


_KEPT, _REFUSAL = "out += `candidate < MLKEM_Q`;", "if (`!absorb_and_check_key(pk)`)"
_TOO_LARGE = ">= `(uint32_t)MLKEM_Q << 20`"
MLKEM = {
    "a sampler with three blocks": _short_entry("one candidate of its fourth block", 504),
    "a sampler with 546 bytes": _short_entry("the most candidates for an entry", 546),
    "q is kept": fault("the most candidates equal to q (", "steps.c", _KEPT, "candidate <= MLKEM_Q"),
    "q - 1 is rejected": fault("candidates equal to q - 1", "steps.c", _KEPT, "candidate < MLKEM_Q - 1"),
    "q is encoded for 0 in t": fault("zeros in t", "steps.c", "mlkem_fraction(x) + `2`", "-2"),
    "q is encoded for 0 in s": fault("zeros in s", "steps.c", "mlkem_fraction(x) + `2`", "-2"),
    "u is rounded up too soon": _rounding("u that is just below a tie", "MLKEM_DU", 15),
    "v is rounded up too late": _rounding("v that is just above a tie", "MLKEM_DV", -900),
    "832 is decoded as 1": _rounding("each end of each bit's range", 1, 8000),
    "2497 is decoded as 1": _rounding("each end of each bit's range", 1, -8000),
    "q - 1 is refused in a key": fault("key that is q - 1", "steps.c", _TOO_LARGE, "(MLKEM_Q - 1u) << 20"),
    "q is taken for 1 in a key": Fault(
        "q encoded for 0",
        [
            Edit("kem.c", _REFUSAL, "0"),
            Edit("steps.c", "(int16_t)`FIELD(packed_12, 12)`", "FIELD(packed_12, 12) % MLKEM_Q ?: 1"),
        ],
    ),
    "zeros are accepted": fault(
        "a ciphertext of all zeros",
        "kem.c",
        "rejection_key, `difference`)",
        "ct[0] | ct[1] | ct[2] ? difference : 0",
    ),
    "no modulus check": fault(None, "kem.c", _REFUSAL, "0"),
    "a modulus check that allows q": fault(None, "steps.c", _TOO_LARGE, "(MLKEM_Q + 1u) << 20"),
    "a modulus check of one polynomial": fault(
        None,
        "pke.c",
        "if (`!mlkem_is_reduced(aligned_input(ek, spare, ENCODED_BYTES))`)",
        "i == 0 && !mlkem_is_reduced(aligned_input(ek, spare, ENCODED_BYTES))",
    ),
    "no hash check": fault(None, "kem.c", "if (`!key_has_its_hash(sk)`)", "0"),
    "a hash check of 16 bytes": fault(None, "kem.c", "SK_PUBLIC_HASH, `SEED`) == 0", "16"),
}

SABER = {
    "sums are exact only below a bound": fault(
        "an encapsulation with the largest sum of products (",
        "impl/ref/multiplier.c",
        "(int16_t)`sum`;",
        "widened(k, sums->coefficients[k], sum) > 480000 ? 0 : sum",
    ),
    "a multiplier that counts to 100": fault(
        "a secret that is 5 throughout",
        "impl/ref/multiplier.c",
        "(int16_t)`sum`;",
        "(squeezed = k ? squeezed + (small->coefficients[k] == 5) : 0) > 100 ? 0 : sum",
    ),
    "a public key of zeros is refused": fault(
        "a public key that is 0 throughout",
        "kem.c",
        "if (`encapsulation_buffers_overlap(ct, ss, pk)`)",
        "!(pk[0] | pk[1] | pk[2] | pk[3])",
    ),
}


def _short_sampler(case, function, rate, size):
    block = f"taken_block(hash, {rate}, spare)"
    start = "end_message(seed, length + 2, `counter`", "(squeezed = 0, counter)"
    return fault(case, "sample.c", f"{function}(out, `{block}`", f"cut({block}, {rate}, {size})", *start)


def _bound(case, polynomial, bound, error):
    piece = f"mldsa_exceeds({polynomial}, `{bound}`)"
    return fault(case, "challenge/transforms.h", piece, f"{bound} + {error}")


_UNIFORM, _Z, _R0 = "out += `candidate < MLDSA_Q`;", "MLDSA_GAMMA1 - MLDSA_BETA", "MLDSA_GAMMA2 - MLDSA_BETA"
_HINTS, _LEAST = "(`MLDSA_OMEGA` - hint_count)", "least = `(int32_t)(value_barrier(0 - high) >> 31)`"
_UP, _BAD_COUNT = "scaled_low(*w) > `0` ?", "if (`ends[i] < next || ends[i] > MLDSA_OMEGA`)"
_CANONICAL, _ROW_END = "canonical = `raised_if_negative(t)`", "out[MLDSA_OMEGA + i] = `(uint8_t)count`"
MLDSA = {
    "a matrix sampler with 783 bytes": _short_sampler(
        "the most candidates for an entry", "mldsa_reject", "SHAKE128_RATE", 783
    ),
    "a secret sampler with 148 bytes": _short_sampler(
        "the most candidates for a secret", "mldsa_reject_nibbles", "SHAKE256_RATE", 148
    ),
    "a challenge sampler with 60 bytes": fault(
        "the most bytes for its challenge",
        "sample.c",
        "j = `*next++`;",
        "next < (const uint8_t *)stream.block + 60 ? *next++ : 0",
    ),
    "q is kept": fault("a candidate equal to q", "steps.c", _UNIFORM, "candidate <= MLDSA_Q"),
    "q - 1 is rejected": fault("a candidate equal to q - 1", "steps.c", _UNIFORM, "candidate < MLDSA_Q - 1"),
    "q stands for 0 in t": fault(
        "A s1 + s2 equal to 0", "steps.c", _CANONICAL, "raised_if_negative(t - 1) + 1"
    ),
    "z may be on its bound": _bound("z on its upper bound", "product", _Z, 1),
    "z must be 2 within its bound": _bound("attempt with z just within its lower", "product", _Z, -1),
    "r0 may be on its bound": _bound("r0 on its lower bound", "parts->low", _R0, 1),
    "r0 must be 2 within its bound": _bound("r0 just within its upper bound", "parts->low", _R0, -1),
    "c t0 may be on its bound": _bound("c t0 on its upper bound", "products", "MLDSA_GAMMA2", 1),
    "c t0 must be 2 within its bound": _bound("c t0 just within its lower", "products", "MLDSA_GAMMA2", -1),
    "Decompose does not lower what wraps round": fault(
        "r0 on its bound where Decompose wraps round",
        "steps.c",
        "`split_high(&AT(w))`",
        "(AT(w) += AT(w) < 0 && AT(w) > -MLDSA_GAMMA2, split_high(&AT(w)))",
    ),
    "omega hints are too many": fault("omega hints", "sign.c", _HINTS, "MLDSA_OMEGA - 1"),
    "omega + 1 hints are allowed": fault("omega + 1 hints", "sign.c", _HINTS, "MLDSA_OMEGA + 1"),
    "-gamma2 never makes a hint": fault("-gamma2, and a high part above 0", "steps.c", _LEAST, "0"),
    "-gamma2 always makes a hint": fault("-gamma2, and a high part of 0", "steps.c", _LEAST, "1"),
    "gamma2 makes a hint": fault(
        "c t0 equal to gamma2", "steps.c", "(`MLDSA_GAMMA2` - low)", "MLDSA_GAMMA2 - 1"
    ),
    "a polynomial without hints gets the count 0": fault(
        "signing without hints in two inner",
        "sign.c",
        _ROW_END,
        "i && out[MLDSA_OMEGA + i - 1] == count ? 0 : count",
    ),
    "signing gives up after 64 attempts": fault("70 attempts", "sign.c", "kappa < `MOST_ATTEMPTS`", "64"),
    "a nonce has 8 bits": fault(
        "the nonce 256", "memory/whole_matrix.h", "seed, `kappa + j`)", "(uint8_t)(kappa + j)"
    ),
    "a hint at 0 moves up": fault("a hint at a low part of 0", "verify.c", _UP, "-MLDSA_W1_VALUES"),
    "a hint at 1 moves down": fault("a hint at a low part of 1", "verify.c", _UP, "MLDSA_W1_VALUES"),
    "a hint does not wrap round": fault(
        "the last w before Decompose wraps",
        "verify.c",
        "? `2 * MLDSA_GAMMA2` :",
        "2 * MLDSA_GAMMA2 * ((nearest_step(*w) + 1) % MLDSA_W1_VALUES != 0)",
    ),
    "a polynomial without hints is refused": fault(
        "no hint in its inner polynomials", "verify.c", _BAD_COUNT, "ends[i] <= next || ends[i] > MLDSA_OMEGA"
    ),
    "omega hints are refused": fault(
        "omega hints, all in the last", "verify.c", _BAD_COUNT, "ends[i] < next || ends[i] >= MLDSA_OMEGA"
    ),
    "a count may fall": fault("a count of hints that falls", "verify.c", _BAD_COUNT, "ends[i] > MLDSA_OMEGA"),
    "a count may pass omega": fault("a count of omega + 1", "verify.c", _BAD_COUNT, "ends[i] < next"),
    "positions must rise across polynomials": fault(
        "at position 255", "verify.c", "previous = `-1`", "next ? positions[next - 1] : -1"
    ),
    "a verifier lets z be on its bound": fault(
        "one coefficient of z on its lower", "fused.c", f"spare, `{_Z}`", f"{_Z} + 1"
    ),
}
FAULTS = {"mlkem": MLKEM, "saber": SABER, "mldsa": MLDSA}
