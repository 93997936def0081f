"""Keeps the memory in step with a knowledge folder."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from recall.core.notes import Note
from recall.core.ports import Store


@dataclass(frozen=True)
class LoadReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    warnings: list[str] = field(default_factory=list)


def sync_folder(store: Store, source: str, folder: str, notes: Sequence[Note]) -> LoadReport:
    """Make the folder's notes the active ones, in one transaction, and retire those that it no longer has."""
    outcomes: Counter[str] = Counter()
    with store.transaction():
        current = {(note.kind, note.key, note.scope): note for note in store.notes(source) if note.source == source}
        for note in notes:
            known = current.pop((note.kind, note.key, note.scope), None)
            if known and known.content == note.content:
                outcomes["unchanged"] += 1
                continue
            if known:
                store.put(replace(known, status="superseded"))
            store.put(replace(note, version=known.version + 1, supersedes=known.id) if known else note)
            outcomes["updated" if known else "added"] += 1
        for note in current.values():
            if note.file.startswith(f"{folder}/"):
                store.put(replace(note, status="forgotten", status_reason="It was removed from its file."))
                outcomes["removed"] += 1
    return LoadReport(outcomes["added"], outcomes["updated"], outcomes["unchanged"], outcomes["removed"])
