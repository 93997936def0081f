"""The one path of a correction, from the library, the command line, the page, a chat and MCP alike."""

from dataclasses import replace

from recall.core.changes import Change
from recall.core.notes import Note
from recall.core.payloads import RulePayload
from recall.core.schema import Schema
from recall.core.turns import Correction
from recall.core.words import terms
from recall.memory import lifecycle
from recall.memory.cascade import hold_dependents
from recall.memory.conflicts import speaking_of
from recall.memory.drafting import Typed, corrected_note, new_note
from recall.memory.repository import NoteRepository
from recall.memory.subjects import is_named


def correct(notes: NoteRepository, old: Note, new: Note) -> Change:
    """Put `new` in the place of `old`, and hold back what was built on it. Call it inside a transaction."""
    if new.owner and new.owner != old.owner:  # One person's preference leaves their team's in use.
        return lifecycle.override(notes, old, new)
    if (new.key, new.scope, new.content, old.status) == (old.key, old.scope, old.content, "active"):
        return Change(old)
    return replace(lifecycle.supersede(notes, old, new), conflicts=speaking_of(notes, old, new))


def apply_correction(said: Correction, notes: NoteRepository, schema: Schema) -> Change:
    """For one that was said in words, and so names its rule only by its subject."""
    caller = notes.caller
    with notes.store.transaction():
        if old := corrected_by(said, notes):
            check = old.check if said.text == old.text else None
            new = corrected_note(old, None, Typed(caller.name, said.text, check=check), schema)
            return correct(notes, old, replace(new, owner=caller.person if said.kind == "preference" else ""))
        note = new_note(said.kind, said.topic, Typed(caller.name, said.text), notes.source or "", schema)
        change = lifecycle.remember(notes, note)
        # The rule was never written down, and so the queries that name its subject were written without it.
        return replace(change, affected=hold_dependents(notes, change.note, None, "was corrected"))


def corrected_by(correction: Correction, notes: NoteRepository) -> Note | None:
    """The note whose subject is the correction's. The most exactly named one, and never merely a similar one."""
    candidates = notes.select(["preference"] if correction.kind == "preference" else ["rule", "metric", "preference"])
    named = [note for note in candidates if note.scope is None and is_named(note, correction.topic)]
    # "Net revenue is ..." defines something new, and leaves "revenue" alone.
    exact = [note for note in named if len(terms(correction.topic)) <= max(map(len, _names(note)))]
    if correction.kind != "preference":  # What is said of a rule is said for the whole team.
        exact = [note for note in exact if not note.owner]
    return max(exact, key=lambda note: len(terms(note.topic)), default=None)


def _names(note: Note) -> list[frozenset[str]]:
    return [terms(name) for name in (note.topic, *note.payload_as(RulePayload).synonyms)]
