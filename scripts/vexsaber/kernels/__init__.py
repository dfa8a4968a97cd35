"""Generators of tuned assembly kernels."""
