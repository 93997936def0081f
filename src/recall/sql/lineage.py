"""Follows masked columns through a query, to refuse uses that their hashes would make silently wrong.

Secrecy does not rest on this: `masking` hides the values before any expression sees them.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum

import regex
from sqlglot import exp

from recall.core.errors import MaskedFilterError, RecallError
from recall.core.schema import Table
from recall.sql.lexer import refusal
from recall.sql.names import TableUse, alias_of, find_cte, fold_name, folded
from recall.sql.parse import Statement


class Taint(IntEnum):
    CLEAN = 0
    HASHED = 1
    """A masked value as it was read. It can be compared for equality with another."""
    TRANSFORMED = 2
    """Computed from a masked value. It can only be shown, as `***`."""


@dataclass(frozen=True)
class _Relation:
    columns: tuple[tuple[str, Taint], ...] = ()
    unlisted: Taint = Taint.CLEAN
    """The taint of columns whose names are not known, such as a table function's."""
    searched: Taint = Taint.CLEAN
    """The taint of a full-text table's hidden columns."""

    @property
    def taints(self) -> list[Taint]:
        return [taint for _, taint in self.columns]

    @property
    def worst(self) -> Taint:
        return max([self.unlisted, *self.taints])

    @property
    def unnamed(self) -> Taint:
        return max(self.unlisted, self.searched)

    def get(self, name: str) -> Taint | None:
        return max((taint for column, taint in self.columns if column == name), default=None)


_Scope = list[tuple[str, _Relation]]
_Scopes = tuple[_Scope, ...]
"""Innermost first."""

_EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In, exp.Is)
_CONDITIONS = (exp.Predicate, exp.Connector, exp.Not, exp.Where, exp.Having, exp.Ordered)
_ARITHMETIC = (exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Round)
_PASS_THROUGH = (exp.Alias, exp.Paren, exp.Coalesce, exp.Any, exp.All, exp.Tuple)


def trace_outputs(
    statement: Statement,
    uses: Sequence[TableUse],
    masked: Callable[[Table], Collection[str]],
    *,
    refuse_misuse: bool = False,
    taint: Taint = Taint.HASHED,
) -> list[Taint]:
    """The taint of each result column. `taint` is that of the masked columns themselves."""
    try:
        return _Tracer(statement, uses, masked, refuse_misuse, taint).query(statement.tree, ()).taints
    except RecursionError:
        raise refusal("it is too long a chain of operators to check", "Use IN (...) or WITH clauses.") from None


class _Tracer:
    def __init__(
        self,
        statement: Statement,
        uses: Sequence[TableUse],
        masked: Callable[[Table], Collection[str]],
        strict: bool,
        taint: Taint,
    ) -> None:
        self._dialect = statement.dialect
        self._tables = {id(use.node): use.table for use in uses}
        self._masked = masked
        self._strict = strict
        self._taint = taint
        self._ctes: dict[int, _Relation] = {}

    def query(self, node: exp.Expr, outer: _Scopes) -> _Relation:
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            self._check_constant(cte) if cte.args.get("scalar") else self._cte(cte, outer)
        if isinstance(node, exp.Select):
            return self._select(node, outer)
        if isinstance(node, exp.SetOperation):
            relation = self._set_operation(node, outer)
        elif isinstance(node, exp.Values):
            rows = [[self._value(cell, outer) for cell in row.expressions or [row]] for row in node.expressions]
            taints = map(max, zip(*rows, strict=False))
            relation = _Relation(tuple((f"column{index}", taint) for index, taint in enumerate(taints, 1)))
        else:
            relation = self._relation(node.this, outer)
        self._order(node, relation, outer)
        return relation

    def _check_constant(self, entry: exp.CTE) -> None:
        """ClickHouse's `WITH expression AS name` is not followed, so it may not name a masked column."""
        masked = {name.lower() for table in self._tables.values() for name in self._masked(table)}
        self._require(not any(column.name.lower() in masked for column in entry.find_all(exp.Column)), entry)

    def _cte(self, cte: exp.CTE, outer: _Scopes) -> _Relation:
        if id(cte) not in self._ctes:
            # A recursive entry can pass a value from column to column, so repeat until nothing changes.
            self._ctes[id(cte)] = _Relation()
            for _ in range(20):
                relation = self._renamed(self.query(cte.this, outer), cte)
                settled = relation == self._ctes[id(cte)]
                self._ctes[id(cte)] = relation
                if settled or not any(find_cte(table, self._dialect) is cte for table in cte.find_all(exp.Table)):
                    break
        return self._ctes[id(cte)]

    def _set_operation(self, node: exp.SetOperation, outer: _Scopes) -> _Relation:
        left, right = self.query(node.this, outer), self.query(node.expression, outer)
        others = right.taints + [right.unlisted] * len(left.columns)
        merged = []
        for (name, taint), other in zip(left.columns, others, strict=False):
            mixes = bool(right.columns) and taint != other
            if not isinstance(node, exp.Union):
                self._require(not mixes and taint < Taint.TRANSFORMED, node)
            elif node.args.get("distinct"):
                self._require(max(taint, other) < Taint.TRANSFORMED, node)
            merged.append((name, max(taint, other)))
        return _Relation(tuple(merged), max(left.unlisted, right.unlisted))

    def _select(self, select: exp.Select, outer: _Scopes) -> _Relation:
        scope: _Scope = []
        scopes = (scope, *outer)
        if select.args.get("from_"):
            self._add_source(select.args["from_"].this, scopes)
        merged = self._join(select, scopes)
        relation = _Relation(
            tuple(column for output in select.selects for column in self._outputs(output, scopes, merged)),
            max((source.unlisted for _, source in scope if select.is_star), default=Taint.CLEAN),
        )
        with_outputs = (scope, [("", relation)], *outer)
        for clause in (select.args.get("where"), select.args.get("having"), *(select.args.get("windows") or ())):
            if clause:
                self._value(clause, with_outputs)
        keys = list(select.args["group"].iter_expressions()) if select.args.get("group") else []
        if select.args.get("group") and select.args["group"].args.get("all"):
            keys += [output for output in select.selects if not output.find(exp.AggFunc)]
        if distinct := select.args.get("distinct"):
            keys += distinct.args["on"].expressions if distinct.args.get("on") else []
            self._require(bool(distinct.args.get("on")) or relation.worst < Taint.TRANSFORMED, distinct)
        for key in keys:
            self._require(self._key(key, relation, with_outputs) < Taint.TRANSFORMED, key)
        self._order(select, relation, scopes)
        return relation

    def _order(self, node: exp.Expr, relation: _Relation, scopes: _Scopes) -> None:
        keys = node.args["order"].expressions if node.args.get("order") else []
        # After the first key it only breaks ties, which matters only where a LIMIT keeps some of the tied rows.
        for ordered in keys if node.args.get("limit") or node.args.get("offset") else keys[:1]:
            self._require(not self._key(ordered.this, relation, ([("", relation)], *scopes)), ordered)

    def _key(self, key: exp.Expr, relation: _Relation, scopes: _Scopes) -> Taint:
        if isinstance(key, exp.Literal) and key.is_int and 0 < int(key.name) <= len(relation.columns):
            return relation.taints[int(key.name) - 1]
        return self._value(key, scopes)

    def _join(self, node: exp.Expr, scopes: _Scopes) -> list[str]:
        """Add the joined sources to the scope. Returns the columns that USING or NATURAL merges."""
        merged: list[str] = []
        for join in node.args.get("joins") or ():
            left = list(scopes[0])
            self._add_source(join.this, scopes)
            right = scopes[0][len(left) :]
            shared = [folded(name, self._dialect) for name in join.args.get("using") or ()]
            if join.method:
                shared = [name for _, source in right for name, _ in source.columns if _find(name, left) is not None]
            for name in shared:
                self._require(_find(name, left) == _find(name, right) != Taint.TRANSFORMED, join)
            merged += shared
            if join.args.get("on"):
                self._require(not self._value(join.args["on"], scopes), join.args["on"])
        return merged

    def _add_source(self, node: exp.Expr, scopes: _Scopes) -> None:
        node = node.this if isinstance(node, exp.Final) else node
        is_bracketed_join = isinstance(node, exp.Subquery) and not isinstance(node.unnest(), exp.Query | exp.Values)
        if is_bracketed_join and not node.alias:
            self._add_source(node.this, scopes)
        else:
            scopes[0].append((alias_of(node, self._dialect), self._renamed(self._relation(node, scopes), node)))
        for pivot in node.args.get("pivots") or ():
            self._check_pivot(pivot, scopes)
        self._join(node, scopes)

    def _check_pivot(self, pivot: exp.Expr, scopes: _Scopes) -> None:
        """A masked column may only label its rows, since the result's columns are not known by position."""
        parts = [part for part in pivot.iter_expressions() if part.arg_key in ("expressions", "using", "fields")]
        is_derived = any(source.worst is Taint.TRANSFORMED for _, source in scopes[0])
        self._require(not (is_derived or self._worst(parts, scopes)), pivot)

    def _relation(self, node: exp.Expr, scopes: _Scopes) -> _Relation:
        if table := self._tables.get(id(node)):
            masked = self._masked(table)
            columns = tuple(
                (fold_name(c.name, self._dialect), Taint(self._taint * (c.name in masked))) for c in table.columns
            )
            return _Relation(columns, searched=Taint(bool(masked and table.search_columns)))
        if isinstance(node, exp.Pivot):
            source: _Scope = []
            self._add_source(node.this, (source, *scopes))
            self._check_pivot(node, (source, *scopes))
            return _Relation(tuple(column for _, relation in source for column in relation.columns))
        if isinstance(node, exp.Table) and (cte := find_cte(node, self._dialect)):
            return self._cte(cte, scopes[1:])
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table):
            joined: _Scope = []
            self._add_source(node.this, (joined, *scopes))
            return _Relation(tuple(column for _, source in joined for column in source.columns))
        if isinstance(node, exp.Lateral) and isinstance(node.this, exp.Query):
            return self.query(node.this, scopes)
        if isinstance(node, exp.Query | exp.Values):
            return self.query(node, scopes)
        arguments = (child for child in node.iter_expressions() if child.arg_key != "joins")
        return _Relation(unlisted=self._computed(arguments, scopes))

    def _renamed(self, relation: _Relation, node: exp.Expr) -> _Relation:
        alias = node.args.get("alias")
        names = [folded(name, self._dialect) for name in alias.columns] if isinstance(alias, exp.TableAlias) else []
        taints = relation.taints + [relation.unlisted] * len(names)
        return replace(relation, columns=(*zip(names, taints, strict=False), *relation.columns[len(names) :]))

    def _outputs(self, output: exp.Expr, scopes: _Scopes, merged: Sequence[str]) -> Iterator[tuple[str, Taint]]:
        if isinstance(output, exp.Star):
            columns = _star_columns(scopes[0], merged, merged_first=self._dialect.lists_using_columns_first)
            yield from self._chosen(output, columns)
        elif (several := output.find(exp.Columns)) and several.parent_select is output.parent_select:
            taint, is_bare = self._value(output, scopes), several is output.unalias()
            yield from ((name, own if is_bare else taint) for name, own in self._matched(several, scopes))
        elif isinstance(output, exp.Column) and output.is_star:
            yield from _source(folded(output.args.get("table"), self._dialect), scopes).columns
        else:
            named = output.args.get("alias") if isinstance(output, exp.Alias) else output.find(exp.Identifier)
            is_named = isinstance(output, exp.Alias | exp.Column | exp.Cast | exp.Paren)
            name = folded(named, self._dialect) if is_named else output.key
            yield name, self._value(output, scopes)

    def _chosen(self, star: exp.Expr, columns: Iterable[tuple[str, Taint]]) -> list[tuple[str, Taint]]:
        left_out = {fold_name(column.name, self._dialect) for column in star.args.get("except_") or ()}
        return [column for column in columns if column[0] not in left_out]

    def _matched(self, several: exp.Columns, scopes: _Scopes) -> list[tuple[str, Taint]]:
        """What DuckDB's COLUMNS(...) stands for. A lambda is taken to match every column."""
        columns, picker = [column for _, source in scopes[0] for column in source.columns], several.this
        if isinstance(picker, exp.Array) and all(item.is_string for item in picker.expressions):
            return [column for column in columns if column[0] in {item.name.lower() for item in picker.expressions}]
        with suppress(regex.error, TimeoutError):
            if picker.is_string:
                return [column for column in columns if regex.search(f"(?i){picker.name}", column[0], timeout=0.01)]
        return self._chosen(picker, columns)

    def _value(self, node: exp.Expr, scopes: _Scopes) -> Taint:
        children = list(node.iter_expressions())
        match node:
            case exp.Column():
                return self._column(node, scopes)
            case exp.Columns():
                return max((taint for _, taint in self._matched(node, scopes)), default=Taint.CLEAN)
            case exp.Star():
                return _transformed(max((source.worst for _, source in scopes[0]), default=Taint.CLEAN))
            case exp.Query() | exp.Values():
                return self.query(node, scopes).worst
            case exp.Exists():
                self.query(node.this, scopes)
            case exp.Count():
                counted = node.this.expressions if isinstance(node.this, exp.Distinct) else children
                self._require(self._worst((c for c in counted if not c.is_star), scopes) < Taint.TRANSFORMED, node)
            case exp.Window():
                self._require(self._worst(node.args.get("partition_by") or (), scopes) < Taint.TRANSFORMED, node)
                return self._worst((child for child in children if child.arg_key != "partition_by"), scopes)
            case exp.If() | exp.Case():
                self._require(not (node.this and self._value(node.this, scopes)), node)
                return self._worst((child for child in children if child.arg_key != "this"), scopes)
            case _ if isinstance(node, _EQUALITIES):
                sides = {self._value(child, scopes) for child in children if not _is_blank(child)}
                self._require(len(sides) <= 1 and Taint.TRANSFORMED not in sides, node)
            case _ if isinstance(node, _PASS_THROUGH):
                return self._worst(children, scopes)
            case _ if isinstance(node, _CONDITIONS + _ARITHMETIC):
                self._require(not self._worst(children, scopes), node)
            case _:
                return self._computed(children, scopes)
        return Taint.CLEAN

    def _column(self, node: exp.Column, scopes: _Scopes) -> Taint:
        name, qualifier = folded(node.this, self._dialect), folded(node.args.get("table"), self._dialect)
        if qualifier:
            source = _source(qualifier, scopes)
            taint = source.get(name)
            is_whole_row = node.is_star or name in ("to_json", "to_jsonb", "row_to_json", "text")
            return taint if taint is not None else _transformed(source.worst if is_whole_row else source.unnamed)
        for scope in scopes:
            if (taint := _find(name, scope)) is not None:
                return taint
        unlisted = (source.unnamed for scope in scopes for _, source in scope)
        return _transformed(max([_source(name, scopes).worst, *unlisted]))

    def _worst(self, nodes: Iterable[exp.Expr], scopes: _Scopes) -> Taint:
        return max((self._value(node, scopes) for node in nodes), default=Taint.CLEAN)

    def _computed(self, arguments: Iterable[exp.Expr], scopes: _Scopes) -> Taint:
        return _transformed(self._worst(arguments, scopes))

    def _require(self, is_right: bool, node: exp.Expr) -> None:
        if self._strict and not is_right:
            column = node.find(exp.Column)
            where = f" (at {column.name})" if column else ""
            # A query can be sorted some other way and still answer its question.
            raise (RecallError if isinstance(node, exp.Ordered) else MaskedFilterError)(
                "refused",
                f"The query was refused: it filters, sorts or computes on a masked column{where}.",
                "Masked columns can be shown, counted, grouped, joined to each other and tested for NULL. "
                "Use another column, or list this one in the unmask_columns setting.",
            )


def _transformed(taint: Taint) -> Taint:
    return Taint.TRANSFORMED if taint else Taint.CLEAN


def _is_blank(node: exp.Expr) -> bool:
    return isinstance(node, exp.Null) or (node.is_string and node.name == "")


def _find(name: str, scope: _Scope) -> Taint | None:
    return max((taint for _, source in scope if (taint := source.get(name)) is not None), default=None)


def _source(name: str, scopes: _Scopes) -> _Relation:
    return next((source for scope in scopes for alias, source in scope if alias == name), _Relation())


def _star_columns(scope: _Scope, merged: Sequence[str], *, merged_first: bool) -> list[tuple[str, Taint]]:
    columns: list[tuple[str, Taint]] = []
    for _, source in scope:
        seen = {name for name, _ in columns if name in merged}
        columns += [column for column in source.columns if column[0] not in seen]
    return sorted(columns, key=lambda column: column[0] not in merged) if merged_first else columns
