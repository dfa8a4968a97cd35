// Counts cycles by call stack and instruction, from the trace port alone. Each measured call, or
// else the whole run, becomes one line of JSON for vexsaber/measure/profiling.py.
//
// A context is a chain of calling functions in which none occurs twice: a recursive call goes back to the
// context that its function already has. So a deep recursion needs no more memory than a shallow one.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "VSoc.h"
#include "calls.h"
#include "output.h"
#include "vexsaber/soc.h"

class Profiler {
  public:
    Profiler(const std::string &path, bool whole_run) : file(path), whole_run(whole_run) {}

    ~Profiler() {
        finish();
    }

    // `addresses` holds the first of each function, in order.
    void set_functions(const std::vector<uint8_t> &addresses) {
        functions.resize(addresses.size() / sizeof(uint32_t));
        std::memcpy(functions.data(), addresses.data(), functions.size() * sizeof(uint32_t));
    }

    void sample(const VSoc &soc, std::vector<Calls::Call> &calls) {
        if (!whole_run && !(soc.pins & VX_PIN_MEASURING)) {
            finish();
            outer_calls = calls.size();
            return;
        }
        outer_calls = std::min(outer_calls, calls.size());
        counts.stalls[soc.trace_stall]++;
        for (size_t pipe = 0; pipe < counts.pipes.size(); pipe++) {
            counts.pipes[pipe] += soc.trace_pipes >> pipe & 1;
        }
        // An instruction is charged the cycles since the one before it retired.
        counts.waiting++;
        if (soc.trace_retire_valid) {
            auto &cycles = counts.contexts[context_of(calls)].cycles;
            const auto [counter, is_new] = cycles.try_emplace(soc.trace_retire_pc, 0);
            counter->second += std::exchange(counts.waiting, 0);
            counts.counters += is_new;
        }
    }

  private:
    struct Context {
        uint32_t parent, caller;
        std::unordered_map<uint32_t, uint32_t> by_caller;
        std::unordered_map<uint32_t, uint64_t> cycles;
    };

    struct Counts {
        std::vector<Context> contexts{1};
        size_t counters = 0;
        uint64_t waiting = 0;
        std::array<uint64_t, 16> stalls{};
        std::array<uint64_t, 8> pipes{};
    };

    // Each call remembers its context, so only those opened since the last instruction are looked up.
    uint32_t context_of(std::vector<Calls::Call> &calls) {
        size_t known = calls.size();
        while (known > outer_calls && calls[known - 1].context >= counts.contexts.size()) {
            known--;
        }
        uint32_t context = known > outer_calls ? calls[known - 1].context : ROOT;
        for (; known < calls.size(); known++) {
            context = calls[known].context = called_from(context, function_at(calls[known].site));
        }
        return context;
    }

    uint32_t called_from(uint32_t parent, uint32_t caller) {
        auto &contexts = counts.contexts;
        if (const auto found = contexts[parent].by_caller.find(caller);
            found != contexts[parent].by_caller.end()) {
            return found->second;
        }
        uint32_t context = parent;
        while (context != ROOT && contexts[context].caller != caller) {
            context = contexts[context].parent;
        }
        if (context == ROOT) {
            if (counts.counters >= MOST_COUNTERS) {
                return parent; // the function still gets its cycles, under a shorter stack
            }
            context = contexts.size();
            contexts.push_back({parent, caller, {}, {}});
        }
        return contexts[parent].by_caller[caller] = context;
    }

    uint32_t function_at(uint32_t pc) const {
        const auto next = std::upper_bound(functions.begin(), functions.end(), pc);
        return next == functions.begin() ? 0 : next[-1];
    }

    template <typename Items, typename Write> void write_list(const Items &items, Write write) {
        const char *separator = "";
        file << '[';
        for (const auto &item : items) {
            file << separator;
            write(item);
            separator = ",";
        }
        file << ']';
    }

    void finish() {
        if (counts.counters == 0) {
            return;
        }
        const auto number = [&](uint64_t value) { file << value; };
        file << R"({"stalls":)";
        write_list(counts.stalls, number);
        file << R"(,"pipes":)";
        write_list(counts.pipes, number);
        file << R"(,"frames":)";
        write_list(counts.contexts, [&](const Context &context) {
            file << '[' << context.parent << ',' << context.caller << ',';
            write_list(context.cycles,
                       [&](const auto &at) { file << '[' << at.first << ',' << at.second << ']'; });
            file << ']';
        });
        file << '}' << std::endl;
        file.check();
        counts = {};
    }

    static constexpr uint32_t ROOT = 0;
    static constexpr size_t MOST_COUNTERS = 1 << 18; // after which no context is added

    Output file;
    const bool whole_run;
    std::vector<uint32_t> functions;
    size_t outer_calls = 0; // those that were open when the measurement began
    Counts counts;
};
