"""Run each search, and keep its best seeds."""

import argparse
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from edge_search import batch, mldsa, mlkem, saber
from vexsaber.extensions import NO_EXTENSIONS
from vexsaber.schemes import catalogue
from vexsaber.schemes.edges.kept import FILE, FINDINGS, SEED_BYTES, Found, Kept
from vexsaber.schemes.mldsa import MlDsa
from vexsaber.schemes.mlkem import MlKem
from vexsaber.schemes.saber import Saber

FAMILIES: Mapping[str, Mapping[str, Callable[[Any], batch.Measure]]] = {
    "mlkem": mlkem.SEARCHES,
    "mldsa": mldsa.SEARCHES,
    "saber": saber.SEARCHES,
}
SEEDS = 1 << 20
_FEWER_SEEDS = {"signings": 4096}  # its key does the work, and a seed takes dozens of attempts
_BATCH = 128  # so that the arrays stay in the processor's cache


def search(measure: batch.Measure, seeds: int) -> Found:
    """Few seeds that between them go furthest on every edge. An edge that none reaches is left out."""
    batches = [measure(batch.counters(range(n, n + _BATCH), SEED_BYTES)) for n in range(0, seeds, _BATCH)]
    best, is_best = {}, {}
    for edge in batches[0]:
        extents = np.concatenate([each[edge] for each in batches])
        if furthest := int(extents.min() if edge.startswith("the fewest") else extents.max()):
            best[edge], is_best[edge] = furthest, extents == furthest
    kept = []
    while is_best:
        number = int(np.sum([*is_best.values()], axis=0).argmax())
        edges = {edge: best[edge] for edge in is_best if is_best[edge][number]}
        kept.append(Kept(number=number, edges=edges))
        is_best = {edge: each for edge, each in is_best.items() if edge not in edges}
    return Found(searched=len(batches) * _BATCH, kept=kept)


def main() -> None:
    schemes = catalogue(NO_EXTENSIONS)
    parser = argparse.ArgumentParser("make edges", description=f"Search again, and rewrite {FILE.name}.")
    parser.add_argument("--scheme", action="append", choices=schemes, help="only this one; may be repeated")
    parser.add_argument("--seeds", type=int, default=SEEDS, help="for each search (default: %(default)s)")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    for scheme in options.scheme or schemes:
        chosen = schemes[scheme]
        assert isinstance(chosen, MlKem | MlDsa | Saber)
        found = {}
        for name, measure_of in FAMILIES[chosen.family].items():
            start = time.process_time()
            found[name] = search(measure_of(chosen.reference), _FEWER_SEEDS.get(name, options.seeds))
            print(f"{scheme}, {name}: kept {len(found[name].kept)} in {time.process_time() - start:.1f} s")
        findings = FINDINGS.validate_json(FILE.read_bytes()) | {scheme: found}
        FILE.write_bytes(FINDINGS.dump_json(findings, indent=1) + b"\n")


if __name__ == "__main__":
    main()
