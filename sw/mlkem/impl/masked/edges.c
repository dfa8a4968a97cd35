#include "mlkem/impl/masked/edges.h"

#include "common/bits.h"

ALWAYS_INLINE int32_t offset_at(int32_t c, unsigned d) {
    const int32_t edge = (2 * c - 1) * MLKEM_Q >> (d + 1);
    return -EDGE_MARGIN - edge * FRACTION_WHOLE - (edge * FRACTION_PART >> 15);
}

ALWAYS_INLINE void set_edges(mask_poly *edges, unsigned place, uint32_t c, unsigned d) {
    edges[0].coefficients[place] = (int16_t)(offset_at((int32_t)c, d) + MASK_HALF_TURN);
    edges[1].coefficients[place] = (int16_t)offset_at((int32_t)c + 1, d);
}

void mlkem_edges_u(mask_poly edges[restrict MASK_SUMS], const word *restrict packed_du) {
    EACH_COEFFICIENT(MLKEM_DU, set_edges(edges, PLACE, FIELD(packed_du, MLKEM_DU), MLKEM_DU));
}

void mlkem_edges_v(mask_poly edges[restrict MASK_SUMS], const word *restrict packed_dv) {
    EACH_COEFFICIENT(MLKEM_DV, set_edges(edges, PLACE, FIELD(packed_dv, MLKEM_DV), MLKEM_DV));
}
