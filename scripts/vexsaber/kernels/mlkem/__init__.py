"""Kernels for the contracts of sw/mlkem/poly.h."""
