// What the host tells the tracker of taint.h. vexsaber/targets/taint.py writes it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "output.h"

namespace taint {

// vexsaber/isa/flows.py explains these four.
enum Space : uint32_t { SCALARS, CSRS, UNITS, KECCAK, LANES, MEMORY, DECISIONS };
enum How : uint32_t { ADDS = 1, SPREADS = 2, SIGNED = 4, PERHAPS = 8, SELECTS = 16 };

struct Bits {
    Space space;
    uint32_t start, width, stride;
};

struct Flow {
    uint32_t how, count;
    Bits to, from;
};

// For one instruction word beyond RV32IM.
struct Rule {
    struct Operands {
        uint32_t word, base_register, offset, lane_register;
    } operands;
    std::vector<Flow> flows;
};

// An input of the call. `secret` has the bits of each of its bytes.
struct Secret {
    std::vector<uint8_t> content, secret;
};

class Plan {
  public:
    explicit Plan(const std::string &path) : file(path, std::ios::binary) {
        read(&at, sizeof at);
        public_output = list<uint8_t>();
        secrets.resize(count());
        for (Secret &each : secrets) {
            each.content = list<uint8_t>();
            each.secret = list<uint8_t>();
        }
        for (uint32_t left = count(); left > 0; left--) {
            Rule rule;
            read(&rule.operands, sizeof rule.operands);
            rule.flows = list<Flow>();
            rules[rule.operands.word] = rule;
        }
    }

    struct Addresses {
        uint32_t call, count_end; // in sw/apps/measure.S
        uint32_t buffers_end, ram_end;
        uint32_t declassify; // a function of the user's, or 0
    } at;
    std::vector<uint8_t> public_output;
    std::vector<Secret> secrets;
    std::unordered_map<uint32_t, Rule> rules; // by word

  private:
    void read(void *object, size_t bytes) {
        if (!file.read(static_cast<char *>(object), bytes)) {
            dprintf(complaints_descriptor, "the simulator cannot read which secrets to follow");
            std::_Exit(EXIT_FAILURE);
        }
    }

    uint32_t count() {
        uint32_t word;
        read(&word, sizeof word);
        return word;
    }

    template <typename Item> std::vector<Item> list() {
        std::vector<Item> items(count());
        read(items.data(), items.size() * sizeof(Item));
        return items;
    }

    std::ifstream file;
};

} // namespace taint
