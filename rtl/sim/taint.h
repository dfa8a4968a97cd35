// Follows the secrets of one measured call through each instruction that retires, and notes all that they
// decide. Every value comes from the trace port. vexsaber/targets/taint.py reads the report.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <vector>

#include "VSoc.h"
#include "calls.h"
#include "history.h"
#include "options.h"
#include "output.h"
#include "ram.h"
#include "stalls.h"
#include "taint_memory.h"
#include "taint_plan.h"
#include "taint_words.h"

namespace taint {

class Tracker {
  public:
    Tracker(const VerilatedContext &context, const Options &options, const Calls &calls)
        : plan(options.text("taint")), report(options.text("taint_report")), ram(context), calls(calls),
          memory(plan.at.ram_end - VX_RAM_BASE, plan.public_output) {}

    ~Tracker() {
        report.write_record(std::array{secrets_found, static_cast<uint32_t>(events.size())});
        for (const auto &[event, times] : events) {
            report.write_record(event);
            report.write_record(times);
        }
        for (const Milestone &milestone : milestones) {
            report.write_record(milestone);
        }
    }

    // After History::retire and Calls::retire.
    void sample(uint64_t cycle, const VSoc &soc, const History &history) {
        if (soc.trace_retire_valid) {
            pc = soc.trace_retire_pc;
            if (is_following) {
                retire(cycle, soc.trace_retire_instruction);
            } else if (pc == plan.at.call) {
                begin(cycle);
            }
            const History::Retirement &latest = history.retirement(0);
            values[latest.writes] = latest.writes ? latest.result : 0;
        }
        if (is_following) {
            follow_banks(cycle, soc);
        }
    }

  private:
    enum Kind : uint32_t { BRANCH, ADDRESS, DIVISION, SELECTION, CONTROL, UNIT, MARK, UNKNOWN };
    enum Opcode : uint32_t {
        LOAD = 0x03,
        FENCE = 0x0F,
        IMMEDIATE = 0x13,
        AUIPC = 0x17,
        STORE = 0x23,
        REGISTER = 0x33,
        LUI = 0x37,
        CONDITIONAL = 0x63,
        JALR = 0x67,
        JAL = 0x6F,
        SYSTEM = 0x73
    };

    static constexpr size_t CALLERS = 6;
    using Event = std::array<uint32_t, 2 + CALLERS>; // its kind, its pc, and the calls from the innermost on

    struct Milestone {
        uint64_t path, cycles; // a digest of every pc and data address so far
        uint64_t pc;
    };

    struct Write {
        uint32_t address, byte_mask, data;
    };

    // The host has put the inputs in the room of the stack, with which RAM begins.
    void begin(uint64_t cycle) {
        std::vector<uint8_t> buffers;
        for (uint32_t address = VX_RAM_BASE; address < plan.at.buffers_end; address++) {
            buffers.push_back(ram[address - VX_RAM_BASE]);
        }
        for (const auto &[content, secret] : plan.secrets) {
            const auto found = std::search(buffers.begin(), buffers.end(), content.begin(), content.end());
            if (found != buffers.end()) {
                secrets_found++;
                for (size_t i = 0; i < secret.size(); i++) {
                    memory.secret(VX_RAM_BASE + (found - buffers.begin()) + i) = secret[i];
                }
            }
        }
        is_following = true;
        first_cycle = cycle;
        outer_calls = calls.open.size() + 1;
    }

    void retire(uint64_t cycle, uint32_t word) {
        is_following = pc != plan.at.count_end;
        pass(pc);
        if (!is_following || (++instructions % MILESTONE_STEP == 0 && milestones.size() < MOST_MILESTONES)) {
            milestones.push_back({path, cycle - first_cycle, pc});
        }
        if (pc == plan.at.declassify) {
            mark_public(values[A0], values[A1]);
        }
        if (!follow_standard(word)) {
            follow_rule(word);
        }
        scalars[0] = 0;
    }

    // A write is held back until its instruction has retired.
    void follow_banks(uint64_t cycle, const VSoc &soc) {
        std::vector<Write> &in_flight = writes_in_flight[cycle % EXECUTE_TO_RETIREMENT];
        for (const Write &write : in_flight) {
            memory.written(write.address, write.byte_mask, write.data);
        }
        in_flight.clear();
        if (!awaits_verilog_unit(soc)) {
            in_flight.swap(writes_before_issue);
        }
        std::vector<Write> &writes = awaits_verilog_unit(soc) ? writes_before_issue : in_flight;
#define FOLLOW_BANK(b)                                                                                       \
    if (soc.trace_bank_##b##_valid && soc.trace_bank_##b##_mask) {                                           \
        writes.push_back(                                                                                    \
            {soc.trace_bank_##b##_address, soc.trace_bank_##b##_mask, soc.trace_bank_##b##_data});           \
    }
        FOLLOW_BANK(0) FOLLOW_BANK(1) FOLLOW_BANK(2) FOLLOW_BANK(3);
    }

    // Returns whether the word is one of RV32IM's.
    bool follow_standard(uint32_t word) {
        const uint32_t function = word >> 12 & 7, rd = word >> 7 & 31, rs1 = word >> 15 & 31;
        const uint32_t rs2 = word >> 20 & 31, variant = word >> 25, bytes = 1 << (function & 3);
        const Word a{values[rs1], scalars[rs1]}, b{values[rs2], scalars[rs2]};
        const uint32_t immediate = sign_extended(word >> 20, 12);
        const bool is_alternate = variant == 0x20 && (function == 0 || function == 5);
        switch (word & 0x7F) {
        case REGISTER:
            if (variant == 1) {
                note_if(function >= 4 && (a.secret | b.secret), DIVISION);
                scalars[rd] = of_product(function, a, b);
            } else if (variant != 0 && !is_alternate) {
                return false;
            } else if (rd == 0 && function == 2) { // the hints of sw/common/marks.h
                mark_public(a.value, b.value);
            } else if (rd == 0 && function == 3) {
                memory.mark(a.value, b.value, true);
            } else {
                const bool cancels = rs1 == rs2 && (function == 4 || (function == 0 && is_alternate));
                scalars[rd] = cancels ? 0 : of_arithmetic(function, is_alternate, a, b);
            }
            return true;
        case IMMEDIATE:
            if ((function == 1 || function == 5) && variant != 0 && !is_alternate) {
                return false;
            }
            if (rd == 0 && function == 2) { // likewise
                is_selection_public = immediate != 0;
                note_if(is_selection_public, MARK);
            }
            scalars[rd] = of_arithmetic(function, is_alternate && function == 5, a, {immediate, 0});
            return true;
        case LOAD: {
            const uint32_t loaded = memory.load(access(a, immediate), bytes);
            scalars[rd] = (function < 4 ? sign_extended(loaded, 8 * bytes) : loaded) |
                          (all_if(a.secret) & (function < 4 ? ALL : low_bits(8 * bytes)));
            return true;
        }
        case STORE:
            memory.store(access(a, (immediate & ~31u) | rd), bytes, b.secret | all_if(a.secret));
            return true;
        case CONDITIONAL:
            note_if(function < 4   ? decides_equality(a, b)
                    : function < 6 ? decides_order(a.biased(), b.biased())
                                   : decides_order(a, b),
                    BRANCH);
            return true;
        case JALR:
            note_if(a.secret, BRANCH);
            [[fallthrough]];
        case JAL:
        case LUI:
        case AUIPC:
            scalars[rd] = 0;
            return true;
        case SYSTEM:
            if (function != 0) {
                follow_csr(word >> 20, rd, function < 4 ? a.secret : 0, function % 4 == 1);
            }
            return true;
        case FENCE:
            return true;
        }
        return false;
    }

    // The machine's own registers steer traps and interrupts, apart from mscratch.
    void follow_csr(uint32_t csr, uint32_t rd, uint32_t secret, bool replaces) {
        note_if(secret && csr >> 8 == 3 && csr != MSCRATCH, CONTROL);
        scalars[rd] = csrs[csr];
        csrs[csr] = replaces ? secret : csrs[csr] | secret;
    }

    void follow_rule(uint32_t word) {
        const auto found = plan.rules.find(word);
        if (found == plan.rules.end()) {
            return note_if(true, UNKNOWN);
        }
        const Rule &rule = found->second;
        const Word base{values[rule.operands.base_register], scalars[rule.operands.base_register]};
        const Site site{access(base, rule.operands.offset), all_if(base.secret),
                        values[rule.operands.lane_register]};
        for (const Flow &flow : rule.flows) {
            if (!(flow.how & SELECTS && is_selection_public)) {
                follow_flow(flow, site);
            }
        }
        for (uint32_t kind = 0; decisions[0] != 0; kind++, decisions[0] >>= 1) {
            note_if(decisions[0] & 1, static_cast<Kind>(kind));
        }
    }

    // What a rule's places are relative to.
    struct Site {
        uint32_t address, secret_address, lane;
    };

    void follow_flow(const Flow &flow, const Site &site) {
        for (uint32_t n = 0; n < flow.count; n++) {
            uint32_t secret = read(flow.from, flow.from.start + n * flow.from.stride, site);
            if (flow.how & SPREADS) {
                secret = all_if(secret);
            } else if (flow.how & SIGNED) {
                secret = sign_extended(secret, flow.from.width);
            }
            const uint32_t start = flow.to.start + n * flow.to.stride;
            if (flow.how & PERHAPS) {
                memory.store_perhaps(site.address + start / 8, secret | site.secret_address);
            } else {
                write(flow.to, start, site, flow.how & ADDS ? secret | read(flow.to, start, site) : secret);
            }
        }
    }

    uint32_t read(const Bits &bits, uint32_t start, const Site &site) {
        uint64_t secret;
        if (bits.space == MEMORY) {
            const uint32_t address = site.address + start / 8;
            secret = memory.load(address, 4) | uint64_t{memory.load(address + 4, 1)} << 32;
            secret = secret >> start % 8 | site.secret_address;
        } else {
            std::memcpy(&secret, byte_of(bits.space, start, site), sizeof secret);
            secret >>= start % 8;
        }
        return secret & low_bits(bits.width);
    }

    void write(const Bits &bits, uint32_t start, const Site &site, uint32_t secret) {
        const uint64_t field = uint64_t{low_bits(bits.width)} << start % 8;
        if (bits.space == MEMORY) {
            const uint64_t shifted = uint64_t{secret | site.secret_address} << start % 8 & field;
            for (uint32_t i = 0; field >> 8 * i != 0; i++) {
                const uint32_t address = site.address + start / 8 + i;
                memory.store(address, 1, (memory.secret(address) & ~(field >> 8 * i)) | shifted >> 8 * i);
            }
        } else {
            uint8_t *const place = byte_of(bits.space, start, site);
            uint64_t around;
            std::memcpy(&around, place, sizeof around);
            around = (around & ~field) | (uint64_t{secret} << start % 8 & field);
            std::memcpy(place, &around, sizeof around);
        }
    }

    uint8_t *byte_of(Space space, uint32_t bit, const Site &site) {
        const uint32_t byte = space == LANES ? (8 * site.lane + bit / 8) % KECCAK_BYTES : bit / 8;
        uint32_t *const words = space == SCALARS     ? scalars.data()
                                : space == CSRS      ? csrs.data()
                                : space == UNITS     ? units.data()
                                : space == DECISIONS ? decisions.data()
                                                     : keccak.data();
        return reinterpret_cast<uint8_t *>(words) + byte;
    }

    uint32_t access(Word base, uint32_t offset) {
        note_if(base.secret, ADDRESS);
        pass(base.value + offset);
        return base.value + offset;
    }

    // Each step is a bijection, so one word that differs changes every later digest.
    void pass(uint32_t address) {
        path = (path ^ address) * 0x9E3779B97F4A7C15; // 2^64 / the golden ratio
        path ^= path >> 32;
    }

    void mark_public(uint32_t address, uint32_t bytes) {
        memory.mark(address, bytes, false);
        note_if(true, MARK);
    }

    void note_if(bool happens, Kind kind) {
        if (happens) {
            Event event{kind, pc};
            // Recursion gives a pc any number of callers. Once there are many, it gets none.
            const size_t depth = events.size() < MOST_EVENTS ? calls.open.size() : 0;
            for (size_t n = 0; n < CALLERS && outer_calls + n < depth; n++) {
                event[2 + n] = calls.open[depth - 1 - n].site;
            }
            events[event]++;
        }
    }

    static constexpr uint32_t A0 = 10, A1 = 11, MSCRATCH = 0x340;
    static constexpr uint32_t KECCAK_BYTES = 256; // lane numbers wrap at 32
    static constexpr uint64_t EXECUTE_TO_RETIREMENT = 2, MILESTONE_STEP = 256;
    static constexpr size_t MOST_MILESTONES = 1 << 15, MOST_EVENTS = 1 << 16;

    const Plan plan;
    Output report;
    Ram ram;
    const Calls &calls;

    // The secret bits. A field is reached 8 bytes at a time, so each space ends in two spare words.
    template <size_t WORDS> using Words = std::array<uint32_t, WORDS + 2>;
    Memory memory;
    Words<32> scalars{};
    Words<4096> csrs{};
    Words<256> units{};
    Words<KECCAK_BYTES / 4> keccak{};
    Words<1> decisions{}; // a bit for each Kind

    std::array<uint32_t, 32> values{}; // as the retiring instruction found them
    std::array<std::vector<Write>, EXECUTE_TO_RETIREMENT> writes_in_flight;
    std::vector<Write> writes_before_issue;
    bool is_following = false, is_selection_public = false;
    uint32_t pc = 0, secrets_found = 0;
    size_t outer_calls = 0;
    uint64_t first_cycle = 0, instructions = 0, path = 1;
    std::map<Event, uint64_t> events;
    std::vector<Milestone> milestones;
};

} // namespace taint
