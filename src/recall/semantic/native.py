"""Writes the SQL for Recall's own metrics, on any engine."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.metrics import GRAINS, METRIC_TIME, Grain, MetricQuery
from recall.core.schema import Column, ForeignKey, Schema
from recall.semantic.compiled import WEIGHT, Compiled
from recall.semantic.dimensions import Path, Reach
from recall.semantic.expressions import (
    bad_metric,
    bracketed,
    column_name,
    read_date,
    read_expression,
    with_columns,
    written_name,
)
from recall.semantic.formulas import Formula, Measure
from recall.sql.composing import all_of
from recall.sql.keywords import spelled


def compile_native(
    query: MetricQuery, formulas: Sequence[Formula], schema: Schema, reach_of: Callable[[str], Reach]
) -> Compiled:
    """Each table is aggregated by itself, and the totals are put side by side, so that no join can repeat a row."""
    dialect = schema.sql_dialect
    measures = list(dict.fromkeys(measure for formula in formulas for measure in formula.measures))
    by_source: dict[tuple[str, str], list[Measure]] = {}
    for measure in measures:
        by_source.setdefault((measure.table, measure.time), []).append(measure)
    sources = [_Source(own, query, reach_of(table), schema) for (table, _), own in by_source.items()]
    groups = [spelled(column_name(name.replace(".", "__")), dialect) for name in query.group_by]
    places = ", ".join(str(place + 1) for place in range(len(groups)))

    def outputs(totals: dict[Measure, str]) -> Iterator[str]:
        for formula in formulas:
            shape = Formula(_dividing_safely(formula.shape, dialect.float_one), ())
            value = shape.filled([exp.Var(this=totals[measure]) for measure in formula.measures])
            name = column_name(formula.notes[0].topic) if formula.notes else WEIGHT
            yield f"{value.sql(dialect.name)} AS {spelled(name, dialect)}"

    if len(sources) == 1:
        sql = sources[0].select(groups, list(outputs(sources[0].totals)))
    else:
        names = {measure: f"m{place + 1}" for place, measure in enumerate(measures)}
        totals = {m: f"coalesce(max({n}), 0)" if m.function is exp.Count else f"max({n})" for m, n in names.items()}
        entries, last = _stacked(sources, groups, names)
        sql = f"WITH {entries}\nSELECT {', '.join([*groups, *outputs(totals)])}\nFROM {last}"
        sql += f"\nGROUP BY {places}" * bool(groups)
    return Compiled(
        sql + f"\nORDER BY {places}" * bool(groups),
        tuple({note.id: note for formula in formulas for note in formula.notes}.values()),
        tuple(dict.fromkeys(_spanned_changes(query, formulas))),
        tuple(dict.fromkeys(key for source in sources for key in source.keys)),
        tuple(dict.fromkeys(time for source in sources for time in source.text_times)),
        tuple(formula.adds_up for formula in formulas),
    )


def _stacked(sources: Sequence["_Source"], groups: Sequence[str], names: dict[Measure, str]) -> tuple[str, str]:
    """The WITH entries that put every source's rows in one list, and the last one's name.

    A union keeps NULL groups, which a full join would not match, and MySQL has no full join. It takes two at a time,
    since PostgreSQL reads a column that is NULL in two branches as text.
    """
    entries: list[str] = []
    last, so_far = "", list[str]()
    for number, source in enumerate(sources, 1):
        own = [names[measure] for measure in source.totals]
        totals = [f"{total} AS {names[measure]}" for measure, total in source.totals.items()]
        entries.append(f"totals_{number} AS (\n{source.select(groups, totals)}\n)")
        if last:
            earlier = ", ".join([*groups, *so_far, *(f"NULL AS {name}" for name in own)])
            later = ", ".join([*groups, *["NULL"] * len(so_far), *own])
            union = f"SELECT {earlier} FROM {last}\nUNION ALL\nSELECT {later} FROM totals_{number}"
            entries.append(f"stacked_{number} AS (\n{union}\n)")
        last, so_far = f"{'stacked' if last else 'totals'}_{number}", [*so_far, *own]
    return ", ".join(entries), last


def _dividing_safely(shape: exp.Expr, float_one: str) -> exp.Expr:
    """7 / 2 is 3.5 on every engine, and 7 / 0 is NULL."""
    holder = exp.Paren(this=shape.copy())
    for division in list(holder.find_all(exp.Div)):
        division.set("this", exp.Mul(this=exp.Var(this=float_one), expression=division.this))
        if not (division.expression.is_number or isinstance(division.expression, exp.Nullif)):
            division.set("expression", exp.Nullif(this=division.expression.unnest(), expression=exp.Literal.number(0)))
    return holder.this.pop()  # type: ignore[no-any-return]


def _spanned_changes(query: MetricQuery, formulas: Sequence[Formula]) -> Iterator[str]:
    for note in (note for formula in formulas for note in formula.notes if note.definition):
        for day in (change.start for change in (note.definition.changes if note.definition else ())):
            if query.start < day <= (query.end or day):
                yield f'The definition of "{note.topic}" changed on {day}. Earlier rows keep the earlier meaning.'


class _Source:
    """The measures that share a table and a time column, and so one SELECT."""

    def __init__(self, measures: Sequence[Measure], query: MetricQuery, reach: Reach, schema: Schema) -> None:
        self._measures, self._query, self._reach = measures, query, reach
        self._dialect = schema.sql_dialect
        self._joined: dict[Path, None] = {}
        self.text_times: list[tuple[str, str]] = []
        self._write()
        if self._joined:  # Only now is it known that the columns need their tables' names.
            self._write()

    @property
    def keys(self) -> list[ForeignKey]:
        return [path.key for path in self._joined if path.key]

    def select(self, names: Sequence[str], totals: Sequence[str]) -> str:
        groups = [
            value if value == name else f"{value} AS {name}" for value, name in zip(self._groups, names, strict=True)
        ]
        lines = [f"SELECT {', '.join([*groups, *totals])}", f"FROM {self._reach.home.table.sql_name}"]
        lines += map(self._join, self._joined)
        lines += [f"WHERE {all_of(self._conditions)}"] if self._conditions else []
        lines += [f"GROUP BY {', '.join(str(place + 1) for place in range(len(groups)))}"] if groups else []
        return "\n".join(lines)

    def _write(self) -> None:
        cases = [[self._sql(each) for each in case.conditions] for m in self._measures for case in m.cases]
        common = [each for each in dict.fromkeys(cases[0]) if all(each in case for case in cases)]
        rest = list(dict.fromkeys(all_of([each for each in case if each not in common]) for case in cases))
        # A group in which no metric has a row is left out.
        any_case = [_any_of(rest)] if all(rest) else []
        asked = (self._sql(read_expression(text, self._dialect)) for text in self._query.where)
        self._conditions = [*common, *any_case, *self._period(), *asked]
        self._groups = [self._dimension(name, default="day") for name in self._query.group_by]
        is_alone = len(self._measures) == 1
        self.totals = {measure: self._total(measure, common, is_alone=is_alone) for measure in self._measures}

    def _total(self, measure: Measure, common: Sequence[str], *, is_alone: bool) -> str:
        tests: dict[str, list[str]] = {}
        for case in measure.cases:
            test = all_of([text for each in case.conditions if (text := self._sql(each)) not in common])
            tests.setdefault(self._value(case.value, measure), []).append(test)
        (value, first), *others = tests.items()
        if others or not (is_alone or "" in first):
            whens = (f"WHEN {_any_of(own)} THEN {'1' if each == '*' else each}" for each, own in tests.items())
            value = f"CASE {' '.join(whens)} END"
        return f"{measure.function.key}({'DISTINCT ' * measure.is_distinct}{value})"

    def _value(self, value: exp.Expr | None, measure: Measure) -> str:
        if value is None:
            return "*"
        named = (column for column in value.find_all(exp.Column) if column.parent_select is None)
        # A column in a CASE's test chooses rows, and adds nothing itself.
        paths = [self._reach.find(written_name(each))[0] for each in named if not each.find_ancestor(exp.Predicate)]
        repeats_matter = measure.function not in (exp.Min, exp.Max, exp.Count) and not measure.is_distinct
        if repeats_matter and paths and self._reach.home not in paths:
            table, home = paths[0].table.sql_name, measure.table
            message = f"It would count a row of {table} once for each row of {home} that refers to it."
            raise bad_metric(message, f"Make {table} its table.")
        return self._sql(value)

    def _period(self) -> Iterator[str]:
        literal = self._dialect.date_literal.format
        if start := self._query.start:
            yield f"{self._dimension(METRIC_TIME)} >= {literal(start)}"
        if end := self._query.end:
            yield f"{self._dimension(METRIC_TIME)} < {literal(read_date(end) + timedelta(days=1))}"

    def _sql(self, node: exp.Expr) -> str:
        bound = with_columns(node, lambda column: exp.Var(this=self._dimension(written_name(column))))
        return bound.sql(self._dialect.name)

    def _dimension(self, name: str, default: Grain | None = None) -> str:
        """`default` is the grain of a bare metric_time."""
        stem, _, last = name.rpartition("__")
        if name.lower() == METRIC_TIME:
            return self._dialect.period_starts[default].format(self._time()) if default else self._time()
        try:
            return self._column(*self._reach.find(name))
        except RecallError:
            if not (grain := next((each for each in GRAINS if stem and each == last.lower()), None)):
                raise
        return self._dialect.period_starts[grain].format(
            self._time() if stem.lower() == METRIC_TIME else self._as_time(stem)
        )

    def _time(self) -> str:
        if not (time := self._measures[0].time):
            message = f"The metric on {self._measures[0].table} has no time column, so it has no periods."
            raise bad_metric(message, "Add `time: COLUMN` to its definition.")
        node = read_expression(time, self._dialect)
        if any(each.name.lower().startswith(METRIC_TIME) for each in node.find_all(exp.Column)):
            raise bad_metric(f"A metric's time is one of its table's columns, and not {METRIC_TIME}.")
        return self._as_time(written_name(node)) if isinstance(node, exp.Column) else self._sql(bracketed(node))

    def _as_time(self, name: str) -> str:
        path, column = self._reach.find(name)
        if self._dialect.keeps_dates_as_text and column.kind in ("time", "text"):
            self.text_times.append((path.table.sql_name, column.sql_name))
        elif column.kind != "time":
            message = f"{path.table.sql_name}.{column.name} holds {column.type}, and not dates or times."
            raise bad_metric(message, "Use a column of dates, or an expression that gives one.")
        return self._column(path, column)

    def _column(self, path: Path, column: Column) -> str:
        self._joined |= dict.fromkeys(path.steps[1:])
        return f"{self._alias(path)}.{column.sql_name}" if self._joined else column.sql_name

    def _alias(self, path: Path) -> str:
        if path.key:
            return spelled(path.alias, self._dialect)
        is_plain = path.table.sql_name.rpartition(".")[2] == path.table.name
        return path.table.name if is_plain else self._dialect.quote_name(path.table.name)

    def _join(self, path: Path) -> str:
        assert path.key is not None
        assert path.before is not None
        ends = [(path, path.key.references), (path.before, path.key.columns)]
        sides = [[self._column(end, own) for name in names if (own := end.table.column(name))] for end, names in ends]
        test = " AND ".join(f"{left} = {right}" for left, right in zip(*sides, strict=True))
        return f"LEFT JOIN {path.table.sql_name} AS {self._alias(path)} ON {test}"


def _any_of(conditions: Sequence[str]) -> str:
    return conditions[0] if len(conditions) == 1 else " OR ".join(f"({each})" for each in conditions)
