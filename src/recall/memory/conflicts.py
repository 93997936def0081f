"""Notes that may contradict a new one. Similarity only proposes: near misses look more alike than contradictions."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase

from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, OPEN, Note
from recall.core.ports import Model
from recall.core.records import now
from recall.memory.checks import checks_clash
from recall.memory.relevance import leading, relevant_notes
from recall.memory.repository import NoteRepository
from recall.memory.subjects import is_named, subject
from recall.prompts.judging import judging_prompt, read_judgement
from recall.prompts.replies import whole_text

_MOST_OFFERS = 3
_SAME_SUBJECT, _NEAR_THE_BEST = 0.35, 0.75


def scopes_overlap(one: str | None, other: str | None) -> bool:
    return one is None or other is None or fnmatchcase(one, other) or fnmatchcase(other, one)


def similar_notes(notes: NoteRepository, note: Note) -> list[Note]:
    hits = notes.search(note.gist, ADVICE_KINDS, _MOST_OFFERS * 4)
    return [hit.note for hit in hits if hit.note.id != note.id and scopes_overlap(hit.note.scope, note.scope)]


def contradicted_notes(notes: NoteRepository, note: Note, similar: list[Note]) -> list[Note]:
    """Those for which there is evidence beyond similarity: clashing checks, or the same subject in the same scope."""
    checked = notes.rules() if note.check else []
    pool = notes.store.get({other.id for other in (*similar, *checked)})

    def contradicts(other: Note) -> bool:
        if scopes_overlap(other.scope, note.scope) and checks_clash(other.check, note.check):
            return True
        # A narrower scope on one subject is an exception that someone meant, not a dispute.
        return other.scope == note.scope and subject(other) == subject(note) and other.content != note.content

    peers = (other for other in pool if may_dispute(notes, note, other))
    return [other for other in peers if other.id != note.id and other.status == "active" and contradicts(other)]


def may_dispute(notes: NoteRepository, newer: Note, older: Note) -> bool:
    """Only where all who see the older note see the newer one too."""
    return (older.shared, older.owner) == (newer.shared, newer.owner) and notes.caller.may_change(older)


def speaking_of(notes: NoteRepository, old: Note, new: Note) -> list[Note]:
    """Other rules and metrics that use the corrected term, and so may repeat its old meaning."""
    others = notes.select(("rule", "metric")) if old.kind in ("rule", "metric") else []
    return [other for other in others if other.key != new.key and is_named(old, other.text)][:_MOST_OFFERS]


def offers(contradicted: list[Note], similar: list[Note]) -> list[Note]:
    certain = {note.id for note in contradicted}
    return [*contradicted, *(note for note in similar if note.id not in certain)][:_MOST_OFFERS]


def likely_conflicts(notes: NoteRepository, note: Note, offered: Sequence[Note]) -> list[Note]:
    """Those that it disputes, and those that seem to be on its very subject."""
    hits = [hit for hit in relevant_notes(notes, note.gist, ADVICE_KINDS) if hit.note.id != note.id] if offered else []
    close = {hit.note.id for hit in leading(hits, _SAME_SUBJECT, _NEAR_THE_BEST)}
    return [other for other in offered if other.id in close or note.id in other.disputed_by]


def mark_disputed(notes: NoteRepository, older_id: str, newer: Note) -> Note:
    with notes.store.transaction():
        (older,) = notes.store.get([older_id])
        disputed = replace(older, disputed_by=tuple(dict.fromkeys((*older.disputed_by, newer.id))), changed_at=now())
        notes.store.put(disputed)
    return disputed


def end_disputes(notes: NoteRepository, retired: Note) -> None:
    """A note that is out of use disputes nothing."""
    if retired.kind in ADVICE_KINDS:
        for note in notes.changeable(notes.store.notes(None, kinds=ADVICE_KINDS, statuses=OPEN, having="disputed_by")):
            if retired.id in note.disputed_by:
                remaining = tuple(other for other in note.disputed_by if other != retired.id)
                notes.store.put(replace(note, disputed_by=remaining, changed_at=now()))


async def judge_conflicts(model: Model, note: Note, offered: Sequence[Note]) -> list[Note]:
    """Those that the model finds contradicted. None if it fails, since the new note does not depend on it."""
    with suppress(RecallError):
        return read_judgement(whole_text(await model.reply(judging_prompt(note, offered))), offered)
    return []
