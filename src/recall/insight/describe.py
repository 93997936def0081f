"""Answers about the schema itself."""

from recall.core.schema import Schema, Table
from recall.core.words import counted

_MOST_NAMED = 50


def describe_schema(schema: Schema) -> str:
    names = [table.sql_name for table in schema.tables]
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return f"The database has {counted(len(names), 'table')}: {', '.join(names[:_MOST_NAMED]) or 'it is empty'}{more}."


def describe_table(table: Table) -> str:
    columns = ", ".join(f"{column.name} ({column.type or 'any type'})" for column in table.columns)
    sentences = [f"The {table.kind} {table.sql_name} has {counted(len(table.columns), 'column')}: {columns}."]
    if table.comment:
        sentences.insert(0, f"{table.comment.rstrip('.')}.")
    if table.primary_key:
        sentences.append(f"Its key is {', '.join(table.primary_key)}.")
    sentences += [f"{', '.join(key.columns)} refers to {key.table}." for key in table.foreign_keys]
    return " ".join(sentences)
