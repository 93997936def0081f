"""Names that are misspelt, ambiguous, or looked for in the wrong table."""

from collections.abc import Sequence
from typing import TypeVar

from sqlglot import exp

from recall.core.schema import Column, Table
from recall.core.words import name_words, stem
from recall.sql.autofix.draft import Draft, columns_of, read_by
from recall.sql.autofix.joins import join_along, path_to
from recall.sql.names import find_cte, fold_name, folded

Named = TypeVar("Named", Table, Column)


def _alike(name: str, known: Sequence[Named]) -> list[Named]:
    """The same words, whatever their number, case and spacing. A mere likeness may be another thing altogether."""

    def plain(text: str) -> str:
        return "".join(stem(word) for word in name_words(text))

    return [each for each in known if plain(each.name) == plain(name)]


def misspelt_tables(draft: Draft) -> None:
    dialect = draft.schema.sql_dialect
    for node in list(draft.tree.find_all(exp.Table)):
        if not isinstance(node.this, exp.Identifier) or find_cte(node, dialect):
            continue
        table = draft.table(node)
        is_reached = table and (node.db or table.namespace in draft.schema.search_path)
        if table and is_reached and fold_name(table.name, dialect) == folded(node.this, dialect):
            continue
        if len(meant := [table] if table else _alike(node.name, draft.schema.tables)) == 1:
            right = exp.to_table(meant[0].sql_name, dialect=dialect.name)
            for column in draft.tree.find_all(exp.Column):
                if not node.alias and column.table.lower() == node.name.lower():
                    column.set("table", right.this.copy())
            right.set("alias", node.args.get("alias"))
            node.replace(right)
            draft.fixes.append("a misspelt table")


def stray_subqueries(select: exp.Select, draft: Draft) -> None:
    """`x IN (SELECT x FROM b)` where the outer table has no x: what links the two tables is meant."""
    for column in filter(draft.is_unknown, columns_of(select, select)):
        test = column.parent
        other = (test.args.get("query") or test.args.get("expression")) if isinstance(test, exp.In | exp.EQ) else None
        inner = other.this if isinstance(other, exp.Subquery) else None
        if not isinstance(inner, exp.Select) or inner.args.get("limit") or inner.args.get("group") or not inner.selects:
            continue
        outer_tables, inner_tables = draft.sources(select), draft.sources(inner)
        if not isinstance(inner.selects[0], exp.Column) or not (
            path := path_to(list(outer_tables.values()), list(inner_tables.values()), draft)
        ):
            continue
        join_along(path[:-1], inner, draft)
        last, (inside, outside) = path[-1], path[-1].pairs[0]
        inner.set("expressions", [draft.column(inner, _name_of(last.start, inner, draft), inside)])
        assert test is not None
        test.replace(exp.In(this=draft.column(select, _name_of(last.end, select, draft), outside), query=other))
        draft.fixes.append("a subquery that is linked by no key")


def _name_of(table: Table, select: exp.Select, draft: Draft) -> str:
    return next(name for name, each in draft.sources(select).items() if each is table)


def unknown_columns(select: exp.Select, draft: Draft) -> None:
    for node in columns_of(select, select):
        if draft.is_unknown(node) and (fault := _rehome(node, select, draft)):
            draft.fixes.append(fault)


def _rehome(node: exp.Column, select: exp.Select, draft: Draft) -> str:
    sources = draft.sources(select)
    own = {name: table for name, table in sources.items() if node.table.lower() == name}
    for tables, is_exact in ((sources, True), (own or sources, False)):
        found = [
            (name, column)
            for name, table in tables.items()
            for column in (filter(None, [table.column(node.name)]) if is_exact else _alike(node.name, table.columns))
            if not _would_meet_itself(node, name, column, draft)
        ]
        if len(found) == 1 or (found and _are_equated(node.name, [name for name, _ in found], select)):
            node.replace(draft.column(select, *found[0]))
            return "a column in the wrong table" if is_exact else "a misspelt column"
    owners = [table for table in draft.schema.tables if table.column(node.name) and table not in sources.values()]
    owners = [table for table in owners if table.name.lower() == node.table.lower()] or owners
    if path := path_to(owners, list(sources.values()), draft):
        join_along(path, select, draft)
        column = path[-1].end.column(node.name)
        assert column is not None
        node.replace(draft.column(select, read_by(select)[-1].alias_or_name.lower(), column))
        return "a column of a table that was not joined"
    compared = isinstance(node.parent, exp.EQ | exp.NEQ | exp.Like | exp.In) and node.arg_key != "this"
    if compared and node.this.quoted and not (owners or node.table):
        node.replace(exp.Literal.string(node.name))
        return "text in double quotes"
    return ""


def _would_meet_itself(node: exp.Column, source: str, column: Column, draft: Draft) -> bool:
    """`a.id = a.id` runs, and pairs every row with every other. The error is the better outcome."""
    pair = node.parent
    if not isinstance(pair, exp.Binary):
        return False
    links_tables = isinstance(pair, exp.EQ) and isinstance(pair.find_ancestor(exp.Join, exp.Select), exp.Join)
    others = draft.holders(pair.right if pair.left is node else pair.left)
    return any(name == source and (links_tables or other is column) for name, _, other in others)


def unclear_columns(select: exp.Select, draft: Draft, first_tables: Sequence[str]) -> None:
    """`first_tables` are those that the model itself named: a join that was added must not take their columns."""
    outputs, dialect = {output.alias.lower() for output in select.expressions}, draft.schema.sql_dialect
    for node in columns_of(select, select):
        holders = draft.holders(node)
        is_output = not node.table and node.name.lower() in outputs and node.find_ancestor(exp.Order, exp.Group)
        if not holders or is_output or holders[0][0] not in draft.sources(select):
            continue
        names, is_joined_by_name = [name for name, _, _ in holders], select.find(exp.Join) and _joins_by_name(select)
        is_settled = len(set(names) & set(first_tables)) == 1 or _are_equated(node.name, names, select)
        if len(holders) > 1 and is_settled and not is_joined_by_name:
            name, _, column = next((each for each in holders if each[0] in first_tables), holders[0])
            node.replace(draft.column(select, name, column))
            draft.fixes.append("an ambiguous column")
        elif len(holders) == 1 and fold_name(holders[0][2].name, dialect) != folded(node.this, dialect):
            node.set("this", draft.name(holders[0][2].sql_name))
            draft.fixes.append("a misspelt column")


def _joins_by_name(select: exp.Select) -> bool:
    return any(join.args.get("using") or join.method for join in select.args.get("joins") or ())


def _are_equated(column: str, sources: Sequence[str], select: exp.Select) -> bool:
    sides = (
        side for test in select.find_all(exp.EQ) for side in (test.this, test.expression) if _is_pair(test, column)
    )
    return set(sources) <= {side.table.lower() for side in sides}


def _is_pair(test: exp.EQ, column: str) -> bool:
    return all(isinstance(side, exp.Column) and side.name.lower() == column.lower() for side in test.iter_expressions())
