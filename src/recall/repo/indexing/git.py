"""What git itself is asked: fix commits, and the changes in the work tree."""

import os
import re
import subprocess
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.repository import IndexedFile, Passage
from recall.repo.indexing.reading import without_secrets

_LATEST_COMMITS = 2000
_FIX = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bug|regression|revert)\b", re.IGNORECASE)
_TRAILER = re.compile(r"^[\w-]+-by:.*", re.MULTILINE | re.IGNORECASE)
# A repository's own settings may name programs for git to run.
_SETTINGS = ("core.fsmonitor=false", "log.showSignature=false", "core.quotePath=false")
_SECONDS = 60


def fix_commits(folder: Path) -> list[IndexedFile]:
    """None are found where there is no git, or no history."""
    try:
        log = _git(folder, "log", f"-{_LATEST_COMMITS}", "--no-merges", "--format=%x1e%H%x1f%as%x1f%s%x1f%b", "--", ".")
    except RecallError:
        return []
    commits = []
    for commit, day, subject, body in (f for entry in log.split("\x1e") if len(f := entry.split("\x1f")) == 4):
        if _FIX.search(subject):
            path = f"commit:{commit[:10]}"
            text = without_secrets(f"{subject.rstrip('.')}.\n{_TRAILER.sub('', body)}".strip())[:600]
            commits.append(IndexedFile(path, commit, (Passage("commit", path, 1, day, text),)))
    return commits


def work_tree_changes(folder: Path, base: str) -> tuple[str, list[str]]:
    """The diff from `base`, and the files that git does not track yet. Raises `bad_change`."""
    if base == "HEAD" and not _git(folder, "rev-list", "--all", "-1"):
        return "", known_files(folder)
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--relative", "--find-renames", "--dst-prefix=b/")
    # Whole files as context, so that a line inside a long string is seen to be there.
    diff = _git(folder, "diff", *options, "--unified=100000", "--end-of-options", base, "--")
    return diff, _git(folder, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]


def known_files(folder: Path) -> list[str]:
    """Those that git tracks or would. None are found where there is no git."""
    try:
        return _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
    except RecallError:
        return []


def commits_since(folder: Path, base: str) -> list[tuple[str, str]]:
    """The name and message of each commit that `base` lacks."""
    start, _, end = base.replace("...", "..").partition("..")
    since = f"{start}..{end or 'HEAD'}"
    log = "" if base == "HEAD" else _git(folder, "log", "--format=%x1e%h%x1f%B", "--end-of-options", since, "--")
    return [(f"commit:{parts[0]}", parts[2]) for entry in log.split("\x1e") if (parts := entry.partition("\x1f"))[1]]


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments]
    hint = "Run it in a git repository, with a commit or a branch that exists, or pipe a diff to `--diff -`."
    try:
        environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RecallError("bad_change", f"git could not be run: {error}.", hint) from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise RecallError("bad_change", f"git said: {said.rstrip('.')}.", hint)
    return done.stdout.decode(errors="replace")
