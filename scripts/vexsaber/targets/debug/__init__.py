"""Tools for finding faults in firmware: GDB, a trace of instructions, and the files of a build."""
