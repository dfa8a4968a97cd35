// Names each cycle of a call by how far the program has come, so that runs of different lengths align.
#pragma once

#include <cstdint>
#include <vector>

#include "calls.h"
#include "history.h"

// A milestone is a hash of the latest instruction to retire, how often it has in this call of its function,
// the cycles since, and the same of each open call. So a loop that takes more turns shifts nothing after it.
class Milestones {
  public:
    void restart() {
        calls = {};
        frames = {{0, ++activations}};
        latest = 0;
    }

    // Follows History::retire.
    void retire(const History &history) {
        calls.retire(history);
        frames.resize(calls.open.size() + 1, {latest_retired, ++activations});
        const uint32_t pc = history.retirement(0).pc;
        Visits &visits = visits_by_word[pc / 4 % visits_by_word.size()];
        const Frame &frame = frames.back();
        visits = {frame.activation, visits.activation == frame.activation ? visits.count + 1 : 0};
        latest = latest_retired = mixed(frame.milestone ^ (visits.count << 32 | pc));
    }

    uint64_t of_next_cycle() {
        return latest++;
    }

    // Of the open calls, the innermost first; 0 if there are not so many.
    uint32_t call_site(size_t age) const {
        return age < calls.open.size() ? calls.open[calls.open.size() - 1 - age].site : 0;
    }

  private:
    struct Frame {
        uint64_t milestone, activation;
    };

    struct Visits {
        uint64_t activation, count;
    };

    static uint64_t mixed(uint64_t value) {
        constexpr uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15; // times 2^64
        value = (value ^ value >> 32) * GOLDEN_RATIO;
        value = (value ^ value >> 29) * GOLDEN_RATIO;
        return value ^ value >> 32;
    }

    static constexpr size_t WORDS_OF_LARGEST_RAM = 1 << 20;

    Calls calls;
    std::vector<Frame> frames;
    std::vector<Visits> visits_by_word = std::vector<Visits>(WORDS_OF_LARGEST_RAM);
    uint64_t activations = 0, latest = 0, latest_retired = 0;
};
