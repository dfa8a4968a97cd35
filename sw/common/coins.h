/* The body of an operation that draws its coins from randombytes. */
#ifndef COMMON_COINS_H
#define COMMON_COINS_H

#include "common/randombytes.h"
#include "common/secret.h"

/* Returns the status of randombytes if that fails, and else of `call`, which may use `coins`. */
#define WITH_COINS(count, call)                                                                              \
    uint8_t coins[count] WORD_ALIGNED;                                                                       \
    int status = randombytes(coins, sizeof coins);                                                           \
    if (status == 0) {                                                                                       \
        status = (call);                                                                                     \
    }                                                                                                        \
    wipe(coins, sizeof coins);                                                                               \
    return status

#endif
