"""The files in docs/figures are measured one at a time, and must still tell one story."""

from collections import defaultdict

import figures
from vexsaber import results


def figures_of(row):
    """Each with what it is a figure of. Seed 0 and the code's size are the same over any number of seeds."""
    if isinstance(row, results.AreaRow):
        return {row.key: (row.lut, row.ff, row.dsp, row.bram, row.fmax_mhz)}
    if isinstance(row, results.PowerRow):
        return {(*row.key, row.traces, row.seed): (row.toggles, row.max_t)}
    return {
        row.key: (row.first_cycles, row.code_bytes),
        (*row.key, row.runs): (row.cycles, row.instructions, row.ram_bytes),
        (row.scheme, row.op, row.runs, "baseline"): row.baseline_cycles,
    }


def test_files_that_hold_the_same_row_agree():
    seen = defaultdict(lambda: defaultdict(list))
    for file in sorted(figures.FOLDER.glob("*.json")):
        for row in results.load(file).results:
            for key, value in figures_of(row).items():
                if value is not None:
                    seen[key][value].append(file.name)
    assert sum(map(len, seen["saber", "base", "ntt", "keygen"].values())) > 1, "no row was compared"
    assert {key: dict(files) for key, files in seen.items() if len(files) > 1} == {}
