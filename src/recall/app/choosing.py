"""Which of several databases a call is for, where it names none. With a single one, each of these gives that."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from recall.agent.deps import Deps
from recall.app.wiring import Wiring
from recall.core.errors import RecallError, unknown_database
from recall.core.notes import OPEN, PROJECT_KINDS, Note
from recall.core.queries import AnswerWarning, Result
from recall.core.schema import Schema
from recall.core.turns import Edit, Turn
from recall.database.guarded import Database
from recall.memory.checks import check_dependencies
from recall.sql.facts import query_facts


def with_tables_of(sql: str, wiring: Wiring) -> Wiring:
    return _having_most(wiring, lambda each, schema: len(query_facts(sql, schema).tables), "the query's tables")


def with_unseen(result: Result, wiring: Wiring) -> Result:
    """A query that named no database may have been meant for one whose tables have never been seen."""
    said = (f"The database {name} cannot be reached, so this ran on {result.database}." for name in _unseen(wiring))
    return replace(result, warnings=[*result.warnings, *(AnswerWarning("database_down", text) for text in said)])


def _unseen(wiring: Wiring) -> list[str]:
    return [each.name for each in every if not each.database.known_schema] if (every := wiring.each())[1:] else []


def with_metrics(names: str | Sequence[str], wiring: Wiring) -> Wiring:
    def count(each: Wiring, _: object) -> int:
        catalog, asked = each.notes.catalog(), [names] if isinstance(names, str) else names
        return sum(bool(catalog and catalog.find(str(name))) for name in asked)

    return _having_most(wiring, count, "that metric")


def _having_most(wiring: Wiring, count: Callable[[Wiring, Schema], int], what: str) -> Wiring:
    """Never a guess: two that have as much are an error, and so is one that is down and may be the one."""
    if len(every := wiring.each()) == 1:
        return every[0]
    failures = {each.name: each.failure() for each in every}
    counts = {each.name: count(each, known) if (known := each.database.known_schema) else 0 for each in every}
    best = [name for name, own in counts.items() if own == max(counts.values())]
    if not counts[best[0]]:
        return wiring.at(next((name for name in best if failures[name]), best[0]))
    if best[1:]:
        raise unknown_database(f"Several databases have {what}, and one query reads only one.", best)
    return wiring.at(best[0])


def with_note(reference: str, scope: str | None, wiring: Wiring) -> Wiring:
    """A note that they all share is changed in none of them."""
    if len(every := wiring.each()) == 1:
        return every[0]
    names = {"": ""} | {each.source: each.name for each in reversed(every)}
    found = [note for each in every for note in each.notes.named(reference, scope) if note.source in names]
    holders = sorted({names[note.source] for note in [note for note in found if note.status in OPEN] or found})
    if holders[1:]:
        message = f'"{reference[:200]}" names a note in each of {", ".join(name or "all" for name in holders)}.'
        raise RecallError("ambiguous_topic", message, "Name the database, or give the note's id.")
    return every[0] if not holders else wiring.at(holders[0]) if holders[0] else wiring.without_database()


def for_new_note(draft: Callable[[Wiring], Note], wiring: Wiring) -> Wiring:
    """The one whose tables the note is about. A note about none, or a rule about several, is shared by all."""
    if len(every := wiring.each()) == 1:
        return every[0]
    shared, holders = draft(wiring.without_database()), []
    if shared.kind in PROJECT_KINDS:
        return wiring.without_database()
    for each in (each for each in every if not each.failure()):
        with suppress(RecallError):
            holders += [each] if draft(each).depends_on else []
    if len(holders) == 1 and (unseen := _unseen(wiring)):
        problem = f"{unseen[0]} cannot be reached, and may have the note's tables too."
        raise unknown_database(problem, [holders[0].name, *unseen])
    if len(holders) == 1:
        return holders[0]
    if shared.definition or (holders and shared.kind != "rule") or (not holders and check_dependencies(shared.check)):
        problem = f"{'Several databases have' if holders else 'No database that can be reached has'} the note's tables."
        raise unknown_database(problem, [each.name for each in holders or every])
    return wiring.without_database()


def with_source(source: str, wiring: Wiring) -> Wiring | None:
    return next((each for each in wiring.each() if each.source == source), None)


def last_asked(session: str | None, wiring: Wiring) -> Wiring:
    if len(every := wiring.each()) == 1:
        return every[0]
    latest = wiring.deps(catch_up=False).recent_turns(session, 1)
    return (with_source(latest[0].source, wiring) if latest else None) or every[0]


def edited_in(edit: Edit, wiring: Wiring) -> tuple[Turn | None, Deps]:
    """The answer that was edited, if it was kept, and the database that its query ran on."""
    past = wiring.store.turn(edit.answer_id or "")
    names = [part.database for part in past.parts[edit.place :] if part.database in wiring.names] if past else []
    own = wiring.at(names[0]) if names else with_source(past.source, wiring) if past else None
    return past, (own or with_tables_of(edit.sql, wiring)).deps()


def database_of(result: Result, wiring: Wiring) -> Database | None:
    """None for rows that were joined from several."""
    return wiring.at(result.database).database if result.database or not wiring.name else None
