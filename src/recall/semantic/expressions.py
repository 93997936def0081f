"""Reads the pieces of SQL that a definition or a request holds."""

import re
from collections.abc import Callable
from datetime import date

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.errors import RecallError
from recall.sql.parse import parse

_HINT = "docs/metrics.md shows what a definition may hold."


def bad_metric(message: str, hint: str = _HINT) -> RecallError:
    return RecallError("bad_metric", message, hint)


def read_expression(text: str, dialect: Dialect) -> exp.Expr:
    """One expression or condition, as a tree of its own. Raises `bad_metric`."""
    try:
        tree = parse(f"SELECT {text}", dialect).tree
    except RecallError as error:
        raise bad_metric(f"`{text[:200]}` cannot be read as SQL.") from error
    clauses = {key for key, value in tree.args.items() if value}
    # "gross sales" reads as a column with an alias, and is not what was meant.
    is_bare = len(tree.expressions) == 1 and not isinstance(tree.expressions[0], exp.Alias | exp.Star)
    if not isinstance(tree, exp.Select) or clauses != {"expressions"} or not is_bare:
        raise bad_metric(f"`{text[:200]}` is not one SQL expression.")
    return tree.selects[0].copy()


def with_columns(node: exp.Expr, replacement: Callable[[exp.Column], exp.Expr]) -> exp.Expr:
    """A copy with its columns replaced. Those of a subquery are the subquery's own."""
    holder = exp.Paren(this=node.copy())
    for column in [each for each in holder.find_all(exp.Column) if each.parent_select is None]:
        column.replace(replacement(column))
    return holder.this.pop()  # type: ignore[no-any-return]


def written_name(column: exp.Column) -> str:
    return ".".join(part.name for part in column.parts)


def bracketed(node: exp.Expr) -> exp.Expr:
    return exp.paren(node) if isinstance(node, exp.Binary | exp.Predicate | exp.Not) else node


def column_name(metric: str) -> str:
    return re.sub(r"\W+", "_", metric).strip("_").lower()


def read_date(text: str) -> date:
    """Raises `bad_metric`."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise bad_metric(f"{text[:40]!r} is not a date.", "Write it as 2026-01-31.") from None
    return min(day, date(9999, 12, 30))
