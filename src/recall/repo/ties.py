"""Ties a note to the files that it speaks of, so that a change to one sends it to review."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from recall.core.notes import BY_CODE, OPEN, PROJECT_KINDS, Note
from recall.core.payloads import CodePayload
from recall.memory.repository import NoteRepository

_PATH = re.compile(r"[\w.-]+(?:/[\w.\[\]-]+)*\.\w+")
_MOST_FILES = 100

Digests = Callable[[str], str]
"""A file's content hash by its path from the project's root, or nothing if there is no such file."""


def tie_to_files(note: Note, digest_of: Digests, files: Collection[str] = ()) -> Note:
    """To the given files, those that it was tied to, and those that its scope or its text names exactly."""
    if note.kind not in PROJECT_KINDS:
        return note
    named = dict.fromkeys([*files, *note.files, note.scope or "", *_PATH.findall(f"{note.text} {note.reason}")])
    tied = {path: digest for path in list(named)[:_MOST_FILES] if path and (digest := digest_of(path))}
    return replace(note, payload=CodePayload(note.payload.since, tied))


def follow_files(notes: NoteRepository, digest_of: Digests) -> list[Note]:
    """Send to review the notes whose files have changed, and return them. One whose files changed back is let go."""
    held = []
    with notes.store.transaction():
        for note in notes.changeable(notes.select(PROJECT_KINDS, OPEN)):
            changed = [path for path, digest in note.files.items() if digest_of(path) != digest]
            if changed and note.status == "active":
                held.append(note.moved_to("needs_review", f"{', '.join(changed)} changed since.", by=BY_CODE))
                notes.store.put(held[-1])
            elif not changed and note.held_by == BY_CODE and all(o.status != "active" for o in notes.versions(note)):
                notes.store.put(note.moved_to("active"))
    return held
