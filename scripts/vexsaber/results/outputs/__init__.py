"""The files that a user names for a command to write, and what may be lost by writing them."""
