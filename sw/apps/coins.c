/* The request server's randombytes: it hands out the coins that the host sent with the call. */
#include <stdint.h>
#include <string.h>

struct {
    const uint8_t *next;
    int32_t left; /* negative once a function has asked for more than there were */
} vx_coins;

int randombytes(uint8_t *out, size_t length) {
    vx_coins.left -= (int32_t)length;
    if (vx_coins.left < 0) {
        return -1;
    }
    memcpy(out, vx_coins.next, length);
    vx_coins.next += length;
    return 0;
}
