"""Whether a query keeps to a note's check. It needs no schema, so a memory can be corrected without its database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.errors import RecallError
from recall.sql.dialects import postgres, sqlite
from recall.sql.logic import conjuncts, exclude_each_other, implies
from recall.sql.names import ancestors, find_cte
from recall.sql.parse import Statement, parse

_MOST_LEVELS = 10

Columns = Mapping[str, str]
"""The checked table's columns, by the names that they have at some level of a query."""


def same_table(one: str, other: str) -> bool:
    """Whether two spellings may name one table. A missing schema matches any."""
    first, second = (name.replace('"', "").replace("`", "").lower().split(".")[::-1] for name in (one, other))
    return all(left == right for left, right in zip(first, second, strict=False))


def reads_table(sql: str, dialect: Dialect, table: str) -> bool:
    return any(_readings(parse(sql, dialect), table))


def condition_columns(condition: str) -> list[str]:
    """Raises `refused` unless it is one SQL condition."""
    return sorted({column.name for column in _condition(condition).find_all(exp.Column) if not column.parent_select})


def conditions_clash(one: str, other: str) -> bool:
    return exclude_each_other(_condition(one), _condition(other))


def keeps_condition(sql: str, dialect: Dialect, table: str, condition: str) -> bool:
    """Whether every reading of the table is filtered so that the condition holds, however that is spelled."""
    statement, required = parse(sql, dialect), _condition(condition)
    columns = {name: name for name in condition_columns(condition)}
    try:
        return all(_is_filtered(node, columns, [], required, statement, 0) for node in _readings(statement, table))
    except RecursionError:
        return False


def _readings(statement: Statement, table: str) -> Iterator[exp.Table]:
    for node in statement.find_all(exp.Table):
        written = ".".join(part.name for part in node.parts)
        is_named = isinstance(node.this, exp.Identifier) and same_table(written, table)
        if is_named and not find_cte(node, statement.dialect):
            yield node


def _condition(text: str) -> exp.Expr:
    """A check belongs to no engine. Between them, these two read every way to quote a name."""
    try:
        tree = parse(f"SELECT 1 WHERE {text}", postgres.DIALECT).tree
    except RecallError:
        tree = parse(f"SELECT 1 WHERE {text}", sqlite.DIALECT).tree
    clauses = {key for key, value in tree.args.items() if value}
    if not isinstance(tree, exp.Select) or clauses != {"expressions", "where"}:
        raise RecallError("refused", "It is more than a condition.", "Give only what would follow WHERE.")
    where = tree.args["where"].this
    return _renamed(where, "", {column.name.lower(): column.name.lower() for column in where.find_all(exp.Column)})


def _renamed(condition: exp.Expr, alias: str, columns: Columns) -> exp.Expr:
    """A copy in which the checked table's columns are bare, and other tables' are qualified."""
    copy = exp.Paren(this=condition.copy())
    for column in list(copy.find_all(exp.Column)):
        name, is_inner = column.name.lower(), column.parent_select is not None
        is_own = name in columns and (not alias or column.table.lower() in ("", alias))
        column.replace(exp.column(columns[name] if is_own else name, None if is_own or is_inner else "other"))
    for table in copy.find_all(exp.Table):
        table.set("alias", None)
    return copy.this.pop()  # type: ignore[no-any-return]


def _is_filtered(
    source: exp.Expr, columns: Columns, known: list[exp.Expr], required: exp.Expr, statement: Statement, level: int
) -> bool:
    select = source.parent_select
    if select is None or level > _MOST_LEVELS:
        return False
    alias = source.alias_or_name.lower() or "?"
    known = known + [
        _renamed(part, alias, columns) for clause in _filters(source, select) for part in conjuncts(clause)
    ]
    if implies(known, required):
        return True
    guards = [_guard(total) for total in select.find_all(exp.AggFunc) if total.parent_select is select]
    if guards and all(guard and implies([*known, _renamed(guard, alias, columns)], required) for guard in guards):
        return True
    # The filter may come later, provided that these rows get there as they are.
    passed = _passed_columns(select, alias, columns)
    readers = _readers(select, statement)
    return bool(passed and readers) and all(
        _is_filtered(reader, passed, known, required, statement, level + 1) for reader in readers
    )


def _filters(source: exp.Expr, select: exp.Select) -> Iterator[exp.Expr]:
    if where := select.args.get("where"):
        yield where.this
    # SQLite lets HAVING test a column that is not grouped, and then tests one row of each group.
    keys = select.args["group"].expressions if select.args.get("group") else []
    keys = [select.selects[int(k.name) - 1] if k.is_int and 0 < int(k.name) <= len(select.selects) else k for k in keys]
    grouped = {column.name.lower() for key in keys for column in key.find_all(exp.Column)}
    for part in conjuncts(having.this) if (having := select.args.get("having")) else ():
        if all(column.name.lower() in grouped for column in part.find_all(exp.Column)):
            yield part
    joins = [join for join in select.find_all(exp.Join) if join.parent_select is select and join.args.get("on")]
    for join in joins:
        # An outer join's condition removes no rows from the side that it keeps.
        is_joined = join.this is source or any(step is join.this for step in ancestors(source))
        if not join.side or join.side == ("LEFT" if is_joined else "RIGHT"):
            yield join.args["on"]


def _guard(total: exp.Expr) -> exp.Expr | None:
    """The condition in `sum(x) FILTER (WHERE ...)` or `sum(CASE WHEN ... THEN x END)`."""
    if isinstance(total.parent, exp.Filter):
        return total.parent.expression.this  # type: ignore[no-any-return]
    case = total.this
    if isinstance(case, exp.If):
        case = exp.Case(ifs=[case.copy()], default=case.args["false"].copy() if case.args.get("false") else None)
    if isinstance(case, exp.Case) and not case.this:
        branches = [(branch.this, branch.args["true"]) for branch in case.args["ifs"]]

        def is_nothing(result: exp.Expr | None) -> bool:
            return (
                result is None or isinstance(result, exp.Null) or (total.key == "sum" and result.sql() in ("0", "0.0"))
            )

        if is_nothing(case.args.get("default")):
            return exp.or_(*(condition for condition, _ in branches))
        if is_nothing(branches[0][1]):
            return exp.not_(branches[0][0])
    return None


def _passed_columns(select: exp.Select, alias: str, columns: Columns) -> Columns:
    is_one_total = select.find(exp.AggFunc) and not select.args.get("group")
    if select.args.get("limit") or select.find(exp.Window) or is_one_total:
        return {}
    passed: dict[str, str] = {}
    for output in select.selects:
        inner = output.unalias()
        is_own = isinstance(inner, exp.Column) and inner.table.lower() in ("", alias)
        if isinstance(inner, exp.Star) or (is_own and inner.is_star):
            passed |= columns
        elif is_own and inner.name.lower() in columns:
            passed[output.alias_or_name.lower()] = columns[inner.name.lower()]
    return passed


def _readers(select: exp.Select, statement: Statement) -> Sequence[exp.Expr]:
    """The entries in FROM clauses through which this SELECT's rows are read."""
    holder = select.parent
    if holder is None or holder.alias_column_names:
        return []
    if isinstance(holder, exp.CTE):
        return [node for node in statement.find_all(exp.Table) if find_cte(node, statement.dialect) is holder]
    return [holder] if isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.From | exp.Join) else []


def with_condition_kept(sql: str, dialect: Dialect, table: str, condition: str, instead_of: str = "") -> str:
    """The query with the condition on each reading of the table. Empty if that would not simply narrow its rows."""
    original = parse(sql, dialect)
    statement = replace(original, tree=original.tree.copy())
    outdated = conjuncts(_condition(instead_of)) if instead_of else []
    columns = {name: name for name in condition_columns(instead_of)} if instead_of else {}
    for node in list(_readings(statement, table)):
        select, alias = node.parent_select, (node.args.get("alias") or node).this
        if select is None or any(join.side for join in select.args.get("joins") or ()):
            return ""
        added = parse(f"SELECT 1 WHERE {condition}", dialect).tree.args["where"].this.copy()
        for column in [each for each in exp.Paren(this=added).find_all(exp.Column) if not each.parent_select]:
            column.set("table", alias.copy() if select.args.get("joins") else None)
        parts = conjuncts(select.args["where"].this) if select.args.get("where") else []
        kept = [part for part in parts if _renamed(part, alias.name.lower(), columns) not in outdated]
        select.set("where", exp.Where(this=exp.and_(*kept, added)))
    return statement.tree.sql(dialect.name, pretty="\n" in sql, normalize_functions="lower")
