"""Figures about all of a query's rows, worked out by the database, for when only the first were fetched."""

import math
from collections.abc import Sequence

from recall.core.queries import Cancellation, Result, Row
from recall.database.guarded import Database
from recall.insight.figures import Figures, Group, Moments, Number, RowFigures
from recall.insight.shape import shape_of
from recall.insight.subject import unsuitable
from recall.sql.composing import bare, cte_with_columns

_MOST_GROUPS = 20_000


def figures_of(result: Result, database: Database, cancellation: Cancellation) -> Figures:
    return DatabaseFigures(result, database, cancellation) if result.truncated else RowFigures(result)


class DatabaseFigures:
    """Each query meets the guard and the masks like any other."""

    def __init__(self, result: Result, database: Database, cancellation: Cancellation) -> None:
        self._dialect = database.schema().sql_dialect
        self._names = [f"c{index}" for index in range(len(result.columns))]
        self._whole = cte_with_columns("whole_result", self._names, bare(result.sql, self._dialect), self._dialect)
        self._preview = result
        self._database = database
        self._cancellation = cancellation

    def row_count(self) -> int:
        return int(self._rows("SELECT count(*) FROM whole_result")[0][0])

    def moments(self, column: int) -> Moments | None:
        name = self._names[column]
        ((count, total, minimum, maximum),) = self._rows(
            f"SELECT count({name}), sum({name}), min({name}), max({name}) FROM whole_result"
        )
        if not count:
            return None
        if isinstance(maximum, str) or not math.isfinite(total):
            raise unsuitable(f"Not every value of {self._preview.columns[column]} is a number.", "Filter those out.")
        # Squares are taken around the mean, since the difference of two large sums loses its digits.
        away = f"({name} - {_number(float(total) / count)})"
        ((squares,),) = self._rows(f"SELECT sum({away} * {away}) FROM whole_result")
        return Moments(count, total, minimum, maximum, math.sqrt(float(squares) / (count - 1)) if count > 1 else None)

    def ranked(self, column: int, ranks: Sequence[int]) -> list[Number]:
        name = self._names[column]
        numbered = f"{name}, row_number() OVER (ORDER BY {name}) - 1 AS place"
        placed = f"SELECT {numbered} FROM whole_result WHERE {name} IS NOT NULL"
        wanted = f"SELECT place, {name} FROM ({placed}) AS placed WHERE place IN ({', '.join(map(str, ranks))})"
        found = {row[0]: row[1] for row in self._rows(wanted)}
        if not found.keys() >= set(ranks):
            raise unsuitable("The data changed while it was being read.", "Ask again.")
        return [found[rank] for rank in ranks]

    def outside(self, column: int, low: float, high: float, limit: int) -> tuple[int, list[Row]]:
        name = self._names[column]
        rows = self._rows(
            f"SELECT {', '.join(self._names)}, count(*) OVER () FROM whole_result "
            f"WHERE {name} < {_number(low)} OR {name} > {_number(high)} "
            f"ORDER BY abs({name} - {_number((low + high) / 2)}) DESC LIMIT {limit}"
        )
        return (rows[0][-1] if rows else 0), [row[:-1] for row in rows]

    def groups(self, key: int, measure: int | None, prefix: int | None = None) -> list[Group]:
        label = f"substr({self._dialect.as_text(self._names[key])}, 1, {prefix})" if prefix else self._names[key]
        name = "1" if measure is None else self._names[measure]
        rows = self._rows(
            f"SELECT {label}, sum({name}), count(*) FROM whole_result WHERE {name} IS NOT NULL GROUP BY 1"
        )
        return [Group(*row) for row in rows]

    def bins(self, column: int, edges: Sequence[float]) -> list[int]:
        name = self._names[column]
        counts = [f"count({name})", *(f"count(CASE WHEN {name} >= {_number(edge)} THEN 1 END)" for edge in edges[1:])]
        (onwards,) = self._rows(f"SELECT {', '.join(counts)} FROM whole_result")
        return [here - beyond for here, beyond in zip(onwards, (*onwards[1:], 0), strict=True)]

    def gaps(self) -> tuple[list[int], int]:
        roles = shape_of(self._preview).roles
        texts = [self._dialect.as_text(name) for name in self._names]
        # A masked column may be tested for NULL, but not cast.
        filled = [
            name if role == "unusable" else f"nullif({text}, '')"
            for name, text, role in zip(self._names, texts, roles, strict=True)
        ]
        ((count, *present),) = self._rows(
            f"SELECT count(*), {', '.join(f'count({each})' for each in filled)} FROM whole_result"
        )
        keys = ", ".join(self._names)
        ((distinct,),) = self._rows(f"SELECT count(*) FROM (SELECT 1 AS one FROM whole_result GROUP BY {keys}) AS once")
        return [count - each for each in present], count - distinct

    def _rows(self, select: str) -> list[Row]:
        result = self._database.run(f"WITH {self._whole}\n{select}", self._cancellation, rows=_MOST_GROUPS)
        if result.truncated:
            raise unsuitable(f"The rows have more than {_MOST_GROUPS:,} groups.", "Group them in the query.")
        return result.rows


def _number(value: float) -> str:
    """With an exponent, so that every engine reads it as a float, and none as a decimal of limited digits."""
    return f"({value!r})" if "e" in repr(value) else f"({value!r}e0)"
