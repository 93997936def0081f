"""Decides which notes a model is shown, within a budget."""

from collections.abc import Collection, Sequence

from recall.agent.deps import Deps
from recall.agent.retrieval.budget import Budget
from recall.agent.retrieval.search import WRITTEN_KINDS, SearchResult
from recall.agent.retrieval.standing import standing_notes
from recall.core.notes import Hit, Kind, Note
from recall.core.schema import Schema, Table
from recall.core.words import terms
from recall.memory.dependencies import drift
from recall.memory.subjects import is_named
from recall.prompts.sql import render_note

_AUTHORITY_ORDER = {"stated": 0, "curated": 1, "learned": 2}


def current_hits(searches: Sequence[SearchResult], schema: Schema) -> list[Hit]:
    """Hits whose tables and columns are still there, best first."""
    hits = (hit for found in searches for hit in found.hits if not drift(hit.note, schema))
    return sorted(hits, key=lambda hit: -hit.score)


def choose_notes(
    text: str,
    hits: Sequence[Hit],
    searches: Sequence[SearchResult],
    tables: Collection[str],
    budget: Budget,
) -> list[Note]:
    """Definitions that the question names, then fixes for its tables, then other matches, then standing rules."""
    scores = {hit.note.id: hit.score for hit in hits}
    close = (hit.note for hit in hits if hit.score >= budget.least_note_score or is_named(hit.note, text))
    matched = [note for note in close if note.kind != "query"]
    standing = [note for found in searches for note in found.standing(tables)]

    def priority(note: Note) -> tuple[object, ...]:
        is_definition = note.kind in ("rule", "metric") and is_named(note, text)
        is_fix = note.kind in ("learning", "quirk") and bool(note.tables.intersection(tables))
        is_background = note.kind in ("table", "document")
        rank = -scores.get(note.id, 0), _AUTHORITY_ORDER[note.authority]
        return not (is_definition or note.check), not is_fix, is_background, rank

    candidates = {note.id: note for note in (*matched, *reversed(standing))}.values()
    chosen, room = [], budget.note_characters
    for note in sorted(candidates, key=priority):
        is_off_table = note.kind in ("table", "quirk") and note.tables and not note.tables.intersection(tables)
        if not is_off_table and (size := len(render_note(note))) <= room:
            chosen.append(note)
            room -= size
    return chosen


def notes_about(
    tables: Sequence[Table], deps: Deps, seen: Collection[str], room: int, *, only_rules: bool = False
) -> list[Note]:
    """Those that are tied to one of the tables or that name one, and are not among `seen`. Rules first."""
    schema, chosen = deps.database.schema(), []
    names, said = {table.sql_name for table in tables}, [own for table in tables if (own := terms(table.name))]
    kinds: tuple[Kind, ...] = ("rule", "quirk", "metric") if only_rules else ("rule", "quirk", "metric", "table")
    standing = standing_notes(WRITTEN_KINDS, deps).on(names) if tables and room > 0 else []
    written = [
        *(note for note in standing if note.kind in kinds and note.kind != "metric"),
        *deps.notes.select(["metric"]),
    ]
    for note in sorted(written, key=lambda note: (not note.check, kinds.index(note.kind))):
        if note.id in seen or note.disputed_by or (only_rules and note.kind == "metric" and not note.check):
            continue
        is_about = note.tables & names if note.tables else not note.scope and any(own <= note.terms for own in said)
        if is_about and not drift(note, schema) and (size := len(render_note(note))) <= room:
            chosen.append(note)
            room -= size
    return chosen
