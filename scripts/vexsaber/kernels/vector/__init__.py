"""Generators of vector kernels."""
