"""Queries that code can write by itself. They stand in where there is no model, or only a small one."""

import re
from dataclasses import replace
from datetime import timedelta

from recall.agent.deps import Deps
from recall.agent.intent.follow_ups import lone_period, narrowed_to
from recall.agent.retrieval.templates import fit_to
from recall.agent.writers.plans import Plan
from recall.core.grounding import Grounding
from recall.core.notes import Note, topic_key
from recall.core.parts import questions_of
from recall.core.periods import Period
from recall.core.queries import Cancellation
from recall.core.schema import Column, Table
from recall.core.turns import Turn
from recall.core.words import name_words, terms, word_set
from recall.insight.flows import STATE_WORDS, transition_columns
from recall.memory.reuse.templates import make_template
from recall.memory.reuse.tokens import tokenize
from recall.sql.composing import OpenColumn, open_columns, with_condition

_LOG_WORDS = terms("activity audit change event history log step timeline transition")
_NOT_AN_ENTITY = word_set("account org organization tenant")


def from_schema(grounding: Grounding, deps: Deps, cancellation: Cancellation) -> Plan | None:
    diagrams = {kind for part in grounding.intent.parts for kind in part.diagrams}
    if last := grounding.intent.follows:
        return _narrowed(last, grounding, deps, cancellation)
    # A period or a value in the question is a filter, which these queries would leave out.
    if not diagrams or any(token.period or token.number for token in tokenize(grounding.question)):
        return None
    if "flow" in diagrams:
        return _transitions(grounding)
    if not grounding.tables or grounding.values:
        return None
    name = grounding.tables[0].sql_name
    return Plan(f"SELECT * FROM {name}", "schema", 0.7, [f"Code chose every row of {name} to learn from."])


def _transitions(grounding: Grounding) -> Plan | None:
    asked = terms(grounding.question)
    found = [(table, sql) for table in grounding.schema.tables if (sql := _from_pairs(table) or _from_events(table))]
    if not found:
        return None
    near = {table.sql_name for table in grounding.tables[:1]}

    def merit(table: Table) -> tuple[int, bool]:
        return len(asked & terms(table.name)), any(key.table in near for key in table.foreign_keys)

    table, sql = max(found, key=lambda each: merit(each[0]))
    is_about_it = any(merit(table)) or table.sql_name in near
    if not is_about_it or any(not STATE_WORDS & {*name_words(value.column)} for value in grounding.values):
        return None
    return Plan(sql, "schema", 0.8, [f"Code counted the transitions in {table.sql_name}."])


def _from_pairs(table: Table) -> str:
    texts = [column for column in table.columns if column.kind == "text"]
    if not (pair := transition_columns([column.name for column in texts])):
        return ""
    both = ", ".join(texts[place].sql_name for place in pair)
    return f"SELECT {both}, count(*) AS transitions\nFROM {table.sql_name}\nGROUP BY {both}\nORDER BY transitions DESC"


def _from_events(table: Table) -> str:
    state = next((c for c in table.columns if c.kind == "text" and STATE_WORDS & {*name_words(c.name)}), None)
    time = next((c for c in table.columns if c.kind == "time" or name_words(c.name)[-1:] in (["at"], ["time"])), None)
    keys = [c for c in table.columns if name_words(c.name)[1:][-1:] == ["id"] and (c.name,) != table.primary_key]
    entity = max(keys, key=lambda key: _entity_merit(key, table), default=None)
    if not (state and time and entity and _LOG_WORDS & terms(table.name)):
        return ""
    order = ", ".join([time.sql_name, *(c.sql_name for c in table.columns if (c.name,) == table.primary_key)])
    return (
        "SELECT from_state, to_state, count(*) AS transitions\n"
        f"FROM (SELECT {state.sql_name} AS from_state,\n"
        f"             lead({state.sql_name}) OVER (PARTITION BY {entity.sql_name} ORDER BY {order}) AS to_state\n"
        f"      FROM {table.sql_name}) AS steps\n"
        "GROUP BY from_state, to_state\nORDER BY transitions DESC"
    )


def _entity_merit(key: Column, table: Table) -> tuple[bool, bool]:
    owner = name_words(key.name)[0]
    return bool(terms(owner) & terms(table.name)), owner not in _NOT_AN_ENTITY


def _narrowed(last: Turn, grounding: Grounding, deps: Deps, cancellation: Cancellation) -> Plan | None:
    """For "only 2025" and "what about Germany": the query before, with that value in place or as a further filter."""
    wanted, schema = narrowed_to(questions_of(grounding.intent.parts)), grounding.schema
    if not last.sql or not wanted or len(last.parts) > 1:
        return None
    narrowed = Plan("", "schema", min(last.confidence, 0.8) - 0.05, [f"Code narrowed the query before to {wanted}."])
    period = lone_period(wanted)
    template = make_template(Note(kind="query", topic=last.standalone, text=last.standalone, sql=last.sql), schema)
    for slot in (slot for slot in template.slots if slot.kind == ("period" if period else "text")):
        start, end = template.tokens[slot.first].start, template.tokens[slot.stop - 1].end
        question = last.standalone[:start] + wanted + last.standalone[end:]
        if match := fit_to(question, [template], deps.database, cancellation):
            return replace(narrowed, sql=match.sql, question=question)
    columns = open_columns(last.sql, schema)
    condition = _within(period.period, columns, deps) if period and period.period else _equal_to(wanted, columns, deps)
    if not condition:
        return None
    question = "" if period else f"{last.standalone.rstrip('?. ')}, only {wanted}"
    return replace(narrowed, sql=with_condition(last.sql, condition, schema.sql_dialect), question=question)


def _within(period: Period, columns: list[OpenColumn], deps: Deps) -> str:
    times = [each for each in columns if each.column.kind == "time"]
    chosen = [each for each in times if each.is_used] or times
    if len(chosen) != 1 or chosen[0].is_filtered:
        return ""
    sampled = deps.database.profile(chosen[0].table).columns.get(chosen[0].column.name)
    if sampled and not all(re.match(r"\d{4}-\d\d-\d\d", value) for value in sampled.values):
        return ""  # SQLite keeps dates as they were typed.
    name, date = chosen[0].reference, deps.database.schema().sql_dialect.date_literal.format
    return f"{name} >= {date(period.first)} AND {name} < {date(period.last + timedelta(days=1))}"


def _equal_to(wanted: str, columns: list[OpenColumn], deps: Deps) -> str:
    sampled = ((each, deps.database.profile(each.table).columns.get(each.column.name)) for each in columns)
    values = ((each, value) for each, profile in sampled if profile for value in profile.values)
    holders = [(each, value) for each, value in values if topic_key(value) == topic_key(wanted)]
    if len(holders) != 1 or holders[0][0].is_filtered:
        return ""
    return f"{holders[0][0].reference} = {deps.database.schema().sql_dialect.quoted(holders[0][1])}"
