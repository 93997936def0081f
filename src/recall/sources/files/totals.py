"""Finds the rows of a stored table that add up other rows, and so would be counted twice."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add, sub

from recall.core.dialect import quoted
from recall.core.words import counted
from recall.sources.duckdb import Connection
from recall.sources.files.layout import TOTAL
from recall.sources.files.readings import LETTERS

_HEAD_ROWS, _TAIL_ROWS, _MOST_GROUPS = 20_000, 10, 200
_LABEL = rf"(?i)^(?:{TOTAL})(?:[^{LETTERS}]|$)|[^{LETTERS}](?:{TOTAL})[^{LETTERS}]*$"
# Among two rows, the third is often their sum by chance: 1, 2, 3.
_FEWEST_TELLING_ROWS = 3


@dataclass
class Totals:
    rows: list[int] = field(default_factory=list)
    """The places of those that are to be left out."""
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Candidate:
    """A row that is called a total. Each list has an entry for every column of figures."""

    place: int
    label: str
    has_gap: bool
    values: list[float]
    repeats: list[bool]
    """Whether the row above has the same value, as it does in the column that a subtotal groups by."""
    sums_above: list[float]


def find_totals(connection: Connection, table: str) -> Totals:
    described = connection.execute(f"FROM {table} LIMIT 0").description or []
    columns = {f"c{place}": kind.id for place, (_, kind, *_) in enumerate(described)}
    table = f"{table} AS stored({', '.join(columns)})"  # A column of the file that is named rowid would hide DuckDB's.
    figures = [name for name, kind in columns.items() if kind in ("bigint", "decimal", "double")]
    texts = [name for name, kind in columns.items() if kind == "varchar"]
    (count,) = connection.execute(f"SELECT count(*) FROM {table}").fetchall()[0]
    if not figures or count < 3 or len(columns) < 2:
        return Totals()
    totals = Totals()
    if texts:
        label = f"coalesce({', '.join(f'if(regexp_matches({t}, {quoted(_LABEL)}), {t}, NULL)' for t in texts)})"
        totals = _verified(_candidates(connection, table, label, figures, list(columns), _HEAD_ROWS), count)
        # Searching every row is slow, and a table with subtotals shows one near its start or at its end.
        at_end = f"FROM (FROM {table} WHERE rowid >= {count - _TAIL_ROWS}) WHERE {label} IS NOT NULL"
        if count > _HEAD_ROWS and (totals.rows or connection.execute(at_end).fetchall()):
            totals = _verified(_candidates(connection, table, label, figures, list(columns), count), count)
    if count - 1 not in totals.rows:
        _check_last_row(connection, table, figures, next(iter(columns)), count - 1, totals)
    return totals


def _candidates(
    connection: Connection, table: str, label: str, figures: Sequence[str], columns: Sequence[str], rows: int
) -> list[_Candidate]:
    has_gap = " OR ".join(f"{name} IS NULL" for name in columns)
    values = ", ".join(f"coalesce({name}, 0)::DOUBLE" for name in figures)
    repeats = ", ".join(f"{name} IS NOT DISTINCT FROM lag({name}) OVER (ORDER BY rowid)" for name in figures)
    sums = ", ".join(f"coalesce(sum({name}) OVER above, 0)::DOUBLE" for name in figures)
    found = connection.execute(
        f"""SELECT * FROM (
                SELECT rowid, {label}, {has_gap}, [{values}], [{repeats}], [{sums}] FROM {table} WHERE rowid < {rows}
                WINDOW above AS (ORDER BY rowid ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
            ) AS found(place, label) WHERE label IS NOT NULL ORDER BY place"""
    ).fetchall()
    return [_Candidate(*row) for row in found]


def _verified(candidates: Sequence[_Candidate], count: int) -> Totals:
    """A row called a total is one if it adds up the rows since the start, or since an earlier total."""
    totals, labels, doubted = Totals(), [], []
    left_out = [0.0] * len(candidates[0].values) if candidates else []
    starts = [(0, left_out)]  # Where a group may begin: the count of the rows of data above it, and their sums.
    for row in candidates:
        rows, data = row.place - len(totals.rows), list(map(sub, row.sums_above, left_out))
        is_bare = re.fullmatch(TOTAL, row.label, re.IGNORECASE) is not None
        # A title such as Total Recall may well have the same figure as the one row above it.
        fewest = 1 if is_bare or row.has_gap else 2
        fits = [
            list(map(_is_sum, row.values, map(sub, data, before)))
            for first, before in [starts[0], *starts[-_MOST_GROUPS:]]
            if rows - first >= fewest
        ]
        if any(_is_convincing(row, fit, is_bare=is_bare) for fit in fits):
            totals.rows.append(row.place)
            labels.append(row.label)
            left_out = list(map(add, left_out, row.values))
            starts.append((rows, data))
        elif is_bare or (row.has_gap and (row.place == count - 1 or any(map(any, fits)))):
            doubted.append(row.label)
            starts.append((rows + 1, list(map(add, data, row.values))))
    if labels:
        totals.notices.append(f"Totals of other rows are left out: {_listed(labels)}.")
    if doubted:
        totals.notices.append(f"What may be totals are kept, since they do not add up: {_listed(doubted)}.")
    return totals


def _is_convincing(row: _Candidate, are_sums: Sequence[bool], *, is_bare: bool) -> bool:
    """One column may add up by chance, as the ids 1, 2 and 3 do. A plain total may have averages beside its sums."""
    if not any(are_sums):
        return False
    return (is_bare and row.has_gap) or all(
        is_sum or repeats or not value for is_sum, repeats, value in zip(are_sums, row.repeats, row.values, strict=True)
    )


def _check_last_row(
    connection: Connection, table: str, figures: Sequence[str], first_column: str, last: int, totals: Totals
) -> None:
    """It may be a total with no label, or with one in any language."""
    facts = ", ".join(f"[sum({name})::DOUBLE, count_if({name} <> 0)::DOUBLE]" for name in figures)
    others = f"rowid < {last}" + (f" AND rowid NOT IN (SELECT unnest({totals.rows}))" if totals.rows else "")
    are_others_labelled, *sums = connection.execute(
        f"SELECT count({first_column}) = count(*), {facts} FROM {table} WHERE {others}"
    ).fetchall()[0]
    label, *values = connection.execute(
        f"SELECT {first_column} IS NOT NULL, {', '.join(f'{name}::DOUBLE' for name in figures)} "
        f"FROM {table} WHERE rowid = {last}"
    ).fetchall()[0]
    added = [rows for value, (whole, rows) in zip(values, sums, strict=True) if rows and _is_sum(value, whole)]
    if max(added, default=0) > 1 and are_others_labelled and not label:
        totals.rows.append(last)
        totals.notices.append("The last row has no label and is the total of the others, so it is left out.")
    elif max(added, default=0) >= _FEWEST_TELLING_ROWS:
        totals.notices.append("The last row equals the sum of the others. It is kept: delete it if it is a total.")


def _is_sum(value: float | None, whole: float) -> bool:
    if not value or not math.isfinite(value):
        return False
    return math.isclose(value, whole, rel_tol=1e-12, abs_tol=1e-6)


def _listed(labels: Sequence[str]) -> str:
    return f"{counted(len(labels), 'row')}, such as {labels[0][:40]!r}"
