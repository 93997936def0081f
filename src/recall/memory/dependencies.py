"""Which tables and columns a note rests on, and whether they are still there."""

import re
from dataclasses import replace

from recall.core.notes import Dependency, Note
from recall.core.schema import Schema
from recall.sql.facts import query_facts

_DOTTED_NAME = re.compile(r"([\w.]+)\.(\w+)")


def tie_to_schema(note: Note, schema: Schema) -> Note:
    """Complete what the note depends on, from its SQL and from the `table.column` names in its text."""
    found = set(query_facts(note.sql, schema).dependencies) if note.sql else set()
    mentioned = [Dependency(*names) for names in _DOTTED_NAME.findall(note.text)]
    for dependency in (*note.depends_on, *mentioned):
        table = schema.table(dependency.table)
        column = table.column(dependency.column) if table else None
        if table and column:
            found |= {Dependency(table.sql_name), Dependency(table.sql_name, column.name, column.type)}
        elif table and not dependency.column:
            found.add(Dependency(table.sql_name))
    return replace(note, depends_on=tuple(sorted(found)))


def drift(note: Note, schema: Schema) -> str:
    """What has changed under the note, or nothing if it still holds."""
    for dependency in note.depends_on:
        table = schema.table(dependency.table)
        if table is None:
            return f"The table {dependency.table} was dropped or renamed."
        column = table.column(dependency.column)
        if dependency.column and column is None:
            return f"The column {dependency.table}.{dependency.column} was dropped or renamed."
        if column and dependency.type and _base_type(column.type) != _base_type(dependency.type):
            return f"The column {dependency.table}.{column.name} changed from {dependency.type} to {column.type}."
    # A learning that says "there is no x" stops being true when x appears.
    match note.details.get("absent"):
        case [table_name, ""] if (table := schema.table(table_name)) and table.sql_name == table_name:
            return f"The table {table_name} now exists."
        case [table_name, column_name] if table := schema.table(table_name):
            if any(column.sql_name == column_name for column in table.columns):
                return f"The column {table_name}.{column_name} now exists."
    return ""


def _base_type(declared: str) -> str:
    """A longer varchar or a more precise numeric changes no query's meaning."""
    return re.sub(r"\s*\(.*?\)", "", declared).lower()
