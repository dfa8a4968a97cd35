"""Fill a folder for the user, and fill it again without losing their files or their edits.

A hidden file marks the folder as a command's own, and records the SHA-256 of each file as it was written.
"""

import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path

from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError
from vexsaber.support.files import keep_a_copy, real_path, write_atomically, writing

_Record = set[tuple[str, str]]  # of names and digests


class Filled:
    """The folder that `vexsaber <command>` writes. It must be new, empty, or that command's own."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self._command = path, command
        self._mark = path / f".vexsaber-{command}"
        with writing(path):
            real = real_path(path)
            if real.exists() and not real.is_dir():
                raise InputError(f"{path} is a file, not a folder. Name a new folder.")
            if real.is_dir() and any(real.iterdir()) and not (real / self._mark.name).exists():
                raise InputError(
                    f"{path} is not empty, and `vexsaber {command}` did not make it. Name a new folder."
                )
            # Marked first: wherever a run stops, on a full disk too, the next finds it empty or marked.
            path.mkdir(parents=True, exist_ok=True)
            self._mark.touch()

    def earlier_files(self) -> list[Path]:
        """Those that `write` replaces or removes."""
        return [self.path / name for name, _ in self._record()]

    def write(
        self,
        files: Mapping[str, str | bytes],
        *,
        keeps_edits: bool = False,
        starters: Collection[str] = (),
        outdated: Collection[str] = (),
    ) -> None:
        """Write `files`, and remove the unedited rest of an earlier run. Or refuse, and change nothing.

        An edited file is a reason to refuse. With `keeps_edits` it is kept instead, if what it was made from
        is still current. `starters` are the user's to edit, and always kept. `outdated` files are removed,
        and leave a copy unless they are as `add` wrote them.
        """
        contents = {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
        new = {(name, _digest(content)) for name, content in contents.items()}
        with writing(self.path):
            old = self._record()
            edited = [name for name in contents if self._differs(name, old | new)]
            kept = {*starters, *(name for name, _ in old & new if keeps_edits)}
            self._refuse([name for name in edited if name not in kept])
            unedited = [name for name, _ in old if name not in contents and not self._differs(name, old)]
            for name in outdated:
                if self._differs(name, old):
                    keep_a_copy(self.path / name)
            for name in (*outdated, *unedited):
                (self.path / name).unlink(missing_ok=True)
        self._save(old | new)  # so that a run that stops halfway leaves no file that looks edited
        for name, content in contents.items():
            if name not in edited:
                write_atomically(self.path / name, content)
        self._save(new)
        if edited:
            err.print(printable(f"Kept your own {', '.join(edited)}."))

    def add(self, name: str, content: bytes) -> None:
        """A product of the files, which `write` has removed as outdated."""
        self._save(self._record() | {(name, _digest(content))})
        write_atomically(self.path / name, content)

    def move_in(self, name: str, draft: Path) -> None:
        """As `add`, for a file that may outgrow the memory."""
        with writing(self.path / name):
            self._save(self._record() | {(name, _digest(draft))})
            draft.replace(self.path / name)

    def require_unedited(self, names: Collection[str]) -> None:
        """Refuses now what `write` would refuse after long work."""
        with writing(self.path):
            record = self._record()
            self._refuse([name for name in names if self._differs(name, record)])

    def _refuse(self, lost: Collection[str]) -> None:
        if lost:
            raise InputError(
                f"`vexsaber {self._command}` would discard edits in {self.path}, as these files are not "
                f"as it recorded them: {', '.join(lost)}. Nothing was written. "
                "Name a new folder, or move those files away."
            )

    def _differs(self, name: str, record: _Record) -> bool:
        file = self.path / name
        return file.exists() and not (file.is_file() and (name, _digest(file)) in record)

    def _record(self) -> _Record:
        lines = self._mark.read_text(encoding="utf-8", errors="replace").splitlines()
        entries = ((name, digest) for digest, _, name in (line.partition("  ") for line in lines))
        return {(name, digest) for name, digest in entries if _is_inside(Path(name))}

    def _save(self, record: _Record) -> None:
        write_atomically(self._mark, "".join(f"{digest}  {name}\n" for name, digest in sorted(record)))


def _digest(content: bytes | Path) -> str:
    if isinstance(content, Path):
        with content.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    return hashlib.sha256(content).hexdigest()


def _is_inside(name: Path) -> bool:
    return bool(name.parts) and not name.is_absolute() and ".." not in name.parts
