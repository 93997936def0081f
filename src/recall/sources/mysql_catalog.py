"""Reads what a MySQL login may see: the URL's database, or all of them if it names none."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import pymysql

from recall.core.schema import Column, ForeignKey, Schema, Table
from recall.sources.catalogs import column_kind, enum_labels
from recall.sql.dialects.mysql import DIALECT
from recall.sql.keywords import spelled

_Rows = tuple[tuple[Any, ...], ...]
_SYSTEM = "NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')"


@dataclass(frozen=True)
class Catalog:
    database: str
    tables: _Rows
    columns: _Rows
    keys: _Rows
    views: _Rows
    functions: _Rows


def read_catalog(connection: pymysql.connections.Connection, database: str) -> Catalog:
    def read(fields: str, view: str, order: str, place: str = "table_schema") -> _Rows:
        with connection.cursor() as cursor:
            chosen = "= database()" if database else _SYSTEM
            cursor.execute(
                f"SELECT {place}, {fields} FROM information_schema.{view} WHERE {place} {chosen} ORDER BY 1, {order}"
            )
            return tuple(cursor.fetchall())

    columns = "table_name, column_name, column_type, is_nullable, column_comment, collation_name"
    target = "referenced_table_schema, referenced_table_name, referenced_column_name"
    keys = f"table_name, constraint_name, column_name, {target}"
    return Catalog(
        database,
        read("table_name, table_type, table_comment", "tables", "2"),
        read(columns, "columns", "2, ordinal_position"),
        read(keys, "key_column_usage", "2, 3, ordinal_position"),
        read("table_name, view_definition", "views", "2"),
        read("routine_name", "routines", "2", "routine_schema"),
    )


def to_schema(catalog: Catalog, fingerprint: str) -> Schema:
    spell = partial(spelled, dialect=DIALECT)

    def sql_name(namespace: str, name: str) -> str:
        return spell(name) if namespace == catalog.database else f"{spell(namespace)}.{spell(name)}"

    columns: dict[tuple[str, str], list[Column]] = defaultdict(list)
    for namespace, table, name, declared, nullable, comment, collation in catalog.columns:
        kind, labels = column_kind(declared), enum_labels(declared)
        ignores_case = (collation or "").endswith("_ci")
        declared = "enum" if labels else declared
        columns[namespace, table].append(
            Column(name, spell(name), declared, kind, nullable == "YES", comment, labels, ignores_case)
        )
    keys: dict[tuple[str, str], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for namespace, table, key, *link in catalog.keys:
        keys[namespace, table][key].append(link)
    definitions = {(namespace, table): definition for namespace, table, definition in catalog.views}
    tables = tuple(
        Table(
            namespace=namespace,
            name=name,
            sql_name=sql_name(namespace, name),
            kind="view" if kind == "VIEW" else "table",
            columns=tuple(columns[namespace, name]),
            primary_key=tuple(link[0] for link in keys[namespace, name].get("PRIMARY", ())),
            foreign_keys=tuple(
                ForeignKey(tuple(link[0] for link in links), sql_name(*links[0][1:3]), tuple(link[3] for link in links))
                for links in keys[namespace, name].values()
                if links[0][2]
            ),
            comment="" if kind == "VIEW" else comment,
            definition=definitions.get((namespace, name)) or "",
        )
        for namespace, name, kind, comment in catalog.tables
        if kind != "SEQUENCE" and columns[namespace, name]
    )
    custom = frozenset(name.lower() for _, name in catalog.functions)
    closed = ", ".join(table.sql_name for table in tables if table.kind == "view" and not table.definition)
    warning = (
        f"The login may not see how these views are defined: {closed}. So their queries have no cost limit, and a "
        "mask does not follow a column that they rename. GRANT SHOW VIEW on them, or list such columns in mask_columns."
    )
    return Schema(DIALECT, tables, (catalog.database,), fingerprint, custom, custom, warnings=(warning,) * bool(closed))
