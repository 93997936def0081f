"""Reads a SQLite file's tables, views and keys."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from recall.core.dialect import quote_name
from recall.core.schema import Column, ForeignKey, Schema, Table
from recall.sources.catalogs import column_kind
from recall.sql.dialects.sqlite import DIALECT

_FULL_TEXT_SHADOW = re.compile(r"(.+)_(?:data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowid)")
_LIST_OF_WORDS = re.compile(r"\bUSING\s+\W?(?:fts5vocab|fts4aux)\b", re.IGNORECASE)
_CONTENT_TABLE = re.compile(r"""\bcontent\s*=\s*(?:(['"`\[])(.*?)(?:\1|\])|(\w+))""", re.IGNORECASE)
_VIEW_QUERY = re.compile(r"\bAS\b\s*(?=\(|SELECT\b|WITH\b|VALUES\b|--|/\*)(.*)", re.IGNORECASE | re.DOTALL)
_REMARK = re.compile(r"""^[ \t(,]*["`\[]?([^"`\]\s(,]+)[^\n']*?--[ \t]*(\S[^\r\n]*)""", re.MULTILINE)


def read_schema(connection: sqlite3.Connection, fingerprint: str) -> Schema:
    entries = connection.execute(
        r"""SELECT name, type, sql FROM sqlite_master
            WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name"""
    ).fetchall()
    virtual = {name: sql for name, _, sql in entries if sql.upper().startswith("CREATE VIRTUAL")}
    tables = {}
    for name, kind, sql in entries:
        if (shadow := _FULL_TEXT_SHADOW.fullmatch(name)) and shadow[1] in virtual:
            continue
        if _LIST_OF_WORDS.search(virtual.get(name, "")):
            continue  # It has the words of every column, masked ones too.
        try:
            tables[name.lower()] = _read_table(connection, name, kind == "view", sql)
        except sqlite3.OperationalError:
            continue  # A view over a dropped table, or a table that needs an extension, cannot be queried either.
    linked = (replace(table, foreign_keys=_read_foreign_keys(connection, table, tables)) for table in tables.values())
    linked = (_with_content(table, virtual.get(table.name, ""), tables) for table in linked)
    return Schema(DIALECT, tuple(linked), ("main",), fingerprint)


def _with_content(table: Table, sql: str, tables: Mapping[str, Table]) -> Table:
    """A full-text index may show the columns of the table that it indexes."""
    if not ((named := _CONTENT_TABLE.search(sql)) and (content := tables.get((named[2] or named[3] or "").lower()))):
        return table
    pairs = [(own.name, theirs.name) for own in table.columns if (theirs := content.column(own.name))]
    return replace(table, copied_from=tuple(ForeignKey((own,), content.sql_name, (theirs,)) for own, theirs in pairs))


def _read_table(connection: sqlite3.Connection, name: str, is_view: bool, sql: str) -> Table:
    listing = 'SELECT name, type, "notnull", pk FROM pragma_table_xinfo(?) WHERE (hidden = 1) = ?'
    rows, hidden = (connection.execute(listing, (name, is_hidden)).fetchall() for is_hidden in (False, True))
    # SQLite has no COMMENT ON; people write a remark after the column instead.
    remarks = {} if is_view else dict(_REMARK.findall(sql))
    columns = tuple(
        Column(
            column, _sql_name(column), declared, column_kind(declared), not (required or key), remarks.get(column, "")
        )
        for column, declared, required, key in rows
    )
    if is_view or "nocase" in sql.lower():
        columns = tuple(replace(each, ignores_case=_ignores_case(connection, name, each.name)) for each in columns)
    definition = _VIEW_QUERY.search(sql) if is_view else None
    return Table(
        namespace="main",
        name=name,
        sql_name=_sql_name(name),
        kind="view" if is_view else "table",
        columns=columns,
        primary_key=tuple(row[0] for row in sorted(rows, key=lambda row: row[3]) if row[3]),
        comment=remarks.get("CREATE", ""),
        definition=definition[1] if definition else "",
        search_columns=tuple(row[0] for row in hidden),
    )


def _read_foreign_keys(
    connection: sqlite3.Connection, table: Table, tables: Mapping[str, Table]
) -> tuple[ForeignKey, ...]:
    rows = connection.execute(
        'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq', (table.name,)
    )
    keys = []
    for (_, target_name), group in groupby(rows, key=lambda row: row[:2]):
        pairs = [row[2:] for row in group]
        if target := tables.get(target_name.lower()):
            # SQLite does not check that a key's target exists, and lets it be left out to mean the primary key.
            named = [to for _, to in pairs if to] or target.primary_key
            references = tuple(column.name for name in named if (column := target.column(name)))
            if len(references) == len(pairs):
                keys.append(ForeignKey(tuple(column for column, _ in pairs), target.sql_name, references))
    return tuple(keys)


def _ignores_case(connection: sqlite3.Connection, table: str, column: str) -> bool:
    """No pragma gives a column's collation, but a UNION takes it from its first SELECT."""
    probe = f"SELECT {quote_name(column)} FROM {quote_name(table)} WHERE 0 UNION SELECT 'a' UNION SELECT 'A'"
    with suppress(sqlite3.OperationalError):  # A collation that only the file's own program has.
        return len(connection.execute(probe).fetchall()) == 1
    return False


@lru_cache(maxsize=50_000)
def _sql_name(name: str) -> str:
    """Python does not expose SQLite's keywords, so ask the engine whether the bare name works."""
    if re.fullmatch(r"[A-Za-z_]\w*", name):
        with closing(sqlite3.connect(":memory:")) as probe, suppress(sqlite3.OperationalError):
            if probe.execute(f"SELECT {name} FROM (SELECT 'bare' AS {quote_name(name)})").fetchone() == ("bare",):
                return name
    return quote_name(name)
