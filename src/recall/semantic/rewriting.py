"""Rewrites a query for a changed definition, where that takes no judgement: other filters, or another aggregate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from recall.core.metrics import Meaning
from recall.semantic.agreement import Comparison
from recall.semantic.arithmetic import bindings, scale, through_a_join
from recall.semantic.totals import Total, aggregate_of, read_totals, stored_column
from recall.sql.logic import conjuncts, implies
from recall.sql.names import known_table_uses
from recall.sql.parse import parse


class _NotMechanicalError(Exception):
    pass


@dataclass(frozen=True)
class _Edit:
    total: Total
    wanted: Total
    kept: Sequence[exp.Expr]
    """The conditions that the total keeps."""

    @property
    def added(self) -> list[exp.Expr]:
        return [each for each in self.wanted.conditions if not implies(self.kept, each)]


def rewritten(query: Comparison, old: Meaning | None, now: Meaning) -> str:
    """Empty if it cannot be done."""
    edits = _edits(query, old, now)
    try:
        return _Rewriter(query).apply(edits) if edits else ""
    except _NotMechanicalError:
        return ""


def _edits(query: Comparison, old: Meaning | None, now: Meaning) -> list[_Edit]:
    before, after = (read_totals(each.sql, query.catalog.schema) for each in (old or now, now))
    if not (after.is_plain and before.outputs and before.outputs[-1][1] == after.outputs[-1][1]):
        return []
    found = bindings(query.reading, before, in_any_unit=True)
    if not found and bindings(after, before, whole=True):
        found = [through_a_join(query.reading, before)]
    following = [each for each in found if all(implies(t.conditions, c) for t, was in each for c in was.conditions)]
    edits = []
    for total, was in (pair for binding in (following if old else found[:1]) for pair in binding):
        is_own = was in before.totals
        wanted = (
            after.totals[before.totals.index(was)] if is_own else replace(was, conditions=after.totals[0].conditions)
        )
        # A condition goes if the old definition brought it, or, with none to go by, if it is on the same columns.
        ruled = {column for each in wanted.conditions for column in each.find_all(exp.Column)}
        gone = [
            each
            for each in query.extras(total, wanted)
            if (implies(was.conditions, each) if old else ruled.issuperset(each.find_all(exp.Column)))
        ]
        gone += [each for each in total.conditions if each in was.conditions and each not in wanted.conditions]
        if not scale(total, wanted) and (scale(total, was) != 1 or wanted.table != total.table):
            return []
        edits.append(_Edit(total, wanted, [each for each in total.conditions if each not in gone]))
    return edits


class _Rewriter:
    def __init__(self, query: Comparison) -> None:
        self._query, self._schema = query, query.catalog.schema
        statement = parse(query.sql, self._schema.sql_dialect)
        self._uses = known_table_uses(statement, self._schema)
        self._tree = statement.tree.copy()
        self._copies = {id(node): copy for node, copy in zip(statement.tree.walk(), self._tree.walk(), strict=True)}

    def apply(self, edits: Sequence[_Edit]) -> str:
        for select in {id(each.total.node.parent_select): each.total.node.parent_select for each in edits}.values():
            if select is None:
                raise _NotMechanicalError
            self._change(select, [each for each in edits if each.total.node.parent_select is select])
        return self._tree.sql(self._schema.dialect, pretty="\n" in self._query.sql, normalize_functions="lower")

    def _change(self, select: exp.Select, edits: Sequence[_Edit]) -> None:
        where, written = select.args.get("where"), self._query.reading.written
        parts = conjuncts(where.this) if where else []
        own = (node for node in select.walk() if aggregate_of(node) and node.parent_select is select)
        calls: list[exp.Expr] = [node.parent if isinstance(node.parent, exp.Filter) else node for node in own]
        # The WHERE clause may only change if no other number in the SELECT rests on it.
        is_alone = all(any(call == each.total.node for each in edits) for call in calls)
        dropped = [part for part in parts if all(written[id(part)] not in each.kept for each in edits)]
        dropped = [part for part in dropped if written[id(part)] in edits[0].total.conditions]
        if dropped and not is_alone:
            raise _NotMechanicalError
        common = [each for each in edits[0].added if is_alone and all(each in other.added for other in edits)]
        if dropped or common:
            kept = [self._copies[id(part)] for part in parts if part not in dropped]
            tests = [*kept, *(self._local(each, select) for each in common)]
            self._copies[id(select)].set("where", exp.Where(this=exp.and_(*tests)) if tests else None)
        for edit in edits:
            outside = [*common, *(written[id(part)] for part in parts)]
            inside = [each for each in (*edit.kept, *edit.added) if each not in outside]
            had = [each for each in edit.total.conditions if each not in outside]
            if inside != had or not scale(edit.total, edit.wanted):
                for call in (call for call in calls if call == edit.total.node):
                    self._copies[id(call)].replace(self._call(edit, inside, select))

    def _call(self, edit: _Edit, conditions: Sequence[exp.Expr], select: exp.Select) -> exp.Expr:
        like = edit.total if scale(edit.total, edit.wanted) else edit.wanted
        value = self._local(like.value, select) if like.value else exp.Literal.number(1) if conditions else exp.Star()
        if conditions:
            value = exp.case().when(exp.and_(*(self._local(each, select) for each in conditions)), value)
        return exp.func(like.function, exp.Distinct(expressions=[value]) if like.is_distinct else value)

    def _local(self, node: exp.Expr, select: exp.Select) -> exp.Expr:
        """With its columns as this SELECT knows them."""
        uses = [use for use in self._uses if use.node.parent_select is select]

        def named(each: exp.Expr) -> exp.Expr:
            if isinstance(each, exp.Anonymous) and each.name == "rows":
                raise _NotMechanicalError
            if not isinstance(each, exp.Column):
                return each
            found = stored_column(each.name, self._schema)
            owners = [use for use in uses if found and use.table.sql_name == found[0].sql_name]
            if not found or len(owners) != 1:
                raise _NotMechanicalError
            alias = (owners[0].node.args.get("alias") or owners[0].node).this.sql(self._schema.dialect)
            return exp.var(f"{alias}.{found[1].sql_name}" if select.args.get("joins") else found[1].sql_name)

        return node.transform(named)
