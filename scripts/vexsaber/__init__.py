"""A workbench for lattice cryptography on a small RISC-V SoC."""
