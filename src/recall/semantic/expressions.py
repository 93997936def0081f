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


def is_linear(node: exp.Expr, is_fit: Callable[[exp.Expr], bool]) -> bool:
    """Whether it only adds, subtracts and scales names or placeholders, each of which is fit for that."""
    match node:
        case exp.Placeholder() | exp.Column():
            return is_fit(node)
        case exp.Paren() | exp.Neg():
            return is_linear(node.this, is_fit)
        case exp.Coalesce():
            return is_linear(node.this, is_fit) and node.expressions == [exp.Literal.number(0)]
        case exp.Add() | exp.Sub():
            return is_linear(node.this, is_fit) and is_linear(node.expression, is_fit)
        case exp.Mul() | exp.Div() if node.expression.is_number:
            return is_linear(node.this, is_fit)
    return isinstance(node, exp.Mul) and node.this.is_number and is_linear(node.expression, is_fit)


def divisor_of(formula: exp.Expr) -> exp.Expr | None:
    """The outermost that is not a constant."""
    divisors = (each.expression for each in formula.find_all(exp.Div))
    return next((each for each in divisors if each.find(exp.Placeholder, exp.Column)), None)


def column_name(metric: str) -> str:
    return re.sub(r"\W+", "_", metric).strip("_").lower()


def read_date(text: str) -> date:
    """Raises `bad_metric`."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise bad_metric(f"{text[:40]!r} is not a date.", "Write it as 2026-01-31.") from None
    return min(day, date(9999, 12, 30))
