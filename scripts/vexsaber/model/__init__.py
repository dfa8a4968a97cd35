"""Models of the SoC in Python: what each instruction does, and when."""
