// Watches one measured call from the trace port, where firmware cannot interfere: it counts the cycles,
// and checks every store. vexsaber/targets/monitor.py says what to watch and explains what was seen.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "VSoc.h"
#include "history.h"
#include "stalls.h"
#include "vexsaber/soc.h"

class Monitor {
  public:
    enum Phase : uint32_t { IDLE, WAITING, COUNTING, CALLED, RETURNED, STRAYED };

    // A unit holds the RAM's port for under 32 cycles, so one of this many instructions caused its store.
    static constexpr size_t REMEMBERED = 32;

    struct Finding {
        uint64_t cycles;
        uint64_t phase;
        uint32_t stray_address;
        uint32_t pc;                             // what ran in the cycle of the stray store, or 0
        std::array<uint32_t, REMEMBERED> issued; // before that cycle, the latest first
    };

    // `plan` is the Landmarks, and then the Grants.
    void watch(const std::vector<uint8_t> &plan) {
        std::memcpy(&at, plan.data(), sizeof at);
        grants.resize((plan.size() - sizeof at) / sizeof(Grant));
        std::memcpy(grants.data(), plan.data() + sizeof at, grants.size() * sizeof(Grant));
        finding = {0, WAITING};
    }

    // Returns whether there is a stray store in this cycle.
    bool sample(uint64_t cycle, const VSoc &soc, const History &history) {
        const bool watching = finding.phase == CALLED;
        if (watching) {
            const bool issues_now = soc.trace_stall == 0;
            const uint32_t pc = issues_now || awaits_verilog_unit(soc) ? soc.trace_execute_pc : 0;
#define CHECK_BANK(b)                                                                                        \
    if (soc.trace_bank_##b##_valid && soc.trace_bank_##b##_mask) {                                           \
        check(soc.trace_bank_##b##_address, soc.trace_bank_##b##_mask, pc);                                  \
    }
            CHECK_BANK(0) CHECK_BANK(1) CHECK_BANK(2) CHECK_BANK(3);
            if (issues_now) {
                issued[issues++ % REMEMBERED] = pc;
            }
        }
        if (soc.trace_retire_valid) {
            retire(cycle, soc, history);
        }
        return watching && finding.phase == STRAYED;
    }

    Finding finding{};

  private:
    // Addresses of instructions.
    struct Landmarks {
        uint32_t count_start, call, count_end; // in sw/apps/measure.S
        uint32_t trap, exit;                   // from which nothing returns
    };

    // The instructions from `first_pc` up to `end_pc` may write the bytes from `start` up to `end`.
    struct Grant {
        uint32_t start, end, first_pc, end_pc;
    };

    void retire(uint64_t cycle, const VSoc &soc, const History &history) {
        const uint32_t pc = soc.trace_retire_pc, word = soc.trace_retire_instruction;
        if (finding.phase == CALLED) {
            if (pc == at.count_end) {
                finding = {cycle - start_cycle, RETURNED};
            } else if (pc == at.trap || pc == at.exit) {
                finding.phase = IDLE;
            } else if ((word & OPCODE_MASK) == STORE) {
                check_peripheral(word, pc, history);
            }
        } else if (finding.phase == WAITING && pc == at.count_start) {
            finding.phase = COUNTING;
            start_cycle = cycle;
        } else if (finding.phase == COUNTING && pc == at.call) {
            finding.phase = CALLED;
        }
    }

    // The trace port shows only RAM's addresses, so this one is computed as the core did.
    void check_peripheral(uint32_t store, uint32_t pc, const History &history) {
        const uint32_t offset = ((static_cast<int32_t>(store) >> 25) * 32) + ((store >> 7) & 31);
        const uint32_t address = history.registers[(store >> 15) & 31] + offset;
        if (address >= VX_UART_DATA) {
            check(address, 1, pc);
        }
    }

    void check(uint32_t address, unsigned byte_mask, uint32_t pc) {
        if (is_granted(address, 4, pc)) {
            return;
        }
        for (uint32_t byte = 0; byte < 4 && finding.phase == CALLED; byte++) {
            if ((byte_mask >> byte) & 1 && !is_granted(address + byte, 1, pc)) {
                finding = {0, STRAYED, address + byte, pc};
                for (size_t age = 0; age < REMEMBERED; age++) {
                    finding.issued[age] = issued[(issues - 1 - age) % REMEMBERED];
                }
            }
        }
    }

    bool is_granted(uint32_t address, uint32_t bytes, uint32_t pc) const {
        return std::any_of(grants.begin(), grants.end(), [&](const Grant &grant) {
            const bool covers = grant.start <= address && uint64_t{address} + bytes <= grant.end;
            return covers && grant.first_pc <= pc && pc < grant.end_pc;
        });
    }

    static constexpr uint32_t OPCODE_MASK = 0x7F, STORE = 0x23;

    Landmarks at{};
    std::vector<Grant> grants;
    uint64_t start_cycle = 0;
    std::array<uint32_t, REMEMBERED> issued{};
    size_t issues = 0;
};
