"""Python's collector of cycles, set for a process that is ours."""

import gc


def collect_seldom() -> None:
    """The model keeps objects for every word that it meets. By default, walking them takes half its time."""
    gc.set_threshold(50_000)
