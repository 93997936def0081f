"""A cost for a SQLite query. Its EXPLAIN gives only the shape of the loops, so their sizes are looked up."""

import re
import sqlite3
from collections import defaultdict
from contextlib import suppress

from recall.core.dialect import quote_name
from recall.core.queries import CheckedQuery
from recall.sources.limits import cost_of

_COUNTED_ROWS = 100_000
_SMALLEST_ROW_BYTES = 8
_LOOP = re.compile(
    r"(SCAN|SEARCH) (?:TABLE )?(?:main\.)?(.+?)(?: AS (.+?))?(?: USING .*| VIRTUAL TABLE .*| LEFT-JOIN)?"
)
_NAMED_SUBQUERY = re.compile(r"(?:MATERIALIZE|CO-ROUTINE) (.+)")


def estimate_cost(connection: sqlite3.Connection, query: CheckedQuery, file_bytes: int) -> float:
    """Rows visited: nested scans multiply, and an index lookup counts as one row."""
    steps: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for step, parent, _, detail in connection.execute(f"EXPLAIN QUERY PLAN {query.executable}"):
        steps[parent].append((step, detail))
    sizes: dict[str, float] = {}
    tables = {alias.lower(): table.name for alias, table in query.tables}

    def visited(parent: int) -> float:
        loops, total = 1.0, 0.0
        for step, detail in steps[parent]:
            if loop := _LOOP.fullmatch(detail):
                name = (loop[3] or loop[2]).lower()
                # A lone min or max is called a search even where it has no index.
                is_scan = loop[1] == "SCAN" or " USING " not in detail
                if name not in sizes and is_scan:
                    sizes[name] = _size(connection, tables.get(name, name), file_bytes)
                loops *= sizes[name] if is_scan else 1
                total += loops
            else:
                if named := _NAMED_SUBQUERY.fullmatch(detail):
                    sizes[named[1].lower()] = 1  # How many rows it gives is unknown. The timeout covers that.
                total += visited(step) * (loops if detail.startswith("CORRELATED") else 1)
        return total

    return cost_of(visited(0), query)


def _size(connection: sqlite3.Connection, table: str, file_bytes: int) -> float:
    """Count a small table. For a large one, the span of its row ids is a bound that needs no scan."""
    name = f"main.{quote_name(table)}"
    size = 1
    with suppress(sqlite3.OperationalError):
        (size,) = connection.execute(f"SELECT count(*) FROM (SELECT 1 FROM {name} LIMIT {_COUNTED_ROWS})").fetchone()
        if size == _COUNTED_ROWS:
            ends = f"SELECT (SELECT max(rowid) FROM {name}) - (SELECT min(rowid) FROM {name}) + 1"
            # Ids may be sparse, but every row takes some bytes of the file.
            size = max(size, min(connection.execute(ends).fetchone()[0] or 0, file_bytes // _SMALLEST_ROW_BYTES))
    return max(size, 1)
