"""Unpack packages of Debian testing into a folder, and run their programs on an older system.

They come from the mirror that this machine's apt uses, checked against the system's Debian keyring.
Their C library comes too, so each program is started through the unpacked loader.
"""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from vexsaber.support.steps import run_step

SUITE = "forky"
LAUNCHERS = "launchers"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
# The system's settings stay, for their proxy. These would act on the system, or change what is fetched.
_CLEARED = (
    "APT::Update::Pre-Invoke",
    "APT::Update::Post-Invoke",
    "APT::Update::Post-Invoke-Success",
    "APT::Default-Release",
    "Acquire::IndexTargets::deb::DEP-11",
)


def mirror() -> str | None:
    """None if there is no apt, or its lists have no Debian archive."""
    if not (shutil.which("apt-get") and _KEYRING.is_file()):
        return None
    question = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Component: main"]
    return next(iter(run_step("Asking apt for its mirror", question).split()), None)


def unpack(packages: Sequence[str], programs: Sequence[str], archive: str, root: Path) -> None:
    """With all that they depend on, and a script in `LAUNCHERS` for each program. None of theirs is run."""
    root.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=root) as name:
        private = Path(name)
        apt = ["apt-get", "--config-file", str(_configure(private, archive)), "--yes", "--quiet"]
        run_step(f"Reading the package list of Debian {SUITE}", [*apt, "update", "--error-on=any"])
        download = [*apt, "install", "--download-only", "--no-install-recommends", *packages]
        run_step(f"Downloading {', '.join(packages)}", download)
        for package in sorted((private / "cache" / "archives").glob("*.deb")):
            run_step(f"Unpacking {package.name}", ["dpkg-deb", "--extract", package, root])
    for program in programs:
        _write_launcher(root, program)


def _configure(private: Path, archive: str) -> Path:
    """An apt that writes only in `private`, and takes nothing to be installed."""
    for folder in ("state/lists/partial", "cache/archives/partial", "empty"):
        (private / folder).mkdir(parents=True)
    (private / "status").touch()
    (private / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {archive} {SUITE} main\n")
    settings = {
        "Dir::Etc::SourceList": private / "sources.list",
        "Dir::Etc::SourceParts": private / "empty",
        "Dir::Etc::Preferences": private / "preferences",
        "Dir::Etc::PreferencesParts": private / "empty",
        "Dir::State": private / "state",
        "Dir::State::Lists": private / "state" / "lists",
        "Dir::State::Status": private / "status",
        "Dir::Cache": private / "cache",
        "Dir::Cache::Archives": private / "cache" / "archives",
        "Dir::Log": private,
        "Acquire::Languages": "none",
    }
    lines = [
        *(f"#clear {name};" for name in _CLEARED),
        *(f'{name} "{value}";' for name, value in settings.items()),
    ]
    (file := private / "apt.conf").write_text("\n".join(lines) + "\n")
    return file


def _write_launcher(root: Path, program: str) -> None:
    loader = next((root / "usr" / "lib").glob("*-linux-*/ld-linux*")).relative_to(root)
    launcher = root / LAUNCHERS / program
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(
        '#!/bin/sh\nroot=$(dirname "$(readlink -f "$0")")/..\n'
        "# For a program that has Python inside.\n"
        'unset PYTHONPATH\nexport PYTHONHOME="$root/usr"\n'
        f'exec "$root/{loader}" --library-path "$root/{loader.parent}" "$root/usr/bin/{program}" "$@"\n'
    )
    launcher.chmod(0o755)
