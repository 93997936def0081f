"""Which of the notes in a prompt an answer rests on."""

from collections.abc import Sequence

from recall.agent.retrieval.values import named_values
from recall.core.grounding import Grounding
from recall.core.notes import RULE_KINDS, Note
from recall.core.words import terms
from recall.memory.checks import breach
from recall.memory.subjects import is_named
from recall.sql.facts import QueryFacts, query_facts


def notes_bearing_on(grounding: Grounding, sql: str) -> list[Note]:
    """All that could have shaped the query. A standing rule is in every prompt, so being shown is not enough."""
    facts = query_facts(sql, grounding.schema)
    said = " ".join([grounding.question, *facts.names, *facts.strings])
    distinctive = terms(said) - terms(" ".join([*facts.tables, "id"]))

    def bears(note: Note) -> bool:
        if note.disputed_by:
            return False
        if note.check and note.tables.intersection(facts.tables):
            return True
        if note.kind == "query":
            return bool(distinctive & note.terms) and bool(note.tables.intersection(facts.tables))
        if note.kind in ("table", "quirk", "learning") and note.tables:
            return bool(note.tables.intersection(facts.tables))
        return is_named(note, said) or bool(distinctive & note.terms)

    return [note for note in (*grounding.notes, *grounding.examples) if bears(note)]


def cited_notes(grounding: Grounding, sql: str, relied_on: Sequence[Note] | None) -> list[Note]:
    """Of the rules, those that the model says it followed, or else those of which the query shows no neglect."""
    facts, bearing = query_facts(sql, grounding.schema), notes_bearing_on(grounding, sql)

    def is_cited(note: Note) -> bool:
        if note.disputed_by or breach(note.check, sql, grounding.schema.sql_dialect):
            return False
        if note.check and note.tables.intersection(facts.tables):
            return True
        if relied_on is not None:  # Examples have no numbers, so one counts if the query reads the same tables.
            return note in relied_on or (note.kind == "query" and note in bearing and note.tables == {*facts.tables})
        if note.kind == "metric" and not is_named(note, grounding.question):
            return False
        return note in bearing and not (note.kind in RULE_KINDS and _is_neglected(note, facts, grounding))

    return [note for note in (*grounding.notes, *grounding.examples) if is_cited(note)]


def _is_neglected(rule: Note, facts: QueryFacts, grounding: Grounding) -> bool:
    """Whether the query reads none of the rule's columns, or none of those that hold a value which the rule names."""
    read = {(each.table, each.column) for each in facts.dependencies}
    own = {(each.table, each.column) for each in rule.depends_on if each.column}
    holders = {(value.table, value.column) for value in named_values(f"- {rule.text}", grounding.profiles)}
    return any(columns and columns.isdisjoint(read) for columns in (own, holders))
