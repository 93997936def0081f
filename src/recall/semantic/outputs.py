"""Follows each of a result's columns back through the query, to find what kind of thing it is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.layout import Layout, Output
from recall.core.schema import Column, Schema, Table
from recall.semantic.grains import grain_of, pattern_of
from recall.sql.logic import conjuncts
from recall.sql.names import find_cte, known_table_uses
from recall.sql.parse import parse

_MOST_SELECTS = 300
_KEEP_MEANING = (exp.Paren, exp.Cast, exp.Round, exp.Neg, exp.Nullif, exp.Filter)
_TOTALS = ("sum", "count", "countif", "total")
_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile)
_SUBTOTALS = (exp.Rollup, exp.Cube, exp.GroupingSets)


@dataclass(frozen=True, eq=False)
class Origin:
    """One reading of a stored column."""

    node: exp.Table
    table: Table
    column: Column


@dataclass(frozen=True)
class Value:
    output: Output = field(default_factory=Output)
    origins: frozenset[Origin] = frozenset()
    """The stored times that a time is made from, or the stored key that a key is."""
    written: exp.Expr | None = None
    """A time as an expression on its one origin."""
    is_constant: bool = False
    is_ratio: bool = False
    factor: float = 1
    """The constant that it was multiplied by."""


@dataclass(frozen=True)
class _Relation:
    columns: Sequence[tuple[str, Value]] = ()
    tables: Sequence[Table] = ()
    is_grouped: bool = False
    overlaps: bool = False
    """Whether one stored row may count in several of its rows."""
    is_top: bool = False


_Sources = Sequence[tuple[str, _Relation]]


@dataclass
class Followed:
    tree: exp.Expr
    layout: Layout = field(default_factory=Layout)
    values: Sequence[Value] = ()
    bounds: list[Value] = field(default_factory=list)
    """The conditions that are about one stored time alone."""
    groupings: list[list[Value]] = field(default_factory=list)
    """For each SELECT that aggregates stored rows, the times that it groups by."""


def follow_outputs(sql: str, schema: Schema) -> Followed:
    """Its layout is empty for SQL that cannot be read."""
    try:
        reader = _Reader(sql, schema, [])
        relation = reader.query(reader.found.tree)
    except (RecallError, RecursionError):
        return Followed(exp.null())
    values = [value for _, value in relation.columns]
    outputs = (replace(each.output, is_percent=each.is_ratio and each.factor == 100) for each in values)
    outputs = (replace(each, adds=False) if relation.overlaps else each for each in outputs)
    return replace(reader.found, layout=Layout(tuple(outputs), relation.is_grouped, relation.is_top), values=values)


class _Reader:
    def __init__(self, sql: str, schema: Schema, visited: list[exp.Expr]) -> None:
        statement = parse(sql, schema.sql_dialect)
        self.found = Followed(statement.tree)
        self._schema, self._visited = schema, visited
        self._tables = {id(use.node): use.table for use in known_table_uses(statement, schema)}
        self._open: list[exp.Expr] = []

    def query(self, node: exp.Expr) -> _Relation:
        self._visited.append(node)
        if len(self._visited) > _MOST_SELECTS or any(node is each for each in self._open):
            return _Relation()
        self._open.append(node)
        if isinstance(node, exp.SetOperation):
            relation = _stacked(self.query(node.this), self.query(node.expression))
        elif isinstance(node, exp.Select):
            relation = self._select(node)
        else:
            relation = self.query(node.this) if isinstance(node, exp.Subquery) else _Relation()
        self._open.pop()
        return relation

    def _select(self, select: exp.Select) -> _Relation:
        joins, group = select.args.get("joins") or [], select.args.get("group")
        nodes = [each.this for each in (select.args.get("from_"), *joins) if each]
        sources = [(node.alias_or_name.lower(), self._source(node)) for node in nodes]
        inner = [relation for _, relation in sources]
        if where := select.args.get("where"):
            self.found.bounds += [v for each in conjuncts(where.this) if (v := self._value(each, sources)).written]
        columns = list(self._columns(select, sources))
        aggregates = [each.find(exp.AggFunc) for each in select.selects]
        totals = [bool(a and a.parent_select is select and not isinstance(a.parent, exp.Window)) for a in aggregates]
        if (is_grouped := bool(group) or any(totals)) and len(totals) == len(columns):
            pairs = zip(columns, select.selects, totals, strict=True)
            columns = [
                (name, value if is_total or node.find(exp.Window) or value.is_constant else _as_group(value))
                for (name, value), node, is_total in pairs
            ]
        if any(totals) and not all(each.is_grouped for each in inner):
            self.found.groupings.append([value for _, value in columns if value.output.is_group and value.written])
        is_summary = is_grouped or any(each.is_grouped for each in inner)
        # A total that is joined to finer rows is repeated on each, and so is a row that is joined by a range.
        repeats = any(map(_is_range_join, joins)) and is_grouped
        overlaps = repeats or bool(group and group.find(*_SUBTOTALS)) or any(each.overlaps for each in inner)
        if joins and not is_grouped:
            columns = _without_repeated_totals(columns, inner)
        is_top = self._is_top(select, [("", _Relation(columns)), *sources]) or any(each.is_top for each in inner)
        return _Relation(columns, [table for each in inner for table in each.tables], is_summary, overlaps, is_top)

    def _is_top(self, select: exp.Select, sources: _Sources) -> bool:
        if not (select.args.get("limit") and (order := select.args.get("order"))):
            return bool(select.args.get("limit"))
        first, columns = order.expressions[0].this, sources[0][1].columns
        is_place = first.is_int and 0 < int(first.name) <= len(columns)
        return (columns[int(first.name) - 1][1] if is_place else self._value(first, sources)).output.kind != "time"

    def _source(self, node: exp.Expr) -> _Relation:
        if isinstance(node, exp.Table) and (table := self._tables.get(id(node))):
            stored = [(each.name.lower(), self._stored(Origin(node, table, each))) for each in table.columns]
            return self._through_view(table, _Relation(stored, [table]))
        holder = (find_cte(node, self._schema.sql_dialect) if isinstance(node, exp.Table) else None) or node
        relation = self.query(holder.this) if isinstance(holder.this, exp.Query) else _Relation()
        names = [name.lower() for name in holder.alias_column_names] or [name for name, _ in relation.columns]
        return replace(relation, columns=[(n, value) for n, (_, value) in zip(names, relation.columns, strict=False)])

    def _through_view(self, view: Table, stored: _Relation) -> _Relation:
        try:
            reader = _Reader(view.definition, self._schema, self._visited) if view.definition else None
        except RecallError:
            return stored
        inner = reader.query(reader.found.tree) if reader else _Relation()
        if not inner.is_grouped or len(inner.columns) != len(stored.columns):
            return stored
        pairs = zip(stored.columns, inner.columns, strict=True)
        columns = [(name, replace(value, origins=frozenset(), written=None)) for (name, _), (_, value) in pairs]
        return replace(inner, columns=columns)

    def _stored(self, origin: Origin) -> Value:
        table, column = origin.table, origin.column
        output, origins = Output(stored_as=column.name), frozenset([origin])
        if column.kind == "time" or (column.kind == "text" and self._schema.sql_dialect.keeps_dates_as_text):
            written = exp.column(exp.Var(this=column.sql_name), (origin.node.args.get("alias") or origin.node).this)
            return Value(replace(output, kind="time") if column.kind == "time" else output, origins, written)
        keys = [table.primary_key, *(key.columns for key in table.foreign_keys)]
        return Value(replace(output, kind="key"), origins) if (column.name,) in keys else Value(output)

    def _columns(self, select: exp.Select, sources: _Sources) -> Iterator[tuple[str, Value]]:
        for node in select.selects:
            if node.is_star and not isinstance(node, exp.Query):
                fitting = (source for alias, source in sources if node.text("table").lower() in ("", alias))
                yield from (column for source in fitting for column in source.columns)
            else:
                yield node.alias_or_name.lower(), self._value(node.unalias(), sources)

    def _value(self, node: exp.Expr, sources: _Sources) -> Value:
        if isinstance(node, exp.Column):
            fitting = (source for alias, source in sources if node.table.lower() in ("", alias))
            named = (value for source in fitting for name, value in source.columns if name == node.name.lower())
            return next(named, Value())
        if isinstance(node, exp.Query):
            first = next((value for _, value in self.query(node).columns), Value())
            return Value(Output(first.output.kind, adds=False), is_ratio=first.is_ratio, factor=first.factor)
        if isinstance(node, exp.Window):
            shown = self._value(node.this.this, sources) if isinstance(node.this, exp.Lag | exp.Lead) else Value()
            return replace(shown, output=Output("key" if isinstance(node.this, _RANKS) else "aggregate", adds=False))
        if isinstance(node, exp.AggFunc) or (isinstance(node, exp.Anonymous) and node.name.lower() in _TOTALS):
            return self._aggregate(node, sources)
        if not node.find(exp.Column, exp.AggFunc, exp.Query, exp.Window):
            numbers = [float(each.name) for each in node.find_all(exp.Literal) if each.is_number]
            is_product = all(isinstance(each, exp.Mul) for each in node.find_all(exp.Binary))
            return Value(is_constant=True, factor=math.prod(numbers) if is_product else 1)
        parts = [(part, self._value(part, sources)) for part in _operands(node)]
        return _combined(node, parts)

    def _aggregate(self, call: exp.Expr, sources: _Sources) -> Value:
        argument = call.expressions[0] if isinstance(call, exp.Anonymous) and call.expressions else call.this
        is_distinct = isinstance(argument, exp.Distinct)
        argument = argument.expressions[0] if is_distinct else argument
        inner = self._value(argument, sources) if isinstance(argument, exp.Expr) else Value()
        if is_distinct:
            tables = [table for _, source in sources for table in source.tables]
            return Value(Output("aggregate", adds=isinstance(call, exp.Count) and _is_counted_once(inner, tables)))
        if isinstance(call, exp.Count | exp.CountIf):
            return Value(Output("aggregate", adds=True))
        adds = isinstance(call, exp.Sum | exp.Anonymous) and inner.output.adds is not False
        # The average of a test that gives 0 or 1 is a ratio.
        is_share = isinstance(call, exp.Avg) and isinstance(argument.unnest(), exp.Case | exp.If | exp.Predicate)
        return Value(Output("aggregate", adds=adds), is_ratio=inner.is_ratio or is_share, factor=inner.factor)


def _operands(node: exp.Expr) -> list[exp.Expr]:
    """Those that its value comes from. A test on a row's label or amount only chooses among them."""
    if isinstance(node, exp.Case):
        results = [*(each.args["true"] for each in node.args["ifs"]), node.args.get("default")]
        return [each for each in results if each]
    if isinstance(node, exp.If):
        return [each for each in (node.args["true"], node.args.get("false")) if each]
    return [node.this] if isinstance(node, _KEEP_MEANING) else list(node.iter_expressions())


def _combined(node: exp.Expr, parts: Sequence[tuple[exp.Expr, Value]]) -> Value:
    varying = [value for _, value in parts if not value.is_constant]
    if varying and all(value.written for value in varying) and not isinstance(node, exp.Case | exp.If):
        return _time(node, parts)
    if isinstance(node, _KEEP_MEANING) and varying:
        return varying[0]
    outputs = [value.output for value in varying]
    if any(each.kind == "time" for each in outputs) and all(each.kind == "time" for each in outputs):
        return Value(Output("time", grain=grain_of(node), pattern=pattern_of(node)))
    is_aggregate = any(each.kind == "aggregate" for each in outputs)
    output = Output("aggregate" if is_aggregate else "value")
    if isinstance(node, exp.Mul | exp.Div):
        (_, left), (_, right) = parts
        is_ratio = isinstance(node, exp.Div) and not right.is_constant
        factor = left.factor * right.factor if isinstance(node, exp.Mul) else left.factor / (right.factor or 1)
        adds = False if is_ratio else outputs[0].adds if len(outputs) == 1 else False if is_aggregate else None
        is_ratio = is_ratio or left.is_ratio or right.is_ratio
        return Value(
            replace(output, adds=False if is_ratio and is_aggregate else adds), is_ratio=is_ratio, factor=factor
        )
    if not isinstance(node, exp.Add | exp.Sub | exp.Coalesce | exp.Case | exp.If):
        return Value(replace(output, adds=False if is_aggregate else None))
    kinds = {each.adds for each in outputs}
    if len(varying) == 1 and isinstance(node, exp.Coalesce):
        return varying[0]
    has_offset = isinstance(node, exp.Add | exp.Sub) and len(varying) < len(parts) and is_aggregate
    adds = False if False in kinds or has_offset else True if kinds == {True} else None
    factors = {value.factor for value in varying}
    is_ratio = bool(varying) and all(value.is_ratio for value in varying)
    return Value(replace(output, adds=adds), is_ratio=is_ratio, factor=factors.pop() if len(factors) == 1 else 1)


def _time(node: exp.Expr, parts: Sequence[tuple[exp.Expr, Value]]) -> Value:
    """Of an expression on nothing but stored times."""
    times = [(part, value) for part, value in parts if not value.is_constant]
    first, origins = times[0][1], frozenset().union(*(value.origins for _, value in times))
    if isinstance(node, exp.Coalesce):
        return replace(first, origins=origins)
    if len(origins) > 1:
        return Value()
    copied = node.copy()
    for original, own in zip(list(node.iter_expressions()), list(copied.iter_expressions()), strict=True):
        if written := next((value.written for part, value in times if part is original), None):
            own.replace(exp.paren(written) if isinstance(written, exp.Binary) else written.copy())
    grain, pattern = grain_of(node), pattern_of(node)
    if isinstance(node, exp.Binary | exp.Concat | exp.DateDiff):
        return Value(Output(first.output.kind), origins, copied)
    is_coarser = first.output.grain and (not grain or (grain == "day" and not pattern))
    output = Output("time" if grain else first.output.kind, grain=grain, pattern=pattern)
    return Value(first.output if is_coarser or isinstance(node, _KEEP_MEANING) else output, origins, copied)


def _as_group(value: Value) -> Value:
    kind = "value" if value.output.kind == "aggregate" else value.output.kind
    return replace(value, output=replace(value.output, kind=kind, is_group=True, adds=False))


def _is_counted_once(key: Value, tables: Sequence[Table]) -> bool:
    """Whether it is the key of the table whose rows the joins give, so that it can fall in only one group."""
    origin = next(iter(key.origins), None)
    if origin is None or origin.table.primary_key != (origin.column.name,):
        return False
    referred = {each.table for table in tables for each in table.foreign_keys if each.table != table.sql_name}
    return [table.sql_name for table in tables if table.sql_name not in referred] == [origin.table.sql_name]


def _is_range_join(join: exp.Expr) -> bool:
    on = join.args.get("on")
    ranges = on.find_all(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between) if on else ()
    return any(len({column.table for column in each.find_all(exp.Column)}) > 1 for each in ranges)


def _without_repeated_totals(
    columns: Sequence[tuple[str, Value]], sources: Sequence[_Relation]
) -> list[tuple[str, Value]]:
    """A total that is joined to rows with more groups than its own is repeated on each of them."""
    groups = [sum(value.output.is_group for _, value in source.columns) for source in sources]
    coarse = [source for source, own in zip(sources, groups, strict=True) if source.is_grouped and own < max(groups)]
    repeated = {id(value) for source in coarse for _, value in source.columns}
    return [(n, replace(v, output=replace(v.output, adds=False)) if id(v) in repeated else v) for n, v in columns]


def _stacked(upper: _Relation, lower: _Relation) -> _Relation:
    """The rows of two summaries may be of different things, or one may be the other's total."""

    def either(one: Value, other: Value) -> Value:
        if one.is_constant or other.is_constant:
            return Value() if one.is_constant and other.is_constant else other if one.is_constant else one
        adds = one.output.adds if one.output.adds == other.output.adds else False
        return replace(one, output=replace(one.output, adds=adds), origins=one.origins | other.origins)

    columns = [
        (name, either(one, other)) for (name, one), (_, other) in zip(upper.columns, lower.columns, strict=False)
    ]
    is_grouped = upper.is_grouped or lower.is_grouped
    return _Relation(columns, (), is_grouped, is_grouped, upper.is_top or lower.is_top)
