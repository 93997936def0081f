"""Tables and their keys, as a Mermaid diagram and as paths between them."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from recall.core.schema import Column, ForeignKey, Schema, Table
from recall.core.words import word_set
from recall.insight.mermaid import label

MOST_TABLES = 20
_MOST_COLUMNS = 16
_KEYWORDS = word_set(
    "accdescr acctitle class classdef direction end erdiagram fk many one only optionally pk style "
    "subgraph to u uk zero"
)

Join = tuple[Table, ForeignKey, Table]
"""A table, one of its keys, and the table that the key refers to."""


def joins(schema: Schema) -> list[Join]:
    found = ((table, key, schema.table(key.table)) for table in schema.tables for key in table.foreign_keys)
    return [(table, key, target) for table, key, target in found if target]


def join_path(schema: Schema, start: Table, goal: Table) -> list[Join]:
    """The shortest chain of keys. Of those as short, the one through the fewest tables that everything refers to."""
    every = joins(schema)
    touching: dict[str, list[tuple[Join, Table]]] = {table.sql_name: [] for table in schema.tables}
    for join in every:
        touching[join[0].sql_name].append((join, join[2]))
        touching[join[2].sql_name].append((join, join[0]))
    waiting: deque[tuple[Table, list[Join]]] = deque([(start, [])])
    seen = {start.sql_name}
    while waiting:
        table, path = waiting.popleft()
        if table is goal:
            return path
        for join, other in sorted(touching[table.sql_name], key=lambda step: len(touching[step[1].sql_name])):
            if other.sql_name not in seen:
                seen.add(other.sql_name)
                waiting.append((other, [*path, join]))
    return []


def focus(schema: Schema, named: Sequence[Table]) -> list[Table]:
    """The named tables and their neighbours; or, with none named, the best-connected tables that fit."""
    links = [(table.sql_name, target.sql_name) for table, _, target in joins(schema)]
    by_name = {table.sql_name: table for table in schema.tables}
    degree = dict.fromkeys(by_name, 0)
    for name in (name for link in links for name in link):
        degree[name] += 1
    if not named and len(by_name) <= MOST_TABLES:
        return list(schema.tables)
    between = (t for other in named[1:] for join in join_path(schema, named[0], other) for t in (join[0], join[2]))
    chosen = list(dict.fromkeys(table.sql_name for table in (*named, *between)))
    while len(chosen) < MOST_TABLES:
        near = {name for link in links if set(link).intersection(chosen) for name in link} - set(chosen)
        pool = near if near or named else by_name.keys() - set(chosen)
        chosen += sorted(pool, key=lambda name: (-degree[name], name))[: MOST_TABLES if near else 1]
        if named:
            break
    return [by_name[name] for name in chosen[:MOST_TABLES]]


def er_diagram(schema: Schema, tables: Sequence[Table]) -> str:
    written = [table.sql_name for table in tables]
    names = dict(zip(written, _identifiers([name.replace('"', "") for name in written]), strict=True))
    lines = ["erDiagram"]
    for table in tables:
        name, title = names[table.sql_name], table.sql_name.replace('"', "")
        lines += [f"  {name}{'' if name == title else f'[{label(title)}]'} {{", *_attributes(table), "  }"]
    for table, key, target in joins(schema):
        if table.sql_name in names and target.sql_name in names:
            is_optional = any(column.nullable for name in key.columns if (column := table.column(name)))
            ends = ("|o" if is_optional else "||") + ("--o|" if key.columns == table.primary_key else "--o{")
            ends = ends.replace("--", "..") if key.is_inferred else ends
            lines.append(f"  {names[target.sql_name]} {ends} {names[table.sql_name]} : {label(', '.join(key.columns))}")
    return "\n".join(lines)


def _attributes(table: Table) -> Iterator[str]:
    referring = {name for key in table.foreign_keys for name in key.columns}

    def marks(column: Column) -> str:
        return ", ".join(mark for mark, names in (("PK", table.primary_key), ("FK", referring)) if column.name in names)

    kept = sorted(table.columns, key=lambda column: not marks(column))[:_MOST_COLUMNS]
    shown = [column for column in table.columns if column in kept]
    for column, name in zip(shown, _identifiers([column.name for column in shown]), strict=True):
        (declared,) = _identifiers([re.split(r"[ (]", column.type)[0].lower() or "any"])
        yield f"    {declared} {name} {marks(column)} {'' if name == column.name else label(column.name)}".rstrip()
    if len(shown) < len(table.columns):
        yield f'    more columns "{len(table.columns) - len(shown)} not shown"'


def _identifiers(names: Sequence[str]) -> list[str]:
    made: list[str] = []
    for name in names:
        plain = re.sub(r"\W+|[^\x00-\x7f\u00c0-\uffff]", "_", name).strip("_") or "x"
        plain = f"_{plain}" if plain[0].isdigit() else plain
        while plain.lower() in _KEYWORDS or plain.lower().endswith("direction") or plain in made:
            plain += "_"
        made.append(plain)
    return made
