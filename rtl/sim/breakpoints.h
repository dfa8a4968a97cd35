// Where a debugger wants the run to stop. vexsaber/targets/debug/core.py is the other end.
//
// It stops in the cycle in which an instruction issues, before the clock edge. That instruction has had no
// effect, and the older ones can no longer trap. Nothing in the SoC changes, so no cycle is lost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "VSoc.h"

class Breakpoints {
  public:
    enum Access : uint32_t { FETCH = 1, READ = 2, WRITE = 4 };

    struct Hit {
        uint32_t access, address;
    };

    // `points` is a list of Points.
    void set(const std::vector<uint8_t> &points) {
        all.resize(points.size() / sizeof(Point));
        std::memcpy(all.data(), points.data(), all.size() * sizeof(Point));
        if (!covers(watched.access, watched.address)) {
            watched = {};
        }
    }

    // When the run goes on, this is asked about the same cycle again. It stops there once for the
    // instruction's address, and then once for its access. A unit's access stops the next instruction.
    [[gnu::noinline]] bool stops(uint64_t cycle, const VSoc &soc) {
        if (cycle == watch_stop_cycle) {
            return false;
        }
        const bool issues = soc.trace_stall == 0;
        if (issues && cycle != fetch_stop_cycle && covers(FETCH, soc.trace_execute_pc)) {
            hit = {FETCH, soc.trace_execute_pc};
            fetch_stop_cycle = cycle;
            return true;
        }
#define WATCH_BANK(b)                                                                                        \
    if (soc.trace_bank_##b##_valid) {                                                                        \
        watch(soc.trace_bank_##b##_address, soc.trace_bank_##b##_mask);                                      \
    }
        WATCH_BANK(0) WATCH_BANK(1) WATCH_BANK(2) WATCH_BANK(3);
        if (issues && watched.access) {
            hit = std::exchange(watched, {});
            watch_stop_cycle = cycle;
            return true;
        }
        return false;
    }

    Hit hit{};

  private:
    struct Point {
        uint32_t accesses, start, end;
    };

    // A read has no mask, and is of the whole word.
    void watch(uint32_t word_address, unsigned write_mask) {
        const Access access = write_mask ? WRITE : READ;
        for (uint32_t byte = 0; byte < 4 && !watched.access; byte++) {
            if ((access == READ || (write_mask >> byte) & 1) && covers(access, word_address + byte)) {
                watched = {access, word_address + byte};
            }
        }
    }

    bool covers(uint32_t access, uint32_t address) const {
        return std::any_of(all.begin(), all.end(), [&](const Point &point) {
            return (point.accesses & access) && point.start <= address && address < point.end;
        });
    }

    std::vector<Point> all;
    Hit watched{}; // an access that has not stopped the run yet
    uint64_t fetch_stop_cycle = UINT64_MAX, watch_stop_cycle = UINT64_MAX;
};
