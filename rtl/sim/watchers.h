// What only some runs ask for: each of these watches every cycle, and writes a file.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>

#include "VSoc.h"
#include "calls.h"
#include "history.h"
#include "options.h"
#include "profiler.h"
#include "state_dump.h"
#include "taint.h"
#include "tracer.h"
#include "waves.h"
#include "window.h"

struct Watchers {
    Watchers(VerilatedContext &context, VSoc &soc, const Options &options) : window(options) {
        for (std::string name; options.has(name = "trace" + std::to_string(tracers.size()));) {
            tracers.emplace_back(options, name, window);
        }
        if (options.has("profile")) {
            profiler = std::make_unique<Profiler>(options.text("profile"), options.number("whole"));
        }
        if (options.has("taint")) {
            tracker = std::make_unique<taint::Tracker>(context, options, calls);
        }
        if (options.has("states")) {
            state_dump = std::make_unique<StateDump>(context, options.text("states"));
        }
        if (options.has("waves")) {
            waves = std::make_unique<Waves>(soc, options.text("waves"), window.most_bytes);
        }
    }

    bool any() const {
        return !tracers.empty() || profiler || tracker || state_dump || waves;
    }

    // Before the rising edge, and after History::retire. `traps` is whether the program takes a trap.
    [[gnu::noinline]] void sample(uint64_t cycle, const VSoc &soc, const History &history, bool traps) {
        if (soc.trace_retire_valid) {
            calls.retire(history);
        }
        if (traps) {
            calls.trap(soc.trace_trap_pc, history);
        }
        window.sample(cycle, soc, calls.open.size());
        for (Tracer &tracer : tracers) {
            tracer.sample(cycle, soc, history, traps);
        }
        if (state_dump) {
            state_dump->sample(soc);
        }
        if (profiler) {
            profiler->sample(soc, calls.open);
        }
        if (tracker) {
            tracker->sample(cycle, soc, history);
        }
        dump_waves(2 * cycle);
    }

    void sample_after_edge(uint64_t cycle) {
        dump_waves(2 * cycle + 1);
        if (waves && window.covers_cycle()) {
            waves_end_cycle = cycle + 1;
            if (waves->is_full()) {
                waves.reset();
                waves_are_full = true;
            }
        }
    }

    void dump_waves(uint64_t time) {
        if (waves && window.covers_cycle()) {
            waves->dump(time);
        }
    }

    Calls calls;
    Window window;
    std::list<Tracer> tracers;
    std::unique_ptr<Profiler> profiler;
    std::unique_ptr<taint::Tracker> tracker;
    std::unique_ptr<StateDump> state_dump;
    std::unique_ptr<Waves> waves;
    uint64_t waves_end_cycle = 0; // the one after the last in their file
    bool waves_are_full = false;
};
