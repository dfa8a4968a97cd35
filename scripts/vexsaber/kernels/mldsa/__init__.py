"""Kernels for the contracts of sw/mldsa/poly.h."""
