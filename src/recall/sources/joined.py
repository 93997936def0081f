"""Results from several databases, as the tables of a DuckDB that lives only in memory."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import duckdb

from recall.core.dialect import quote_name
from recall.core.jsonable import jsonable
from recall.core.queries import Result
from recall.sources.duckdb import Connection, Notices, connect, first_line, shut_off
from recall.sources.faults import query_fault

_MOST_DIGITS = 38
_TEXTS = """unnest(from_json(?, '["VARCHAR"]'))"""
_PLAIN_TYPES: Mapping[type, str] = {bool: "BOOLEAN", float: "DOUBLE", date: "DATE", time: "TIME"}


class ResultTables:
    def __init__(self, results: Mapping[str, Result]) -> None:
        self._connection = connect(None)
        try:
            for name, result in results.items():
                self._add(name, result)
        except duckdb.Error as error:
            raise query_fault("query_failed", first_line(error), hint="Reduce each part to fewer rows.") from None
        shut_off(self._connection)

    def version(self) -> object:
        return 0

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with closing(self._connection.cursor()) as cursor:
            yield cursor

    def notices(self) -> Mapping[str, Notices]:
        return {}

    def close(self) -> None:
        self._connection.close()

    def _add(self, name: str, result: Result) -> None:
        """Each column goes in as one JSON list of texts, which is exact, and far quicker than binding its values."""
        columns = [[row[place] for row in result.rows] for place in range(len(result.columns))]
        outputs = (
            f"""CAST({_TEXTS} AS {_type_of(cells)}) AS {quote_name(label or "?")}"""
            for label, cells in zip(result.columns, columns, strict=True)
        )
        texts = [json.dumps([_as_text(cell) for cell in cells]) for cells in columns]
        self._connection.execute(f"CREATE TABLE {quote_name(name)} AS SELECT {', '.join(outputs)}", texts)


def _type_of(cells: Sequence[Any]) -> str:
    """By the values, since engines name their types in too many ways, and SQLite may name none."""
    values = [cell for cell in cells if cell is not None]
    kinds = set(map(type, values))
    if not values:
        return '"NULL"'  # It can stand beside a value of any type.
    if kinds <= {int, Decimal} and all(Decimal(each).is_finite() for each in values):
        scale = max(0, *(-int(Decimal(each).as_tuple().exponent) for each in values))
        whole = max(Decimal(each).adjusted() + 1 for each in values)
        if kinds == {int} and whole <= _MOST_DIGITS:
            return "BIGINT" if whole < 19 else "HUGEINT"
        # No more digits than it needs, to leave room for those of a product.
        return f"DECIMAL({max(whole, 1) + scale}, {scale})" if max(whole, 1) + scale <= _MOST_DIGITS else "DOUBLE"
    if kinds <= {int, Decimal, float}:
        return "DOUBLE"
    if kinds == {datetime}:
        return "TIMESTAMPTZ" if values[0].tzinfo else "TIMESTAMP"
    return _PLAIN_TYPES.get(kinds.pop(), "VARCHAR") if len(kinds) == 1 else "VARCHAR"


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, dict | list | tuple):
        return json.dumps(jsonable(cell))
    return None if cell is None else f"{cell:f}" if isinstance(cell, Decimal) else str(cell)
