/* How pqm4's programs report a number: a line with its label, and a line with its digits. */
#ifndef COMPAT_SENDFN_H
#define COMPAT_SENDFN_H

#include "hal.h"

static inline void send_unsignedll(const char *label, unsigned long long number) {
    printf("%s\n%llu\n", label, number);
}

static inline void send_unsigned(const char *label, unsigned number) {
    send_unsignedll(label, number);
}

#endif
