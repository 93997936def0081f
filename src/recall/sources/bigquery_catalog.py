"""Reads BigQuery's catalog in six queries for each location, however many tables it has."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from recall.core.errors import RecallError
from recall.core.queries import Row
from recall.core.schema import Column, ForeignKey, Schema, Table, TableKind
from recall.sources.catalogs import column_kind, fingerprint_of
from recall.sql.dialects.bigquery import DIALECT
from recall.sql.keywords import spelled

_KINDS: Mapping[str, TableKind] = {
    "VIEW": "view",
    "MATERIALIZED_VIEW": "materialized view",
    "EXTERNAL": "foreign table",
}
# By the view of INFORMATION_SCHEMA: its columns after the dataset and the table, and its rows.
_VIEWS = {
    "COLUMNS": (
        "ordinal_position, column_name, data_type, is_nullable, is_hidden, is_partitioning_column, "
        "clustering_ordinal_position",
        "TRUE",
    ),
    "VIEWS": ("view_definition", "TRUE"),
    "TABLE_OPTIONS": ("option_name, option_value", "option_name IN ('description', 'require_partition_filter')"),
    "COLUMN_FIELD_PATHS": ("field_path, description", "description IS NOT NULL"),
    "KEY_COLUMN_USAGE": ("constraint_name, ordinal_position, column_name, position_in_unique_constraint", "TRUE"),
    "CONSTRAINT_COLUMN_USAGE": ("constraint_schema, constraint_name", "TRUE"),
}
_OPTIONAL = ("COLUMN_FIELD_PATHS", "KEY_COLUMN_USAGE", "CONSTRAINT_COLUMN_USAGE")

_Name = tuple[str, str]
"""A dataset and a table."""


@dataclass(frozen=True)
class Listing:
    locations: Mapping[str, str]
    """Of each dataset."""
    tables: Mapping[_Name, tuple[str, object]]
    """Each one's type, and when it was made."""


@dataclass(frozen=True)
class _Catalog:
    project: str
    home: str
    rows: dict[str, dict[_Name, list[Row]]] = field(default_factory=lambda: {v: defaultdict(list) for v in _VIEWS})

    def sql_name(self, name: _Name) -> str:
        return ".".join(spelled(part, DIALECT) for part in (name[1:] if name[0] == self.home else name))

    def primary_key(self, name: _Name) -> tuple[str, ...]:
        return tuple(column for _, _, column, place in sorted(self.rows["KEY_COLUMN_USAGE"][name]) if place is None)


def read_schema(project: str, home: str, listing: Listing, fetch: Callable[[str, str], Sequence[Row]]) -> Schema:
    """`fetch` runs a query in a location."""
    catalog = _Catalog(project, home)
    for view in _VIEWS:
        for dataset, table, *rest in _read_view(view, project, listing, fetch):
            catalog.rows[view][dataset, table].append(tuple(rest))
    keyed = catalog.rows["CONSTRAINT_COLUMN_USAGE"].items()
    targets = {(dataset, constraint): name for name, rows in keyed for dataset, constraint in rows}
    tables = tuple(
        replace(_table(name, kind, catalog), foreign_keys=tuple(_foreign_keys(name, targets, catalog)))
        for name, (kind, _) in sorted(listing.tables.items())
    )
    fingerprint = fingerprint_of([(table, table.definition) for table in tables])
    return Schema(DIALECT, tables, (f"{project}.{home}",), fingerprint)


def _read_view(view: str, project: str, listing: Listing, fetch: Callable[[str, str], Sequence[Row]]) -> Iterator[Row]:
    columns, test = _VIEWS[view]
    filled = sorted({dataset for dataset, _ in listing.tables})
    for location in sorted({listing.locations[dataset] for dataset in filled}):
        places = (
            f"`{project}`.`{each}`.INFORMATION_SCHEMA.{view}" for each in filled if listing.locations[each] == location
        )
        selects = (f"SELECT table_schema, table_name, {columns} FROM {place} WHERE {test}" for place in places)
        try:
            yield from fetch("\nUNION ALL ".join(selects), location)
        except RecallError as error:
            if view not in _OPTIONAL or error.code in ("connection_failed", "timeout"):
                raise


def _table(name: _Name, kind: str, catalog: _Catalog) -> Table:
    listed = sorted(catalog.rows["COLUMNS"][name])
    options: dict[str, str] = dict(catalog.rows["TABLE_OPTIONS"][name])
    described: dict[str, str] = dict(catalog.rows["COLUMN_FIELD_PATHS"][name])
    columns = tuple(
        Column(
            column,
            spelled(column, DIALECT),
            declared,
            column_kind(declared),
            nullable != "NO",
            described.get(column, ""),
        )
        for _, column, declared, nullable, is_hidden, *_ in listed
        if is_hidden != "YES"
    )
    remarks = _remarks(listed, is_required=str(options.get("require_partition_filter")).lower() == "true")
    return Table(
        namespace=f"{catalog.project}.{name[0]}",
        name=name[1],
        sql_name=catalog.sql_name(name),
        kind=_KINDS.get(kind, "table"),
        columns=columns,
        primary_key=catalog.primary_key(name),
        # The remarks come first, since a prompt cuts a long comment short.
        comment=" ".join([*remarks, _unquoted(options.get("description", ""))]).strip(),
        definition=next((text for (text,) in catalog.rows["VIEWS"][name] if text), ""),
    )


def _remarks(columns: Sequence[Row], *, is_required: bool) -> Iterator[str]:
    if partitioned := [row[1] for row in columns if row[5] == "YES"]:
        need = "every query must filter on that" if is_required else "a filter on that reads less"
        yield f"It is partitioned by {partitioned[0]}: {need}."
    if clustered := sorted((row[6], row[1]) for row in columns if row[6]):
        yield f"It is clustered by {', '.join(name for _, name in clustered)}."


def _foreign_keys(name: _Name, targets: Mapping[tuple[str, str], _Name], catalog: _Catalog) -> Iterator[ForeignKey]:
    parts: dict[str, list[Any]] = defaultdict(list)
    for constraint, _, column, place in sorted(catalog.rows["KEY_COLUMN_USAGE"][name]):
        parts[constraint] += [(place, column)] if place else []
    for constraint, columns in parts.items():
        target = targets.get((name[0], constraint))
        if columns and target and len(key := catalog.primary_key(target)) == len(columns):
            yield ForeignKey(tuple(column for _, column in sorted(columns)), catalog.sql_name(target), key)


def _unquoted(literal: str) -> str:
    """An option's value is written as SQL, whose strings have Python's escapes."""
    with suppress(ValueError, SyntaxError):
        return str(ast.literal_eval(literal))
    return literal
