"""Whether a stored query agrees with the definitions. This rests on the query and the definitions alone.

Its question only settles what the SQL leaves open: which metric it is after, and whether it asks for other rows.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.metrics import GRAINS, Dimension
from recall.core.notes import Note, topic_key
from recall.core.words import terms
from recall.semantic.arithmetic import Binding, bindings, through_a_join
from recall.semantic.catalog import Catalog
from recall.semantic.totals import Reading, Total, column_names, places, read_totals, stored_column
from recall.sql.facts import query_facts
from recall.sql.logic import implies

_EXEMPTION = re.compile(r"--[ \t]*differs from:(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Verdict:
    """How a query stands to one metric that it has to do with."""

    metric: Note
    state: Literal["follows", "apart", "unproven", "differs"]
    """`apart` takes the same aggregate over other rows, as its question asks. `unproven` only names the metric."""
    fault: str = ""
    binding: Binding = ()


class Comparison:
    """Of one query with every metric."""

    def __init__(self, question: str, sql: str, catalog: Catalog) -> None:
        self.sql, self.catalog = sql, catalog
        self.reading = read_totals(sql, catalog.schema)
        self._facts = query_facts(sql, catalog.schema)
        self._said = terms(question)
        self.exempt = {topic_key(name) for names in _EXEMPTION.findall(sql) for name in names.split(",")}

    @cached_property
    def columns(self) -> set[str]:
        return {f"{each.table}.{each.column}" for each in self._facts.dependencies if each.column}

    @cached_property
    def verdicts(self) -> list[Verdict]:
        metrics = [(note, own) for note in self.catalog.metrics if (own := self._definition(note))]
        named = [self._of_named(note, own) for note, own in metrics if self._is_named(note)]
        others = [found for note, own in metrics if not self._is_named(note) for found in self._of_unnamed(note, own)]
        # A total belongs to the metric that it is named after, or else to the one that describes its rows best.
        rivals = [*named, *(each for each in others if not each.fault)]
        kept = (each for each in others if not any(self._outranks(rival, each, named) for rival in rivals))
        by_metric = {each.metric.id: each for each in sorted((*named, *kept), key=lambda each: bool(each.fault))}
        return [each for each in by_metric.values() if each.metric.key not in self.exempt]

    def _definition(self, note: Note) -> Reading | None:
        """None for a metric that is only prose, or that the query cannot have to do with."""
        is_elsewhere = note.definition and note.definition.dbt and note.tables.isdisjoint(self._facts.tables)
        if not note.definition or (is_elsewhere and not self._is_named(note)):
            return None
        total = self.catalog.total(note)
        return None if isinstance(total, RecallError) else read_totals(total.sql, self.catalog.schema)

    def _is_named(self, note: Note) -> bool:
        return any(self._names(note, text) for text in (self._said, *map(terms, self._facts.aliases)))

    def _names(self, note: Note, said: frozenset[str]) -> bool:
        """To say "net revenue" is not to say "revenue", if there is a metric of that name."""
        own = [name for name in names_of(note) if name <= said]
        others = [name for other in self.catalog.metrics for name in names_of(other) if name <= said] if own else []
        return any(not any(name < other for other in others) for name in own)

    def _asks_only_for(self, note: Note) -> bool:
        """Whether the question has no word but the metric's name and what the query groups by."""
        grouped = terms(" ".join([*self.reading.grouped, *GRAINS * bool(self.reading.grouped)]))
        return any(name <= self._said <= name | grouped for name in names_of(note))

    def _of_named(self, note: Note, own: Reading) -> Verdict:
        is_strict = self._asks_only_for(note) and len({name for name, _ in self.reading.outputs}) == 1
        found = bindings(self.reading, own, whole=is_strict)
        verdicts = [self._judged(note, each, is_strict=is_strict) for each in found]
        if verdicts:
            best = min(verdicts, key=lambda each: bool(each.fault))
            return (
                Verdict(note, "differs", fault, best.binding) if (fault := best.fault or self._timing(note)) else best
            )
        if own.is_plain and self._has_another_formula(note, own, is_strict=is_strict):
            return Verdict(note, "differs", "it has another formula")
        verdict = self._judged(note, through_a_join(self.reading, own), is_strict=False)
        return verdict if verdict.fault else replace(verdict, state="unproven")

    def _of_unnamed(self, note: Note, own: Reading) -> Iterator[Verdict]:
        for binding in bindings(self.reading, own, in_any_unit=True):
            verdict = self._judged(note, binding, is_strict=False)
            if not verdict.fault:
                yield verdict
            # Rows are counted for all sorts of reasons, and a question that names a column asks for that column.
            elif any(wanted.function != "count" and not self._mentions_any(wanted.value) for _, wanted in binding):
                unmet = [(each, total) for total, wanted in binding for each in _unmet(total, wanted)]
                is_meant = unmet and all(self._is_about(*pair) for pair in unmet)
                yield Verdict(note, "apart", "", binding) if is_meant else verdict

    def _outranks(self, rival: Verdict, other: Verdict, named: Sequence[Verdict]) -> bool:
        taken = {id(total): wanted for total, wanted in rival.binding}
        if rival.metric is other.metric or not all(id(total) in taken for total, _ in other.binding):
            return False
        if rival.state == "apart":
            return other.state == "differs"
        is_narrower = any(_unmet(wanted, taken[id(total)]) for total, wanted in other.binding)
        return other.state != "follows" or is_narrower or any(rival is each for each in named)

    def _judged(self, note: Note, binding: Binding, *, is_strict: bool) -> Verdict:
        faults = (self._row_fault(total, wanted, is_strict=is_strict) for total, wanted in binding)
        fault = next(filter(None, faults), "")
        return Verdict(note, "differs" if fault else "follows", fault, binding)

    def _row_fault(self, total: Total, wanted: Total, *, is_strict: bool) -> str:
        if unmet := _unmet(total, wanted):
            return f"it does not keep to {self.spelled(unmet[0])}"
        ruled = column_names(*wanted.conditions)
        for extra in self.extras(total, wanted):
            if is_strict or column_names(extra) <= ruled:
                return f"it also requires {self.spelled(extra)}"
        return ""

    def extras(self, total: Total, wanted: Total) -> Iterator[exp.Expr]:
        """The query's conditions that neither the definition, the question nor a period accounts for."""
        for each in total.conditions:
            columns = column_names(each)
            if columns and not any(map(self._is_time, columns)) and not implies(wanted.conditions, each):
                values = [terms(literal.name) for literal in each.find_all(exp.Literal)]
                if not (self._mentions_any(each) or (values and all(value <= self._said for value in values))):
                    yield each

    def _has_another_formula(self, note: Note, own: Reading, *, is_strict: bool) -> bool:
        """The query names the metric, and has no expression that equals its formula."""
        columns = [
            (terms(name), [self.reading.totals[p] for p in places(value)]) for name, value in self.reading.outputs
        ]
        labelled = [total for name, totals in columns if is_strict or name in names_of(note) for total in totals]
        alike = [
            total
            for total in self.reading.totals
            for wanted in own.totals
            if total.function == wanted.function != "count" and column_names(total.value) & column_names(wanted.value)
        ]
        totals = labelled or (alike if len(own.totals) == 1 else [])
        tables, read = {wanted.table for wanted in own.totals}, column_names(*(each.value for each in own.totals))
        is_average = any(
            {one.function, other.function} == {"avg", "sum"} and one.value == other.value
            for one in totals
            for other in own.totals
        )
        is_asked = any(self._mentions(name) for total in totals for name in column_names(total.value) ^ read)
        return bool(totals) and {total.table for total in totals} <= tables and not (is_average or is_asked)

    def _timing(self, note: Note) -> str:
        meaning = self.catalog.meaning(note.topic)
        if not (meaning and meaning.timing) or self.columns.intersection(meaning.timing):
            return ""
        tables = {name.rpartition(".")[0] for name in meaning.timing}
        used = self.reading.grouped | column_names(
            *(each for total in self.reading.totals for each in total.conditions)
        )
        others = [name for name in sorted(used) if name.rpartition(".")[0] in tables and self._is_time(name)]
        own = column_names(
            *(each for total in read_totals(meaning.sql, self.catalog.schema).totals for each in total.conditions)
        )
        others = [name for name in others if name not in own and not self._mentions(name)]
        return f"it takes its periods from {others[0]}, and not from {meaning.timing[0]}" if others else ""

    def _is_about(self, condition: exp.Expr, total: Total) -> bool:
        """Whether the query sets out to look at the very rows that a condition would filter."""
        columns = column_names(condition)
        tests = [condition, *(each for each in total.conditions if columns & column_names(each))]
        values = (terms(literal.name) for each in tests for literal in each.find_all(exp.Literal))
        is_said = self._mentions_any(condition) or any(value and value <= self._said for value in values)
        return is_said or columns <= self.reading.grouped

    def _mentions(self, column: str) -> bool:
        words = terms(column.rpartition(".")[2])
        return bool(words) and words <= self._said

    def _mentions_any(self, node: exp.Expr | None) -> bool:
        return any(map(self._mentions, column_names(node)))

    def _is_time(self, name: str) -> bool:
        found = stored_column(name, self.catalog.schema)
        times = (note.definition.time.lower() for note in self.catalog.metrics if note.definition)
        return bool(found and (found[1].kind == "time" or found[1].name.lower() in times))

    def spelled(self, node: exp.Expr) -> str:
        bare = node.transform(lambda each: exp.var(each.name) if isinstance(each, exp.Column) else each)
        return bare.sql(self.catalog.schema.dialect)


def rules_out(metric: Note, dimension: Dimension, value: str, catalog: Catalog) -> bool:
    """Whether the metric's own filters leave no row with this value."""
    meaning = catalog.meaning(metric.topic)
    other_values = exp.column(f"{dimension.table}.{dimension.column}", quoted=True).neq(value)
    totals = read_totals(meaning.sql, catalog.schema).totals if meaning else []
    return bool(totals) and all(implies(total.conditions, other_values) for total in totals)


def names_of(note: Note) -> list[frozenset[str]]:
    return [name for name in map(terms, (note.topic, *note.synonyms)) if name]


def _unmet(total: Total, wanted: Total) -> list[exp.Expr]:
    return [each for each in wanted.conditions if not implies(total.conditions, each)]
