// Counts the bits that change from one cycle to the next. vexsaber/build/toggles.py says which count.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <cstdint>
#include <cstring>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "verilated.h"
#include "verilated_syms.h"

// The model's variables lie side by side, so whole cache lines are compared with a copy, under a mask.
class Toggles {
  public:
    // A row of `listing` has a unit's number, a register's, a variable's path, and its mask in hex or `*`.
    // Returns the first path that the model lacks, if any.
    std::string watch(const VerilatedContext &context, const std::string &listing) {
        std::map<std::pair<size_t, uintptr_t>, Line> masks;
        std::istringstream rows(listing);
        size_t unit, number;
        for (std::string path, hex; rows >> unit >> number >> path >> hex;) {
            const VerilatedVar *variable = find(context, path);
            if (!variable) {
                return path;
            }
            const size_t bytes = hex == "*" ? variable->totalSize() : hex.size() / 2;
            for (size_t i = 0; i < bytes; i++) {
                const uintptr_t address = reinterpret_cast<uintptr_t>(variable->datap()) + i;
                const uint64_t bits = hex == "*" ? 0xFF : std::stoul(hex.substr(2 * i, 2), nullptr, 16);
                const uint64_t mask = bits << 8 * (address % 8);
                masks[{unit, address - address % sizeof(Line)}].words[address % sizeof(Line) / 8] |= mask;
                add_piece(number, reinterpret_cast<const uint8_t *>(address - address % 8), mask);
            }
            registers = std::max(registers, number + 1);
        }
        for (const auto &[place, mask] : masks) {
            lines.push_back(reinterpret_cast<const uint8_t *>(place.second));
            shadows.push_back({mask, {}});
            unit_ends.resize(place.first + 1);
            unit_ends.back() = lines.size();
        }
        return "";
    }

    size_t units() const {
        return unit_ends.size();
    }

    // For each unit, the bits that have changed since the last call.
    void count(uint32_t *counts) {
#if defined(__x86_64__)
        if (has_vector_count) {
            return count_by_vectors(counts);
        }
#endif
        count_by_words(counts);
    }

    // These two count one cycle by register, which is slower.
    void remember_registers() {
        for (Piece &piece : pieces) {
            piece.last = word_at(piece.bytes);
        }
    }

    void count_registers(uint16_t *counts) const {
        std::fill_n(counts, registers, 0);
        for (const Piece &piece : pieces) {
            if (const uint64_t changed = (word_at(piece.bytes) ^ piece.last) & piece.mask) {
                counts[piece.number] += __builtin_popcountll(changed);
            }
        }
    }

    // A dot may belong to an escaped name, so each is tried as the end of the scope.
    static const VerilatedVar *find(const VerilatedContext &context, const std::string &path) {
        for (size_t dot = path.find('.'); dot != path.npos; dot = path.find('.', dot + 1)) {
            if (const VerilatedScope *scope = context.scopeFind(("TOP." + path.substr(0, dot)).c_str())) {
                if (const VerilatedVar *variable = scope->varFind(path.substr(dot + 1).c_str())) {
                    return variable;
                }
            }
        }
        return nullptr;
    }

    size_t registers = 0;
    bool has_vector_count = false;

  private:
    static constexpr size_t LINE_WORDS = 8;

    struct alignas(8 * LINE_WORDS) Line {
        uint64_t words[LINE_WORDS];
    };

    struct Shadow {
        Line mask, last;
    };

    // The part of a register that lies in one word.
    struct Piece {
        size_t number;
        const uint8_t *bytes;
        uint64_t mask, last;
    };

    static uint64_t word_at(const uint8_t *bytes) {
        uint64_t word;
        std::memcpy(&word, bytes, sizeof word);
        return word;
    }

    void add_piece(size_t number, const uint8_t *bytes, uint64_t mask) {
        if (pieces.empty() || pieces.back().number != number || pieces.back().bytes != bytes) {
            pieces.push_back({number, bytes, 0, 0});
        }
        pieces.back().mask |= mask;
    }

#if defined(__x86_64__)
    // Most lines do not change in a cycle, and this passes over them.
    [[gnu::target("avx2"), gnu::optimize("O2")]] void count_by_vectors(uint32_t *counts) {
        const uint8_t *const *line = lines.data(), *const *const first = line;
        Shadow *shadow = shadows.data();
        for (const size_t end : unit_ends) {
            __m256i sums = _mm256_setzero_si256();
            for (; line < first + end; line++, shadow++) {
                const auto *now = reinterpret_cast<const __m256i *>(*line);
                const auto *mask = reinterpret_cast<const __m256i *>(&shadow->mask);
                auto *last = reinterpret_cast<__m256i *>(&shadow->last);
                const __m256i low = (now[0] ^ last[0]) & mask[0], high = (now[1] ^ last[1]) & mask[1];
                if (!_mm256_testz_si256(low | high, low | high)) {
                    const __m256i by_byte = _mm256_add_epi8(ones_by_byte(low), ones_by_byte(high));
                    sums += _mm256_sad_epu8(by_byte, _mm256_setzero_si256());
                    last[0] = now[0];
                    last[1] = now[1];
                }
            }
            *counts++ = sums[0] + sums[1] + sums[2] + sums[3];
        }
    }

    [[gnu::target("avx2"), gnu::optimize("O2"), gnu::always_inline]] static __m256i
    ones_by_byte(__m256i bits) {
        const __m256i nibble = _mm256_set1_epi8(0x0F);
        const __m256i ones =
            _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
        return _mm256_add_epi8(_mm256_shuffle_epi8(ones, bits & nibble),
                               _mm256_shuffle_epi8(ones, _mm256_srli_epi16(bits, 4) & nibble));
    }

    [[gnu::target("popcnt")]]
#endif
    [[gnu::optimize("O3")]] void count_by_words(uint32_t *counts) {
        size_t index = 0;
        for (const size_t end : unit_ends) {
            uint32_t sum = 0;
            for (; index < end; index++) {
                Shadow &shadow = shadows[index];
                Line now;
                std::memcpy(&now, lines[index], sizeof now);
                for (size_t i = 0; i < LINE_WORDS; i++) {
                    sum += __builtin_popcountll((now.words[i] ^ shadow.last.words[i]) & shadow.mask.words[i]);
                }
                shadow.last = now;
            }
            *counts++ = sum;
        }
    }

    std::vector<const uint8_t *> lines; // by unit; a line that two units share is there twice
    std::vector<Shadow> shadows;        // one for each line
    std::vector<size_t> unit_ends;
    std::vector<Piece> pieces;
};
