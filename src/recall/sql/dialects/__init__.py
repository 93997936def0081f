"""One module for each engine, named as its dialect is, with a `DIALECT` in it."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from recall.core.dialect import Dialect
from recall.core.errors import RecallError


@cache
def dialect_named(name: str) -> Dialect:
    """For a stored query, whose database need not be at hand."""
    if name.startswith("_") or name not in [module.name for module in iter_modules(__path__)]:
        raise RecallError("refused", f"The dialect {name!r} is not known.", "Teach the query again.")
    dialect: Dialect = import_module(f"{__name__}.{name}").DIALECT
    return dialect
