"""Reads one Snowflake database's catalog in five queries, however many tables it has."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, tee
from typing import Any

from recall.core.dialect import quote_name
from recall.core.errors import RecallError
from recall.core.schema import Column, ColumnKind, ForeignKey, Schema, Table, TableKind
from recall.core.words import word_set
from recall.sources.catalogs import column_kind, fingerprint_of
from recall.sql.dialects.snowflake import DIALECT
from recall.sql.keywords import reserved_words
from recall.sql.lexer import scan

Fetch = Callable[[str], Sequence[Mapping[str, Any]]]
"""Gives a statement's rows, by their columns' names in lower case."""
_Name = tuple[str, str]
"""A schema and a table."""

_KINDS: Mapping[str, TableKind] = {"MATERIALIZED VIEW": "materialized view", "EXTERNAL TABLE": "foreign table"}
_RESERVED = reserved_words(DIALECT) | word_set(
    """account asof check column connect connection current database following grant gscluster ilike increment issue
    lateral match_condition minus of organization qualify regexp revoke rlike row rows sample schema set some start
    tablesample to trigger try_cast unique update view whenever"""
)
_OF_USERS = "WHERE table_schema <> 'INFORMATION_SCHEMA'"


@dataclass(frozen=True)
class Listing:
    database: str
    home: str
    """The session's schema."""
    tables: frozenset[tuple[Any, ...]]


def list_tables(database: str, home: str, fetch: Fetch) -> Listing:
    """SHOW needs no running warehouse."""
    rows = fetch(f"SHOW TERSE OBJECTS IN DATABASE {quote_name(database)} LIMIT 10000")
    return Listing(database, home, frozenset((row["schema_name"], row["name"], row["created_on"]) for row in rows))


def read_schema(listing: Listing, fetch: Fetch) -> Schema:
    def read(view: str, columns: str) -> dict[_Name, list[Mapping[str, Any]]]:
        place = f"{quote_name(listing.database)}.information_schema.{view}"
        return _by_table(fetch(f"SELECT table_schema, table_name, {columns} FROM {place} {_OF_USERS}"))

    def sql_name(name: _Name) -> str:
        return ".".join(map(_spelled, name[1:] if name[0] == listing.home else name))

    columns = read(
        "columns", "ordinal_position, column_name, data_type, numeric_precision, numeric_scale, is_nullable, comment"
    )
    described, views = read("tables", "table_type, comment, clustering_key"), read("views", "view_definition")
    primary = _by_table(_keys("PRIMARY", listing, fetch), "schema_name", "table_name")
    imported = (row for row in _keys("IMPORTED", listing, fetch) if row["pk_database_name"] == listing.database)
    foreign = _by_table(list(imported), "fk_schema_name", "fk_table_name")
    tables = []
    for name, own in sorted(columns.items()):
        facts = next(iter(described[name]), {})
        cluster = facts.get("clustering_key")
        remark = f"It is clustered by {cluster.removeprefix('LINEAR')}: a filter on that reads less." if cluster else ""
        tables.append(
            Table(
                namespace=f"{listing.database}.{name[0]}",
                name=name[1],
                sql_name=sql_name(name),
                kind=_KINDS.get(facts.get("table_type", ""), "view" if views[name] else "table"),
                columns=tuple(_column(row) for row in sorted(own, key=lambda row: row["ordinal_position"])),
                primary_key=tuple(row["column_name"] for row in primary[name]),
                foreign_keys=tuple(_foreign_keys(foreign[name], sql_name)),
                comment=f"{remark} {facts.get('comment') or ''}".strip(),
                definition=next((_query_of(row["view_definition"] or "") for row in views[name]), ""),
            )
        )
    path = tuple(dict.fromkeys(f"{listing.database}.{each}" for each in (listing.home, "PUBLIC")))
    return Schema(DIALECT, tuple(tables), path, fingerprint_of([(table, table.definition) for table in tables]))


def _by_table(
    rows: Sequence[Mapping[str, Any]], schema: str = "table_schema", table: str = "table_name"
) -> dict[_Name, list[Mapping[str, Any]]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[schema], row[table]].append(row)
    return grouped


def _keys(kind: str, listing: Listing, fetch: Fetch) -> Sequence[Mapping[str, Any]]:
    """SHOW may refuse to list very many. Keys are then told from names."""
    try:
        rows = fetch(f"SHOW {kind} KEYS IN DATABASE {quote_name(listing.database)}")
    except RecallError as error:
        if error.code == "connection_failed":
            raise
        return []
    return sorted(rows, key=lambda row: int(row["key_sequence"]))


def _foreign_keys(rows: Sequence[Mapping[str, Any]], sql_name: Callable[[_Name], str]) -> Iterator[ForeignKey]:
    for constraint in sorted({row["fk_name"] for row in rows}):
        parts = [row for row in rows if row["fk_name"] == constraint]
        own, theirs = (tuple(row[f"{side}_column_name"] for row in parts) for side in ("fk", "pk"))
        yield ForeignKey(own, sql_name((parts[0]["pk_schema_name"], parts[0]["pk_table_name"])), theirs)


def _column(row: Mapping[str, Any]) -> Column:
    name, declared = row["column_name"], row["data_type"]
    kind: ColumnKind = "text" if declared == "VARIANT" else column_kind(declared)
    if declared == "NUMBER":
        declared = f"NUMBER({row['numeric_precision']},{row['numeric_scale']})"
        kind = "number" if row["numeric_scale"] else "integer"
    return Column(name, _spelled(name), declared, kind, row["is_nullable"] != "NO", row["comment"] or "")


def _spelled(name: str) -> str:
    """A name in capitals needs no quotes, and is then written as most people write it."""
    is_plain = re.fullmatch("[A-Z_][A-Z0-9_]*", name) and name.lower() not in _RESERVED
    return name.lower() if is_plain else quote_name(name)


def _query_of(statement: str) -> str:
    """The catalog has the whole of CREATE VIEW."""
    with suppress(RecallError):
        lexemes, counted = tee(scan(statement, DIALECT))
        depths = accumulate((each.text == "(") - (each.text == ")") for each in counted)
        for lexeme, depth in zip(lexemes, depths, strict=True):
            if depth == 0 and lexeme.keyword == "as":
                return statement[lexeme.end :].strip()
    return ""
