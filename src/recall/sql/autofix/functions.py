"""Functions of another engine than the one that is asked."""

from contextlib import suppress

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from recall.core.words import name_words
from recall.sql.autofix.draft import Draft

_STRFTIME_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "dow": "%w"}
_STRFTIME_PERIODS = {"year": "%Y-01-01", "month": "%Y-%m-01", "day": "%Y-%m-%d"}
_OFTEN_BORROWED_FROM = ("mysql", "postgres", "sqlite")


def foreign_functions(draft: Draft) -> None:
    for node in reversed(list(draft.tree.find_all(exp.Func, exp.Extract))):
        if (native := _date_part(node, draft) or _period(node, draft) or _translated(node, draft)) is not None:
            node.replace(native)
            draft.fixes.append("another engine's function")


def _date_part(node: exp.Expr, draft: Draft) -> exp.Expr | None:
    if isinstance(node, exp.Year | exp.Month | exp.Day):
        part, date = node.key, node.this.this if isinstance(node.this, exp.TsOrDsToDate) else node.this
    elif isinstance(node, exp.Extract):
        part, date = node.name.lower(), node.expression
    else:
        return None
    if (
        (holders := draft.holders(date))
        and name_words(holders[0][2].name)[-1:] == [part]
        and holders[0][2].kind != "time"
    ):
        return date.copy()  # type: ignore[no-any-return]
    if isinstance(date, exp.Column) and draft.is_unknown(date) and draft.holders(own := _beside(date, part)):
        return own.copy()
    if draft.schema.sql_dialect.date_parts == "strftime" and part in _STRFTIME_PARTS:
        return exp.cast(_strftime(_STRFTIME_PARTS[part], date), "INTEGER")
    is_foreign = draft.schema.sql_dialect.date_parts == "extract" and not isinstance(node, exp.Extract)
    return exp.Extract(this=exp.var(part.upper()), expression=date.copy()) if is_foreign else None


def _beside(column: exp.Column, name: str) -> exp.Column:
    """Another column in this one's place in the tree, to be looked up from there."""
    other = exp.column(name, column.table or None)
    other.parent = column.parent
    return other


def _period(node: exp.Expr, draft: Draft) -> exp.Expr | None:
    if draft.schema.sql_dialect.date_parts != "strftime" or not isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return None
    pattern = _STRFTIME_PERIODS.get(node.text("unit").lower())
    return _strftime(pattern, node.this) if pattern else None


def _strftime(pattern: str, date: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this="strftime", expressions=[exp.Literal.string(pattern), date.copy()])


def _translated(node: exp.Expr, draft: Draft) -> exp.Expr | None:
    dialect = draft.schema.sql_dialect
    if not isinstance(node, exp.Anonymous) or node.name.lower() in {*dialect.functions, *draft.schema.functions}:
        return None
    for other in _OFTEN_BORROWED_FROM:
        with suppress(SqlglotError):
            read = sqlglot.parse_one(node.sql(dialect.name), read=other)
            if not isinstance(read, exp.Anonymous) and node.name.lower() not in read.sql(dialect.name).lower():
                return read
    return None
