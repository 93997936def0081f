"""Finds a verified or cached query for a question, so that no model is needed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from recall.agent.deps import Deps
from recall.agent.intent.parts import read_request
from recall.agent.retrieval.citations import cited_notes
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.notes import Kind, Note, sql_key, topic_key
from recall.core.queries import Cancellation
from recall.core.requests import Request
from recall.core.schema import Schema
from recall.core.words import terms
from recall.database.guarded import Database
from recall.database.stored_values import stored_values
from recall.memory.cascade import overruled
from recall.memory.checks import violations
from recall.memory.dependencies import drift
from recall.memory.repository import NoteRepository
from recall.memory.reuse.matching import Match, find_match
from recall.memory.reuse.templates import Template, make_template

_CANDIDATES, _KEPT_TEMPLATES = 60, 2000


def find_verified(question: str, request: Request, deps: Deps, cancellation: Cancellation) -> Match | None:
    return _find(_candidates("query", question, deps), (question, request.question), deps, cancellation)


def find_cached(grounding: Grounding, deps: Deps, cancellation: Cancellation) -> Match | None:
    usable = [note for note in _candidates("example", grounding.question, deps) if _is_fresh(note, grounding, deps)]
    match = _find(usable, (grounding.question, grounding.request.question), deps, cancellation)
    if match is None or violations(grounding.rules, match.sql, grounding.schema.sql_dialect):
        return None
    rejected = deps.notes.select(["example"], ["forgotten"])
    return None if any(sql_key(note.sql or "") == sql_key(match.sql) for note in rejected) else match


def held_query(question: str, notes: NoteRepository) -> Note | None:
    """The question's taught query, if it is waiting for review."""
    held = notes.store.notes(notes.source, kinds=["query"], statuses=["needs_review"], key=topic_key(question))
    return next(iter(held), None)


def _candidates(kind: Kind, question: str, deps: Deps) -> list[Note]:
    store, schema = deps.store, deps.database.schema()
    notes = store.get(store.match_words(sorted(terms(question)), deps.source, [kind], _CANDIDATES))
    notes += store.notes(deps.source, kinds=[kind], key=topic_key(question))
    active = {note.id: note for note in notes if note.status == "active"}
    barred = overruled(deps.notes, active.values())
    return [note for note in active.values() if note.id not in barred and not drift(note, schema)]


def _is_fresh(cached: Note, grounding: Grounding, deps: Deps) -> bool:
    """Whether the model, asked again, would have nothing new to go on."""
    is_outclassed = cached.details.get("small_model") and deps.model is not None and not deps.model.small
    is_past_its_day = cached.details.get("good_on", grounding.today.isoformat()) != grounding.today.isoformat()
    has_newer_advice = any(
        note.authority != "learned" and note.id not in cached.cites and note.changed_at > cached.created_at
        for note in cited_notes(grounding, cached.sql or "")
        if note.kind != "query"
    )
    return not (is_outclassed or is_past_its_day or has_newer_advice)


def _find(notes: Sequence[Note], wordings: Sequence[str], deps: Deps, cancellation: Cancellation) -> Match | None:
    templates = templates_of(notes, deps.database)
    schema = deps.database.schema()
    matches = (fit_to(wording, templates, schema, deps.database, cancellation) for wording in dict.fromkeys(wordings))
    match = next(filter(None, matches), None)
    return match and replace(match, note=next(note for note in notes if note.id == match.note.id))


def templates_of(notes: Sequence[Note], database: Database) -> list[Template]:
    known, templates = database.templates, []
    if len(known) > _KEPT_TEMPLATES:
        known.clear()
    for note in notes:
        if (said := (note.text, note.sql)) not in known:
            known[said] = _template(note, database.schema())
        if template := known.get(said):
            templates.append(replace(template, note=replace(note, text=template.note.text)))
    return templates


def _template(note: Note, schema: Schema) -> Template | None:
    """None for imported SQL in another dialect, which `recall check` reports."""
    with suppress(RecallError):
        # A question that was taught "as a line chart" is the same question without those words.
        return make_template(replace(note, text=read_request(note.text).question or note.text), schema)
    return None


def fit_to(
    question: str, templates: Sequence[Template], schema: Schema, database: Database, cancellation: Cancellation
) -> Match | None:
    return find_match(question, templates, schema, cache(partial(stored_values, database, cancellation)))
