// Writes the trace port's events to a file. vexsaber/targets/trace.py describes and reads the records.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "VSoc.h"
#include "history.h"
#include "options.h"
#include "output.h"
#include "window.h"

class Tracer {
  public:
    Tracer(const Options &options, const std::string &name, const Window &run_window)
        : file(options.text(name)), kinds(options.number(name + "_kinds")),
          window(options.number(name + "_windowed") ? &run_window : nullptr) {}

    void sample(uint64_t cycle, const VSoc &soc, const History &history, bool traps) {
        uint8_t &stall = stalls_in_flight[cycle % EXECUTE_TO_RETIREMENT];
        stalled_cycles[stall]++;
        stall = soc.trace_stall;

        const uint16_t activity = soc.trace_pipes | soc.trace_fetch_valid << 8 | soc.trace_execute_valid << 9;
        write({cycle, CYCLE, soc.trace_stall, activity, soc.trace_fetch_valid ? soc.trace_fetch_address : 0,
               soc.trace_execute_valid ? soc.trace_execute_pc : 0, soc.pins});
        if (soc.trace_retire_valid) {
            if (!window || window->covers_retirement()) {
                retire(cycle, soc, history);
            }
            stalled_cycles = {};
        }
        if (traps) {
            write({cycle, TRAP, 0, 0, soc.trace_trap_pc, soc.trace_trap_cause, soc.trace_trap_value});
        }
#define SAMPLE_BANK(b)                                                                                       \
    if (soc.trace_bank_##b##_valid) {                                                                        \
        write({cycle, BANK, b, soc.trace_bank_##b##_mask, soc.trace_bank_##b##_address,                      \
               soc.trace_bank_##b##_mask ? soc.trace_bank_##b##_data : 0, 0});                               \
    }
        SAMPLE_BANK(0) SAMPLE_BANK(1) SAMPLE_BANK(2) SAMPLE_BANK(3);
#define SAMPLE_BEAT(p, k)                                                                                    \
    if (soc.trace_vector_##p##_##k##_valid) {                                                                \
        beat({cycle, VECTOR, k, p, soc.trace_vector_##p##_##k##_register, soc.trace_vector_##p##_##k##_data, \
              0});                                                                                           \
    }
#define SAMPLE_PORT(p) SAMPLE_BEAT(p, 0) SAMPLE_BEAT(p, 1) SAMPLE_BEAT(p, 2) SAMPLE_BEAT(p, 3)
        SAMPLE_PORT(0) SAMPLE_PORT(1) SAMPLE_PORT(2) SAMPLE_PORT(3);
        // Held back, so that a vector never comes before the instruction that wrote it.
        while (!vectors.empty() && vectors.front().back().cycle + EXECUTE_TO_RETIREMENT <= cycle) {
            for (const Event &event : vectors.front()) {
                write(event);
            }
            vectors.pop_front();
        }
    }

    void host_write(uint64_t cycle, uint32_t address, const std::vector<uint8_t> &data) {
        for (size_t i = 0; i < data.size();) {
            Event event{cycle, HOST_WRITE, 0, 0, address & ~3u, 0, 0};
            do {
                event.flags |= 1 << address % 4;
                event.b |= uint32_t{data[i++]} << address % 4 * 8;
            } while (++address % 4 && i < data.size());
            write(event);
        }
    }

  private:
    enum Kind : uint8_t { RETIRE, TRAP, BANK, VECTOR, CYCLE, HOST_WRITE, STALL, OPERANDS };

    struct Event {
        uint64_t cycle;
        uint8_t kind, index;
        uint16_t flags;
        uint32_t a, b, c;
    };
    using Beats = std::array<Event, 4>;

    void retire(uint64_t cycle, const VSoc &soc, const History &history) {
        for (uint8_t cause = 1; cause < stalled_cycles.size(); cause++) {
            if (stalled_cycles[cause]) {
                write({cycle, STALL, cause, 0, stalled_cycles[cause], 0, 0});
            }
        }
        const uint32_t word = soc.trace_retire_instruction;
        if ((word & OPCODE) == STORE) {
            write({cycle, OPERANDS, 0, 0, history.registers[word >> 15 & 31],
                   history.registers[word >> 20 & 31], 0});
        }
        const uint32_t result = soc.trace_retire_writes ? soc.trace_retire_data : 0;
        write({cycle, RETIRE, 0, soc.trace_retire_writes, soc.trace_retire_pc, word, result});
    }

    // A window must not cut through a vector, so there its beats wait for the last.
    void beat(const Event &event) {
        if (!window) {
            return write(event);
        }
        Beats &port = ports[event.flags];
        port[event.index] = event;
        if (event.index == port.size() - 1) {
            vectors.push_back(port);
        }
    }

    // Apart from stalls, events are shorter than their text. So the host reaches the limit first, and says
    // so.
    void write(const Event &event) {
        const bool is_covered = !window || (window->covers_cycle() && bytes <= window->most_bytes);
        if (kinds >> event.kind & 1 && is_covered) {
            file.write_record(event);
            bytes += event.kind == STALL ? 0 : sizeof event;
        }
    }

    static constexpr uint64_t EXECUTE_TO_RETIREMENT = 2; // cycles
    static constexpr uint32_t OPCODE = 0x7F, STORE = 0x23;

    Output file;
    const unsigned kinds;
    const Window *const window; // or none, for the whole run
    uint64_t bytes = 0;
    std::array<uint8_t, EXECUTE_TO_RETIREMENT> stalls_in_flight{};
    std::array<uint32_t, 16> stalled_cycles{}; // since the last retirement, by the port's 4-bit cause
    std::array<Beats, 4> ports{};
    std::deque<Beats> vectors;
};
