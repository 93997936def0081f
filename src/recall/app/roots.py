"""Where a project begins."""

from pathlib import Path

_MARKS = ("recall.toml", ".recall", ".git")


def find_root(here: Path) -> Path | None:
    return next((folder for folder in (here, *here.parents) if any((folder / m).exists() for m in _MARKS)), None)


def main_checkout(root: Path) -> Path:
    """The same folder in the repository's main checkout, so that its worktrees share one memory."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if top is None or not (top / ".git").is_file():
        return root
    try:
        own = top / (top / ".git").read_text().removeprefix("gitdir:").strip()
        common = (own / (own / "commondir").read_text().strip()).resolve()
    except (OSError, ValueError):
        return root  # A submodule, which is a project of its own.
    return (common.parent if common.name == ".git" else common) / root.relative_to(top)


def path_in(root: Path, path: str, start: Path | None = None) -> str:
    """A path as scopes are written: from the root, with forward slashes. One that is outside stays absolute."""
    full = ((start or root) / path.replace("\\", "/").replace("\0", "")).resolve()
    return (full.relative_to(root.resolve()) if full.is_relative_to(root.resolve()) else full).as_posix()
