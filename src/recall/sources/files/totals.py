"""Finds the rows of a stored table that add up other rows, and so would be counted twice."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from recall.core.dialect import quoted
from recall.core.words import counted
from recall.sources.duckdb import Connection
from recall.sources.files.cell_sql import is_placeholder
from recall.sources.files.total_labels import HAS_TOTAL_LABEL, is_total_label
from recall.sources.files.total_rules import LEAST_TELLING, Candidate, are_sums, judge

_HEAD_ROWS, _EDGE_ROWS, _MOST_GAPS = 20_000, 10, 5
# Among two rows, the third is often their sum by chance: 1, 2, 3.
_FEWEST_TELLING_ROWS = 3
_FIGURES = {"bigint": "{}", "decimal": "{}", "double": "{}", "interval": "epoch({})"}


@dataclass
class Totals:
    """Each row's label, by its place."""

    found: dict[int, str] = field(default_factory=dict)
    unequal: dict[int, str] = field(default_factory=dict)
    """They are called totals, and do not add up."""
    unmarked: dict[int, str] = field(default_factory=dict)
    """They add up, and nothing else marks them."""

    def left_out(self, choice: str | None) -> dict[int, str]:
        """`choice` is the setting total_rows."""
        return self.found | self.unequal | self.unmarked if choice == "drop" else self.found

    def notices(self, choice: str | None) -> Iterator[str]:
        if rows := self.left_out(choice):
            yield f"Totals of other rows are left out: {_listed(rows)}. To keep them, set total_rows to keep."
        advice = "To leave such rows out, set total_rows to drop."
        if self.unequal and not choice:
            yield f"What may be totals are kept, since they do not add up: {_listed(self.unequal)}. {advice}"
        if self.unmarked and not choice:
            end = "first" if 0 in self.unmarked else "last"
            yield f"The {end} row equals the sum of the others, and is kept. {advice}"


def find_totals(connection: Connection, name: str) -> Totals:
    table, totals = _Table(connection, name), Totals()
    if not table.figures or table.count < 2 or len(table.columns) < 2:
        return totals
    for end in (table.count - 1, 0):  # A total may stand below its rows, or above them.
        verdicts = judge(table.labelled(end, totals.found), end, is_labelled=True)
        totals.found |= {each.row: each.label for each in verdicts.totals}
        totals.unequal |= {each.row: each.label for each in verdicts.doubted}
        # In any language, a subtotal leaves empty a column that other rows fill. Then all such rows add up.
        for gap in table.gaps[:_MOST_GAPS] if table.count <= _HEAD_ROWS else ():
            verdicts = judge(table.candidates(gap, table.label, end, totals.found), end, is_labelled=False)
            rows = {each.row: each.label for each in verdicts.totals}
            totals.found |= rows if verdicts.terms >= _FEWEST_TELLING_ROWS and (len(rows) > 1 or end in rows) else {}
    totals.unequal = {row: label for row, label in totals.unequal.items() if row not in totals.found}
    for end in (table.count - 1, 0):
        if end not in totals.found and end not in totals.unequal:
            _check_end(table, end, totals)
    return totals


class _Table:
    def __init__(self, connection: Connection, name: str) -> None:
        described = connection.execute(f"FROM {name} LIMIT 0").description or []
        self.columns = {f"c{place}": kind.id for place, (_, kind, *_) in enumerate(described)}
        self.connection = connection
        self.sql = f"{name} AS stored({', '.join(self.columns)})"  # A column named rowid would hide DuckDB's.
        self.texts = [name for name, kind in self.columns.items() if kind == "varchar"]
        self.label = f"coalesce({', '.join([*self.texts, quoted('')])})"
        (self.count,) = connection.execute(f"SELECT count(*) FROM {self.sql}").fetchall()[0]
        self.figures = [_FIGURES[kind].format(name) for name, kind in self.columns.items() if kind in _FIGURES]
        tests = [f"coalesce({is_placeholder(n)}, true)" if n in self.texts else f"{n} IS NULL" for n in self.columns]
        counts, head = ", ".join(f"count_if({test})" for test in tests), min(self.count, _HEAD_ROWS)
        empty = connection.execute(f"SELECT {counts} FROM {self.sql} WHERE rowid < {head}").fetchall()[0]
        by_emptiness = sorted((count or 0, test) for count, test in zip(empty, tests, strict=True))
        self._filled = [test for count, test in by_emptiness if count * 2 <= head]
        self.gaps = [test for count, test in by_emptiness if count and test in self._filled]
        """Tests for an empty cell in each column that most rows fill."""

    def labelled(self, end: int, without: Collection[int]) -> list[Candidate]:
        if not self.texts:
            return []
        tests = (f"if(regexp_matches({name}, {quoted(HAS_TOTAL_LABEL)}), {name}, NULL)" for name in self.texts)
        label = f"coalesce({', '.join(tests)})"
        rows = self.candidates(f"{label} IS NOT NULL", label, end, without, _HEAD_ROWS)
        if self.count <= _HEAD_ROWS:
            return rows
        # Searching every row is slow, and a table with totals shows one near where the search starts, or at its end.
        near = f"FROM {self.sql} WHERE rowid BETWEEN {end - _EDGE_ROWS} AND {end + _EDGE_ROWS}"
        at_end = self.connection.execute(f"FROM ({near}) WHERE {label} IS NOT NULL").fetchall()
        if at_end or judge(rows, end, is_labelled=True).totals:
            return self.candidates(f"{label} IS NOT NULL", label, end, without)
        return rows

    def candidates(self, test: str, label: str, end: int, without: Collection[int], most: int = 0) -> list[Candidate]:
        """In the order that leads to the row `end`, and among the first `most` rows of that order if it is given."""
        most, order = most or self.count, f"ORDER BY rowid {'ASC' if end else 'DESC'}"
        searched = f"rowid < {most}" if end else f"rowid >= {self.count - most}"
        values = ", ".join(f"coalesce({each}, 0)::DOUBLE" for each in self.figures)
        repeats = ", ".join(f"{each} IS NOT DISTINCT FROM lag({each}) OVER ({order})" for each in self.figures)
        sums = ", ".join(f"coalesce(sum({each}) OVER earlier, 0)::DOUBLE" for each in self.figures)
        found = self.connection.execute(
            f"""SELECT rowid, count(*) OVER earlier AS place, {label}, {" OR ".join(["false", *self._filled])},
                       [{values}], [{repeats}], [{sums}]
                FROM {self.sql} WHERE {searched} AND {_not_among(without)}
                WINDOW earlier AS ({order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
                QUALIFY {test} ORDER BY place"""
        ).fetchall()
        return [Candidate(*row) for row in found]


def _check_end(table: _Table, row: int, totals: Totals) -> None:
    """The first or the last row may be a total with no label, or with one in any language."""
    facts = ", ".join(
        f"[coalesce(sum({each}), 0), count_if({each} <> 0), max({each})]::DOUBLE[]" for each in table.figures
    )
    are_others_labelled, *others = table.connection.execute(
        f"SELECT count(c0) = count(*), {facts} FROM {table.sql} WHERE rowid <> {row} AND {_not_among(totals.found)}"
    ).fetchall()[0]
    figures = ", ".join(f"coalesce({each}, 0)::DOUBLE" for each in table.figures)
    label, is_labelled, *values = table.connection.execute(
        f"SELECT {table.label}, c0 IS NOT NULL, {figures} FROM {table.sql} WHERE rowid = {row}"
    ).fetchall()[0]
    fits = are_sums(values, [whole for whole, _, _ in others])
    added = [
        (whole, size, largest) for fit, (whole, size, largest) in zip(fits, others, strict=True) if fit and size > 1
    ]
    if not added:
        return
    is_telling = max(abs(whole) for whole, _, _ in added) >= LEAST_TELLING
    # A column that is a multiple of another is no further evidence.
    independent = len({round(largest / whole, 6) for whole, _, largest in added})
    is_unlabelled = are_others_labelled and not is_labelled and (is_telling or len(added) == len(values))
    if is_unlabelled or (is_telling and independent > 1 and "c0" in table.texts):
        totals.found[row] = label
    elif max(size for _, size, _ in added) >= _FEWEST_TELLING_ROWS:
        totals.unmarked[row] = label


def _not_among(rows: Collection[int]) -> str:
    return f"rowid NOT IN (SELECT unnest({list(rows)}))" if rows else "true"


def _listed(labels: dict[int, str]) -> str:
    """Any other label may be a masked value."""
    example = next(filter(is_total_label, labels.values()), "")
    return counted(len(labels), "row") + (example and f", such as {example!r}")
