"""Widens what was retrieved to all that a capable model has room for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from recall.agent.deps import Deps
from recall.agent.intent.offers import notes_behind
from recall.agent.retrieval.budget import Budget
from recall.agent.retrieval.notes import notes_about
from recall.core.grounding import Grounding
from recall.core.notes import Note
from recall.core.schema import Table
from recall.prompts.schema import FULL
from recall.prompts.sql import render_note, render_tables
from recall.sql.facts import query_facts

_CHARACTERS_A_TOKEN = 3.5
_SHARE_FOR_NAMES = 0.1


def first_page(grounding: Grounding, deps: Deps, *, whole: bool) -> Grounding:
    """With `whole`, every table if they fit. Also what the answer before rested on, which the message may lean on."""
    last = next(reversed(grounding.intent.chat.answered), None)
    earlier = map(grounding.schema.table, query_facts(last.sql, grounding.schema).tables if last else ())
    best = _with_tables(grounding, filter(None, earlier), deps) if whole else grounding
    page = (whole and _with_every_table(best, deps)) or best
    notes = _distinct([*grounding.notes, *notes_behind(grounding.intent.chat, deps)])
    # Rules on the best tables have room of their own, so that no number of other notes can crowd them out.
    notes += notes_about(best.tables, deps, _ids(notes, grounding), Budget.note_characters, only_rules=True)
    room = Budget.note_characters - sum(len(render_note(note)) for note in notes)
    return replace(page, notes=[*notes, *notes_about(page.tables, deps, _ids(notes, grounding), room)])


def names_at_first(page: Grounding, deps: Deps) -> list[str]:
    """The other tables' names, if all of them take little room."""
    names = _others(page, [])
    return names if len(_that_fit(names, deps.schema_tokens * _SHARE_FOR_NAMES)) == len(names) else []


def names_that_fit(page: Grounding, deps: Deps) -> list[str]:
    """As many of the other tables' names as there is room for, the closest to the question first."""
    index = deps.database.index
    closest = [*index.word_evidence(page.question), *index.closeness(page.question, deps.embedder)]
    return _that_fit(_others(page, closest), deps.schema_tokens)


def _with_every_table(best: Grounding, deps: Deps) -> Grounding | None:
    """The other tables go without their sample values, if that makes them fit."""
    tables, room = best.schema.tables, deps.schema_tokens * _CHARACTERS_A_TOKEN
    # A schema of thousands of tables is turned down without being rendered.
    if sum(len(column.name) + len(column.type) for table in tables for column in table.columns[: FULL.columns]) > room:
        return None

    def fits(page: Grounding) -> bool:
        return sum(map(len, render_tables(page, FULL, send_values=deps.send_rows))) <= room

    if not fits(bare := replace(best, tables=_joined(best.tables, tables))):
        return None
    return sampled if fits(sampled := _with_tables(best, tables, deps)) else bare


def _with_tables(grounding: Grounding, more: Iterable[Table], deps: Deps) -> Grounding:
    tables = _joined(grounding.tables, more)
    return replace(grounding, tables=tables, profiles=deps.database.profiles.within_budget(tables))


def _joined(tables: Iterable[Table], more: Iterable[Table]) -> list[Table]:
    return list({table.sql_name: table for table in (*tables, *more)}.values())


def _others(page: Grounding, first: Sequence[str]) -> list[str]:
    shown = {table.sql_name for table in page.tables}
    names = dict.fromkeys([*first, *(table.sql_name for table in page.schema.tables)])
    return [name for name in names if name not in shown]


def _that_fit(names: Sequence[str], tokens: float) -> list[str]:
    room = tokens * _CHARACTERS_A_TOKEN
    return [name for name in names if (room := room - len(name) - len(", ")) >= 0]


def _distinct(notes: Iterable[Note]) -> list[Note]:
    return list({note.id: note for note in notes}.values())


def _ids(notes: Iterable[Note], grounding: Grounding) -> frozenset[str]:
    return grounding.stale | {note.id for note in notes}
