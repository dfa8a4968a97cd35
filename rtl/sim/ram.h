// The host's way into the SoC's RAM. harness.vlt makes it visible.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "verilated.h"
#include "verilated_syms.h"

// An offset past the end wraps round.
class Ram {
  public:
    // The SoC must have been created in `context`.
    explicit Ram(const VerilatedContext &context, const char *instance = "TOP.Soc.ram_1") {
        if (const VerilatedScope *scope = context.scopeFind(instance)) {
            find_parts(*scope);
        }
        if (parts.empty()) {
            throw std::runtime_error("the simulator cannot find the RAM's memories");
        }
    }

    uint8_t operator[](uint32_t offset) const {
        uint8_t byte;
        read(offset, &byte, 1);
        return byte;
    }

    void read(uint32_t offset, uint8_t *data, size_t length) const {
        visit(offset, length,
              [&](const uint8_t *run, size_t count) { data = std::copy_n(run, count, data); });
    }

    void write(uint32_t offset, const uint8_t *data, size_t length) {
        visit(offset, length, [&](uint8_t *run, size_t count) {
            std::copy_n(data, count, run);
            data += count;
        });
    }

  private:
    // Its byte n is in lane n % lanes.size().
    struct Part {
        uint32_t start, end;
        std::vector<uint8_t *> lanes;
    };

    // A part is one array after vexsaber/build/shortcuts, and otherwise has the lanes of Ram.scala.
    void find_parts(const VerilatedScope &scope) {
        while (const VerilatedVar *words = scope.varFind(next_part().c_str())) {
            add_part({words});
        }
        while (find_lane(scope, 0)) {
            std::vector<const VerilatedVar *> lanes;
            while (const VerilatedVar *lane = find_lane(scope, lanes.size())) {
                lanes.push_back(lane);
            }
            add_part(lanes);
        }
    }

    std::string next_part() const {
        return "part_" + std::to_string(parts.size());
    }

    const VerilatedVar *find_lane(const VerilatedScope &scope, size_t lane) const {
        return scope.varFind((next_part() + "_lane_" + std::to_string(lane)).c_str());
    }

    void add_part(const std::vector<const VerilatedVar *> &lanes) {
        Part part{bytes, bytes, {}};
        for (const VerilatedVar *lane : lanes) {
            part.lanes.push_back(static_cast<uint8_t *>(lane->datap()));
            part.end += lane->totalSize();
        }
        parts.push_back(part);
        bytes = part.end;
    }

    // Calls `action` for each run of bytes that are neighbours in the model too.
    template <typename Action> void visit(uint32_t offset, size_t length, Action action) const {
        while (length) {
            offset %= bytes;
            const Part &part = *std::find_if(parts.begin(), parts.end(),
                                             [&](const Part &each) { return offset < each.end; });
            const uint32_t lanes = part.lanes.size(), place = offset - part.start;
            const size_t count = lanes == 1 ? std::min<size_t>(length, part.end - offset) : 1;
            action(part.lanes[place % lanes] + place / lanes, count);
            offset += count;
            length -= count;
        }
    }

    std::vector<Part> parts;
    uint32_t bytes = 0;
};
