"""The cache of build products: interrupted, shared, damaged and grown."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vexsaber.support.cache import cached


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VEXSABER_CACHE", str(tmp_path))


def test_a_build_that_failed_leaves_nothing_and_two_at_once_build_once():
    builds = []

    def build(folder):
        (folder / "half").touch()
        builds.append(folder)
        if len(builds) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", 1, build)
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(lambda _: cached("kind", 1, build), range(4)))) == 1
    assert len(builds) == 2


def replace_by_file(folder):
    shutil.rmtree(folder)
    folder.touch()


DAMAGE = {
    "empty folder": lambda folder: (shutil.rmtree(folder), folder.mkdir()),
    "file for a folder": replace_by_file,
    "empty file": lambda folder: (folder / "rows.json").write_text(""),
    "truncated file": lambda folder: (folder / "rows.json").write_text("[618"),
    "one digit": lambda folder: (folder / "rows.json").write_text("[918006]"),
    "missing file": lambda folder: (folder / "bin" / "simulator").unlink(),
    "not executable": lambda folder: (folder / "bin" / "simulator").chmod(0o644),
    "empty checksums": lambda folder: (folder / ".checksums.json").write_text(""),
    "garbled checksums": lambda folder: (folder / ".checksums.json").write_bytes(b"\xff\0{"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_built_again_once(damage, capsys):
    builds = []

    def build(folder):
        builds.append(folder)
        (folder / "rows.json").write_text("[618006]")
        (folder / "bin").mkdir()
        (folder / "bin" / "simulator").touch(0o755)

    folder = cached("kind", 1, build)
    DAMAGE[damage](folder)
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda _: cached("kind", 1, build), range(4))) == {folder}
    assert len(builds) == 2
    assert (folder / "rows.json").read_text() == "[618006]"
    assert shutil.which(folder / "bin" / "simulator")
    assert capsys.readouterr().err.count("again: it is damaged") == 1
    assert [path for path in folder.parent.iterdir() if path.suffix != ".lock"] == [folder]


USER = """
import sys
from vexsaber.support import cache
cache._MOST_BYTES = 2500
for name in sys.argv[1:]:
    print(cache.cached("kind", name, lambda folder: (folder / "data").write_bytes(bytes(1000))), flush=True)
sys.stdin.read()
"""


def use(*names):
    """The entries of these names, from a process that has ended."""
    printed = subprocess.check_output([sys.executable, "-c", USER, *names], input="", text=True)
    return [Path(line) for line in printed.splitlines()]


def age(path, days):
    os.utime(path, (time.time() - days * 24 * 60 * 60,) * 2)


@pytest.mark.parametrize(
    ("days", "kept"),
    [((89, 91), [True, False]), ((5, 3, 4), [False, True, True]), ((0, 1, 1, 1), [True] * 4)],
    ids=["unused", "too many", "too many, but recent"],
)
def test_the_cache_shrinks(tmp_path, days, kept):
    entries = use(*map(str, range(len(days))))
    for entry, unused in zip(entries, days, strict=True):
        age(entry, unused)
    age(tmp_path / ".users.lock", 2)
    use("new")
    assert [entry.exists() for entry in entries] == kept
    assert [entry.with_suffix(".lock").exists() for entry in entries] == kept


def test_shrinking_spares_what_was_used_again_and_what_is_no_entry(tmp_path):
    used, unused = use("used", "unused")
    copies = [shutil.copytree(used, tmp_path / place / used.name) for place in ("tools", "other/kind")]
    (tmp_path / "linked").symlink_to(tmp_path / "other" / "kind")
    (own := tmp_path / "mine" / used.name).mkdir(parents=True)
    for path in (used, unused, own, *copies):
        age(path, 100)
    use("used")
    age(tmp_path / ".users.lock", 2)
    use("new")
    assert not unused.exists()
    assert all(path.exists() for path in (used, own, *copies))


def test_old_logs_go_too(tmp_path):
    use("any")
    (tmp_path / "logs").mkdir(exist_ok=True)
    old, recent, own = (
        tmp_path / "logs" / name for name in ("gcc-abcd1234.log", "gcc-efgh5678.log", "my.log")
    )
    for file, days in (old, 100), (recent, 1), (own, 100):
        file.touch()
        age(file, days)
    age(tmp_path / ".users.lock", 2)
    use("new")
    assert [file.exists() for file in (old, recent, own)] == [False, True, True]


def test_nothing_is_removed_beside_a_running_process(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", USER, "held"], **pipes) as running:
        age(entry := Path(running.stdout.readline().strip()), 100)
        age(tmp_path / ".users.lock", 2)
        use("new")
        assert entry.exists()
    use("new")
    assert not entry.exists()
