"""Checks of the RTL and the firmware that need no known answer."""
