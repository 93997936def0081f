"""The fields that a struct, row, list or map type declares."""

from collections.abc import Iterator
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from recall.core.dialect import Dialect
from recall.core.schema import DEEPEST_PATH, InnerPath, Step


@lru_cache(maxsize=1000)
def declared_paths(declared: str, dialect: Dialect) -> tuple[InnerPath, ...]:
    """Empty for a type with no named fields, or one that cannot be read."""
    if "struct(" not in declared.lower() and "row(" not in declared.lower():
        return ()
    try:
        return tuple(_paths(exp.DataType.build(declared, dialect=dialect.name, udt=True), (), dialect))
    except (SqlglotError, RecursionError):
        return ()


def _paths(kind: exp.DataType, steps: tuple[str | Step, ...], dialect: Dialect) -> Iterator[InnerPath]:
    inner: list[tuple[str | Step, exp.Expr | None]] = []
    if kind.is_type("struct"):
        inner = [(field.name, field.args.get("kind")) for field in kind.expressions]
    elif kind.is_type("array", "list"):
        inner = [(Step.ITEM, each) for each in kind.expressions[:1]]
    elif kind.is_type("map"):
        inner = [(Step.ANY_KEY, each) for each in kind.expressions[1:] if each.args.get("nested")]
    if len(steps) == DEEPEST_PATH:
        inner = []
    if steps and (not inner or kind.is_type("map")):
        yield InnerPath(steps, kind.sql(dialect.name).partition("(")[0].lower())
    for step, each in inner:
        if isinstance(each, exp.DataType):
            yield from _paths(each, (*steps, step), dialect)
