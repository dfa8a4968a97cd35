/*
 * What K-PKE keeps of the matrix, and of the vector that it multiplies: s in key generation, y in encryption
 * and u in decryption. A strategy in memory/ gives:
 *
 * mlkem_vector          The vector's k transforms.
 * mlkem_memory          All that an operation works on. It has the members `vector`, `sampler` and `sum`.
 * spare_poly(m)         A polynomial that is free from one multiplication to the next.
 *
 * element_place(vector, i, spare)       Where to make transform i: in `vector`, or else in `spare`.
 * keep_element(vector, i, place)        Takes it from there.
 * encode_element(m, i, place, out)      Then gives its 12-bit encoding, at any alignment.
 *
 * choose_matrix(m, rho)                 The seed, at any alignment, must stay as it is.
 * multiply_row(m, row, transposed)      m->sum = the vector times a row of that matrix.
 * multiply_key(m, packed)               m->sum = the vector times an encoded one, at any alignment.
 * multiply_entries(sum, row, vector)    The same for a row that is given as polynomials.
 */
#ifndef MLKEM_MEMORY_H
#define MLKEM_MEMORY_H

#ifdef MLKEM_LEAN
#include "mlkem/memory/lean.h"
#else
#include "mlkem/memory/fast.h"
#endif

#endif
