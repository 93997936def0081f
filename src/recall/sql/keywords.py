"""Words that must be quoted to serve as names."""

import re
from functools import cache

import sqlglot

from recall.core.dialect import Dialect
from recall.core.words import word_set

_STANDARD = word_set(
    """all alter and any as asc between by case cast constraint create cross cube current_date current_path current_role
    current_time current_timestamp current_user deallocate delete desc describe distinct drop else end escape except
    execute exists extract false for from full group grouping having in inner insert intersect into is join left like
    limit listagg localtime localtimestamp natural normalize not null offset on or order outer prepare recursive right
    rollup select skip table then trim true uescape union unnest using values when where window with"""
)


@cache
def reserved_words(dialect: Dialect) -> frozenset[str]:
    return _STANDARD | sqlglot.Dialect.get_or_raise(dialect.name).generator_class.RESERVED_KEYWORDS


def spelled(name: str, dialect: Dialect) -> str:
    """Quoted only where it has to be."""
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in reserved_words(dialect)
    return name if is_plain else dialect.quote_name(name)
