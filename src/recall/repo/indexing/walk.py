"""Finds a repository's files, as git would see them, less whatever must not be read."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from recall.core.errors import RecallError
from recall.core.words import word_set
from recall.importers.text import read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 200_000
_NEVER_ENTERED = word_set(
    ".aws .git .gnupg .hg .mypy_cache .recall .ssh .svn .terraform .tox .venv __pycache__ node_modules site-packages"
)
_SECRET_NAME = re.compile(
    r"\.env(?:\..*)?|.*\.env|id_(?:rsa|dsa|ecdsa|ed25519).*|\.(?:netrc|npmrc|pgpass|pypirc)"
    r"|.*\.(?:jks|kdbx|key|keystore|p12|pem|pfx|tfstate|tfvars)"
    r"|\.?(?:secrets?|credentials?)|(?:.*[._-])?(?:secrets?|credentials?|passwords)\.(?:json|md|sh|sql|toml|txt|ya?ml)",
    re.IGNORECASE,
)

_Ignores = Sequence[tuple[Path, "GitIgnoreSpec"]]


def walk(folder: Path, root: Path) -> Iterator[Path]:
    """`root` holds `folder`. No link is followed: a target inside is found under its own name."""
    personal = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    ignores = [*_ignores_in(root, str(personal)), *_ignores_in(root, ".git/info/exclude")]
    for step in reversed([parent for parent in (folder, *folder.parents) if parent.is_relative_to(root)][:-1]):
        ignores += _ignores_in(step.parent)
        if _is_skipped(step, step.is_dir(), ignores):
            return
    files = _files(folder, ignores) if folder.is_dir() else iter([folder])
    for count, path in enumerate(files, 1):
        if count > MAX_FILES:
            hint = "Give one of its folders, or list the others in .gitignore."
            raise RecallError("bad_file", f"{folder} holds more than {MAX_FILES:,} files.", hint)
        yield path


def _files(top: Path, inherited: _Ignores) -> Iterator[Path]:
    waiting = [(top, inherited)]
    while waiting:
        folder, ignores = waiting.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        names = {entry.name for entry in entries}
        if folder != top and names & {".git", "pyvenv.cfg"}:
            continue  # Another repository, a worktree or a virtual environment.
        ignores = [*ignores, *_ignores_in(folder)] if ".gitignore" in names else ignores
        for entry in entries:
            is_folder, path = entry.is_dir(follow_symlinks=False), Path(entry.path)
            if not entry.name.isprintable() or _is_skipped(path, is_folder, ignores):
                continue
            if is_folder:
                waiting.append((path, ignores))
            elif entry.is_file(follow_symlinks=False):
                yield path


def _is_skipped(path: Path, is_folder: bool, ignores: _Ignores) -> bool:
    if path.name in _NEVER_ENTERED or _SECRET_NAME.fullmatch(path.name):
        return True
    for base, spec in reversed(ignores):  # The nearest file that has an opinion decides.
        relative = path.as_posix()[len(base.as_posix()) :].lstrip("/") + "/" * is_folder
        if (is_ignored := spec.check_file(relative).include) is not None:
            return is_ignored
    return False


def _ignores_in(folder: Path, name: str = ".gitignore") -> _Ignores:
    from pathspec import GitIgnoreSpec

    def is_pattern(line: str) -> bool:
        try:
            return GitIgnoreSpec.from_lines([line]) is not None
        except (ValueError, re.error):
            return False  # git passes over it too.

    file = folder / name
    lines = read_text(file).split("\n") if file.is_file() else []
    return [(folder, GitIgnoreSpec.from_lines(filter(is_pattern, lines)))] if lines else []
