"""`setup --xilinx`, with the real apt and a mirror of our own in a folder."""

import os
import shutil
import subprocess
from hashlib import sha256

import pytest

from vexsaber.support.errors import InputError
from vexsaber.tools import debian, xilinx

LOADER = '#!/bin/sh\necho "$PYTHONHOME" "$@"\n'
FILES = {
    xilinx.NEXTPNR: ("libc6", f"usr/bin/{xilinx.NEXTPNR}"),
    f"{xilinx.NEXTPNR}-chipdb": ("libc6", "usr/share/nextpnr/chips.bin"),
    "prjxray": ("libc6", "usr/bin/xc7frames2bit"),
    "prjxray-database": ("libc6", "usr/share/prjxray/database/artix7/timings/DSP_L.sdf"),
    "libc6": ("", "usr/lib/any-linux-gnu/ld-linux.so"),  # which the system has too
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Unsigned. apt's settings have a hook, as a system's do."""
    if not shutil.which("apt-get"):
        pytest.skip("no apt")
    (archive := tmp_path / "mirror").mkdir()
    index = ""
    for name, (depends, file) in FILES.items():
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n"
        control += f"Depends: {depends}\n" if depends else ""
        for path, text in (("DEBIAN/control", control), (file, LOADER)):
            (tmp_path / name / path).parent.mkdir(0o755, parents=True)
            (tmp_path / name / path).write_text(text)
        (tmp_path / name / file).chmod(0o755)
        package = archive / f"{name}.deb"
        subprocess.run(["dpkg-deb", "--build", tmp_path / name, package], check=True, capture_output=True)
        data = package.read_bytes()
        index += (
            f"{control}Filename: {package.name}\nSize: {len(data)}\nSHA256: {sha256(data).hexdigest()}\n\n"
        )
    (lists := archive / "dists" / debian.SUITE / "main" / "binary-all").mkdir(parents=True)
    (lists / "Packages").write_text(index)
    (lists.parents[1] / "Release").write_text(
        f"Codename: {debian.SUITE}\nDate: Thu, 01 Jan 2026 00:00:00 UTC\nComponents: main\nSHA256:\n"
        f" {sha256(index.encode()).hexdigest()} {len(index)} main/binary-all/Packages\n"
    )
    (settings := tmp_path / "apt.conf").write_text(f'APT::Update::Pre-Invoke {{"touch {tmp_path}/hook";}};\n')
    monkeypatch.setenv("APT_CONFIG", str(settings))
    monkeypatch.setenv("VEXSABER_CACHE", str(tmp_path / "a cache"))
    monkeypatch.delenv(xilinx.DATABASE_SETTING, raising=False)
    monkeypatch.setattr(debian, "mirror", lambda: f"copy:{archive}")
    return settings


def test_an_unsigned_mirror_is_refused(mirror):
    with pytest.raises(InputError, match="not signed"):
        xilinx.install()
    assert not xilinx.installed()


def test_the_tools_run_from_the_cache_and_the_system_is_left_alone(mirror, tmp_path, monkeypatch):
    with mirror.open("a") as settings:
        settings.write('Acquire::AllowInsecureRepositories "true";\nAPT::Get::AllowUnauthenticated "true";\n')
    xilinx.install()
    assert not (tmp_path / "hook").exists()
    launcher = xilinx.launchers() / xilinx.NEXTPNR
    usr = f"{xilinx.launchers().resolve()}/../usr"
    printed = subprocess.run([launcher, "--seed", "1"], capture_output=True, text=True).stdout
    assert printed == f"{usr} --library-path {usr}/lib/any-linux-gnu {usr}/bin/{xilinx.NEXTPNR} --seed 1\n"
    assert xilinx.database().is_dir()

    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        names = [xilinx.NEXTPNR, "nextpnr-himbaechel"]
        assert xilinx.find(names) == launcher
        shutil.copy(launcher, theirs := tmp_path / names[1])
        assert xilinx.find(names) == theirs

    launcher.unlink()
    assert not xilinx.installed()
    xilinx.install()
    assert os.access(launcher, os.X_OK)


def test_without_a_mirror_the_error_says_where_to_get_the_tools(tmp_path, monkeypatch):
    monkeypatch.setenv("VEXSABER_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"OSS CAD Suite.*PRJXRAY_DB_DIR"):
        xilinx.install()


def test_a_wrong_database_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(xilinx.DATABASE_SETTING, str(tmp_path))
    with pytest.raises(InputError, match="has no folder artix7/timings"):
        xilinx.database()
