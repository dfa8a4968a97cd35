"""No command loses a file: not an input, another output, the user's own, an edit, or earlier results."""

import json
import os
import shutil

import pytest
from result_rows import area_row, build_rows, save
from support import EXAMPLES, FIRMWARE, contents, edit, vexsaber

from vexsaber import load_results, save_results
from vexsaber.support.errors import InputError

BENCH = "bench", "--scheme", "lightsaber", "--soc", "base,full", "--seeds", 1


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(FIRMWARE / "their_saber", tmp_path / "kem")
    shutil.copy(EXAMPLES / "hello.c", tmp_path)
    save(tmp_path / "cycles.json", build_rows("base", "ntt", 1000))
    save(tmp_path / "area.json", [area_row("base", 3000)])
    save(tmp_path / "sweep.json", build_rows("base", "ntt", 1000), finished=[])
    (tmp_path / "link.json").symlink_to("cycles.json")
    (tmp_path / "twin.json").hardlink_to(tmp_path / "cycles.json")
    (tmp_path / "dangling").symlink_to("new")
    (tmp_path / "list.toml").write_text('[mine]\nfolder = "kem"\n')
    (tmp_path / "out" / "coverage").mkdir(parents=True)
    for name in ("kem/empty.h", "empty.lib"):
        (tmp_path / name).touch()
    for name in ("paper.tex", "hello.vcd", "out/headline.svg", "out/coverage/Soc.v"):
        (tmp_path / name).write_text("mine\n")
    (tmp_path / "table.md").write_text(
        "**Mine**\n\n| soc | impl | cycles |\n| --- | --- | --: |\n| a | b | 1 |\n\nBy hand.\n"
    )
    (tmp_path / "remarks.csv").write_text("scheme,soc,impl,my remark\nsaber,full,ntt,fast\n")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "bench --impl-dir kem --json kem/kem.c",
        "bench --impl-dir kem --json kem/empty.h",
        "bench --impl-dir list.toml --flame list.toml",
        "bench --json sweep.json",
        "bench --json area.json",
        "bench --json absent/../hello.c",
        "bench --json new --flame dangling",
        "bench --json new --flame new/stacks",
        "bench --json cycles.json --flame cycles.json.incomplete",
        "synth --json cycles.json",
        "synth --liberty empty.lib --json empty.lib",
        "bitstream --flow vivado --out new --json new/top.v",
        "sweep --json link.json",
        "run hello.c --json cycles.json",
        "run hello.c --trace kem/api.h",
        "run hello.c --waves",
        "report cycles.json --format md --out twin.json",
        "report cycles.json --out paper.tex",
        "report cycles.json --out table.md",
        "report cycles.json --out remarks.csv",
        "report cycles.json --out new.md --plots out",
        pytest.param("verify --soc base --junit hello.c", marks=pytest.mark.slow),
        pytest.param("verify --soc base --coverage --out out", marks=pytest.mark.slow),
    ],
)
def test_a_command_that_would_lose_a_file_writes_nothing(folder, command):
    before = contents(folder)
    assert "would overwrite" in vexsaber(*command.split(), cwd=folder, status=2)
    assert contents(folder) == before


def test_save_results_replaces_only_its_own_kind(folder):
    rows, before = load_results(folder / "sweep.json"), contents(folder)
    for name in ("hello.c", "area.json", "sweep.json"):
        with pytest.raises(InputError, match="would overwrite"):
            save_results(rows, folder / name)
    assert contents(folder) == before
    for count in (2, 1):
        save_results(rows[:count], folder / "link.json")
        assert load_results(folder / "cycles.json") == rows[:count]


def test_a_result_file_that_is_not_as_we_wrote_it_leaves_a_copy(folder):
    rows, file = load_results(folder / "cycles.json"), folder / "new.json"
    for count in (3, 2):
        save_results(rows[:count], file)
    assert not [*folder.glob("*~")]
    for number in (1, 2):
        edit(file, '"provenance": {', f'"provenance": {{"my remark": {number}')
        edited = file.read_text()
        save_results(rows, file)
        assert (folder / f"new.json.~{number}~").read_text() == edited


@pytest.mark.parametrize("name", ["a.md", "a.csv.gz", "headline.svg"])
def test_a_report_replaces_an_earlier_one_until_that_is_edited(folder, name):
    options = ("--plots", ".") if name.endswith("svg") else ("--format", name.split(".")[1], "--out", name)

    def report(cycles, cache, status=0):
        save(folder / "cycles.json", build_rows("base", "ntt", cycles))
        environment = {**os.environ, "VEXSABER_CACHE": str(folder / cache)}
        vexsaber("report", "cycles.json", *options, cwd=folder, env=environment, status=status)
        return (folder / name).read_bytes()

    first, earlier = report(1000, "cache"), report(2000, "cache")
    assert first != earlier
    if name == "a.csv.gz":
        assert report(2000, "another machine's cache") == earlier
    (folder / name).write_bytes(edited := earlier + b"\n")
    assert report(3000, "cache", status=2) == edited


@pytest.mark.parametrize(
    "options",
    [
        "--trace trace --flame stacks.gz --json regions.json",
        pytest.param("--waves --to-cycle 10", marks=pytest.mark.slow),
        pytest.param("--fst --to-cycle 10", marks=pytest.mark.slow),
    ],
)
def test_a_run_replaces_its_earlier_files_until_they_are_edited(tmp_path, options):
    (tmp_path / "app.c").write_text(
        '#include "platform/platform.h"\n'
        'int main(void) { vx_region_begin("a"); for (volatile int i = 0; i < 9; i++) {} vx_region_end(); }'
    )
    (tmp_path / "regions.json").touch()
    command = "run", "app.c", "--soc", "base", *options.split()
    for _ in range(2):
        assert "A copy is in" not in vexsaber(*command, cwd=tmp_path)
    (output,) = (file for file in tmp_path.iterdir() if file.name in ("trace", "app.vcd", "app.fst"))
    output.write_bytes(output.read_bytes() + b"# my remark\n")
    assert "would overwrite" in vexsaber(*command, cwd=tmp_path, status=2)


def test_a_failed_bench_keeps_the_earlier_files_and_marks_its_part(tmp_path):
    def bench(*options, status=0):
        return vexsaber(
            *BENCH, "--json", "a.json", "--flame", "stacks", *options, cwd=tmp_path, status=status
        )

    def held(name):
        content = json.loads((tmp_path / name).read_text())
        return {row["soc"] for row in content["results"]}, "incomplete" in content["provenance"]

    too_few_for_base = "--max-cycles", 100_000
    bench(*too_few_for_base, status=1)
    assert held("a.json") == ({"full"}, True)
    assert "a.json is incomplete" in vexsaber("report", "a.json", cwd=tmp_path)

    bench()
    assert held("a.json") == ({"base", "full"}, False)
    whole = contents(tmp_path)
    assert {file.name for file in whole} == {"a.json", "stacks"}

    printed = bench(*too_few_for_base, status=1)
    assert "The earlier a.json is left as it was" in printed
    assert "What was measured is in a.json.incomplete" in printed
    assert held("a.json.incomplete") == ({"full"}, True)
    assert whole.items() < contents(tmp_path).items()
