"""Reads which aggregates a query takes, over which rows, whatever its aliases, subqueries and WITH entries.

In all that it gives, a column is one name, `table.column`, and an aggregate is a placeholder with its total's number.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.schema import Column, Schema, Table
from recall.sql.logic import conjuncts
from recall.sql.names import find_cte, known_table_uses
from recall.sql.parse import parse

_MOST_SELECTS = 300
_UNKNOWN = "?"
_OTHER_NAMES = {"total": "sum", "fsum": "sum", "countif": "sum", "mean": "avg", "favg": "avg"}


@dataclass(frozen=True)
class Total:
    function: str
    is_distinct: bool
    value: exp.Expr | None
    """None counts rows."""
    table: str
    conditions: tuple[exp.Expr, ...]
    tables: frozenset[str]
    """All that its rows are joined from."""
    node: exp.Expr = field(compare=False)
    """Where the query writes it."""


@dataclass
class Reading:
    totals: list[Total] = field(default_factory=list)
    outputs: list[tuple[str, exp.Expr]] = field(default_factory=list)
    """Each named expression, at any level. The result's own come last."""
    grouped: set[str] = field(default_factory=set)
    is_plain: bool = True
    """Whether it gives one row, of arithmetic on its totals."""
    written: dict[int, exp.Expr] = field(default_factory=dict)
    """How each part of a WHERE clause reads, by the id of its node."""


@dataclass(frozen=True)
class _Relation:
    columns: Sequence[tuple[str, exp.Expr]] = ()
    conditions: Sequence[exp.Expr] = ()
    tables: Sequence[Table] = ()

    def get(self, name: str) -> exp.Expr | None:
        return next((value for own, value in self.columns if own == name), None)


_Sources = Sequence[tuple[str, _Relation]]


def read_totals(sql: str, schema: Schema) -> Reading:
    """Empty for SQL that cannot be read."""
    try:
        reader = _Reader(sql, schema)
        reader.query(reader.tree)
    except (RecallError, RecursionError):
        return Reading(is_plain=False)
    return reader.reading


def aggregate_of(node: exp.Expr) -> str:
    """The standard name of the aggregate function that it calls, or nothing."""
    if isinstance(node, exp.Anonymous):
        return _OTHER_NAMES.get(node.name.lower(), "") if node.expressions else ""
    return _OTHER_NAMES.get(node.key, node.key) if isinstance(node, exp.AggFunc) else ""


def column_names(*nodes: exp.Expr | None) -> set[str]:
    return {column.name for node in nodes if node for column in node.find_all(exp.Column)} - {_UNKNOWN}


def places(node: exp.Expr) -> list[int]:
    """The numbers of the totals in an expression."""
    return list(dict.fromkeys(int(each.name) for each in node.find_all(exp.Placeholder) if each.name.isdigit()))


def stored_column(name: str, schema: Schema) -> tuple[Table, Column] | None:
    table = next(
        filter(None, (schema.table(name[:end]) for end in range(len(name), 0, -1) if name[end:][:1] == ".")), None
    )
    column = table.column(name[len(table.sql_name) + 1 :]) if table else None
    return (table, column) if table and column else None


class _Reader:
    def __init__(self, sql: str, schema: Schema) -> None:
        statement = parse(sql, schema.sql_dialect)
        self.tree, self.reading = statement.tree, Reading()
        self._schema = schema
        self._tables = {id(use.node): use.table for use in known_table_uses(statement, schema)}
        self._open: list[exp.Expr] = []
        self._selects = 0

    def query(self, node: exp.Expr) -> _Relation:
        self._selects += 1
        if self._selects > _MOST_SELECTS or any(node is each for each in self._open):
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
        totals, first = self.reading.totals, len(self.reading.totals)
        joins = select.args.get("joins") or []
        nodes = [each.this for each in (select.args.get("from_"), *joins) if each]
        sources = [(node.alias_or_name.lower(), self._source(node)) for node in nodes]
        inner = range(first, len(totals))
        own = list(self._conditions(select, sources))
        # A condition on a subquery's groups also narrows the totals that were taken inside it.
        for place in inner:
            totals[place] = replace(totals[place], conditions=(*totals[place].conditions, *own))
        rows = _Relation(
            (),
            [*(each for _, source in sources for each in source.conditions), *own],
            [table for _, source in sources for table in source.tables],
        )
        columns = [column for output in select.selects for column in self._outputs(output, sources, rows)]
        self.reading.outputs += [(name, value) for name, value in columns if places(value)]
        named = [*sources, ("", _Relation(columns))]
        for clause in filter(None, map(select.args.get, ("having", "qualify", "order"))):
            self._flat(clause, named, rows)
        if group := select.args.get("group"):
            keys = [value for _, value in columns if not places(value)] if group.args.get("all") else []
            for key in group.iter_expressions():
                is_place = key.is_int and 0 < int(key.name) <= len(columns)
                keys.append(columns[int(key.name) - 1][1] if is_place else self._flat(key, named, rows))
            self.reading.grouped |= column_names(*keys)
        self.reading.is_plain &= not (group or select.find(exp.Window))
        is_summary = any(places(value) for _, value in columns)
        return _Relation(columns) if is_summary else replace(rows, columns=columns)

    def _source(self, node: exp.Expr) -> _Relation:
        if table := self._tables.get(id(node)):
            columns = [(each.name.lower(), _named(f"{table.sql_name}.{each.name}")) for each in table.columns]
            return _Relation(columns, (), [table])
        holder = (find_cte(node, self._schema.sql_dialect) if isinstance(node, exp.Table) else None) or node
        relation = self.query(holder.this) if isinstance(holder.this, exp.Query) else _Relation()
        renamed = zip(map(str.lower, holder.alias_column_names), (value for _, value in relation.columns), strict=False)
        return replace(relation, columns=list(renamed) or relation.columns)

    def _conditions(self, select: exp.Select, sources: _Sources) -> Iterator[exp.Expr]:
        where = select.args.get("where")
        written = [(part, "") for part in (conjuncts(where.this) if where else ())]
        for join in select.args.get("joins") or ():
            # An outer join's condition removes no rows from the side that it keeps.
            only = join.this.alias_or_name.lower() if join.side else ""
            written += [(part, only) for part in (conjuncts(join.args["on"]) if join.args.get("on") else ())]
        for part, only in written:
            flat = self.reading.written[id(part)] = self._flat(part, sources, _Relation())
            is_join = isinstance(flat, exp.EQ) and all(isinstance(side, exp.Column) for side in flat.iter_expressions())
            is_kept_side = only and any(each.table.lower() not in ("", only) for each in part.find_all(exp.Column))
            if not (is_join or is_kept_side or places(flat)):
                yield flat

    def _outputs(self, output: exp.Expr, sources: _Sources, rows: _Relation) -> Iterator[tuple[str, exp.Expr]]:
        if output.is_star and not isinstance(output, exp.Query):
            wanted = output.text("table").lower()
            yield from (column for alias, source in sources if wanted in ("", alias) for column in source.columns)
        else:
            yield output.alias_or_name.lower(), self._flat(output.unalias(), sources, rows)

    def _flat(self, node: exp.Expr, sources: _Sources, rows: _Relation) -> exp.Expr:
        if isinstance(node, exp.Column):
            fitting = (source for alias, source in sources if node.table.lower() in ("", alias))
            found = next(filter(None, (source.get(node.name.lower()) for source in fitting)), None)
            return (
                _named(_UNKNOWN)
                if found is None
                else exp.paren(found)
                if isinstance(found, exp.Binary)
                else found.copy()
            )
        if isinstance(node, exp.Query):
            inner = self.query(node)
            if inner.columns and places(inner.columns[0][1]):
                return exp.paren(inner.columns[0][1])
            return exp.Anonymous(
                this="rows",
                expressions=[each.copy() for each in (*(v for _, v in inner.columns[:1]), *inner.conditions)],
            )
        if (aggregate_of(node) or isinstance(node, exp.Filter)) and node.this:
            return self._total(node, sources, rows)
        parts = {
            key: [self._part(item, sources, rows) for item in value]
            if isinstance(value, list)
            else self._part(value, sources, rows)
            for key, value in node.args.items()
        }
        return type(node)(**parts)

    def _part(self, value: object, sources: _Sources, rows: _Relation) -> object:
        return self._flat(value, sources, rows) if isinstance(value, exp.Expr) else value

    def _total(self, node: exp.Expr, sources: _Sources, rows: _Relation) -> exp.Expr:
        call = node.this if isinstance(node, exp.Filter) else node
        guards = conjuncts(self._flat(node.expression.this, sources, rows)) if call is not node else []
        function = aggregate_of(call) or call.key
        argument = next(iter(call.expressions), None) if isinstance(call, exp.Anonymous) else call.this
        if is_distinct := isinstance(argument, exp.Distinct):
            argument = argument.expressions[0]
        value = None if argument is None or argument.is_star else self._flat(argument, sources, rows)
        if value and places(value):  # A total of totals.
            return value if function in ("sum", "max", "min") else exp.Anonymous(this=function, expressions=[value])
        function, value, tests = _unguarded(function, value)
        table = _finest(rows.tables, column_names(value), self._schema)
        if function == "count" and isinstance(value, exp.Column) and (found := stored_column(value.name, self._schema)):
            is_key = found[0].primary_key == (found[1].name,)
            if is_key or not is_distinct:
                tests += [] if is_key or not found[1].nullable else [exp.not_(value.is_(exp.null()))]
                value, is_distinct = None, False
        conditions = [each for each in (*rows.conditions, *guards, *tests) if not self._always_holds(each)]
        tables = frozenset(each.sql_name for each in rows.tables)
        total = Total(function, is_distinct, value, table, tuple(conditions), tables, node)
        if total not in self.reading.totals:
            self.reading.totals.append(total)
        return exp.Placeholder(this=str(self.reading.totals.index(total)))

    def _always_holds(self, condition: exp.Expr) -> bool:
        """MetricFlow counts rows by testing that their key is not null."""
        test = condition.this.unnest() if isinstance(condition, exp.Not) else condition
        is_not_null = isinstance(test, exp.Is) and (test is not condition) != bool(test.args.get("negate"))
        found = stored_column(test.this.name, self._schema) if is_not_null and test.expression == exp.null() else None
        return bool(found and (found[0].primary_key == (found[1].name,) or not found[1].nullable))


def _named(name: str) -> exp.Column:
    return exp.Column(this=exp.Identifier(this=name, quoted=True))


def _stacked(upper: _Relation, lower: _Relation) -> _Relation:
    """A column of a union is known if the branches agree on it, or one leaves it empty."""

    def either(one: exp.Expr, other: exp.Expr) -> exp.Expr:
        return other if one == exp.null() else one if other in (one, exp.null()) else _named(_UNKNOWN)

    pairs = zip(upper.columns, lower.columns, strict=False)
    shared = [each for each in upper.conditions if each in lower.conditions]
    return _Relation([(name, either(one, other)) for (name, one), (_, other) in pairs], shared, upper.tables)


def _unguarded(function: str, value: exp.Expr | None) -> tuple[str, exp.Expr | None, list[exp.Expr]]:
    """Takes the test out of `sum(CASE WHEN test THEN x END)`, and reads a sum of ones as a count."""
    value = value and value.unnest()
    branches = value.args["ifs"] if isinstance(value, exp.Case) else [value] if isinstance(value, exp.If) else []
    if value and len(branches) == 1:
        test, then = branches[0].this, branches[0].args["true"]
        test = value.this.eq(test) if isinstance(value, exp.Case) and value.this else test
        otherwise = value.args.get("default") or value.args.get("false") or exp.null()
        for kept, dropped, condition in ((then, otherwise, test), (otherwise, then, exp.not_(test))):
            if dropped == exp.null() or (function == "sum" and dropped.is_number and not dropped.to_py()):
                function, value, tests = _unguarded(function, kept)
                return function, value, [*conjuncts(condition), *tests]
    if (
        value
        and function == "sum"
        and isinstance(test := value.this.unnest() if isinstance(value, exp.Cast) else value, exp.Predicate)
    ):
        return "count", None, [test]
    if value and value.is_number and (function == "count" or (function == "sum" and value.to_py() == 1)):
        return "count", None, []
    return function, value, []


def _finest(tables: Sequence[Table], columns: set[str], schema: Schema) -> str:
    """The table whose rows are aggregated: of those that give the value, the one that no other refers to."""
    own = [found[0] for name in sorted(columns) if (found := stored_column(name, schema))] or tables
    referred = {key.table for table in own for key in table.foreign_keys if key.table != table.sql_name}
    return next((table.sql_name for table in own if table.sql_name not in referred), "")
