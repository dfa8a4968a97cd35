#include "saber/impl/masked/edges.h"

#include "common/bits.h"
#include "saber/params.h"

ALWAYS_INLINE void set_edges(mask_poly *edges, unsigned place, uint32_t c, unsigned width, unsigned shift) {
    const uint32_t offset = (SABER_H1 << shift) - (c << (16 - width));
    edges[0].coefficients[place] = (int16_t)(offset + MASK_HALF_TURN);
    edges[1].coefficients[place] = (int16_t)(offset - (1 << (16 - width)));
}

void saber_edges_u(mask_poly edges[restrict MASK_SUMS], const word *restrict packed_10) {
    EACH_COEFFICIENT(SABER_EP, set_edges(edges, PLACE, FIELD(packed_10, SABER_EP), SABER_EP, U_SHIFT));
}

void saber_edges_v(mask_poly edges[restrict MASK_SUMS], const word *restrict packed_et) {
    EACH_COEFFICIENT(SABER_ET, set_edges(edges, PLACE, FIELD(packed_et, SABER_ET), SABER_ET, V_SHIFT));
}
