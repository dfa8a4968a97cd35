/* vexsaber run sw/apps/examples/hello.c --soc base */
#include <stdio.h>
#include <vexsaber/isa.h>

#include "hash/fips202.h"
#include "platform/platform.h"

int main(void) {
    uint8_t digest[32];
    const uint64_t start = vx_cycles();
    sha3_256(digest, (const uint8_t *)"hello", 5);
    const unsigned cycles = (unsigned)(vx_cycles() - start);

    printf("SHA3-256(hello) starts with %02x%02x%02x%02x\n", digest[0], digest[1], digest[2], digest[3]);
    printf("%u cycles, %s the Keccak unit\n", cycles,
           vx_read_features() & VX_FEATURE_KECCAK ? "with" : "without");
    return 0;
}
