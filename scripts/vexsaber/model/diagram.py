"""Draw a run as a beat diagram: a row for each instruction, a column for each cycle."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from vexsaber.isa.encoding import disassemble
from vexsaber.isa.schema import BACKGROUND_PIPES
from vexsaber.isa.table import VECTOR_PIPES
from vexsaber.model.timing import Issue, background_cycles, beat_cycles
from vexsaber.soc import Soc

_MARKS = {"load_store": "L", "add": "A", "multiply": "M", "keccak": "K", "toeplitz": "T", "scalar": "s"}
_LEGEND = "L load/store, A add, M multiply, K Keccak, T Toeplitz, s scalar, - result on its way, . stall"
_COLUMNS = 48


def beat_diagram(soc: Soc, issues: Sequence[Issue]) -> str:
    """Any slice of what `timing.predict` returns, with the reason for each stall and a summary."""
    if not issues:
        return "no instructions"
    origin = issues[0].cycle - len(issues[0].stalls)
    texts = [disassemble(soc.isa, issue.word) for issue in issues]
    width = max(map(len, texts))
    lines = [_LEGEND]
    left_edge = None
    for issue, text in zip(issues, texts, strict=True):
        start = issue.cycle - len(issue.stalls)
        bar = ("." * len(issue.stalls) + _bar(soc, issue))[:_COLUMNS]
        if left_edge is None or start - left_edge + len(bar) > _COLUMNS:
            left_edge = start
            ruler = "".join(f"|{left_edge - origin + column:<7}" for column in range(0, _COLUMNS, 8))
            lines += ["", f"{'':{width}}  {ruler}".rstrip()]
        reasons = ", ".join(f"{len(list(run))} {stall.text}" for stall, run in groupby(issue.stalls))
        lines.append(f"{text:{width}}  {' ' * (start - left_edge) + bar:{_COLUMNS}}  {reasons}".rstrip())
    return "\n".join([*lines, "", _summary(soc, issues, issues[-1].cycle + 1 - origin)])


def _busy_cycles(soc: Soc, issue: Issue) -> int:
    demand = issue.demand
    if demand.pipe in VECTOR_PIPES:
        return beat_cycles(soc, demand) + demand.hold
    return background_cycles(soc, demand) if demand.pipe in BACKGROUND_PIPES else 1


def _bar(soc: Soc, issue: Issue) -> str:
    demand = issue.demand
    awaited = demand.latency if demand.writes else demand.scalar_latency if demand.scalar_writes else 0
    return (_MARKS[demand.pipe] * _busy_cycles(soc, issue)).ljust(awaited, "-")


def _summary(soc: Soc, issues: Sequence[Issue], cycles: int) -> str:
    busy: Counter[str] = Counter()
    for issue in issues:
        busy[issue.demand.pipe] += _busy_cycles(soc, issue)
    stalls = Counter(stall for issue in issues for stall in issue.stalls)
    pipes = ", ".join(f"{pipe.replace('_', '/')} {count}" for pipe, count in busy.most_common())
    lost = ", ".join(f"{stall.text} {count}" for stall, count in stalls.most_common())
    return f"{len(issues)} instructions in {cycles} cycles\nbusy: {pipes}\nstalls: {lost or 'none'}"
