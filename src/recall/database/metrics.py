"""Runs a compiled metric, once the data has been found to be as its SQL assumes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.queries import AnswerWarning, Cancellation, Priority, Result
from recall.database.execution import Execution, run_checked
from recall.database.guarded import Database
from recall.database.probing import DatabaseProbe
from recall.semantic.compiled import Compiled


def run_compiled(compiled: Compiled, database: Database, rules: Sequence[Note], stop: Cancellation) -> Execution:
    """Raises `fan_out` or `bad_metric` in place of giving a wrong number."""
    probe = DatabaseProbe(database, stop)
    notices = [*compiled.notices, *_check_keys(compiled, database, probe)]
    _check_times(compiled, probe)
    try:
        ran = run_checked(compiled.sql, database, rules, stop)
    except RecallError as error:
        if error.code != "refused" or compiled.unsorted == compiled.sql:
            raise
        ran = run_checked(compiled.unsorted, database, rules, stop)  # A masked column may be grouped, but not sorted.
    # The lint judges by the look of a join, and these joins are known to repeat no row.
    warnings = [each for each in ran.result.warnings if each.code != "fan_out"]
    warnings += [AnswerWarning("metric_notice", text) for text in notices]
    return Execution(replace(ran.result, warnings=warnings), [each for each in ran.lints if each.code != "fan_out"])


def compiled_rows(compiled: Compiled, database: Database, stop: Cancellation, rows: int, seconds: float) -> Result:
    """For a query that is one of many, and whose metric has been run already."""
    notices = [
        AnswerWarning("metric_notice", t) for t in _check_keys(compiled, database, DatabaseProbe(database, stop))
    ]
    result = database.run(compiled.sql, stop, rows=rows, seconds=seconds, priority=Priority.KNOWN)
    return replace(result, warnings=[*result.warnings, *notices])


def _check_keys(compiled: Compiled, database: Database, probe: DatabaseProbe) -> Iterator[str]:
    for key in compiled.keys:
        table = database.whole_schema().table(key.table)
        if table is None or set(table.primary_key) == set(key.references):
            continue
        columns = [column.sql_name for column in map(table.column, key.references) if column]
        known, listed = " AND ".join(f"{name} IS NOT NULL" for name in columns), ", ".join(columns)
        repeats = probe.values(f"SELECT 1 FROM {key.table} WHERE {known} GROUP BY {listed} HAVING count(*) > 1 LIMIT 1")
        if repeats:
            message = f"{key.table} has several rows with the same {listed}, so a join to it would count rows twice."
            raise RecallError("fan_out", message, "Remove the repeats, or use no dimension from that table.")
        if repeats is None:
            yield f"It would take too long, or read too much, to check that {key.table} has one row for each {listed}."


def _check_times(compiled: Compiled, probe: DatabaseProbe) -> None:
    for table, column in compiled.text_times:
        is_unreadable = f"{column} NOT LIKE '____-__-__%' OR date(substr({column}, 1, 10)) IS NULL"
        unread = f"SELECT 1 FROM {table} WHERE {column} <> '' AND ({is_unreadable}) LIMIT 1"
        if any(probe.values(f"SELECT count(*) FROM ({unread})") or ()):
            message = (
                f"{table}.{column} holds times that are not written as 2026-01-31, so they cannot be put in periods."
            )
            hint = "Give `time:` an expression that converts them, such as datetime(created, 'unixepoch')."
            raise RecallError("bad_metric", message, hint)
