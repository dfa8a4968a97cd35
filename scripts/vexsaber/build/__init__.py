"""Cached builds: Scala to Verilog, Verilog to a simulator, C and assembly to firmware."""
