"""Result files. docs/results.md describes the format."""

import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, ValidationError

from vexsaber import extensions
from vexsaber.build import firmware, scala
from vexsaber.build.image import Image
from vexsaber.soc import Soc
from vexsaber.support.cache import digest
from vexsaber.support.errors import InputError
from vexsaber.support.files import read_json, write_atomically
from vexsaber.support.paths import PACKAGE, ROOT, RTL, SW
from vexsaber.tools import toolchain

FORMAT = 1
OPERATIONS = ("keygen", "encaps", "decaps", "sign", "verify")  # any other `op` is a kernel
# Keys of a provenance: the points that a sweep has finished, and why a file is only a part.
SWEPT, INCOMPLETE = "finished", "incomplete"
Count = Annotated[int, Field(ge=0, lt=1 << 63)]
Amount = Annotated[float, Field(ge=0, lt=1 << 63)]


@dataclass(frozen=True)
class Origin:
    """Where a row came from. It has no part in whether two rows are equal."""

    provenance: Mapping[str, Any] | None = field(default=None, compare=False)
    file: Path | None = field(default=None, compare=False)


class _Row(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True, allow_inf_nan=False)

    soc: str
    settings: str = ""  # how it differs from the rung, in the words of --set
    extension: str | None = None  # the folders' names, of those that its hardware or its code is from
    rtl: str = ""  # a digest of the hardware that it ran on, or was synthesized from
    _origin: Origin = Origin()

    @property
    def origin(self) -> Origin:
        return self._origin

    @origin.setter
    def origin(self, origin: Origin) -> None:
        self._origin = origin

    @property
    def soc_label(self) -> str:
        return f"{self.soc} ({self.settings})" if self.settings else self.soc

    @property
    def hardware_label(self) -> str:
        """Of the SoC that `rtl` describes."""
        return self.soc_label


class Profile(BaseModel):
    """Cycles, divided in four ways."""

    kinds: dict[str, Count]
    functions: dict[str, Count]
    stalls: dict[str, Count]
    pipes: dict[str, Count]


class CycleRow(_Row):
    """One operation or kernel, of one implementation on one SoC."""

    scheme: str
    impl: str
    op: str
    cycles: Annotated[int, Field(gt=0, lt=1 << 63)]
    instructions: Count
    ram_bytes: Count
    code_bytes: Count
    verified: bool
    run: str = ""  # shared by the rows that were measured together, and by those of an exact repeat
    image: str = ""  # a digest of what was loaded into RAM
    baseline: str | None = None  # a digest of the image and the RTL of the scheme's default on `base`
    runs: Count = 1
    min_cycles: Count | None = None
    max_cycles: Count | None = None
    first_cycles: Count | None = None  # of seed 0, which is quick to repeat
    target: str = "simulation"
    hardware: str | None = None  # the SoC that ran the firmware, if not `soc`
    check: str | None = None  # what the outputs were held against
    # What the image passed, beside the measured calls. Its `note` says what could not be tested.
    checked_seeds: Count | None = None
    forgeries: Count | None = None
    edge_cases: Count | None = None
    # Of this implementation. Where a row lacks them, they are those of the provenance.
    compiler: str | None = None
    flags: str | None = None
    baseline_cycles: Count | None = None
    portable_cycles: Count | None = None
    note: str | None = None
    profile: Profile | None = None

    @property
    def key(self) -> tuple[str, ...]:
        return self.scheme, self.soc_label, self.impl, self.op

    @property
    def hardware_label(self) -> str:
        return self.hardware or self.soc_label

    @property
    def names(self) -> tuple[str | None, ...]:
        """What it is of, but for the operation."""
        return self.scheme, self.soc_label, self.impl, self.hardware

    @property
    def figures(self) -> tuple[int, ...]:
        return self.cycles, self.instructions, self.ram_bytes, self.code_bytes


class LongestPath(BaseModel):
    """An estimate for the logic between two registers, in a library of cells."""

    model_config = ConfigDict(frozen=True)

    ns: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    start: str
    end: str


class AreaRow(_Row):
    """One SoC on one board, from synthesis or from routing with one seed."""

    board: str
    lut: Count
    ff: Count
    dsp: Count
    bram: Amount
    fmax_mhz: Annotated[float, Field(gt=0)] | None
    source: str = "synthesis"
    seed: int | None = None
    router: str | None = None  # the tool, with its version
    units: dict[str, dict[str, float]] | None = None
    note: str | None = None  # what must be said beside `fmax_mhz`
    gate_equivalents: Count | None = None  # of the SoC without its main RAM, in the cells of `library`
    library: str | None = None
    longest_path: LongestPath | None = None  # likewise

    @property
    def key(self) -> tuple[str, ...]:
        return self.board, self.soc_label, self.source, str(self.seed or "")


class Course(BaseModel):
    """t against time, in at most a few hundred equal stretches of the cycles."""

    model_config = ConfigDict(allow_inf_nan=False)

    least: list[float]  # in each stretch, over the whole SoC and each unit
    greatest: list[float]
    functions: list[tuple[Count, str]]  # the first stretch of each in a row that one function dominates


class PowerRow(_Row):
    """The t-test of the simulated power traces of one operation or function."""

    scheme: str
    impl: str
    op: str
    traces: Count
    max_t: Amount  # absolute
    toggles: Amount  # the mean of one call
    order: int = 1
    seed: Count = 0
    zero_masks: bool = False
    threshold: Amount | None = None
    leaks: bool | None = None  # in both sets of traces
    aligned: bool = False  # the runs differ in length
    cycles: Count | None = None  # of the run at whose cycles the traces are sampled
    units: dict[str, Amount] | None = None  # the toggles of each
    lines: list[str] | None = None  # those that leak most
    image: str = ""
    compiler: str | None = None
    flags: str | None = None
    t: Course | None = None

    @property
    def key(self) -> tuple[str, ...]:
        masks = "zero masks" if self.zero_masks else ""
        return self.scheme, self.soc_label, self.impl, self.op, f"order {self.order}", masks


Row = CycleRow | AreaRow | PowerRow


def _kind(row: object) -> str:
    if isinstance(row, PowerRow) or (isinstance(row, dict) and "max_t" in row):
        return "power"
    return "area" if isinstance(row, AreaRow) or (isinstance(row, dict) and "board" in row) else "bench"


class Results(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    provenance: dict[str, Any]
    results: list[
        Annotated[
            Annotated[CycleRow, Tag("bench")]
            | Annotated[AreaRow, Tag("area")]
            | Annotated[PowerRow, Tag("power")],
            Discriminator(_kind),
        ]
    ]

    def save(self, file: Path) -> None:
        content = self.model_dump(mode="json", exclude={"results"})
        rows = [json.dumps(_without_defaults(row)) for row in self.results]
        head = json.dumps(content, indent=1).removesuffix("\n}")
        write_atomically(file, head + ',\n "results": [\n  ' + ",\n  ".join(rows) + "\n ]\n}\n")


def _without_defaults(row: Row) -> dict[str, Any]:
    content = row.model_dump(mode="json")
    return {key: value for key, value in content.items() if value is not None or key == "fmax_mhz"}


def load(file: Path) -> Results:
    content = read_json(file)
    if not isinstance(content, dict) or type(content.get("format")) is not int:
        raise InputError(f"{file} is not a VexSaber result file: it has no format number")
    if content["format"] != FORMAT:
        raise InputError(
            f"{file} has format {content['format']}, and this VexSaber reads format {FORMAT}. "
            "A newer release may read it."
        )
    try:
        loaded = Results.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    _supply_digests([row for row in loaded.results if not row.rtl], loaded.provenance)
    return loaded


def rtl_digest(soc: Soc) -> str:
    """The same in simulation and in synthesis. No edit of firmware or of the tools' Python changes it."""
    return digest((scala.inputs(), soc.elaboration(trace=False)))


def baseline_digest(image: str, rtl: str) -> str:
    """From the digests of what a speed-up is over."""
    return digest((image, rtl))


def extension_names(soc: Soc, code: Iterable[Path] = ()) -> str | None:
    """Of those that have hardware in the SoC, or hold any of these files or folders."""
    places = [*code]
    used = [
        each.name
        for each in soc.path.extensions
        if each in soc.folders or any(place.is_relative_to(each.sw) for place in places)
    ]
    return ", ".join(used) or None


def image_digest(image: Image) -> str:
    return digest(image.segments)


def as_one_run(rows: Sequence[CycleRow], image: Image, hardware: Soc) -> list[CycleRow]:
    """The rows of one measurement, each now saying where it came from."""
    _identify(rows, image_digest(image), rtl_digest(hardware))
    return list(rows)


def _identify(run: Sequence[CycleRow], image: str, rtl: str) -> None:
    """Kernels and profiles have no part in a run's name, as a command may leave them out."""
    facts = {
        (*row.names, row.op, row.runs, row.target, row.check, row.compiler, row.flags, row.figures)
        for row in [row for row in run if _is_checked_operation(row)] or run
    }
    name = digest((image, rtl, facts))
    for row in run:
        row.run, row.image, row.rtl = name, image, rtl


def _is_checked_operation(row: CycleRow) -> bool:
    return row.verified and row.op in OPERATIONS


def _supply_digests(rows: Sequence[Row], provenance: Mapping[str, Any]) -> None:
    """For rows that were written without them. The digest of all the sources has to stand for each."""
    sources = str(provenance.get("sources") or provenance.get("commit") or "unknown")
    in_use = provenance.get("extensions")
    extended = digest(f"{sources} {in_use}") if in_use else sources

    def rtl(row: Row) -> str:
        return extended if "=on" in row.hardware_label else sources  # only a setting turns on a user's group

    for row in rows:
        if isinstance(row, CycleRow):
            row.baseline = sources
        else:
            row.rtl = rtl(row)
    for run in _runs_by_place(row for row in rows if isinstance(row, CycleRow)):
        _identify(run, extended, rtl(run[0]))


def _runs_by_place(rows: Iterable[CycleRow]) -> Iterator[list[CycleRow]]:
    """If such a file holds a row twice, the second is of a second run."""
    by_code = defaultdict(list)
    for row in rows:
        by_code[row.names, row.target, row.compiler, row.flags].append(row)
    for alike in by_code.values():
        seen: Counter[Hashable] = Counter()
        by_seeds = defaultdict(list)
        for row in filter(_is_checked_operation, alike):
            seen[row.runs, row.op] += 1
            by_seeds[row.runs, seen[row.runs, row.op]].append(row)
        # A kernel runs once whatever the seeds, so the nth of its name is of the nth run.
        runs = defaultdict(list, enumerate(by_seeds.values(), 1))
        for row in alike:
            if not _is_checked_operation(row):
                seen[row.op] += 1
                runs[seen[row.op]].append(row)
        yield from runs.values()


def sources_digest() -> str:
    """Names the sources exactly, even outside a git checkout."""
    return digest([RTL / "src", RTL / "sim", RTL / "isa.toml", SW, sorted(PACKAGE.rglob("*.py"))])


def provenance(socs: Iterable[Soc], target: str, tools: Mapping[str, str] | None = None) -> dict[str, Any]:
    socs = list(socs)
    path = socs[0].path if socs else extensions.current()
    marches = sorted({soc.march for soc in socs}) or ["rv32im"]
    march = marches[0] if len(marches) == 1 else f"{{{','.join(marches)}}}"  # `features` says whose each is
    return {
        "vexsaber": version("vexsaber"),
        "commit": _commit(),
        "sources": sources_digest(),
        **({"extensions": path.digests} if path.extensions else {}),
        "date": datetime.now(UTC).strftime("%Y-%m-%d"),
        "tools": {
            "gcc": toolchain.version(toolchain.gcc()),
            "vexriscv": version("pythondata-cpu-vexriscv"),
            **toolchain.PINNED,
            **(tools or {}),
        },
        "flags": " ".join(firmware.flags(march)),
        "features": {soc.label: _features(soc) for soc in socs},
        "target": target,
    }


def _features(soc: Soc) -> str:
    """Two variants of an extension may name their groups alike, so a digest tells their hardware apart."""
    is_extended = soc.folders != [extensions.PROJECT]
    return f"{soc.description} design={soc.groups_digest}" if is_extended else soc.description


def _commit() -> str | None:
    """A wheel carries the commit that it was built from."""
    if (stamp := ROOT / "commit").is_file():
        return stamp.read_text()
    if not (ROOT / ".git").exists():
        return None
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(describe, cwd=ROOT, capture_output=True, text=True).stdout.strip() or None
