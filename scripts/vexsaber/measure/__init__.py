"""Measure firmware on a target, checking every result."""
