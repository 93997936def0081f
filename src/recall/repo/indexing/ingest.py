"""Brings the index in step with a folder. A file whose content hash is known is not read again."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.ports import RepositoryIndex
from recall.core.repository import IndexedFile
from recall.importers.text import decode_text
from recall.repo.indexing.git import fix_commits
from recall.repo.indexing.reading import kind_of, read_file
from recall.repo.indexing.walk import walk

MAX_FILE_BYTES = 1_000_000
_BATCH = 500


@dataclass(frozen=True)
class Ingested:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    commits: int = 0
    skipped: list[str] = field(default_factory=list)
    """Files of a kind that is read, each with the reason why this one was not."""


def ingest(folder: Path, root: Path, prefix: str, index: RepositoryIndex, purged: Callable[[str], str]) -> Ingested:
    """Paths are kept from `root`, which holds `folder`, with `prefix` in front. `purged` takes out purged text."""
    known, seen = index.digests(), set()
    outcomes: Counter[str] = Counter()
    skipped: list[str] = []
    batch: list[IndexedFile] = []
    for file in walk(folder, root):
        path = prefix + file.relative_to(root).as_posix()
        if (kind := kind_of(path)) is None:
            continue
        try:
            raw = _read(file)
            if (digest := _digest(raw)) != known.get(path):
                batch.append(read_file(path, kind, decode_text(raw, Path(path)), digest, purged))
        except (OSError, RecallError) as error:
            skipped.append(error.message if isinstance(error, RecallError) else f"{path}: {error.strerror}.")
            continue
        seen.add(path)
        outcomes["added" if path not in known else "unchanged" if digest == known[path] else "updated"] += 1
        if len(batch) == _BATCH:
            index.update(batch, ())
            batch = []
    commits = fix_commits(folder) if folder.is_dir() else []
    gone = _under(known, prefix + folder.relative_to(root).as_posix()) - seen
    index.update([*batch, *(commit for commit in commits if commit.path not in known)], gone)
    return Ingested(outcomes["added"], outcomes["updated"], outcomes["unchanged"], len(gone), len(commits), skipped)


def digest_in(root: Path, path: str) -> str:
    """The content hash of one of a project's files. Empty if there is no such file."""
    try:
        file = Path(os.path.realpath(root / path))
        return _digest(_read(file)) if file.is_relative_to(root) and file.is_file() else ""
    except (OSError, RecallError, ValueError):
        return ""


def _read(file: Path) -> bytes:
    with file.open("rb") as opened:
        raw = opened.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise RecallError("bad_file", f"{file.name}: it is larger than {MAX_FILE_BYTES // 1_000_000} MB.", "Split it.")
    return raw


def _digest(raw: bytes) -> str:
    # One checkout may have Windows line endings where another does not.
    return hashlib.sha256(raw.replace(b"\r\n", b"\n")).hexdigest()[:32]


def _under(known: Mapping[str, str], folder: str) -> set[str]:
    if folder == ".":
        return {path for path in known if not path.startswith(("commit:", "../"))}
    return {path for path in known if f"{path}/".startswith(f"{folder.removesuffix('/.')}/")}
