"""Paths as people type them."""

import os
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ expanded. `Path.expanduser` raises on a name that is no user's, such as a backup's `~sales.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
