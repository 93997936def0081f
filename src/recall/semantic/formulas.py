"""Expands a definition, with the metrics that it names and its dated changes, into arithmetic on plain aggregates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.metrics import METRIC_TIME, Definition
from recall.core.notes import Note
from recall.core.schema import Schema, Table
from recall.semantic.expressions import (
    bad_metric,
    bracketed,
    divisor_of,
    is_linear,
    read_date,
    read_expression,
    with_columns,
    written_name,
)
from recall.sql.logic import conjuncts
from recall.sql.names import did_you_mean

MOST_MEASURES, DEEPEST_FORMULA = 100, 20
_FUNCTIONS = (exp.Sum, exp.Count, exp.Avg, exp.Min, exp.Max, exp.Median)


class BrokenReferenceError(RecallError):
    """A formula names a metric that is not there, or leads back to itself."""

    def __init__(self, message: str, hint: str, *, is_certain: bool) -> None:
        super().__init__("unknown_metric", message, hint)
        self.is_certain = is_certain
        """False if the formula may just as well be prose."""


@dataclass(frozen=True)
class Case:
    """The rows that count, and what each adds. None counts the row itself."""

    conditions: tuple[exp.Expr, ...]
    value: exp.Expr | None


@dataclass(frozen=True)
class Measure:
    """One aggregate over one table. It has a case for each period between dated changes."""

    table: str
    time: str
    function: type[exp.Expr]
    is_distinct: bool
    cases: tuple[Case, ...]

    def where(self, conditions: Sequence[exp.Expr]) -> "Measure":
        return replace(self, cases=tuple(replace(c, conditions=(*c.conditions, *conditions)) for c in self.cases))


@dataclass(frozen=True)
class Formula:
    shape: exp.Expr
    """With a placeholder, numbered from 0, for each measure."""
    measures: tuple[Measure, ...]
    notes: tuple[Note, ...] = ()
    """Its own, and those of the metrics that it is built on."""

    @property
    def adds_up(self) -> bool:
        """Whether its value for two sets of rows is the sum of its values for each."""
        return self._is_amount(lambda measure: not measure.is_distinct)

    @property
    def weight(self) -> "Formula | None":
        """How much a group of rows counts towards a ratio or an average. None for an amount or an extreme."""
        if self._is_amount(lambda _: True) or all(each.function in (exp.Min, exp.Max) for each in self.measures):
            return None
        if divisor := divisor_of(self.shape):
            return Formula(divisor.copy(), self.measures)
        return Formula(exp.Placeholder(this="0"), (replace(self.measures[0], function=exp.Count, is_distinct=False),))

    def _is_amount(self, is_fit: Callable[[Measure], bool]) -> bool:
        fit = [measure.function in (exp.Sum, exp.Count) and is_fit(measure) for measure in self.measures]
        return is_linear(self.shape, lambda leaf: fit[int(leaf.name)])

    def filled(self, values: Sequence[exp.Expr]) -> exp.Expr:
        return self.shape.transform(lambda n: values[int(n.name)].copy() if isinstance(n, exp.Placeholder) else n)


@dataclass(frozen=True)
class Expander:
    schema: Schema
    metric_named: Callable[[str], Note | None]
    names: Sequence[str]

    def expand(self, note: Note, within: tuple[Note, ...] = ()) -> Formula:
        """Raises `bad_metric`, or `BrokenReferenceError`."""
        if note in within:
            circle = " -> ".join(each.topic for each in (*within[within.index(note) :], note))
            hint = "Give one of them a formula over its table's columns."
            raise BrokenReferenceError(f"The formulas go round in a cycle: {circle}.", hint, is_certain=True)
        if len(within) > DEEPEST_FORMULA:
            raise bad_metric(f"Its formula goes through more than {DEEPEST_FORMULA} other metrics.")
        definition = note.definition
        if definition is None or not definition.formula or definition.dbt:
            what = "is compiled by dbt's MetricFlow" if definition and definition.dbt else "has no formula"
            raise bad_metric(f'It is built on "{note.topic}", which {what}.' if within else f"It {what}.")
        periods = [
            self._period(keys, (*within, note), start, end) for keys, start, end in self._between_changes(definition)
        ]
        formula = _joined(periods)
        return replace(formula, notes=_distinct([note, *(each for period in periods for each in period.notes)]))

    def _between_changes(self, definition: Definition) -> Iterator[tuple[Definition, str, str]]:
        starts = ["", *(read_date(change.start).isoformat() for change in definition.changes), ""]
        for (start, end), change in zip(pairwise(starts), (None, *definition.changes), strict=True):
            changed = {key: value for key, value in vars(change).items() if value not in ("", None)} if change else {}
            definition = replace(definition, **{key: value for key, value in changed.items() if key != "start"})
            yield definition, start, end

    def _period(self, keys: Definition, within: tuple[Note, ...], start: str, end: str) -> Formula:
        dialect, measures, notes = self.schema.sql_dialect, list[Measure](), list[Note]()

        def placed(measure: Measure) -> exp.Expr:
            measures.append(measure)
            if len(measures) > MOST_MEASURES:
                raise bad_metric(f"It is made of more than {MOST_MEASURES} aggregates.")
            return exp.Placeholder(this=str(len(measures) - 1))

        def expanded(node: exp.Expr) -> exp.Expr:
            if isinstance(node, exp.Window | exp.Query | exp.Placeholder):
                raise bad_metric("Its formula has a window or a subquery outside any aggregate.")
            if isinstance(node, exp.AggFunc | exp.Filter):
                return placed(self._measure(node, keys))
            if not isinstance(node, exp.Column):
                return node
            inner = self.expand(self._input(node, keys, within), within)
            notes.extend(inner.notes)
            return bracketed(inner.filled([placed(measure) for measure in inner.measures]))

        shape = read_expression(keys.formula, dialect).transform(expanded)
        if not measures:
            raise bad_metric("Its formula has no aggregate, such as sum(), and names no metric.")
        filters = [part for text in keys.filters for part in conjuncts(read_expression(text, dialect))]
        timed = (replace(measure, time=measure.time or keys.time) for measure in measures)
        limited = (measure.where([*filters, *self._dates(measure, start, end)]) for measure in timed)
        return Formula(shape, tuple(limited), tuple(notes))

    def _dates(self, measure: Measure, start: str, end: str) -> list[exp.Expr]:
        dialect = self.schema.sql_dialect
        if not (start or end):
            return []
        if not measure.time:
            raise bad_metric("It has dated changes, and no time column to tell them by.", "Add `time: COLUMN` to it.")
        tests = [f"{METRIC_TIME} >= {dialect.date_literal.format(start)}"] if start else []
        # A row with no time keeps the first meaning.
        undated = "" if start else f" OR {METRIC_TIME} IS NULL"
        tests += [f"{METRIC_TIME} < {dialect.date_literal.format(end)}{undated}"] if end else []
        time = bracketed(read_expression(measure.time, dialect))
        return [with_columns(read_expression(test, dialect), lambda _: time.copy()) for test in tests]

    def _input(self, column: exp.Column, keys: Definition, within: tuple[Note, ...]) -> Note:
        name, table = written_name(column), self.schema.table(keys.table)
        named, is_column = self.metric_named(name), bool(table and table.column(column.name))
        if named and not (is_column and named is within[-1]):
            return named
        if is_column or column.table:
            raise bad_metric(f"Its formula uses the column {name} outside any aggregate, such as sum().")
        others = (written_name(each) for each in column.root().find_all(exp.Column) if each is not column)
        hint = did_you_mean(name, (each for each in self.names if each != within[-1].topic))
        # In "revenue / orders", a table's or a column's name is a way of speaking.
        is_stored = self.schema.table(name) or any(each.column(name) for each in self.schema.tables)
        is_certain = not is_stored and (bool(hint) or any(map(self.metric_named, others)))
        message = f'The formula of "{within[-1].topic}" names {name}, and there is no such metric.'
        raise BrokenReferenceError(message, hint or "Define it, or correct the name.", is_certain=is_certain)

    def _measure(self, node: exp.Expr, keys: Definition) -> Measure:
        conditions = conjuncts(node.expression.this) if isinstance(node, exp.Filter) else []
        call = node.this if isinstance(node, exp.Filter) else node
        value, is_distinct = call.this, isinstance(call.this, exp.Distinct)
        arguments = [*(value.expressions if is_distinct else [value]), *call.expressions]
        if type(call) not in _FUNCTIONS or len(arguments) != 1:
            message = (
                f"{call.sql(self.schema.dialect)[:200]} is not a sum, count, avg, min, max or median of one value."
            )
            raise bad_metric(message)
        value = None if isinstance(arguments[0], exp.Star) else arguments[0]
        if value and any(each.parent_select is None for each in value.find_all(exp.AggFunc, exp.Window)):
            raise bad_metric("Its formula has one aggregate inside another.")
        case = Case(tuple(each.copy() for each in conditions), value and value.copy())
        return Measure(self._table(keys, node).sql_name, keys.time, type(call), is_distinct, (case,))

    def _table(self, keys: Definition, node: exp.Expr) -> Table:
        qualifiers = {written_name(each).rpartition(".")[0] for each in node.find_all(exp.Column)}
        name = keys.table or (qualifiers.pop() if len(qualifiers) == 1 else "")
        if table := self.schema.table(name):
            return table
        if not name or "," in name:
            raise bad_metric("It does not name one table.", "Give it `table:`, with the table whose rows it counts.")
        hint = did_you_mean(name, (each.sql_name for each in self.schema.tables)) or "`recall schema` lists the tables."
        raise bad_metric(f"There is no table {name}.", hint)


def _joined(periods: Sequence[Formula]) -> Formula:
    """One formula in which each row counts by the definition of its own time."""

    def outline(formula: Formula) -> object:
        return formula.shape, [replace(measure, cases=()) for measure in formula.measures]

    first = periods[0]
    if all(outline(period) == outline(first) for period in periods):
        alike = zip(*(period.measures for period in periods), strict=True)
        measures = (replace(same[0], cases=tuple(case for each in same for case in each.cases)) for same in alike)
        return Formula(first.shape, tuple(measures))
    if not all(period.adds_up for period in periods):
        raise bad_metric("Its formulas before and after a dated change can be neither merged nor added up.")
    measures_so_far: list[Measure] = []
    shape: exp.Expr | None = None
    for period in periods:
        places = range(len(measures_so_far), len(measures_so_far) + len(period.measures))
        part = period.filled([exp.func("coalesce", exp.Placeholder(this=str(place)), 0) for place in places])
        shape = exp.Add(this=shape, expression=bracketed(part)) if shape else bracketed(part)
        measures_so_far += period.measures
    assert shape is not None
    return Formula(shape, tuple(measures_so_far))


def _distinct(notes: Sequence[Note]) -> tuple[Note, ...]:
    return tuple({note.id: note for note in notes}.values())
