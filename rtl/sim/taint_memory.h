// Which bits of RAM depend on a secret. Stored bytes that are part of the call's public output do not.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <cstring>
#include <vector>

#include "vexsaber/soc.h"

namespace taint {

class Memory {
  public:
    Memory(uint32_t bytes, const std::vector<uint8_t> &public_output) : cells(bytes + 2 * MARGIN) {
        for (size_t at = 0; at + RUN <= public_output.size(); at++) {
            Run run;
            std::memcpy(run.data(), &public_output[at], RUN);
            if (is_varied(run)) {
                public_runs.push_back(run);
                for (size_t word = 0; word + 4 <= RUN; word++) {
                    public_words.set(hash(run[word], run[word + 1], run[word + 2], run[word + 3]));
                }
            }
        }
        std::sort(public_runs.begin(), public_runs.end());
    }

    // All that is outside RAM is public.
    uint32_t load(uint32_t address, uint32_t bytes) {
        uint32_t secret = 0;
        for (uint32_t i = 0; i < bytes; i++) {
            secret |= uint32_t{at(address + i).secret} << 8 * i;
        }
        return secret;
    }

    uint8_t &secret(uint32_t address) {
        return at(address).secret;
    }

    // As a store retires. Its value follows in `written`.
    void store(uint32_t address, uint32_t bytes, uint32_t secret) {
        for (uint32_t i = 0; i < bytes; i++) {
            at(address + i) = {static_cast<uint8_t>(secret >> 8 * i), 0, UNKNOWN};
        }
    }

    // For an instruction that may leave this byte as it is.
    void store_perhaps(uint32_t address, bool is_secret) {
        Cell &cell = at(address);
        cell = is_secret ? Cell{0xFF, 0, UNKNOWN} : Cell{cell.secret, 0, PUBLIC_IF_WRITTEN};
    }

    void mark(uint32_t address, uint32_t bytes, bool is_secret) {
        const uint64_t end = std::min(uint64_t{address} + bytes, uint64_t{VX_RAM_BASE} + ram_bytes());
        for (uint64_t each = std::max<uint64_t>(address, VX_RAM_BASE); each < end; each++) {
            secret(each) = is_secret ? 0xFF : 0;
        }
    }

    // What a bank has written, once the instruction has retired.
    void written(uint32_t word_address, uint32_t byte_mask, uint32_t data) {
        if (word_address - VX_RAM_BASE >= ram_bytes()) {
            return;
        }
        Cell *const word = &at(word_address);
        for (uint32_t i = 0; i < 4; i++) {
            if (byte_mask >> i & 1) {
                const uint8_t secret = word[i].state == PUBLIC_IF_WRITTEN ? 0 : word[i].secret;
                word[i] = {secret, static_cast<uint8_t>(data >> 8 * i), KNOWN};
            }
        }
        // A run through this word holds all of it, or all of a neighbour.
        if (may_be_public(word - 4) || may_be_public(word) || may_be_public(word + 4)) {
            for (Cell *first = word - (RUN - 1); first < word + 4; first++) {
                publish_if_output(first);
            }
        }
    }

  private:
    // So many bytes, with so many different values, equal a part of the output only by being that part.
    static constexpr size_t RUN = 16, DIFFERENT_VALUES = 8;
    static constexpr size_t MARGIN = 2 * RUN, HASH_BITS = 20;
    using Run = std::array<uint8_t, RUN>;

    enum State : uint8_t { UNKNOWN, KNOWN, PUBLIC_IF_WRITTEN };

    struct Cell {
        uint8_t secret, value;
        State state; // the value is known only once this call has stored it
    };

    static bool is_varied(const Run &run) {
        std::bitset<256> values;
        for (const uint8_t value : run) {
            values.set(value);
        }
        return values.count() >= DIFFERENT_VALUES;
    }

    static uint32_t hash(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
        return (a | b << 8 | c << 16 | d << 24) * 0x9E3779B9u >> (32 - HASH_BITS); // 2^32 / the golden ratio
    }

    bool may_be_public(const Cell *word) const {
        return public_words[hash(word[0].value, word[1].value, word[2].value, word[3].value)];
    }

    void publish_if_output(Cell *first) {
        Run run;
        for (size_t i = 0; i < RUN; i++) {
            if (first[i].state != KNOWN) {
                return;
            }
            run[i] = first[i].value;
        }
        if (std::binary_search(public_runs.begin(), public_runs.end(), run)) {
            std::for_each(first, first + RUN, [](Cell &cell) { cell.secret = 0; });
        }
    }

    uint32_t ram_bytes() const {
        return cells.size() - 2 * MARGIN;
    }

    Cell &at(uint32_t address) {
        const uint32_t offset = address - VX_RAM_BASE;
        return offset < ram_bytes() ? cells[MARGIN + offset] : (outside = {});
    }

    std::vector<Cell> cells;
    Cell outside{};
    std::vector<Run> public_runs;             // sorted
    std::bitset<1 << HASH_BITS> public_words; // by hash: each four bytes of those
};

} // namespace taint
