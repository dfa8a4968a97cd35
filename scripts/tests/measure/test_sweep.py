"""`vexsaber sweep`."""

import json
import os
import signal
import subprocess
import time

import pytest
from distributed import LocalCluster
from support import FULL, PROGRAM, vexsaber

from vexsaber.measure.sweep import jobs

AXES = "--scheme", "lightsaber", "--soc", "base", "--set", "keccak=on,off"


def points(file):
    return [row["point"] for row in json.loads(file.read_text())["results"] if row["op"] == "keygen"]


def test_settings_are_crossed():
    socs = jobs.crossed([FULL], ["beats=1", "2", "overlap=on", "off"])
    assert [soc.settings for soc in socs] == ["beats=1", "beats=1,overlap=off", "", "overlap=off"]
    assert {"base (keccak=on)", "full (butterfly=off)", "full (beats=4,overlap=off)", "wide (paired=off)"} < {
        s.label for s in jobs.ablation()
    }


@pytest.mark.slow
def test_a_killed_sweep_resumes_and_a_failed_point_stops_nothing(tmp_path):
    file = tmp_path / "sweep.json"
    command = "sweep", "--scheme", "lightsaber", "--soc", "all", "--impl", "ntt,helium-ntt", "--json", file
    with subprocess.Popen([PROGRAM, *command], start_new_session=True) as process:
        while not file.exists() and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    kept = points(file)
    printed = vexsaber(*command, status=1)
    assert f"8 points, of which {len(kept)} are already finished" in printed
    assert "2 of 8 points failed: " in printed
    assert len(points(file)) == len(set(points(file))) == 6


def test_another_file_is_never_overwritten(tmp_path):
    (file := tmp_path / "bench.json").write_text('{"format": 1, "provenance": {}, "results": []}')
    assert "is not from a sweep" in vexsaber("sweep", *AXES, "--json", file, status=2)
    file.write_text('{"format": 1, "provenance": {"finished": [], "sources": "older"}, "results": []}')
    assert "other sources or tools" in vexsaber("sweep", *AXES, "--json", file, status=2)


@pytest.mark.slow
def test_two_dask_workers(tmp_path):
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        vexsaber("sweep", *AXES, "--scheduler", cluster.scheduler_address, "--json", tmp_path / "sweep.json")
        assert cluster.scheduler.n_tasks == 2
    assert points(tmp_path / "sweep.json") == [
        f"lightsaber on {soc} with ntt" for soc in ("base (keccak=on)", "base")
    ]
