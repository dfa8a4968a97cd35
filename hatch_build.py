"""Record the commit in a wheel, for the provenance of its results."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CommitHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or not Path(self.root, ".git").exists():
            return
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        self._folder = tempfile.TemporaryDirectory()
        stamp = Path(self._folder.name, "commit")
        stamp.write_text(subprocess.check_output(describe, cwd=self.root, text=True).strip())
        build_data["force_include"][str(stamp)] = "vexsaber/data/commit"
