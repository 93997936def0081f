"""Finds the rules that have stopped holding anywhere, because their folder was renamed or removed."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from recall.core.notes import PROJECT_KINDS, Note
from recall.repo.code.scopes import fixed_folders

_MOST_NAMED = 3


def lost_scopes(notes: Iterable[Note], root: Path) -> list[str]:
    """A sentence for each."""
    topics: dict[str, list[str]] = defaultdict(list)
    for note in notes:
        scopes = [note.scope] if note.scope and (note.kind in PROJECT_KINDS or not note.source) else []
        for scope in (*scopes, *(check["forbid_edit"] for check in note.checks if "forbid_edit" in check)):
            topics[scope].append(note.topic)
    lost = ((scope, own) for scope, own in topics.items() if not any(_exists(root, f) for f in fixed_folders(scope)))
    return [
        f"{scope} matches nothing in the project, so {_listed(own)} cannot apply. If it moved, correct the scope."
        for scope, own in lost
    ]


def _exists(root: Path, path: str) -> bool:
    try:
        return (root / path).exists()
    except (OSError, ValueError):
        return False


def _listed(topics: list[str]) -> str:
    more = f" and {len(topics) - _MOST_NAMED} more" if topics[_MOST_NAMED:] else ""
    return ", ".join(f'"{topic}"' for topic in topics[:_MOST_NAMED]) + more
