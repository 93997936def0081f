"""Finds the rows of a stored table that add up other rows, and so would be counted twice."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from operator import add, sub

from recall.core.dialect import quoted
from recall.core.words import counted
from recall.sources.duckdb import Connection
from recall.sources.files.total_labels import HAS_TOTAL_LABEL, is_total_label

_HEAD_ROWS, _EDGE_ROWS, _MOST_GROUPS, _MOST_GAPS = 20_000, 10, 200, 5
# Among two rows, the third is often their sum by chance: 1, 2, 3.
_FEWEST_TELLING_ROWS = 3
_ROUNDING = 0.002


@dataclass
class Totals:
    """Each row's label, by its place."""

    found: dict[int, str] = field(default_factory=dict)
    unequal: dict[int, str] = field(default_factory=dict)
    """They are called totals, and do not add up."""
    unnamed: dict[int, str] = field(default_factory=dict)
    """They add up, and nothing else marks them."""

    def left_out(self, choice: str | None) -> list[int]:
        """`choice` is the setting total_rows."""
        return list(self.found | self.unequal | self.unnamed if choice == "drop" else self.found)

    def notices(self, choice: str | None) -> Iterator[str]:
        if choice == "drop":
            rows = self.found | self.unequal | self.unnamed
            yield from [f"What may be totals are left out: {_listed(rows)}."] if rows else ()
            return
        advice = "To leave such rows out, set total_rows to drop."
        if self.found:
            yield f"Totals of other rows are left out: {_listed(self.found)}. To keep them, set total_rows to keep."
        if self.unequal:
            yield f"What may be totals are kept, since they do not add up: {_listed(self.unequal)}. {advice}"
        if self.unnamed:
            yield f"A row at one end equals the sum of the others, and is kept: {_listed(self.unnamed)}. {advice}"


@dataclass(frozen=True)
class _Candidate:
    """A row that may be a total. Each list has an entry for every column of figures."""

    row: int
    place: int
    """Among the rows that are searched, in the order of the search."""
    label: str
    has_gap: bool
    values: list[float]
    repeats: list[bool]
    """Whether the row before has the same value, as it does in the column that a subtotal groups by."""
    sums_before: list[float]


def find_totals(connection: Connection, name: str) -> Totals:
    table, totals = _Table(connection, name), Totals()
    if not table.figures or table.count < 2 or len(table.columns) < 2:
        return totals
    for is_upwards in (False, True):  # A total may stand below its rows, or above them.
        found, doubted, _ = _verified(table.labelled(totals.found, is_upwards=is_upwards), table.count - 1)
        totals.found |= found
        totals.unequal = {row: label for row, label in (totals.unequal | doubted).items() if row not in totals.found}
        # In any language, a subtotal leaves empty a column that other rows fill. Then all such rows add up.
        for column in table.gaps[:_MOST_GAPS] if table.count <= _HEAD_ROWS else ():
            rows = table.candidates(f"{column} IS NULL", table.label, totals.found, table.count, is_upwards=is_upwards)
            found, _, terms = _verified(rows, None, must_all_fit=True)
            totals.found |= found if terms >= _FEWEST_TELLING_ROWS else {}
    for row in (table.count - 1, 0):
        if row not in totals.found and row not in totals.unequal:
            _check_end(table, row, totals)
    return totals


class _Table:
    def __init__(self, connection: Connection, name: str) -> None:
        described = connection.execute(f"FROM {name} LIMIT 0").description or []
        self.columns = {f"c{place}": kind.id for place, (_, kind, *_) in enumerate(described)}
        self.connection = connection
        self.sql = f"{name} AS stored({', '.join(self.columns)})"  # A column named rowid would hide DuckDB's.
        self.figures = [name for name, kind in self.columns.items() if kind in ("bigint", "decimal", "double")]
        self.texts = [name for name, kind in self.columns.items() if kind == "varchar"]
        self.label = f"coalesce({', '.join([*self.texts, quoted('')])})"
        (self.count,) = connection.execute(f"SELECT count(*) FROM {self.sql}").fetchall()[0]
        counts = ", ".join(f"count(*) - count({name})" for name in self.columns)
        empty = connection.execute(f"SELECT {counts} FROM {self.sql} WHERE rowid < {_HEAD_ROWS}").fetchall()[0]
        by_emptiness = sorted(zip(empty, self.columns, strict=True))
        self.filled = [name for count, name in by_emptiness if count * 2 <= min(self.count, _HEAD_ROWS)]
        self.gaps = [name for count, name in by_emptiness if count and name in self.filled]

    def labelled(self, without: Collection[int], *, is_upwards: bool) -> list[_Candidate]:
        if not self.texts:
            return []
        tests = (f"if(regexp_matches({name}, {quoted(HAS_TOTAL_LABEL)}), {name}, NULL)" for name in self.texts)
        label = f"coalesce({', '.join(tests)})"
        rows = self.candidates(f"{label} IS NOT NULL", label, without, _HEAD_ROWS, is_upwards=is_upwards)
        if self.count <= _HEAD_ROWS:
            return rows
        # Searching every row is slow, and a table with totals shows one near where the search starts, or at its end.
        end = f"rowid < {_EDGE_ROWS}" if is_upwards else f"rowid >= {self.count - _EDGE_ROWS}"
        at_end = self.connection.execute(f"FROM (FROM {self.sql} WHERE {end}) WHERE {label} IS NOT NULL").fetchall()
        if at_end or _verified(rows, None)[0]:
            return self.candidates(f"{label} IS NOT NULL", label, without, self.count, is_upwards=is_upwards)
        return rows

    def candidates(
        self, test: str, label: str, without: Collection[int], most: int, *, is_upwards: bool
    ) -> list[_Candidate]:
        """Among the first `most` rows, from the top or from the bottom."""
        order, searched = ("DESC", f"rowid >= {self.count - most}") if is_upwards else ("ASC", f"rowid < {most}")
        has_gap = " OR ".join(["false", *(f"{name} IS NULL" for name in self.filled)])
        values = ", ".join(f"coalesce({name}, 0)::DOUBLE" for name in self.figures)
        repeats = ", ".join(
            f"{name} IS NOT DISTINCT FROM lag({name}) OVER (ORDER BY rowid {order})" for name in self.figures
        )
        sums = ", ".join(f"coalesce(sum({name}) OVER earlier, 0)::DOUBLE" for name in self.figures)
        found = self.connection.execute(
            f"""SELECT rowid, count(*) OVER earlier AS place, {label}, {has_gap}, [{values}], [{repeats}], [{sums}]
                FROM {self.sql} WHERE {searched} AND {_not_among(without)}
                WINDOW earlier AS (ORDER BY rowid {order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
                QUALIFY {test} ORDER BY place"""
        ).fetchall()
        return [_Candidate(*row) for row in found]


def _verified(
    candidates: Sequence[_Candidate], last: int | None, *, must_all_fit: bool = False
) -> tuple[dict[int, str], dict[int, str], int]:
    """A row is a total if it adds up the rows since the start, or since an earlier total.

    Gives the totals, the rows in doubt, and how many numbers were added up in groups of several rows.
    """
    found, doubted, terms = dict[int, str](), dict[int, str](), 0
    left_out = [0.0] * len(candidates[0].values) if candidates else []
    starts = [(0, left_out)]  # Where a group may begin: the count of the rows of data before it, and their sums.
    for row in candidates:
        rows, data = row.place - len(found), list(map(sub, row.sums_before, left_out))
        is_bare = is_total_label(row.label)
        groups = (
            (rows - first, list(map(sub, data, before))) for first, before in [starts[0], *starts[-_MOST_GROUPS:]]
        )
        fits = [(size, _are_sums(row.values, sums, _ROUNDING * is_bare)) for size, sums in groups if size]
        size, fit = next((each for each in fits if _is_convincing(row, *each, is_bare=is_bare)), (0, []))
        # A last row that is called a total, and is not filled in as the others are, may hold averages.
        if size or (is_bare and row.has_gap and row.row == last):
            found[row.row] = row.label
            terms += size * sum(fit) if size > 1 else 0
            left_out = list(map(add, left_out, row.values))
            starts.append((rows, data))
        elif must_all_fit:
            return {}, {}, 0
        elif is_bare or (row.has_gap and (row.row == last or any(any(fit) for _, fit in fits))):
            doubted[row.row] = row.label
            starts.append((rows + 1, list(map(add, data, row.values))))
    return found, doubted, terms


def _is_convincing(row: _Candidate, size: int, are_sums: Sequence[bool], *, is_bare: bool) -> bool:
    """`size` is the number of rows that it would add up."""
    sums = [value for value, is_sum in zip(row.values, are_sums, strict=True) if is_sum]
    # A title such as Total Recall may well have the same figure as the one row before it.
    if not sums or (size == 1 and not (is_bare or row.has_gap)):
        return False
    # A plain total may have averages beside its sums. One column may add up by chance, as the ids 1, 2 and 3 do.
    if is_bare and (row.has_gap or (size > 1 and sums != [size + 1])):
        return True
    cells = zip(are_sums, row.repeats, row.values, strict=True)
    return all(is_sum or repeats or not value for is_sum, repeats, value in cells)


def _check_end(table: _Table, row: int, totals: Totals) -> None:
    """The first or the last row may be a total with no label, or with one in any language."""
    facts = ", ".join(f"[sum({name})::DOUBLE, count_if({name} <> 0)::DOUBLE]" for name in table.figures)
    are_others_labelled, *sums = table.connection.execute(
        f"SELECT count(c0) = count(*), {facts} FROM {table.sql} WHERE rowid <> {row} AND {_not_among(totals.found)}"
    ).fetchall()[0]
    figures = ", ".join(f"coalesce({name}, 0)::DOUBLE" for name in table.figures)
    label, is_labelled, *values = table.connection.execute(
        f"SELECT {table.label}, c0 IS NOT NULL, {figures} FROM {table.sql} WHERE rowid = {row}"
    ).fetchall()[0]
    fit = _are_sums(values, [whole or 0 for whole, _ in sums], 0)
    sizes = [size for is_sum, (_, size) in zip(fit, sums, strict=True) if is_sum]
    telling = sum(size >= _FEWEST_TELLING_ROWS for size in sizes)
    if (max(sizes, default=0) > 1 and are_others_labelled and not is_labelled) or (telling > 1 and "c0" in table.texts):
        totals.found[row] = label
    elif telling:
        totals.unnamed[row] = label


def _are_sums(values: Sequence[float], sums: Sequence[float], rounding: float) -> list[bool]:
    """Whole numbers were not rounded."""
    return [
        bool(value)
        and math.isfinite(value)
        and math.isclose(value, whole, rel_tol=max(rounding * bool(whole % 1 or value % 1), 1e-12), abs_tol=1e-6)
        for value, whole in zip(values, sums, strict=True)
    ]


def _not_among(rows: Collection[int]) -> str:
    return f"rowid NOT IN (SELECT unnest({list(rows)}))" if rows else "true"


def _listed(labels: dict[int, str]) -> str:
    first = next(iter(labels.values()))
    return counted(len(labels), "row") + (f", such as {first[:40]!r}" if first else " with no label")
