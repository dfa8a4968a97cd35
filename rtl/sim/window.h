// The part of a run that waveforms and a windowed trace cover: a range of cycles, and within it, if a
// function is named, only the calls of that function. vexsaber/targets/window.py gives the options.
#pragma once

#include <cstdint>

#include "VSoc.h"
#include "options.h"

class Window {
  public:
    explicit Window(const Options &options)
        : most_bytes(options.number("window_bytes", UINT64_MAX)), first_cycle(options.number("window_from")),
          end_cycle(options.number("window_to", UINT64_MAX)), function(options.number("window_function")) {}

    void sample(uint64_t cycle, const VSoc &soc, size_t open_calls) {
        if (soc.trace_retire_valid) {
            in_function = in_function && open_calls >= depth;
            if (!in_function && soc.trace_retire_pc == function) {
                in_function = true;
                depth = open_calls;
            }
        }
        if (in_function || (soc.trace_execute_valid && soc.trace_execute_pc == function)) {
            end_of_margin = cycle + MARGIN_CYCLES;
        }
        in_range = first_cycle <= cycle && cycle < end_cycle;
        in_margin = cycle < end_of_margin;
    }

    bool covers_retirement() const {
        return in_range && (!function || in_function);
    }

    // Also the cycles in which the function's first instruction executes, and its last ones finish.
    bool covers_cycle() const {
        return in_range && (!function || in_margin);
    }

    const uint64_t most_bytes; // of each file

  private:
    static constexpr uint64_t MARGIN_CYCLES = 8;

    const uint64_t first_cycle, end_cycle;
    const uint32_t function;
    bool in_range = false, in_function = false, in_margin = false;
    size_t depth = 0;
    uint64_t end_of_margin = 0;
};
