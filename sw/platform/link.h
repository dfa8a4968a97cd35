/* Framed, checksummed messages to and from the host. vexsaber/build/protocol.py is the other end. */
#ifndef PLATFORM_LINK_H
#define PLATFORM_LINK_H

#include <stddef.h>
#include <stdint.h>

#include "vexsaber/protocol.h"

typedef struct {
    uint16_t kind;
    uint16_t sequence;
} vx_frame_header;

typedef struct {
    vx_frame_header header;
    uint32_t payload[VX_FRAME_MAX_PAYLOAD / 4 + 1]; /* and the checksum */
} vx_frame;

typedef struct {
    uint32_t cause, pc, value, stack_pointer;
    uint32_t registers[32];
} vx_trap_report;

/* Waits for an intact frame, ignoring everything else, and returns the length of its payload. */
size_t vx_receive(vx_frame *frame);

void vx_send(vx_frame_header header, const void *payload, size_t length);

/* Sends a byte of program output, which is not framed. */
void vx_print(uint8_t byte);

/* Report the program's end to the host. */
_Noreturn void vx_exit(int status);
_Noreturn void vx_report_trap(vx_trap_report *with_registers);

#endif
