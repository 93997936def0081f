"""Builds the page into the wheel. Without Node the rest is installed, and the page says what to do."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildPage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        if version == "editable":  # A clone builds it with `make page`.
            return
        if (npm := shutil.which("npm")) is None:
            self.app.display_warning("Node was not found, so the page is left out.")
            return
        # In a copy, so that a clone's own node_modules is left as it is.
        with tempfile.TemporaryDirectory() as folder:
            web = shutil.copytree(
                Path(self.root, "web"), Path(folder, "web"), ignore=shutil.ignore_patterns("node_modules")
            )
            built = Path(self.root, "src/recall/server/built")
            try:
                subprocess.run([npm, "ci", "--omit=dev", "--no-audit", "--no-fund"], cwd=web, check=True)
                subprocess.run([npm, "run", "build", "--", "--outDir", str(built)], cwd=web, check=True)
            except subprocess.CalledProcessError:
                self.app.display_warning("The page could not be built, and is left out. It needs Node 20.19 or later.")
