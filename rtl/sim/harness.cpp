// Runs the Verilated SoC for vexsaber/targets/harness.py, which sends commands on standard input.
// A command is three little-endian words (operation, argument, length), and then that many bytes of data.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "machine.h"

// Only the simulator of vexsaber/build/toggles.py has it.
#if __has_include("power.h")
#include "power.h"
#endif

namespace {

enum Operation : uint32_t {
    POKE,
    PEEK,
    SEND,
    RUN,
    IDLE,
    WATCH,
    FINDING,
    HISTORY,
    FUNCTIONS,
    BREAKPOINTS,
    READ_STATE,
    WRITE_STATE,
    COPY,
    DISCARD,
    POWER
};

using Bytes = std::vector<uint8_t>;

bool is_copy = false;
FILE *answers; // what was standard output

template <typename Value> void answer(const Value &value) {
    std::fwrite(&value, sizeof value, 1, answers);
}

void answer_bytes(const Bytes &bytes) {
    if (!bytes.empty()) {
        std::fwrite(bytes.data(), 1, bytes.size(), answers);
    }
}

uint32_t first_word(const Bytes &data) {
    uint32_t word;
    std::memcpy(&word, data.data(), sizeof word);
    return word;
}

void answer_history(const History &history) {
    const uint32_t count = std::min<uint64_t>(history.retired, History::REMEMBERED);
    answer(count);
    for (size_t age = count; age-- > 0;) {
        answer(history.retirement(age));
    }
}

// A copy of this process takes the commands until DISCARD, so nothing that it does leaves a mark.
// Each answers once it is the one that listens.
void hand_over_to_copy(Machine &machine) {
    const pid_t copy = fork();
    if (copy < 0) {
        dprintf(complaints_descriptor, "cannot copy the simulator: %s", std::strerror(errno));
        std::_Exit(EXIT_FAILURE);
    }
    if (copy == 0) {
        is_copy = true;
        static_cast<void>(machine.watchers.release()); // their files are the original's
    } else {
        waitpid(copy, nullptr, 0);
    }
    answer(uint32_t{is_copy});
}

void obey(Machine &machine, uint32_t operation, uint32_t argument, const Bytes &data) {
    Bytes result;
    switch (operation) {
    case POKE: // at the address `argument`
        machine.poke(argument, data);
        break;
    case PEEK: // at the address `argument`; the data is the length
        result = machine.peek(argument, first_word(data));
        break;
    case SEND:
        machine.input.insert(machine.input.end(), data.begin(), data.end());
        break;
    case RUN: // for at most `argument` cycles; what the UART sent follows the answer
        answer(machine.run(argument, result));
        break;
    case IDLE: // likewise
        answer(machine.idle(argument, result));
        break;
    case WATCH:
        machine.monitor.watch(data);
        break;
    case FINDING:
        answer(machine.monitor.finding);
        break;
    case HISTORY:
        answer_history(machine.history);
        break;
    case FUNCTIONS:
        machine.watchers->profiler->set_functions(data);
        break;
    case BREAKPOINTS:
        if (!machine.breakpoints) {
            machine.breakpoints = std::make_unique<Breakpoints>();
        }
        machine.breakpoints->set(data);
        break;
    case READ_STATE: // the data is a path
        result = machine.flip_flops.read({data.begin(), data.end()});
        answer(static_cast<uint32_t>(result.size()));
        break;
    case WRITE_STATE: // the data is a path of `argument` bytes, and the value
        machine.flip_flops.write({data.begin(), data.begin() + argument},
                                 {data.begin() + argument, data.end()});
        break;
    case COPY:
        hand_over_to_copy(machine);
        break;
    case DISCARD:
        std::_Exit(EXIT_SUCCESS);
#if __has_include("power.h")
    case POWER: // `argument` says what to do
        static PowerProbe probe(machine, answers);
        probe.obey(argument, data);
        break;
#endif
    }
    answer_bytes(result);
    std::fflush(stdout);
    std::fflush(answers);
}

} // namespace

int main(int argc, char **argv) {
    // The simulator ends when the host closes its input, however the host ends, and so completes its files.
    for (const int signal : {SIGINT, SIGPIPE, SIGXFSZ}) {
        std::signal(signal, SIG_IGN);
    }
    // An extension's Verilog may $display, which must not get among the answers.
    answers = fdopen(dup(STDOUT_FILENO), "wb");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    VerilatedContext context;
    context.commandArgs(argc, argv);
    context.threads(1);
    context.traceEverOn(VM_TRACE);
    const Options options(context);
    complaints_descriptor = options.number("complaints", STDERR_FILENO);
    const auto machine = std::make_unique<Machine>(context, options);

    struct {
        uint32_t operation, argument, length;
    } command;
    while (std::fread(&command, sizeof command, 1, stdin) == 1) {
        Bytes data(command.length);
        if (std::fread(data.data(), 1, data.size(), stdin) != data.size()) {
            break;
        }
        obey(*machine, command.operation, command.argument, data);
    }
    if (is_copy) {
        std::_Exit(EXIT_SUCCESS);
    }
}
