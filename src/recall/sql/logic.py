"""Decides whether conditions imply one another, by trying the values at which their truth can change."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import islice, product
from typing import Any

from sqlglot import exp

Truths = frozenset[bool | None]
"""The values that a condition might have. None is SQL's unknown."""

_MOST_WORLDS = 20_000
_ANYTHING: Truths = frozenset({True, False, None})
_COMPARISONS: Mapping[type, Callable[[Any, Any], bool]] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
}
_TEXT_FUNCTIONS: Mapping[type, Callable[[str], str]] = {exp.Lower: str.lower, exp.Upper: str.upper, exp.Trim: str.strip}


class _OpaqueError(Exception):
    """An expression whose value cannot be worked out here."""


def implies(known: Sequence[exp.Expr], required: exp.Expr) -> bool:
    """Whether no row can pass all of `known` and make `required` false. A qualified column is another table's."""
    worlds = list(islice(_worlds([required], known), _MOST_WORLDS + 1))
    if len(worlds) > _MOST_WORLDS:
        return all(any(part == condition for condition in known) for part in conjuncts(required))
    failing = (world for world in worlds if False in _truths(required, world))
    return not any(all(True in _truths(condition, world) for condition in known) for world in failing)


def exclude_each_other(one: exp.Expr, other: exp.Expr) -> bool:
    worlds = list(islice(_worlds([one, other], []), _MOST_WORLDS + 1))
    both = (True in _truths(one, world) and True in _truths(other, world) for world in worlds)
    return len(worlds) <= _MOST_WORLDS and not any(both)


def conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    condition = condition.unnest() if isinstance(condition, exp.Paren) else condition
    return list(condition.flatten()) if isinstance(condition, exp.And) else [condition]


def _worlds(varied: Sequence[exp.Expr], context: Sequence[exp.Expr]) -> Iterator[dict[str, Any]]:
    """Each gives a value to the columns in `varied`, and a truth to its tests that cannot be worked out."""
    tests = [test for condition in (*varied, *context) for test in _tests(condition)]
    names = {column.name for condition in varied for column in _own_columns(condition)}
    domains = {name: _domain([t for t in tests if any(c.name == name for c in _own_columns(t))]) for name in names}
    example = {name: values[0] for name, values in domains.items()}
    for test in (test for condition in varied for test in _tests(condition)):
        try:
            _test(test, example)
        except _OpaqueError:
            domains[_spelling(test)[0]] = [True, False]
    for values in product(*domains.values()):
        yield dict(zip(domains, values, strict=True))


def _own_columns(node: exp.Expr) -> Iterator[exp.Column]:
    return (column for column in node.find_all(exp.Column) if not column.table and not column.find_ancestor(exp.Select))


def _tests(condition: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(condition, exp.And | exp.Or | exp.Not | exp.Paren):
        for child in condition.iter_expressions():
            yield from _tests(child)
    else:
        yield condition


def _domain(tests: Sequence[exp.Expr]) -> list[Any]:
    if any(isinstance(test, exp.Column) or test.find(exp.Boolean) for test in tests):
        return [Decimal(0), Decimal(1), None]
    literals = [literal for test in tests for literal in test.find_all(exp.Literal)]
    texts = {literal.name for literal in literals if literal.is_string}
    numbers = {_value(lit.parent if isinstance(lit.parent, exp.Neg) else lit, {}) for lit in literals if lit.is_number}
    if numbers and not texts:
        step = min(Decimal(1), *(Decimal(1).scaleb(n.as_tuple().exponent - (n % 1 != 0)) for n in numbers))
        return [*sorted({number + step * offset for number in numbers for offset in (-1, 0, 1)}), None]
    near = {variant for text in texts for variant in (text, f"{text}\x01", text.replace("%", "").replace("_", "x"))}
    return [*sorted({"", *near, *map(str, numbers)}), None]


def _truths(condition: exp.Expr, world: Mapping[str, Any]) -> Truths:
    if isinstance(condition, exp.Paren):
        return _truths(condition.this, world)
    if isinstance(condition, exp.Not):
        return frozenset(_negated(truth) for truth in _truths(condition.this, world))
    if isinstance(condition, exp.And | exp.Or):
        combine = _all if isinstance(condition, exp.And) else _any
        return frozenset(map(combine, product(_truths(condition.this, world), _truths(condition.expression, world))))
    spelling, is_negated = _spelling(condition) if any(key.startswith("?") for key in world) else ("", False)
    if spelling in world:
        return frozenset({world[spelling] != is_negated})
    try:
        return frozenset({_test(condition, world)})
    except _OpaqueError:
        return _ANYTHING


def _spelling(test: exp.Expr) -> tuple[str, bool]:
    """A name for a test, the same for its opposite, and whether this is the opposite."""
    if isinstance(test, exp.EQ | exp.NEQ):
        return "?" + " = ".join(sorted([test.this.sql(), test.expression.sql()])), isinstance(test, exp.NEQ)
    positive = test.copy()
    positive.set("negate", None)
    return f"?{positive.sql()}", bool(test.args.get("negate"))


def _negated(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _all(truths: Sequence[bool | None]) -> bool | None:
    return False if False in truths else None if None in truths else True


def _any(truths: Sequence[bool | None]) -> bool | None:
    return True if True in truths else None if None in truths else False


def _test(test: exp.Expr, world: Mapping[str, Any]) -> bool | None:
    if not isinstance(test, exp.Predicate):
        return _compare(operator.ne, _value(test, world), Decimal(0))
    truth = _predicate(test, world)
    return _negated(truth) if test.args.get("negate") else truth


def _predicate(test: exp.Expr, world: Mapping[str, Any]) -> bool | None:
    left, right = _value(test.this, world), test.args.get("expression")
    if isinstance(test, exp.In) and test.expressions:
        return _any([_compare(operator.eq, left, _value(item, world)) for item in test.expressions])
    if isinstance(test, exp.Between) and not test.args.get("symmetric"):
        low, high = _value(test.args["low"], world), _value(test.args["high"], world)
        return _all([_compare(operator.ge, left, low), _compare(operator.le, left, high)])
    if right is None:
        raise _OpaqueError
    if compare := _COMPARISONS.get(type(test)):
        is_all = isinstance(right, exp.All) or (isinstance(right, exp.Anonymous) and right.name.lower() == "all")
        if (is_all or isinstance(right, exp.Any)) and (array := right.find(exp.Array)):
            truths = [_compare(compare, left, _value(item, world)) for item in array.expressions]
            return (_all if is_all else _any)(truths)
        return _compare(compare, left, _value(right, world))
    other = _value(right, world)
    if isinstance(test, exp.Is | exp.NullSafeEQ | exp.NullSafeNEQ):
        return bool(left == other) != isinstance(test, exp.NullSafeNEQ)
    if isinstance(test, exp.Like | exp.ILike) and isinstance(other, str):
        pattern = re.escape(other).replace("%", ".*").replace("_", ".")
        return None if left is None else bool(re.fullmatch(pattern, str(left), re.I if test.key == "ilike" else 0))
    raise _OpaqueError


def _compare(compare: Callable[[Any, Any], bool], left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if type(left) is not type(right):
        with suppress(InvalidOperation):
            return compare(Decimal(left), Decimal(right))
        left, right = str(left), str(right)
    return compare(left, right)


def _value(node: exp.Expr, world: Mapping[str, Any]) -> Any:
    match node:
        case exp.Column() if not node.table and node.name in world:
            return world[node.name]
        case exp.Literal():
            return node.name if node.is_string else Decimal(node.name)
        case exp.Boolean():
            return Decimal(node.this)
        case exp.Null():
            return None
        case exp.Neg() if node.this.is_number:
            return -_value(node.this, world)
        case exp.Paren():
            return _value(node.this, world)
        case exp.Cast() if isinstance(node.this, exp.Literal) or node.to.is_type(*exp.DataType.TEXT_TYPES):
            return _value(node.this, world)
        case exp.Coalesce():
            return next((v for part in node.iter_expressions() if (v := _value(part, world)) is not None), None)
        case _ if type(node) in _TEXT_FUNCTIONS and not node.expression:
            text = _value(node.this, world)
            return text if text is None else _TEXT_FUNCTIONS[type(node)](str(text))
    raise _OpaqueError
