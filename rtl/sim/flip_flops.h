// The host's way to the SoC's flip-flops and memories. vexsaber/build/state.py makes them visible.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "VSoc.h"
#include "verilated_syms.h"

// Verilator's function that computes all combinational logic from the state, as it does at power-up.
// Declaring flip-flops writable instead would have that done on every edge.
bool VSoc___024root___eval_stl(VSoc___024root *model, CData first_iteration);

// A path is the name of a module's instance, a dot, and the name of a signal in it.
class FlipFlops {
  public:
    FlipFlops(VerilatedContext &context, VSoc &soc) : context(context), soc(soc) {}

    // There are no bytes if nothing has that path.
    std::vector<uint8_t> read(const std::string &path) const {
        const Place place = find(path);
        return {place.bytes, place.bytes + place.size};
    }

    void write(const std::string &path, const std::vector<uint8_t> &bytes) {
        if (const Place place = find(path); place.size && bytes != read(path)) {
            std::copy_n(bytes.begin(), std::min(bytes.size(), place.size), place.bytes);
            VSoc___024root___eval_stl(soc.rootp, true);
        }
    }

  private:
    struct Place {
        uint8_t *bytes;
        size_t size;
    };

    Place find(const std::string &path) const {
        const size_t dot = path.find('.');
        for (const auto &[name, scope] : *context.scopeNameMap()) {
            if (path.compare(0, dot, scope->identifier()) == 0) {
                return find(*scope, path.substr(dot + 1));
            }
        }
        return {};
    }

    static Place find(const VerilatedScope &scope, const std::string &name) {
        const VerilatedVar *variable = scope.varFind(name.c_str());
        return variable ? Place{static_cast<uint8_t *>(variable->datap()), variable->totalSize()} : Place{};
    }

    VerilatedContext &context;
    VSoc &soc;
};
