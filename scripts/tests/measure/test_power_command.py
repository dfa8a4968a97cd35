"""The `power` command, on our schemes and on folders."""

import json
import re
import signal
import subprocess
import time

import numpy as np
import pytest
import toy_folders as toys
from distributed import LocalCluster
from support import PROGRAM, SCHEMES, contents, edit, vexsaber

import figures
import vexsaber as api
from vexsaber.measure.power.plot import t_against_time

SABER = "power", "--scheme", "saber", "--soc", "full", "--traces", 40
slow = pytest.mark.slow


def on_a_toy(folder):
    return "power", "--scheme", "any", "--soc", "base", "--impl-dir", toys.pqclean(folder / "toy")


def rows(file):
    return json.loads(file.read_text())["results"]


@pytest.fixture(scope="module")
def saber(tmp_path_factory):
    """The folder with the command's outputs, and what it printed."""
    folder = tmp_path_factory.mktemp("saber")
    return folder, vexsaber(*SABER, "--out", folder / "traces", "--json", folder / "power.json", status=1)


def test_leakage_is_named_by_line_instruction_and_register(saber):
    folder, printed = saber
    assert "saber on full with toeplitz, decaps: first-order leakage in 40 traces" in printed
    assert re.search(
        r"\.c:\d+ in \w+: .*\n +\|t\| .*\n +`\w.*` at 0x8.*\n +after .*\n +in core_cpu\.", printed
    )
    (rest,) = re.findall(r"and (\d+) more lines", printed)
    assert (folder / "traces" / "findings.txt").read_text().count("\n    |t| ") == 12 + int(rest)


def test_the_plot_names_the_functions(saber):
    plot = (saber[0] / "traces" / "t.svg").read_text()
    assert all(words in plot for words in ("t, order 1", "cycle", "decapsulate"))
    assert (saber[0] / "traces" / "t.pdf").read_bytes().startswith(b"%PDF")


def test_the_plot_keeps_small_leaks_and_the_ends_of_names_visible(saber):
    (row,) = api.load_results(saber[0] / "power.json")
    row.t.functions = [(0, "PQCLEAN_MLKEM512_CLEAN_montgomery_reduce")]
    figure = t_against_time(row, 500).figure
    curve = figure.axes[0]
    (_, height), (_, middle) = (curve.transScale + curve.transLimits).transform([(0, row.threshold), (0, 0)])
    assert row.max_t > 1000 * row.threshold and height - middle > 0.03
    assert figure.legends[0].get_texts()[0].get_text().endswith("montgomery_reduce")


def test_only_the_secret_differs_between_the_sets(saber):
    sets, ct, sk, ss = (
        np.load(saber[0] / "traces" / f"{name}.npy") for name in ("sets", "input_2", "input_3", "output_1")
    )
    scheme, is_secret = SCHEMES["saber"], np.zeros(sk.shape[1], bool)
    for field in scheme.secret_fields:
        is_secret[field.start : field.stop] = True
    distinct = [
        len(np.unique(each, axis=0)) for each in (ct, sk[:, ~is_secret], sk[sets == 0], sk[sets == 1])
    ]
    assert distinct == [1, 1, 1, 20]
    for key, secret in zip(sk, ss, strict=True):
        reply = scheme.oracle.reply("decaps", {"ct": ct[0].tobytes(), "sk": key.tobytes()}, None)
        assert secret.tobytes() == reply.values["ss"]


def test_the_result_file_holds_the_rows_of_the_api(saber, tmp_path):
    (report,) = api.power("saber", "full", traces=40)
    (row,) = api.load_results(saber[0] / "power.json")
    assert row == report.row
    assert (row.traces, row.leaks, row.max_t) == (40, True, pytest.approx(report.max_t, abs=0.01))
    assert row.toggles == pytest.approx(np.load(saber[0] / "traces" / "traces.npy").sum() / 40, abs=0.1)
    assert row.cycles == api.bench("saber", "full")[-1].cycles
    api.save_results([row], tmp_path / "again.json")
    assert rows(tmp_path / "again.json") == rows(saber[0] / "power.json")


def test_a_report_shows_the_rows_and_a_rise_in_toggles(saber, tmp_path):
    content = json.loads((file := saber[0] / "power.json").read_text())
    (row,) = content["results"]
    printed = vexsaber("report", file, "--plots", tmp_path / "plots")
    assert "| found |" in printed and f"| {round(row['toggles']):,} |" in printed
    assert len([*(tmp_path / "plots").glob("*.svg")]) == 1
    row["toggles"] *= 1.1
    (tmp_path / "more.json").write_text(json.dumps(content))
    assert "toggles" in vexsaber("report", tmp_path / "more.json", "--against", file, status=1)


def test_todays_toggles_are_the_published_ones(saber):
    """Within a margin, as the keys differ, and an edit elsewhere moves the addresses."""
    (today,) = api.load_results(saber[0] / "power.json")
    (published,) = (row for row in api.load_results(figures.FOLDER / "toggles.json") if row.key == today.key)
    assert today.units == pytest.approx(published.units, rel=0.03)


@slow
def test_a_wrong_output_in_the_random_set_gives_no_result(tmp_path):
    command = on_a_toy(tmp_path)
    right = "        out[i] = in[i] ^ pad[i];\n"
    edit(tmp_path / "toy" / "rng.c", right, f"{right}#ifdef __riscv\n out[i] ^= in[0] == 7;\n#endif\n")
    printed = vexsaber(*command, "--op", "encaps", "--json", tmp_path / "power.json", status=1)
    assert re.search("a trace of the random set: ct from encaps differs", printed)
    assert not (tmp_path / "power.json").exists()


@pytest.mark.parametrize("order", [1, pytest.param(2, marks=slow)])
def test_a_folder(tmp_path, order):
    options = "--op", "encaps", "--traces", 200, "--order", order, "--json", tmp_path / "power.json"
    printed = vexsaber(*on_a_toy(tmp_path), *options, "--out", tmp_path / "traces", status=1)
    assert f"{'second' if order == 2 else 'first'}-order leakage" in printed
    assert re.search(r"rng\.c:\d+ in add_pad", (tmp_path / "traces" / "findings.txt").read_text())
    (row,) = rows(tmp_path / "power.json")
    assert (row["scheme"], row["impl"], row["op"], row["order"]) == ("Toy", "toy/", "encaps", order)


def test_a_length_that_the_secret_decides_is_refused(tmp_path):
    command = on_a_toy(tmp_path)
    loop = "    for (volatile unsigned turns = sk[0] % 8; turns; turns--) {}\n"
    edit(tmp_path / "toy" / "kem.c", "    uint32_t difference", f"{loop}    uint32_t difference")
    printed = " ".join(vexsaber(*command, "--traces", 40, status=1).split())
    assert re.search(r"One run takes .* They part in cycle .*kem\.c:\d+ .* No public grounds align", printed)


@slow
def test_a_length_that_public_data_decides_is_aligned(tmp_path):
    (report,) = api.power("ml-kem-768", "full", op="keygen", traces=100, out=tmp_path)
    assert report.leaks and report.row.aligned
    assert "aligned by their instructions" in str(report)
    traces, sets = np.load(tmp_path / "traces.npy"), np.load(tmp_path / "sets.npy")
    assert (traces[sets == 0] >= 0).all() and (traces[sets == 1] == -1).any()
    assert (traces[:, -100:] >= 0).all(), "the runs must meet again"


@slow
def test_no_leakage_is_status_0():
    printed = vexsaber("power", "--scheme", "ml-dsa-44", "--op", "verify", "--traces", 10)
    assert "no first-order leakage" in printed and "verify has no secret" in printed


@slow
def test_ctrl_c_and_the_same_command_give_the_result_of_one_run(tmp_path):
    command = *on_a_toy(tmp_path), "--op", "encaps", "--traces", 800
    whole, parts = (("--out", tmp_path / name, "--json", tmp_path / f"{name}.json") for name in "ab")

    def traces_so_far():
        drafts = (tmp_path / "b").glob(".*.traces.npy.draft")
        return sum(np.count_nonzero(np.fromfile(each, np.uint16)) for each in drafts) / cycles

    vexsaber(*command, *whole, status=1)
    cycles = rows(tmp_path / "a.json")[0]["cycles"]
    with subprocess.Popen(
        [PROGRAM, *map(str, command + parts)], stderr=subprocess.PIPE, text=True
    ) as process:
        while traces_so_far() < 150 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "resumes from here" in process.stderr.read()
    assert process.returncode == 130
    assert re.search(r"resuming\s+after\s+\d+\s+traces", vexsaber(*command, *parts, status=1))
    assert rows(tmp_path / "a.json") == rows(tmp_path / "b.json")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@slow
def test_a_cluster_gives_the_same_result(saber, tmp_path):
    outputs = "--out", tmp_path / "traces", "--json", tmp_path / "power.json"
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        vexsaber(*SABER, *outputs, "--scheduler", cluster.scheduler_address, status=1)
        assert cluster.scheduler.n_tasks >= 4
        toy = *on_a_toy(tmp_path), "--op", "encaps", "--traces", 100
        there = vexsaber(*toy, "--scheduler", cluster.scheduler_address, status=1)
    assert rows(tmp_path / "power.json") == rows(saber[0] / "power.json")
    assert contents(tmp_path / "traces") == contents(saber[0] / "traces")
    assert there[: there.index("joules")] in vexsaber(*toy, status=1)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--traces", 3], "at least 10 traces"),
        (["--op", "sign"], "choose from keygen, encaps, decaps, all"),
        (["--zero-masks"], "has none"),
        (["--op", "all", "--out", "new"], "--out takes the traces of one test"),
        (["--out", "."], "is not empty"),
        (["--out", "same", "--json", "same"], "both name"),
        (["--json", "notes.txt"], "notes.txt"),
        (["--traces", 10**8, "--out", "new"], "MB free"),
    ],
    ids=lambda each: " ".join(map(str, each)) if isinstance(each, list) else "",
)
def test_bad_input(tmp_path, options, complaint):
    (tmp_path / "notes.txt").write_text("mine")
    assert complaint in " ".join(vexsaber("power", *options, cwd=tmp_path, status=2).split())
    assert (tmp_path / "notes.txt").read_text() == "mine"
