/* The backend of hash.h in software, on two shares. */
#ifndef MASKING_KECCAK_H
#define MASKING_KECCAK_H

#include "masking/masking.h"

void start_shares(masking *m, mask_shares secret);
void absorb_public(masking *m, const word *block, unsigned lanes);
void permute_shares(masking *m);
void squeeze_shares(masking *m, mask_shares out, unsigned lanes);

ALWAYS_INLINE void end_shares(void) {}

#endif
