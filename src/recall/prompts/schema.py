"""Tables as a model is shown them: one line each, in the form of CREATE TABLE."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from recall.core.schema import Column, Schema, Table, TableProfile
from recall.core.words import clipped, terms


@dataclass(frozen=True)
class Detail:
    """How much is said of each table."""

    columns: int = 150
    comment_length: int = 300
    choices: int = 15
    is_terse: bool = False
    """Whether to leave out kinds of text, masks, and all samples but those of dates."""


FULL = Detail()


def one_line(text: str, longest: int) -> str:
    """Text from a database or a file, unable to pass for a part of the prompt's own structure."""
    return clipped(" ".join(text.split()).replace("```", "'''").replace("*/", "* /"), longest)


def sql_string(value: str) -> str:
    return "'" + one_line(value, 100).replace("'", "''") + "'"


def render_table(
    table: Table,
    schema: Schema,
    shown: Collection[str],
    profile: TableProfile | None,
    question: str,
    detail: Detail,
    *,
    send_values: bool,
) -> str:
    """`shown` names the prompt's other tables, so that keys lead nowhere else."""
    columns = _columns_that_fit(table, question, detail.columns)
    parts = [_render_column(column, table, profile, detail, send_values) for column in columns]
    if len(columns) < len(table.columns):
        parts.append(f"/* and {len(table.columns) - len(columns)} more columns */")
    if len(table.primary_key) > 1:
        parts.append(f"PRIMARY KEY ({_names(table, table.primary_key)})")
    for key in table.foreign_keys:
        if key.table in shown and (target := schema.table(key.table)):
            own, theirs = _names(table, key.columns), _names(target, key.references)
            parts.append(f"FOREIGN KEY ({own}) REFERENCES {key.table}({theirs})")
    comment = f" -- {one_line(table.comment, detail.comment_length)}" if table.comment else ""
    return f"CREATE {'VIEW' if 'view' in table.kind else 'TABLE'} {table.sql_name} ({', '.join(parts)});{comment}"


def _names(table: Table, names: Collection[str]) -> str:
    return ", ".join(column.sql_name for name in names if (column := table.column(name)))


def _columns_that_fit(table: Table, question: str, most: int) -> list[Column]:
    keys = {*table.primary_key, *(name for key in table.foreign_keys for name in key.columns)}
    wanted = terms(question)
    ranked = sorted(table.columns, key=lambda column: (column.name not in keys, -len(terms(column.name) & wanted)))
    kept = set(ranked[:most])
    return [column for column in table.columns if column in kept]


def _render_column(
    column: Column, table: Table, profile: TableProfile | None, detail: Detail, send_values: bool
) -> str:
    # Sizes and precisions cost tokens, and change no query.
    declared = re.sub(r"\s*\(.*?\)| without time zone", "", column.type).replace("character varying", "varchar")
    declared = "text" if detail.is_terse and column.kind == "text" else declared.lower()
    text = f"{column.sql_name} {declared}".strip()
    if table.primary_key == (column.name,):
        text += " PRIMARY KEY"
    remarks = [one_line(column.comment, detail.comment_length)] if column.comment else []
    sampled = profile.columns.get(column.name) if profile else None
    if profile and column.name in profile.masked:
        remarks += [] if detail.is_terse else ["masked"]
    elif send_values:
        choices = column.choices or (sampled.values if sampled and sampled.is_category else ())
        if 0 < len(choices) <= detail.choices:
            remarks.append(", ".join(map(sql_string, sorted(choices))))
        elif (
            sampled
            and sampled.values
            and (not detail.is_terse or column.kind == "time" or "date" in terms(column.name))
        ):
            remarks.append(f"e.g. {sql_string(sampled.values[0])}")
    return f"{text} /* {'; '.join(remarks)} */" if remarks else text
