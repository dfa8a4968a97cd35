"""Simulated power traces, and the test of whether they depend on a secret."""
