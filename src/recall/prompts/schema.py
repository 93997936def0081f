"""Tables as a model is shown them: one line each, in the form of CREATE TABLE."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from recall.core.schema import (
    Column,
    ColumnOutline,
    ColumnProfile,
    DateRange,
    InnerPath,
    Schema,
    Step,
    Table,
    TableProfile,
)
from recall.core.words import clipped, search_terms, terms

_MOST_PATHS = 30
_DOCUMENT = re.compile(r'[\[\s]*\{\s*"')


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
    wanted = search_terms(question)
    ranked = sorted(
        table.columns, key=lambda column: (column.name not in keys, -len(search_terms(column.name) & wanted))
    )
    kept = set(ranked[:most])
    return [column for column in table.columns if column in kept]


def _render_column(
    column: Column, table: Table, profile: TableProfile | None, detail: Detail, send_values: bool
) -> str:
    declared = "text" if detail.is_terse and column.kind == "text" else _type_name(column.type)
    text = f"{column.sql_name} {declared}".strip()
    if table.primary_key == (column.name,):
        text += " PRIMARY KEY"
    remarks = [one_line(column.comment, detail.comment_length)] if column.comment else []
    if profile and column.name in profile.masked:
        remarks += [] if detail.is_terse else ["masked"]
    elif contents := _contents(column, profile, detail, send_values):
        remarks.append(contents)
    return f"{text} /* {'; '.join(remarks)} */" if remarks else text


def _type_name(declared: str) -> str:
    """Sizes and precisions cost tokens, and change no query. A struct's fields are listed apart."""
    declared = re.sub(r"(['\"]).*?\1", "", declared) if "(" in declared else declared
    declared = declared.replace(" without time zone", "").replace("character varying", "varchar")
    kept, are_shown = "", [True]
    for part in re.split(r"\s*([()])", declared.lower()):
        if part == "(":
            are_shown.append(are_shown[-1] and kept.endswith(("map", "array")))
        kept += part if are_shown[-1] else ""
        if part == ")" and len(are_shown) > 1:
            are_shown.pop()
    return kept


def _contents(column: Column, profile: TableProfile | None, detail: Detail, send_values: bool) -> str:
    outlines = profile.outline() if profile and send_values and not detail.is_terse else {}
    outline = outlines.get(column.name, ColumnOutline())
    if column.paths or outline.paths:
        return _render_paths(column, outline.paths)
    if outline.dates and not column.choices:
        return _render_dates(outline.dates)
    if not send_values:
        return ""
    sampled = (profile.columns.get(column.name) if profile else None) or ColumnProfile()
    # A whole document would show the keys and values that an outline holds back.
    values = sampled.values if detail.is_terse or not any(map(_DOCUMENT.match, sampled.values[:1])) else ()
    choices = column.choices or (values if sampled.is_category else ())
    if 0 < len(choices) <= detail.choices:
        return ", ".join(map(sql_string, sorted(choices)))
    example = values[0] if values else outline.example
    is_wanted = not detail.is_terse or column.kind == "time" or "date" in terms(column.name)
    return f"e.g. {sql_string(example)}" if example and is_wanted else ""


def _render_dates(dates: DateRange) -> str:
    # The earliest shows the format. The latest is cut to its day, so that new rows leave a cached prompt as it was.
    text = f"from {sql_string(dates.earliest)} to {dates.latest[: len('YYYY-MM-DD')]}"
    return text if dates.is_whole else f"{text} in the first rows only; others may be earlier or later"


def _render_paths(column: Column, sampled: Sequence[InnerPath]) -> str:
    """The declared fields in their order, then what only the rows show, such as the keys of a map."""
    values = {path.steps: path.values for path in sampled}
    declared = {path.steps: replace(path, values=values.get(path.steps, ())) for path in column.paths}
    open_ended = [path.steps for path in column.paths if path.type in ("map", "json")]
    found = [
        path
        for path in sampled
        if path.steps not in declared and (not declared or any(path.steps[: len(s)] == s for s in open_ended))
    ]
    listed = [*map(_render_path, list(declared.values())[:_MOST_PATHS])]
    listed += sorted(map(_render_path, found[: _MOST_PATHS - len(listed)]))
    label = "fields" if declared else "JSON keys" if column.kind == "text" or "json" in column.type.lower() else "holds"
    return f"{label}: {', '.join(listed)}{', and more' if len(declared) + len(found) > len(listed) else ''}"


def _render_path(path: InnerPath) -> str:
    names = (s.value if isinstance(s, Step) else s if s.isidentifier() else f'"{one_line(s, 60)}"' for s in path.steps)
    values = f" ({', '.join(map(sql_string, path.values))})" if path.values else ""
    return f"{'.'.join(names).replace('.[]', '[]')} {path.type}{values}"
