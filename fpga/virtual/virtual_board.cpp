// Plays the USB bridge to a simulated BoardTop: bytes on standard input become bits on uart_rx,
// and bits on uart_tx become bytes on the same descriptor, a pseudo-terminal's master side.
// Usage: virtual_board CYCLES_PER_BIT

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <deque>
#include <vector>

#include "VBoardTop.h"
#include "verilated.h"

namespace {

constexpr int kTerminal = STDIN_FILENO;
constexpr int kFrameBits = 10;
constexpr int kBatchCycles = 4096;
constexpr size_t kBufferBytes = 32768;
constexpr int kNapMilliseconds = 50;

class Sender {
  public:
    explicit Sender(int cycles_per_bit) : cycles_per_bit_(cycles_per_bit) {}
    std::deque<uint8_t> queue;

    bool busy() const {
        return cycles_left_ > 0 || !queue.empty();
    }

    bool step() {
        if (cycles_left_ == 0) {
            if (queue.empty())
                return true;
            frame_ = 0x200u | queue.front() << 1;
            queue.pop_front();
            cycles_left_ = kFrameBits * cycles_per_bit_;
        }
        return frame_ >> (kFrameBits - 1 - --cycles_left_ / cycles_per_bit_) & 1;
    }

  private:
    const int cycles_per_bit_;
    int cycles_left_ = 0;
    unsigned frame_ = 0;
};

class Receiver {
  public:
    explicit Receiver(int cycles_per_bit) : cycles_per_bit_(cycles_per_bit) {}

    bool busy() const {
        return age_ >= 0;
    }

    void step(bool line) {
        if (age_ < 0 && line)
            return;
        if (++age_ % cycles_per_bit_ != cycles_per_bit_ / 2)
            return;
        frame_ = frame_ >> 1 | unsigned{line} << (kFrameBits - 1);
        if (age_ / cycles_per_bit_ == kFrameBits - 1) {
            // Like a real bridge, this loses what nobody reads.
            if (line && bytes_.size() < kBufferBytes)
                bytes_.push_back(frame_ >> 1 & 0xFF);
            age_ = -1;
        }
    }

    void deliver() {
        const ssize_t count = bytes_.empty() ? 0 : write(kTerminal, bytes_.data(), bytes_.size());
        if (count > 0)
            bytes_.erase(bytes_.begin(), bytes_.begin() + count);
    }

  private:
    std::vector<uint8_t> bytes_;
    const int cycles_per_bit_;
    int age_ = -1;
    unsigned frame_ = 0;
};

} // namespace

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    const pid_t parent = getppid();
    Sender sender(std::atoi(argv[1]));
    Receiver receiver(std::atoi(argv[1]));
    fcntl(kTerminal, F_SETFL, O_NONBLOCK);

    VerilatedContext context;
    VBoardTop board(&context);
    board.reset_button = 1; // an Arty's, which is low when pressed
    board.uart_rx = 1;

    while (getppid() == parent) {
        bool active = false;
        for (int cycle = 0; cycle < kBatchCycles; cycle++) {
            board.oscillator = 0;
            board.eval();
            board.oscillator = 1;
            board.eval();
            board.uart_rx = sender.step();
            receiver.step(board.uart_tx);
            active |= !board.idle || sender.busy() || receiver.busy();
        }
        receiver.deliver();

        pollfd input{kTerminal, POLLIN, 0};
        uint8_t bytes[256];
        if (sender.queue.size() < sizeof bytes && poll(&input, 1, active ? 0 : kNapMilliseconds) > 0) {
            const ssize_t count = read(kTerminal, bytes, sizeof bytes);
            if (count > 0)
                sender.queue.insert(sender.queue.end(), bytes, bytes + count);
        }
    }
    return 0;
}
