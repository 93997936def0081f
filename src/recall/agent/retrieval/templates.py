"""Stored queries with their parameters found, and a question fitted to them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from recall.agent.intent.parts import read_parts
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.parts import questions_of
from recall.core.queries import Cancellation
from recall.core.schema import Schema
from recall.database.guarded import Database
from recall.database.stored_values import stored_values
from recall.memory.reuse.matching import Accepts, Match, find_match
from recall.memory.reuse.templates import Template, make_template

_KEPT_TEMPLATES = 10_000


def templates_of(notes: Sequence[Note], database: Database) -> list[Template]:
    """The note in each is as it was first seen, and only its id, question and SQL can be relied on."""
    known, templates = database.templates, []
    if len(known) > _KEPT_TEMPLATES:
        known.clear()
    for note in notes:
        if (said := (note.id, note.text, note.sql)) not in known:
            known[said] = _template(note, database.schema())
        if template := known.get(said):
            templates.append(template)
    return templates


def _template(note: Note, schema: Schema) -> Template | None:
    """None for imported SQL in another dialect, which `recall check` reports."""
    with suppress(RecallError):
        # A question that was taught "as a line chart" is the same question without those words.
        return make_template(replace(note, text=questions_of(read_parts(note.text)[0]) or note.text), schema)
    return None


def fit_to(
    question: str,
    templates: Sequence[Template],
    database: Database,
    cancellation: Cancellation,
    accepts: Accepts = lambda _: True,
) -> Match | None:
    lookup = cache(partial(stored_values, database, cancellation))
    return find_match(question, templates, database.schema(), lookup, accepts)
