"""List scheduling for the five-stage core: fills the bubbles after loads and multiplications."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from vexsaber.kernels.scalar.operations import Operation, Virtual, latency

WINDOW = 48  # how far an instruction may move


def _followers(operations: Sequence[Operation]) -> list[list[tuple[int, int]]]:
    """For each operation, those that must come after it, and by how many cycles."""
    followers: list[list[tuple[int, int]]] = [[] for _ in operations]
    producer: dict[Virtual, int] = {}
    accesses: defaultdict[tuple[Virtual, int], list[int]] = defaultdict(list)
    for index, operation in enumerate(operations):
        for source in operation.sources:
            if source in producer:
                followers[producer[source]].append((index, latency(operations[producer[source]].mnemonic)))
        for earlier in {earlier for byte in operation.bytes_accessed for earlier in accesses[byte]}:
            if operation.is_store or operations[earlier].is_store:
                followers[earlier].append((index, 1))
        for byte in operation.bytes_accessed:
            accesses[byte] = [index] if operation.is_store else [*accesses[byte], index]
        if operation.result:
            producer[operation.result] = index
    return followers


def _fits(backwards: Iterable[Operation], live: set[Virtual], registers: int) -> bool:
    live = set(live)
    for operation in backwards:
        if operation.result:
            live.discard(operation.result)
        live.update(operation.sources)
        if len(live) > registers:
            return False
    return True


def schedule(operations: Sequence[Operation], registers: int) -> list[Operation]:
    """Reorders all but the last operation, keeping to the written order wherever that does not stall.

    It works backwards, so that a load rises only as far as it must. An operation is taken out of
    turn only if those that it passes still fit the registers, so the schedule can always be finished.
    """
    followers = _followers(operations)
    waiting = list(range(len(operations)))
    placed: dict[int, int] = {}  # cycles before the end
    live: set[Virtual] = set()
    now = 0
    while waiting:
        best: tuple[int, int] | None = None
        for depth in range(1, min(WINDOW if placed else 1, len(waiting)) + 1):
            index = waiting[-depth]
            if any(follower not in placed for follower, _ in followers[index]):
                continue
            cycle = max([now, *(placed[follower] + gap for follower, gap in followers[index])])
            if best is None or cycle < best[0]:
                order = [operations[i] for i in (index, *waiting[:-depth:-1])]
                if depth == 1 or _fits(order, live, registers):
                    best = (cycle, depth)
                    if cycle == now:
                        break
        assert best is not None
        index = waiting.pop(-best[1])
        placed[index], now = best[0], best[0] + 1
        if result := operations[index].result:
            live.discard(result)
        live.update(operations[index].sources)
    return [operations[index] for index in reversed(placed)]
