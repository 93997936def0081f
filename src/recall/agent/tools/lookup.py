"""Searches the names of tables and columns, and the stored values, for a piece of text."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from recall.agent.deps import Deps
from recall.core.errors import RecallError
from recall.core.queries import Cancellation
from recall.core.schema import Column, Table
from recall.core.words import fold, search_terms
from recall.database.guarded import Database
from recall.prompts.schema import sql_string

_SECONDS = 5
_MOST_NAMES, _MOST_TABLES, _MOST_COLUMNS, _MOST_VALUES = 15, 200, 20, 8
_LONGEST_TEXT = 200


def find_values(text: str, deps: Deps, seconds: float, stop: Cancellation) -> list[str]:
    database, text = deps.database, text[:_LONGEST_TEXT]
    index, wanted = database.index, search_terms(text)
    named = [index.tables[name] for name in index.word_evidence(text)]
    names = [_with_columns(table, wanted) for table in named[:_MOST_NAMES]]
    lines = [f"Names or comments that match: {'; '.join(names)}" if names else "No table or column has such a name."]
    if not deps.send_rows:
        return [*lines, "You may not see stored values."]
    if database.hides_part_of(text):
        return [*lines, "That is personal data, which is masked and cannot be searched for."]
    deadline = time.monotonic() + min(seconds, _SECONDS)
    closest = map(index.tables.__getitem__, index.closeness(text, deps.embedder) or index.tables)
    likeliest = list({table.sql_name: table for table in (*named, *islice(closest, _MOST_TABLES))}.values())
    profiled = database.profiles.for_question(text, likeliest, database.schema())
    tables = [index.tables[name] for name in profiled]
    found = list(islice(_holders(text, tables, database, deadline, stop), _MOST_COLUMNS))
    is_whole = len(tables) == len(index.tables) and time.monotonic() < deadline and len(found) < _MOST_COLUMNS
    lines += found or ["No stored value was found that holds this text. Masked columns are not searched."]
    return lines if is_whole else [*lines, "Not every table was searched. Use run_query to search a given column."]


def _with_columns(table: Table, wanted: frozenset[str]) -> str:
    columns = [column.sql_name for column in table.columns if wanted & search_terms(f"{column.name} {column.comment}")]
    return f"{table.sql_name} ({', '.join(columns[:_MOST_COLUMNS])})" if columns else table.sql_name


def _holders(
    text: str, tables: Sequence[Table], database: Database, deadline: float, stop: Cancellation
) -> Iterator[str]:
    """The samples cost nothing, so they come first. A scan then finds the values that they lack."""
    wanted, unsampled = fold(text), []
    for table in tables:
        profile = database.profile(table)
        for column in (each for each in table.columns if each.kind == "text" and each.name not in profile.masked):
            sampled = profile.columns.get(column.name)
            known = column.choices or (sampled.values if sampled else ())
            if values := [value for value in known if wanted in fold(value)]:
                yield _told(table, column, values)
            elif not column.choices:
                unsampled.append((table, column))
    for table, column in unsampled:
        if (seconds := deadline - time.monotonic()) <= 0:
            return
        if values := _scan(text, table, column, database, seconds, stop):
            yield _told(table, column, values)


def _scan(text: str, table: Table, column: Column, database: Database, seconds: float, stop: Cancellation) -> list[str]:
    dialect = database.schema().sql_dialect
    value, pattern = dialect.as_text(column.sql_name), dialect.quoted("%" + text.replace("\\", "_") + "%")
    sql = f"SELECT DISTINCT {value} FROM {table.sql_name} WHERE lower({value}) LIKE lower({pattern}) LIMIT 50"
    with suppress(RecallError):  # Too slow or too costly: the other columns may still have it.
        rows = database.run(sql, stop, seconds=seconds, unasked=True).rows
        # LIKE takes % and _ for any text.
        return [found for (found,) in rows if isinstance(found, str) and fold(text) in fold(found)]
    stop.check()
    return []


def _told(table: Table, column: Column, values: Sequence[str]) -> str:
    listed = ", ".join(map(sql_string, sorted(values, key=len)[:_MOST_VALUES]))
    return f"{table.sql_name}.{column.sql_name} holds {listed}{' and more' * (len(values) > _MOST_VALUES)}"
