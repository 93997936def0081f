"""Reads a ClickHouse catalog in three queries, however many tables it has."""

import re
from collections import defaultdict
from typing import Any

from recall.core.schema import Column, ColumnKind, Schema, Table
from recall.sources.catalogs import column_kind, enum_labels, fingerprint_of
from recall.sql.dialects.clickhouse import DIALECT
from recall.sql.keywords import spelled

_WRAPPED = re.compile(r"(?:Nullable|LowCardinality)\((.*)\)")
_CUSTOM_FUNCTIONS = "SELECT lower(name) FROM system.functions WHERE origin != 'System'"


def read_fingerprint(client: Any, database: str) -> str:
    facts = f"count(), sum(cityHash64(database, create_table_query)), (SELECT count() FROM ({_CUSTOM_FUNCTIONS}))"
    return fingerprint_of(client.query(f"SELECT {facts} FROM system.tables WHERE {_among(database)}").result_rows)


def read_schema(client: Any, database: str, fingerprint: str) -> Schema:
    """With no `database`, those of all."""
    columns: dict[tuple[str, str], list[Column]] = defaultdict(list)
    described = f"""SELECT database, table, name, type, comment FROM system.columns
                    WHERE {_among(database)} AND default_kind != 'EPHEMERAL' ORDER BY position"""
    for namespace, table, name, declared, comment in client.query(described).result_rows:
        if "\\" not in name:  # The guard lets no query spell such a name.
            columns[namespace, table].append(_column(name, declared, comment))
    listed = f"""SELECT database, name, engine, comment, as_select, partition_key, sorting_key, currentDatabase()
                 FROM system.tables WHERE {_among(database)} AND NOT startsWith(name, '.inner')
                 ORDER BY database, name"""
    rows = [row for row in client.query(listed).result_rows if "\\" not in row[0] + row[1]]
    home = database or next((row[-1] for row in rows), "default")
    tables = tuple(
        Table(
            namespace=namespace,
            name=name,
            sql_name=".".join(spelled(part, DIALECT) for part in [namespace] * (namespace != home) + [name]),
            kind="materialized view" if engine == "MaterializedView" else "view" if definition else "table",
            columns=tuple(columns[namespace, name]),
            # Its primary key only sorts the rows, and may repeat.
            comment=" ".join(filter(None, [comment, *_remarks(engine, partition_key, sorting_key)])),
            definition=definition,
        )
        for namespace, name, engine, comment, definition, partition_key, sorting_key, _ in rows
    )
    custom = frozenset(name for (name,) in client.query(_CUSTOM_FUNCTIONS).result_rows)
    return Schema(DIALECT, tables, (home,), fingerprint, custom_functions=custom)


def _among(database: str) -> str:
    others = "lower(database) NOT IN ('system', 'information_schema') AND NOT startsWith(database, '_')"
    return f"{others} AND database = {DIALECT.quoted(database)}" if database else others


def _column(name: str, declared: str, comment: str) -> Column:
    inner = declared
    while wrapped := _WRAPPED.fullmatch(inner):
        inner = wrapped[1]
    labels = enum_labels(inner)
    kind: ColumnKind = "text" if labels else "other" if inner.startswith("Tuple") else column_kind(inner)
    return Column(name, spelled(name, DIALECT), declared, kind, "Nullable(" in declared, comment, labels)


def _remarks(engine: str, partition_key: str, sorting_key: str) -> list[str]:
    """What a query must know to read little, and to count rightly."""
    keys = [f"{how} by {key}" for how, key in (("partitioned", partition_key), ("sorted", sorting_key)) if key]
    remarks = [f"It is {' and '.join(keys)}: a filter on that reads less."] if keys else []
    is_merged_late = re.search("Replacing|Collapsing", engine)
    return remarks + ["Read it with FINAL, or old versions of its rows are counted too."] * bool(is_merged_late)
