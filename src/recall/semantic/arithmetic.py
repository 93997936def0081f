"""Tells whether two queries do the same arithmetic, by working both out on made-up numbers."""

import operator
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

from sqlglot import exp

from recall.semantic.totals import Reading, Total, places

Binding = tuple[tuple[Total, Total], ...]
"""Each of a metric's totals, after the total of the query that stands for it."""

_MOST_TRIES = 200
_OPERATORS: Mapping[type, Callable[[Fraction, Fraction], Fraction]] = {
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: operator.mul,
    exp.Div: lambda left, right: left / right if right else Fraction(0),
}
_SAME_NUMBER = (exp.Paren, exp.Cast, exp.Round, exp.Coalesce, exp.Nullif, exp.Window)


def bindings(query: Reading, metric: Reading, *, whole: bool = False, in_any_unit: bool = False) -> list[Binding]:
    """The ways in which the query computes the metric's formula, whatever rows it takes.

    With `whole`, the formula must make up a column, and not merely be part of one. With `in_any_unit`, a
    multiple of a metric that is one total will do.
    """
    if not (metric.is_plain and metric.outputs):
        return []
    formula = metric.outputs[-1][1]
    wanted = places(formula)
    choices = [[p for p, total in enumerate(query.totals) if scale(total, metric.totals[own])] for own in wanted]
    columns = [value for _, value in query.outputs]
    singles = [exp.Placeholder(this=str(place)) for place in range(len(query.totals))]
    sums = (node for value in columns for node in value.walk() if type(node) in _OPERATORS)
    parts = columns if whole else [*singles, *sums]
    target = _number(formula, {own: _made_up(str(own)) for own in wanted})
    # A share is the same share as a percentage.
    targets = {target, target * 100, target / 100} if len(wanted) > 1 else {target}
    found = []
    for chosen in islice((each for each in product(*choices) if len(set(each)) == len(each)), _MOST_TRIES):
        pairs = tuple((query.totals[p], metric.totals[own]) for p, own in zip(chosen, wanted, strict=True))
        values = {p: _made_up(str(own)) * scale(*pair) for p, own, pair in zip(chosen, wanted, pairs, strict=True)}
        if (in_any_unit and len(wanted) == 1) or any(_number(part, values) in targets for part in parts):
            found.append(pairs)
    return found


def through_a_join(query: Reading, metric: Reading) -> Binding:
    """The query's sums over the rows of the metric's table, such as that of the lines of the orders that it sums."""
    if not metric.is_plain or len(metric.totals) != 1:
        return ()
    (own,) = metric.totals
    alike = (total for total in query.totals if total.function == "sum" and own.function in ("sum", "avg"))
    return tuple((total, replace(total, conditions=own.conditions)) for total in alike if own.table in total.tables)


def scale(one: Total, other: Total) -> Fraction:
    """How many times `other` it is, over the same rows. 0 if they are different aggregates."""
    if (one.function, one.is_distinct, one.table) != (other.function, other.is_distinct, other.table):
        return Fraction(0)
    if one.value is None or other.value is None:
        return Fraction(one.value is other.value)
    first, *others = {_number(one.value, {}, salt) / (_number(other.value, {}, salt) or 1) for salt in "ab"}
    return Fraction(0) if others else first


def _number(node: exp.Expr, totals: Mapping[int, Fraction], salt: str = "") -> Fraction:
    if isinstance(node, _SAME_NUMBER):
        return _number(node.this, totals, salt)
    if isinstance(node, exp.Neg):
        return -_number(node.this, totals, salt)
    if combine := _OPERATORS.get(type(node)):
        return combine(_number(node.this, totals, salt), _number(node.expression, totals, salt))
    if isinstance(node, exp.Literal) and node.is_number:
        return Fraction(node.name)
    if isinstance(node, exp.Placeholder) and node.name.isdigit():
        return totals.get(int(node.name)) or _made_up(f"other {node.name}")
    if isinstance(node, exp.Case) and len(results := list(_results(node))) == 1 and places(results[0]):
        return _number(results[0], totals, salt)  # A guard against dividing by zero.
    inner = [_number(child, totals, salt) for child in node.iter_expressions()]
    return _made_up(f"{salt} {node.key} {inner or node.name}")


def _results(case: exp.Case) -> Iterator[exp.Expr]:
    results = (*(branch.args["true"] for branch in case.args["ifs"]), case.args.get("default"))
    return (each for each in results if each and not isinstance(each, exp.Null | exp.Literal))


def _made_up(text: str) -> Fraction:
    return Fraction(zlib.crc32(text.encode()) + 2)
