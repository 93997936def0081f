"""Brings a pinned answer up to date: with today's rows, and with whatever has been corrected since."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from recall.agent.deps import Deps
from recall.agent.replaying import answer_with, without_models
from recall.agent.trace import SILENT
from recall.agent.writers.from_metrics import metric_plan
from recall.agent.writers.metric_question import has_moving_period
from recall.agent.writers.order import Writers, same_queries
from recall.agent.writers.plans import Plan, Task, Tasks
from recall.core.answers import Answer
from recall.core.dashboards import Fault, Pin, Restated, Revision, Tile
from recall.core.errors import RecallError
from recall.core.intent import Intent
from recall.core.metrics import MetricQuery
from recall.core.notes import RULE_KINDS, Note, sql_key, topic_key
from recall.core.parts import JOINED
from recall.core.payloads import QueryPayload
from recall.core.queries import AnswerWarning, Cancellation, Result
from recall.core.records import now
from recall.core.threads import cancellable
from recall.core.turns import Turn
from recall.memory.links import breaks
from recall.memory.reuse.templates import has_unasked_date
from recall.memory.search import current_version
from recall.memory.subjects import is_named
from recall.semantic.catalog import CATALOG_KINDS, catalog_of

Days = tuple[str, str]
"""The first and the last that count. Either may be empty."""


@dataclass(frozen=True)
class Choice:
    """How a pinned question is answered today."""

    written: Plan | Tasks | None
    """None while nothing that a person stands behind answers it."""
    is_restated: bool = False
    is_filtered: bool = False


async def refresh(pin: Pin, deps: Deps, days: Days, *, is_doubted: bool = False) -> Tile:
    """`is_doubted`: the pinned query is out of use for whoever pinned it, by notes that this viewer may not see."""
    turn = pin.turn
    tile = Tile(id=pin.id, title=pin.title, question=turn.standalone, is_wide=pin.is_wide, status="current")
    try:
        writers = without_models(_home(turn, deps), SILENT)
        choice = await cancellable(partial(choose, turn, writers, days, is_doubted))
        if choice.written is None:
            return replace(tile, status="in_review", answer=await asyncio.to_thread(_in_review, turn, writers.deps))
        answer = (await answer_with(choice.written, _intent(turn, choice), writers, SILENT)).answer
        restated = await cancellable(partial(_restated, turn, choice, writers.deps)) if choice.is_restated else None
        remarks = await asyncio.to_thread(lambda: list(_remarks(turn, answer, writers.deps)))
        if choice.is_filtered:  # Its title may name other days.
            counted = f"It counts from {days[0] or 'the start'} through {days[1] or 'the end'}, the dashboard's period."
            remarks.append(AnswerWarning("tile_notice", counted))
    except RecallError as error:
        return replace(tile, status="failed", error=Fault(error.code, error.message, error.hint))
    answer = replace(answer, warnings=[*answer.warnings, *remarks])
    return replace(tile, answer=answer, restated=restated, is_filtered=choice.is_filtered)


def pinned_afresh(turn: Turn, deps: Deps, stop: Cancellation) -> Turn:
    """As if it had been asked and pinned today, so that it is next restated when something else changes."""
    deps = _home(turn, deps)
    written = choose(turn, without_models(deps, SILENT), ("", ""), False, stop).written
    return replace(_answered_by(written, turn, deps), asked_at=now()) if written else turn


def choose(turn: Turn, writers: Writers, days: Days, is_doubted: bool, stop: Cancellation) -> Choice:
    is_retired = is_doubted or writers.deps.is_retired(turn)
    if turn.parts[1:]:
        return _for_several(turn, writers, is_retired, stop)
    intent = _intent(turn)
    taught = writers.verified.find(intent, stop)
    is_newer = bool(taught and taught.match and taught.match.note.created_at > turn.asked_at)
    if turn.origin == "edited":  # Its question no longer says what it asks.
        plan = taught if is_newer else None
    elif turn.metric_query and not is_newer:
        plan = _compiled(turn, turn.metric_query, writers)
    elif taught and (is_newer or is_retired or turn.origin == "verified"):
        plan = taught
    elif is_retired:
        plan = writers.metrics.find(intent)
    else:
        plan = None
    if plan is None:
        return Choice(None if is_retired or turn.metric_query else _as_pinned(turn))
    is_restated = (is_retired or is_newer) and sql_key(plan.sql) != sql_key(turn.sql)
    filtered = _within(days, plan, intent, writers) if any(days) else None
    return Choice(filtered or plan, is_restated, filtered is not None)


def _home(turn: Turn, deps: Deps) -> Deps:
    if (own := deps.of_source(turn.source)).source != turn.source:
        raise RecallError("unknown_database", "Its database is not connected.", "Connect it, or remove the tile.")
    return deps.at(own.name)


def _intent(turn: Turn, choice: Choice | None = None) -> Intent:
    question, parts = turn.standalone, turn.parts
    if choice and choice.is_filtered and isinstance(choice.written, Plan) and (query := choice.written.metric_query):
        question = ", ".join(query.metrics)  # The pinned words may name another period.
        parts = (replace(parts[0], question=question),)
    return Intent(question=question, standalone=question, parts=parts)


def _as_pinned(turn: Turn) -> Plan | Tasks:
    return same_queries(turn, turn.parts, "It is the pinned query, run afresh.")


def _compiled(turn: Turn, query: MetricQuery, writers: Writers) -> Plan | None:
    """None if the metric is gone or only prose, or if something else has put the answer in doubt."""
    deps, read = writers.deps, writers.metrics.find(_intent(turn))
    try:
        is_read_anew = read and (read.change or has_moving_period(turn.standalone))
        plan = read if read and is_read_anew else metric_plan(query, deps.catalog())
    except RecallError:
        return None
    return None if deps.is_retired(_answered_by(plan, turn, deps)) else plan


def _for_several(turn: Turn, writers: Writers, is_retired: bool, stop: Cancellation) -> Choice:
    tasks, may_be_stored = [], turn.origin in ("verified", "metric") or (is_retired and turn.origin != "edited")
    for part in (part for part in turn.parts if may_be_stored and part.database != JOINED):
        own, alone = without_models(writers.deps.at(part.database), SILENT), _intent(turn).only(part)
        if plan := own.verified.find(alone, stop) or own.metrics.find(alone):
            tasks.append(Task(part.title, replace(plan, database=part.database), part))
    if len(tasks) == len(turn.parts):
        return Choice(Tasks(tasks), is_retired)
    return Choice(None if is_retired else _as_pinned(turn))


def _within(days: Days, plan: Plan, intent: Intent, writers: Writers) -> Plan | None:
    """A taught query takes a period too, if it agrees with a metric that its question plainly asks for."""
    kept = plan.match.note.payload_as(QueryPayload) if plan.match else None
    compiled = writers.metrics.find(intent) if kept and kept.basis and not kept.disagreements else plan
    if compiled and compiled.metric_query and not compiled.change:
        with suppress(RecallError):  # It has no time column.
            return metric_plan(replace(compiled.metric_query, start=days[0], end=days[1]), writers.deps.catalog())
    return None


def _plans(written: Plan | Tasks) -> list[Plan]:
    return [task.plan for task in written.tasks if task.plan] if isinstance(written, Tasks) else [written]


def _answered_by(written: Plan | Tasks, turn: Turn, deps: Deps) -> Turn:
    plans = _plans(written)
    if not all(plan.compiled or plan.match for plan in plans):
        return turn
    taught, catalog = [plan.match.note for plan in plans if plan.match], deps.catalog()
    cites = [note.id for plan in plans if plan.compiled for note in plan.compiled.notes]
    cites += [current_version(deps.store, n).id for note in taught for n in (note, *deps.store.get(note.cites))]
    names = [name for plan in plans if plan.metric_query for name in plan.metric_query.metrics]
    names += [meaning.metric for note in taught for meaning in note.payload_as(QueryPayload).basis]
    return replace(
        turn,
        sql=plans[0].sql,
        origin=plans[0].origin,
        parts=tuple(replace(part, sql=plan.sql) for part, plan in zip(turn.parts, plans, strict=True)),
        metric_query=plans[0].metric_query,
        served_from=taught[0].id if taught else "",
        cites=tuple(dict.fromkeys(cites)),
        basis=tuple(filter(None, map(catalog.meaning, dict.fromkeys(names)))),
    )


def _restated(turn: Turn, choice: Choice, deps: Deps, stop: Cancellation) -> Restated:
    assert choice.written is not None
    before: list[Result] = []
    with suppress(RecallError):
        before = [deps.at(name).database.run(sql, stop) for name, sql in _old_queries(turn, choice, deps)]
    today = _answered_by(choice.written, turn, deps)
    return Restated(before, _revisions(turn, deps.store.get({*turn.cites, *today.cites}), deps))


def _old_queries(turn: Turn, choice: Choice, deps: Deps) -> list[tuple[str, str]]:
    """Each after its database's name. They must be of the same days as the new ones, or there are none."""
    plan, is_moving = choice.written, has_moving_period(turn.standalone)
    if not (choice.is_filtered or is_moving):
        return [(part.database, part.sql) for part in turn.parts]
    if not (isinstance(plan, Plan) and plan.metric_query):
        return []
    then = {note.key: note for note in deps.store.get(turn.cites) if note.kind == "metric"}
    notes = [note for note in deps.notes.select(CATALOG_KINDS) if note.key not in then]
    old = catalog_of([*notes, *(replace(note, status="active") for note in then.values())], deps.database.schema())
    is_as_it_was = all(old.meaning(meaning.metric) == meaning for meaning in turn.basis)
    return [("", old.compile(plan.metric_query).sql)] if is_as_it_was else []


def _revisions(turn: Turn, notes: Sequence[Note], deps: Deps) -> list[Revision]:
    """The versions of these notes that have come into use since the answer was given, oldest first."""
    heads = [current_version(deps.store, note) for note in notes if note.kind in (*RULE_KINDS, "query")]
    versions = {note.id: note for note in deps.notes.lineage(heads, forwards=False)}
    revisions = []
    for note in versions.values():
        is_back = note.status == "active" and note.changed_at > turn.asked_at and note.id not in turn.cites
        if note.created_at > turn.asked_at:
            old = versions.get(note.supersedes or "")
            revisions.append(_revision(note, old, note.author or note.file, note.reason))
        elif is_back and (undone := next((n for n in notes if n.key == note.key and n.id != note.id), None)):
            revisions.append(replace(_revision(note, undone, "", "A later change was undone."), at=note.changed_at))
    return sorted(revisions, key=lambda revision: revision.at)


def _revision(note: Note, old: Note | None, author: str, reason: str) -> Revision:
    was = (old.sql or old.text) if old else ""
    return Revision(note.topic, note.version, was, note.sql or note.text, author, reason, note.created_at)


def _in_review(turn: Turn, deps: Deps) -> Answer:
    served = (current_version(deps.store, note) for note in deps.store.get([turn.served_from]))
    held = deps.notes.held_query(turn.standalone) or next((n for n in served if n.status == "needs_review"), None)
    if held:
        text = f"Its query is in review, so no number is shown. {held.status_reason}"
    elif deps.store.caller.tenant and turn.cites and not deps.store.get(turn.cites):
        text = "What it rests on is not shared with you, so no number is shown. Ask the dashboard's author to share it."
    else:
        step = "Teach this question its right query, and the tile will follow."
        text = f"It needs review, so no number is shown. {_doubt(turn, deps)} {step}"
    return Answer(question=turn.standalone, status="unanswerable", text=text)


def _doubt(turn: Turn, deps: Deps) -> str:
    if rejected := [note for part in turn.parts for note in deps.notes.rejections(part.question, part.sql)]:
        return rejected[0].status_reason
    newer = [note for note in deps.notes.select(RULE_KINDS) if note.created_at > turn.asked_at]
    bearing = [n for n in newer if is_named(n, turn.standalone) or (turn.dialect and breaks(n, turn.sql, turn.dialect))]
    bearing += [note for note in newer if any(note.key == topic_key(meaning.metric) for meaning in turn.basis)]
    changed = [*(note for note in deps.store.get(turn.cites) if note.status != "active"), *bearing]
    return f'"{changed[0].topic}" has changed since it was pinned.' if changed else "What it rests on has changed."


def _remarks(turn: Turn, answer: Answer, deps: Deps) -> Iterator[AnswerWarning]:
    if answer.origin == "metric" and not turn.metric_query and deps.notes.held_query(turn.standalone):
        yield AnswerWarning("tile_notice", "Its taught query is in review, so the metric's definition answers it.")
    is_written_out = answer.origin in ("cache", "edited") and not turn.parts[1:]
    if is_written_out and has_unasked_date(turn.standalone, turn.sql, deps.database.schema()):
        yield AnswerWarning(
            "tile_notice", f"Its query names fixed dates, which were chosen on {turn.asked_at:%Y-%m-%d}."
        )
