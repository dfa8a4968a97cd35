// Lets the cocotb bench copy blocks of RAM. Through VPI, each byte would be a call from Python.
#include "ram.h"

static Ram &ram() {
    static Ram found(*Verilated::threadContextp(), "Soc.ram_1");
    return found;
}

extern "C" void vexsaber_read_ram(uint32_t offset, uint8_t *data, uint32_t length) {
    ram().read(offset, data, length);
}

extern "C" void vexsaber_write_ram(uint32_t offset, const uint8_t *data, uint32_t length) {
    ram().write(offset, data, length);
}
