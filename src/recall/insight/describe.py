"""Answers about the schema itself."""

from collections.abc import Sequence

from recall.core.notes import Note
from recall.core.schema import Schema, Table
from recall.core.words import counted
from recall.insight.er import Join, join_path, joins

_MOST_NAMED = 50


def describe_schema(schema: Schema) -> str:
    names = [table.sql_name for table in schema.tables]
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return f"The database has {counted(len(names), 'table')}: {', '.join(names[:_MOST_NAMED]) or 'it is empty'}{more}."


def describe_table(table: Table, schema: Schema, notes: Sequence[Note]) -> str:
    columns = ", ".join(f"{column.name} ({column.type or 'any type'})" for column in table.columns)
    sentences = [f"The {table.kind} {table.sql_name} has {counted(len(table.columns), 'column')}: {columns}."]
    if table.primary_key:
        sentences.append(f"Its key is {', '.join(table.primary_key)}.")
    sentences += [f"{', '.join(key.columns)} refers to {key.table}." for key in table.foreign_keys]
    if referring := [other.sql_name for other, _, target in joins(schema) if target is table]:
        sentences.append(f"It is referred to by {', '.join(list(dict.fromkeys(referring))[:_MOST_NAMED])}.")
    remarks = [f"{column.name}: {column.comment}" for column in table.columns if column.comment]
    said = filter(None, [table.comment, *remarks, *(note.text for note in notes)])
    return "\n".join([" ".join(sentences), *said])


def describe_relation(one: Table, other: Table, schema: Schema) -> tuple[str, list[Table]]:
    """And the tables that it passes through."""
    direct = [join for join in joins(schema) if {join[0].sql_name, join[2].sql_name} == {one.sql_name, other.sql_name}]
    path = direct or join_path(schema, one, other)
    tables = list({t.sql_name: t for t in (one, other, *(t for join in path for t in (join[0], join[2])))}.values())
    if not path:
        return f"No key leads from {one.sql_name} to {other.sql_name}, directly or through other tables.", tables
    through = ", ".join(table.sql_name for table in tables[2:])
    opening = [f"{one.sql_name} and {other.sql_name} are related through {through}."] if through else []
    return " ".join([*opening, *map(_describe_join, path)]), tables


def _describe_join(join: Join) -> str:
    table, key, target = join
    pairs = zip(key.columns, key.references, strict=True)
    condition = " and ".join(f"{table.sql_name}.{own} = {target.sql_name}.{theirs}" for own, theirs in pairs)
    many = "at most one" if key.columns == table.primary_key else "many"
    condition += " (told from the names, since no key is declared)" * key.is_inferred
    return f"Each row of {table.sql_name} belongs to one row of {target.sql_name}, which can have {many}: {condition}."
