"""The one path of a correction, from the library, the command line, the page, a chat and MCP alike."""

from dataclasses import replace

from recall.core.changes import Change
from recall.core.errors import RecallError
from recall.core.notes import RULE_KINDS, Note, topic_key
from recall.core.schema import Schema
from recall.core.turns import Correction
from recall.core.words import terms
from recall.curation.file_drift import with_drift
from recall.memory import lifecycle
from recall.memory.cascade import hold_dependents
from recall.memory.conflicts import speaking_of
from recall.memory.drafting import Typed, corrected_note, new_note
from recall.memory.repository import NoteRepository
from recall.memory.restating import merged, require_no_broken_reference, restated
from recall.memory.subjects import is_named
from recall.semantic.text import has_definition


def correct(notes: NoteRepository, old: Note, new: Note) -> Change:
    """Put `new` in the place of `old`, and hold back what was built on it. Call it inside a transaction."""
    if new.owner and new.owner != old.owner:  # One person's preference leaves their team's in use.
        return lifecycle.override(notes, old, new)
    if (new.key, new.scope, new.content, old.status) == (old.key, old.scope, old.content, "active"):
        return Change(old)
    change = restated(notes, lambda: lifecycle.supersede(notes, old, new))
    require_no_broken_reference(change.note, notes.catalog())
    # A metric that follows at once cannot repeat the old meaning.
    restated_ids = {item.id for item in change.affected if item.status == "restated"}
    conflicts = [other for other in speaking_of(notes, old, new) if other.id not in restated_ids]
    return with_drift(replace(change, conflicts=conflicts), notes)


def apply_correction(said: Correction, notes: NoteRepository, schema: Schema) -> Change:
    """For one that was said in words."""
    caller = notes.caller
    with notes.store.transaction():
        if old := corrected_by(said, notes):
            check = said.check or (old.check if said.text == old.text else None)
            typed = Typed(caller.name, said.text, check=check, defines=has_definition(said.text, besides=old.text))
            new = corrected_note(old, None, typed, schema)
            return correct(notes, old, replace(new, owner=caller.person if said.kind == "preference" else ""))
        note = new_note(
            said.kind, said.topic, Typed(caller.name, said.text, check=said.check), notes.source or "", schema
        )
        change = lifecycle.remember(notes, note)
        # The rule was never written down, and so the queries that name its subject were written without it.
        held = hold_dependents(notes, change.note, change.note if said.check else None, "was corrected")
        return replace(change, affected=merged(held, change.affected))


def corrected_by(correction: Correction, notes: NoteRepository) -> Note | None:
    """The note that it names, or else the one whose subject is its own, and never merely a similar one.

    Raises `bad_change` if the note that it names has changed since, as its text was written from that version.
    """
    if correction.replaces:
        found = (note for note in notes.store.get([correction.replaces]) if note.key == topic_key(correction.topic))
        if not (named := [note for note in found if note.status == "active"]):
            message = f'"{correction.topic}" has changed since this correction was proposed.'
            raise RecallError("bad_change", message, "Say the correction again, to see it against the note as it is.")
        return named[0]
    candidates = notes.select(["preference"] if correction.kind == "preference" else RULE_KINDS)
    named = [note for note in candidates if note.scope is None and is_named(note, correction.topic)]
    # "Net revenue is ..." defines something new, and leaves "revenue" alone.
    exact = [note for note in named if len(terms(correction.topic)) <= max(map(len, _names(note)))]
    if correction.kind != "preference":  # What is said of a rule is said for the whole team.
        exact = [note for note in exact if not note.owner]
    return max(exact, key=lambda note: len(terms(note.topic)), default=None)


def _names(note: Note) -> list[frozenset[str]]:
    return [terms(name) for name in (note.topic, *note.synonyms)]
