"""A ratio of two integers, which most engines round down."""

from collections.abc import Iterator

from sqlglot import exp

from recall.sql.lints.base import Lint, Linted
from recall.sql.parse import Edit

_KEEP_TYPE = (exp.Paren, exp.Neg, exp.Abs, exp.Min, exp.Max, exp.Window, exp.Filter, exp.Nullif, exp.Lag, exp.Lead)


def integer_division(query: Linted) -> Iterator[Lint]:
    divisions = list(query.statement.find_all(exp.Div)) if query.schema.sql_dialect.rounds_integer_division else []
    slashes = [lexeme for lexeme in query.statement.lexemes if lexeme.text == "/"]
    one = query.schema.sql_dialect.float_one
    for division in divisions:
        # Dividing by a constant is how values are put into buckets, as in year / 10 * 10.
        is_meant = isinstance(division.right, exp.Literal) or isinstance(division.parent, exp.Floor)
        if not is_meant and _is_integer(division.left, query) and _is_integer(division.right, query):
            fix = (Edit(slashes[0].start, slashes[0].start, f"* {one} "),) if len(slashes) == 1 else ()
            message = f"{query.text(division)[:160]} divides two integers, so its fraction is dropped."
            yield Lint("integer_division", message, f"Multiply the first by {one}.", fix)


def _is_integer(node: exp.Expr, query: Linted) -> bool:
    match node:
        case exp.Count() | exp.Length() | exp.Predicate():
            return True
        case exp.Literal():
            return node.is_int
        case exp.Cast():
            return node.to.is_type(*exp.DataType.INTEGER_TYPES)
        case exp.Column():
            found = query.column(node)
            return found[1].kind == "integer" if found else _is_integer_alias(node, query)
        case exp.Sum():
            found = query.column(node.this)
            is_widened = found and found[1].type in query.schema.sql_dialect.sums_as_decimal
            return not is_widened and _is_integer(node.this, query)
        case exp.Add() | exp.Sub() | exp.Mul() | exp.Coalesce():
            return all(_is_integer(part, query) for part in node.iter_expressions())
        case exp.Case():
            results = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
            return all(_is_integer(each, query) for each in results if each and not isinstance(each, exp.Null))
        case exp.Subquery() if isinstance(node.this, exp.Select):
            return _is_integer(node.this.selects[0].unalias(), query)
    return isinstance(node, _KEEP_TYPE) and _is_integer(node.this, query)


def _is_integer_alias(column: exp.Column, query: Linted) -> bool:
    """A name that a subquery or a WITH clause gave to a count."""
    named = [alias.this for alias in query.statement.find_all(exp.Alias) if alias.alias == column.name]
    return bool(named) and all(isinstance(each, exp.Count) for each in named)
