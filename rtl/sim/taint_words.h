// Which bits of an RV32IM result depend on a secret. No answer looks at the value of a secret bit,
// so each holds for every secret.
#pragma once

#include <cstdint>

namespace taint {

constexpr uint32_t ALL = UINT32_MAX, SIGN = 1u << 31;

inline uint32_t all_if(bool condition) {
    return condition ? ALL : 0;
}

inline uint32_t low_bits(uint32_t width) {
    return static_cast<uint32_t>((uint64_t{1} << width) - 1);
}

inline uint32_t sign_extended(uint32_t bits, uint32_t width) {
    return static_cast<int32_t>(bits << (32 - width)) >> (32 - width);
}

struct Word {
    uint32_t value, secret;

    uint32_t least() const {
        return value & ~secret;
    }

    uint32_t most() const {
        return value | secret;
    }

    // Signed words are then in the order of unsigned ones.
    Word biased() const {
        return {value ^ SIGN, secret};
    }
};

inline bool decides_equality(Word a, Word b) {
    const uint32_t secret = a.secret | b.secret;
    return secret && !((a.value ^ b.value) & ~secret);
}

inline bool decides_order(Word a, Word b) {
    return a.least() < b.most() && a.most() >= b.least();
}

// A carry is public if it is the same in the least and the greatest sum.
inline uint32_t of_sum(Word a, Word b) {
    return a.secret | b.secret | ((a.least() + b.least()) ^ (a.most() + b.most()));
}

inline uint32_t of_difference(Word a, Word b) {
    return a.secret | b.secret | ((a.least() - b.most()) ^ (a.most() - b.least()));
}

// By an instruction's funct3. `is_alternate` makes add a sub, and srl an sra.
inline uint32_t of_arithmetic(uint32_t function, bool is_alternate, Word a, Word b) {
    const uint32_t amount = b.value & 31, secret_amount = all_if(b.secret & 31);
    switch (function) {
    case 0:
        return is_alternate ? of_difference(a, b) : of_sum(a, b);
    case 1:
        return a.secret << amount | secret_amount;
    case 2:
        return decides_order(a.biased(), b.biased());
    case 3:
        return decides_order(a, b);
    case 4:
        return a.secret | b.secret;
    case 5:
        return (is_alternate ? sign_extended(a.secret >> amount, 32 - amount) : a.secret >> amount) |
               secret_amount;
    case 6:
        return (a.secret | b.secret) & ~a.least() & ~b.least();
    default:
        return (a.secret | b.secret) & a.most() & b.most();
    }
}

// Of the M extension, by funct3. In the low word of a product, a bit reaches only those above it.
inline uint32_t of_product(uint32_t function, Word a, Word b) {
    const uint32_t secret = a.secret | b.secret;
    return function == 0 ? secret | -secret : all_if(secret);
}

} // namespace taint
