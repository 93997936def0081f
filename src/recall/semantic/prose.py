"""The lineage of a rule that is only prose. The queries that are built on it show what it comes to in SQL."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from recall.core.notes import Note
from recall.core.schema import Schema
from recall.core.words import terms
from recall.semantic.arithmetic import scale
from recall.semantic.totals import Reading, Total, column_names, places, read_totals


def sharing_a_part(rule: Note, built: Sequence[Note], queries: Sequence[Note], schema: Schema) -> list[Note]:
    """Those of the queries that have an aggregate, or a condition, which the rule gave to those `built` on it."""
    readings = [(note, read_totals(note.sql or "", schema)) for note in built]
    totals = [total for note, reading in readings for total in _totals_from(rule, note, reading)]
    conditions = [each for _, reading in readings for each in reading.written.values() if _is_from(rule, each)]

    def shares(reading: Reading) -> bool:
        has_total = any(scale(one, other) for one in reading.totals for other in totals)
        return has_total or any(each in conditions for each in reading.written.values())

    return [note for note in queries if (totals or conditions) and shares(read_totals(note.sql or "", schema))]


def _totals_from(rule: Note, query: Note, reading: Reading) -> Iterator[Total]:
    """Those that the query calls by the rule's name, or whose columns the rule names. A count proves nothing."""
    names = [name for name in map(terms, (rule.topic, *rule.synonyms)) if name]
    for label, value in reading.outputs:
        for total in (reading.totals[place] for place in places(value)):
            columns = [terms(name.rpartition(".")[2]) for name in column_names(total.value)]
            is_called = any(name <= terms(label) or name == terms(query.text) for name in names)
            if total.function != "count" and (is_called or (columns and all(each <= rule.terms for each in columns))):
                yield total


def _is_from(rule: Note, condition: exp.Expr) -> bool:
    values = [terms(literal.name) for literal in condition.find_all(exp.Literal)]
    return bool(values) and all(value and value <= rule.terms for value in values)
