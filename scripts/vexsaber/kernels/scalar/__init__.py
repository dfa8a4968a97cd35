"""Kernels for the scalar core, and the small compiler that they are written for."""
