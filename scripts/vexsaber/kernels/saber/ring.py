"""The prime in which Saber's NTTs work. Sums of products are exact there, and then taken modulo 2^13."""

# 80^4 + 1. Its square root of -1 is 80^2, so the first layer's products need no reduction.
MODULUS = 40_960_001
MOST_TERMS = 4
LARGEST_PUBLIC = 4096
# 256 * 4096 * l * mu / 2, at its largest for Saber and FireSaber. multiplier.h derives it.
LARGEST_SUM = 12_582_912

_NON_RESIDUE = 3

# The kernels of sw/saber that a fused one may stand for.
LOADING_STAGES = tuple(
    f"saber_{name}"
    for name in ("unpack_secret", "unpack_13", "unpack_10", "prepare_secret", "prepare_public")
)
PRODUCT_STAGES = "saber_multiply", "saber_multiply_add", "saber_finish"


def root(layers: int) -> int:
    return pow(_NON_RESIDUE, (MODULUS - 1) >> (layers + 1), MODULUS)


def form_sizes(secret: int, public: int, product: int) -> dict[str, int]:
    """The bytes of a multiplier's three forms, by the names that sw/saber/multiplier.h gives them."""
    return {"SABER_SECRET_BYTES": secret, "SABER_PUBLIC_BYTES": public, "SABER_PRODUCT_BYTES": product}


def is_exact(bound: int) -> bool:
    """Whether a residue within `bound` can only be the true sum."""
    return bound + LARGEST_SUM < MODULUS
