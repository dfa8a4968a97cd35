// The Verilated SoC, its surroundings, and all that watches it.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "VSoc.h"
#include "breakpoints.h"
#include "clock.h"
#include "flip_flops.h"
#include "history.h"
#include "monitor.h"
#include "options.h"
#include "ram.h"
#include "vexsaber/protocol.h"
#include "vexsaber/soc.h"
#include "watchers.h"

enum Stop : uint32_t { OUTPUT, LIMIT, HALTED, TRAPPED, STRAY_STORE, BREAKPOINT };

struct Trap {
    uint32_t pc, cause, value;
};

// Where a run has stopped.
struct Status {
    uint64_t cycle; // since reset
    uint64_t waves_end_cycle;
    uint32_t waves_are_full, stop;
    uint32_t issuing_pc, retiring_pc; // in that cycle, which is still to come; 0 for none
    Trap trap;                        // the latest
    Breakpoints::Hit hit;
    uint32_t output_bytes;
};

class Machine {
    VSoc soc; // first, as the others look into it
    friend class PowerProbe;

  public:
    Machine(VerilatedContext &context, const Options &options)
        : soc(&context), flip_flops(context, soc), memory(context),
          fatal_handler(options.number("fatal_handler", NOWHERE)) {
        watchers = std::make_unique<Watchers>(context, soc, options);
        if (!watchers->any()) {
            watchers.reset();
        }
        soc.tx_ready = 1;
        soc.rx_valid = 0;
        soc.platform = 0;
        soc.bus_rdata = 0;
        // The bus is empty, unless a test asks for a device that counts the requests.
        soc.bus_error = !options.has("bus_counter");
        soc.reset = 1;
        soc.clk = 0;
        soc.eval();
        for (int i = 0; i < 8; i++) {
            settle(soc);
            rise(soc);
        }
        soc.reset = 0;
    }

    void poke(uint32_t address, const std::vector<uint8_t> &data) {
        memory.write(address - VX_RAM_BASE, data.data(), data.size());
        if (watchers) {
            for (Tracer &tracer : watchers->tracers) {
                tracer.host_write(cycle, address, data);
            }
        }
    }

    std::vector<uint8_t> peek(uint32_t address, uint32_t length) const {
        std::vector<uint8_t> data(length);
        memory.read(address - VX_RAM_BASE, data.data(), length);
        return data;
    }

    // Runs until the host has something to look at: a line, a frame, a breakpoint, or the end.
    Status run(uint32_t limit, std::vector<uint8_t> &output) {
        const uint64_t end = cycle + limit;
        Stop stop = LIMIT;
        while (stop == LIMIT && cycle < end && !host_is_gone()) {
            const uint64_t next_poll = std::min(end, cycle + CYCLES_BETWEEN_POLLS);
            while (stop == LIMIT && cycle < next_poll) {
                stop = step(output);
            }
        }
        return report(stop, output);
    }

    // Lets the instructions that have issued finish, and drops all later ones. The core goes on fetching,
    // and may trap on what it finds. That is no trap of the program's.
    Status idle(uint32_t cycles, std::vector<uint8_t> &output) {
        while (cycles--) {
            flip_flops.write("core_cpu.execute_arbitration_isValid", {0});
            begin_cycle();
            finish_cycle(output, false);
        }
        traps_in_a_row = 0;
        return report(LIMIT, output);
    }

    std::deque<uint8_t> input;
    History history;
    Monitor monitor;
    FlipFlops flip_flops;
    std::unique_ptr<Watchers> watchers;
    std::unique_ptr<Breakpoints> breakpoints;

  private:
    static bool host_is_gone() {
        pollfd commands{STDIN_FILENO, 0, 0};
        return poll(&commands, 1, 0) > 0;
    }

    Stop step(std::vector<uint8_t> &output) {
        begin_cycle();
        if (traps_in_a_row && is_fatal()) {
            return TRAPPED;
        }
        if (breakpoints && breakpoints->stops(cycle, soc)) {
            return BREAKPOINT;
        }
        return finish_cycle(output, soc.trace_trap_valid);
    }

    // After a trap: there is no handler, or it is the one that only reports, and has done nothing yet.
    bool is_fatal() const {
        return traps_in_a_row > 1 || (soc.trace_execute_valid && soc.trace_execute_pc == fatal_handler);
    }

    // This changes no state, so a cycle may begin more than once.
    [[gnu::always_inline]] void begin_cycle() {
        soc.rx_valid = !input.empty();
        soc.rx_payload = input.empty() ? 0 : input.front();
        soc.bus_rdata = bus_requests;
        settle(soc);
    }

    [[gnu::always_inline]] Stop finish_cycle(std::vector<uint8_t> &output, bool traps) {
        bus_requests += soc.bus_valid;
        Stop stop = soc.pins & VX_PIN_HALTED && input.empty() ? HALTED : LIMIT;
        if (soc.rx_valid && soc.rx_ready) {
            input.pop_front();
        }
        if (soc.tx_valid) {
            output.push_back(soc.tx_payload);
            if (soc.tx_payload == '\n' || soc.tx_payload == VX_FRAME_END) {
                stop = OUTPUT;
            }
        }
        if (soc.trace_retire_valid) {
            history.retire(cycle, soc);
            traps_in_a_row = 0;
        }
        if (traps && traps_in_a_row++ == 0) {
            trap = {soc.trace_trap_pc, soc.trace_trap_cause, soc.trace_trap_value};
        }
        if (monitor.sample(cycle, soc, history)) {
            stop = STRAY_STORE;
        }
        if (watchers) {
            watchers->sample(cycle, soc, history, traps);
        }
        rise(soc);
        if (VM_TRACE && watchers) {
            watchers->sample_after_edge(cycle);
        }
        cycle++;
        return stop;
    }

    Status report(Stop stop, const std::vector<uint8_t> &output) const {
        Status report{cycle};
        if (watchers) {
            report.waves_end_cycle = watchers->waves_end_cycle;
            report.waves_are_full = watchers->waves_are_full;
        }
        report.stop = stop;
        report.issuing_pc = soc.trace_stall == 0 ? soc.trace_execute_pc : 0;
        report.retiring_pc = soc.trace_retire_valid ? soc.trace_retire_pc : 0;
        report.trap = trap;
        report.hit = breakpoints ? breakpoints->hit : Breakpoints::Hit{};
        report.output_bytes = output.size();
        return report;
    }

    static constexpr uint64_t CYCLES_BETWEEN_POLLS = 1 << 12;
    static constexpr uint32_t NOWHERE = 1; // as no instruction has an odd address

    Ram memory;
    const uint32_t fatal_handler;
    uint64_t cycle = 0;
    uint32_t bus_requests = 0, traps_in_a_row = 0;
    Trap trap{};
};
