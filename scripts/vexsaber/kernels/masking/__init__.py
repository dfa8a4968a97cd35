"""Gadgets on two shares, and the part of the compiler that keeps those shares apart."""
