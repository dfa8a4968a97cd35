"""The custom instruction set, and everything generated from `isa.toml`."""
