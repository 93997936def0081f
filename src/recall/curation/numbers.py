"""Runs the queries that a change affects, as they are and as they would be."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from recall.core.changes import Affected
from recall.core.errors import RecallError
from recall.core.queries import Cancellation, Result
from recall.core.scanning import counting_scans
from recall.database.guarded import Database

MOST_COMPARED, _MOST_ROWS = 100, 200


def with_numbers(affected: Sequence[Affected], database: Database, stop: Cancellation) -> list[Affected]:
    """Call it outside any transaction, since queries are slow. One that fails only leaves its number out."""

    @cache
    def rows(sql: str) -> Result | None:
        try:
            return database.run(sql, stop, rows=_MOST_ROWS, unasked=True) if sql else None
        except RecallError as error:
            if error.code == "cancelled":
                raise
            return None

    moved = set([item.id for item in affected if item.sql and item.status != "active"][:MOST_COMPARED])
    with counting_scans():
        return [
            replace(item, before=rows(item.sql or ""), after=rows(item.new_sql)) if item.id in moved else item
            for item in affected
        ]
