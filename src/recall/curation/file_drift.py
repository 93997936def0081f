"""A metric that a person has corrected no longer says what its file does. A fresh clone would not know."""

from dataclasses import dataclass, replace

from recall.core.changes import Change
from recall.core.notes import Note
from recall.importers.patches import metric_patch
from recall.memory.repository import NoteRepository


@dataclass(frozen=True)
class Drift:
    metric: str
    file: str
    patch: str
    """A diff for `git apply`. Empty if the file cannot be read from here, or the change is no edit of its entry."""

    @property
    def message(self) -> str:
        step = "Apply the patch to the file" if self.patch else "Make the same change there"
        return (
            f'"{self.metric}" differs from its file, {self.file}. {step}, or a fresh clone will use the old definition.'
        )


def file_drifts(notes: NoteRepository) -> list[Drift]:
    return [found for note in notes.select(["metric"]) if (found := _drift(note, notes))]


def with_drift(change: Change, notes: NoteRepository) -> Change:
    found = _drift(change.note, notes) if change.note else None
    return replace(change, warnings=[*change.warnings, found.message], patch=found.patch) if found else change


def _drift(note: Note, notes: NoteRepository) -> Drift | None:
    if note.kind != "metric" or note.authority != "stated":
        return None
    filed = next((old for old in reversed(notes.lineage([note], forwards=False)) if old.file), None)
    # A sample's files are Recall's own.
    if filed is None or filed.file.startswith("(") or filed.content == note.content:
        return None
    if notes.project is None:
        return Drift(note.topic, filed.file, "")
    return Drift(note.topic, *metric_patch(notes.project, filed, note, notes.catalog()))
