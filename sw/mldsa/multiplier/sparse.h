/*
 * The challenge's products in software, as sums of rotations of the operand. Branches and addresses depend
 * on the challenge, which is public. challenge/halfwords.h describes the functions.
 */
#define MULTIPLIES_IN_BACKGROUND false

/*
 * Two neighbours are summed as one number, low + 2^16 high, which is their two halfwords but for a borrow.
 * RUN such pairs are summed at a time, in registers.
 */
#define PAIRS (MLDSA_N / 2)
#define RUN 8

/* Past its end, the operand goes on as x^256 = -1 says, so that no run has to wrap round. */
typedef union {
    mldsa_halfwords poly;
    word pairs[PAIRS + RUN];
} multiplier_operand;

ALWAYS_INLINE uint32_t borrow(uint32_t pair) {
    return (pair & 0x8000) << 1;
}

ALWAYS_INLINE void multiplier_load(const word *nibbles) {
    (void)nibbles;
}

/*
 * Each term of the challenge is a power of x, below 512 since -1 = x^256. Lists half of each power: the odd
 * ones, and then the even ones, whose start it returns.
 */
ALWAYS_INLINE const uint8_t *list_powers(uint8_t *halves, const word *nibbles) {
    uint8_t *odd = halves, *even = halves + MLDSA_TAU;
    for (unsigned w = 0; w < MLDSA_WORDS(4); w++) {
        for (uint32_t rest = nibbles[w], place = 8 * w; rest; rest >>= 4, place++) {
            if (rest & 1) {
                *(place % 2 ? odd++ : --even) = (uint8_t)(place / 2 + (rest & 8 ? PAIRS : 0));
            }
        }
    }
    return even;
}

ALWAYS_INLINE void add_rotations(uint32_t sums[RUN], const word *pairs, unsigned first, const uint8_t *half,
                                 const uint8_t *end) {
    ROLLED for (; half != end; half++) {
        const unsigned source = first - *half;
        const word *const run = pairs + source % PAIRS;
        if (source & PAIRS) {
            UNROLLED for (unsigned i = 0; i < RUN; i++) {
                sums[i] -= run[i];
            }
        } else {
            UNROLLED for (unsigned i = 0; i < RUN; i++) {
                sums[i] += run[i];
            }
        }
    }
}

/* Multiplies a run by x. The coefficient that leaves it is carried into the next. */
ALWAYS_INLINE void shift_up(uint32_t sums[RUN], int32_t *carry) {
    UNROLLED for (unsigned i = 0; i < RUN; i++) {
        const int32_t high = (int32_t)(sums[i] + borrow(sums[i])) >> 16;
        sums[i] = (sums[i] << 16) + (uint32_t)*carry;
        *carry = high;
    }
}

static NEVER_INLINE void multiplier_start(mldsa_halfwords *out, const word *nibbles,
                                          multiplier_operand *operand) {
    uint8_t halves[MLDSA_TAU];
    const uint8_t *const even = list_powers(halves, nibbles);
    word *const pairs = operand->pairs;
    for (unsigned i = 0; i < PAIRS; i++) {
        pairs[i] -= borrow(pairs[i]);
    }
    for (unsigned i = 0; i < RUN; i++) {
        pairs[PAIRS + i] = 0 - pairs[i];
    }
    int32_t carry = 0;
    ROLLED for (unsigned first = 0; first < PAIRS; first += RUN) {
        uint32_t sums[RUN] = {0};
        add_rotations(sums, pairs, first, halves, even);
        shift_up(sums, &carry);
        add_rotations(sums, pairs, first, even, halves + MLDSA_TAU);
        UNROLLED for (unsigned i = 0; i < RUN; i++) {
            ((word *)out)[first + i] = sums[i] + borrow(sums[i]);
        }
    }
    out->coefficients[0] = (int16_t)(out->coefficients[0] - carry);
}

ALWAYS_INLINE void multiplier_finish(mldsa_halfwords *out) {
    (void)out;
}

ALWAYS_INLINE void multiplier_forget(void) {}
