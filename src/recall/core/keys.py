"""Foreign keys: those told from names, for files and warehouses that declare none, and the columns that keys link."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from recall.core.schema import Column, ForeignKey, Schema, Table, TableFacts
from recall.core.words import name_words, stem

_KEY_ENDING = re.compile(r"(.+?)(?:id|key|code|no|number)")


@dataclass(frozen=True)
class LinkedColumn:
    table: Table
    column: Column
    is_referred_to: bool


def linked_columns(schema: Schema) -> dict[tuple[str, str], list[LinkedColumn]]:
    """By a table's `sql_name` and a column's name: all that a chain of keys and copies ties it to, itself included."""
    groups: dict[tuple[str, str], set[tuple[str, str]]] = {}
    referred_to = set()
    for table in schema.tables:
        for key in (*table.foreign_keys, *table.copied_from):
            for own, theirs in zip(key.columns, key.references, strict=False):
                ends = (table.sql_name, own), (key.table, theirs)
                smaller, larger = sorted((groups.setdefault(end, {end}) for end in ends), key=len)
                larger |= smaller
                groups |= dict.fromkeys(smaller, larger)
                referred_to.add(ends[1])
    linked: dict[tuple[str, str], list[LinkedColumn]] = {}
    for group in {id(group): group for group in groups.values()}.values():
        members: list[LinkedColumn] = []
        for end in sorted(group):
            if (owner := schema.table(end[0])) and (column := owner.column(end[1])):
                members.append(LinkedColumn(owner, column, end in referred_to))
                linked[owner.sql_name, column.name] = members
    return linked


def with_facts(schema: Schema, facts: Sequence[TableFacts]) -> Schema:
    """A key that the catalog declares stands. One that was told from names gives way."""
    by_table = {each.table: each for each in facts}

    def exists(name: str, columns: Sequence[str]) -> bool:
        return (table := schema.table(name)) is not None and all(map(table.column, columns))

    def completed(table: Table) -> Table:
        if (known := by_table.get(table.sql_name)) is None:
            return table
        keys = {key.columns: key for key in table.foreign_keys if key.is_inferred}
        stated = (key for key in known.foreign_keys if exists(known.table, key.columns))
        keys |= {key.columns: key for key in stated if exists(key.table, key.references)}
        keys |= {key.columns: key for key in table.foreign_keys if not key.is_inferred}
        primary = table.primary_key or (known.primary_key if exists(known.table, known.primary_key) else ())
        return replace(table, primary_key=primary, foreign_keys=tuple(keys.values()), is_upstream=known.is_upstream)

    return replace(schema, tables=tuple(map(completed, schema.tables))) if facts else schema


def with_inferred_keys(schema: Schema) -> Schema:
    """`orders.customer_id` refers to `customers.id`, or to the one table whose own key has that name."""
    owners: dict[tuple[str, str], list[tuple[Table, Column]]] = defaultdict(list)
    for table in schema.tables:
        for name, column in _own_keys(table):
            owners[table.namespace, name].append((table, column))

    def completed(table: Table) -> Table:
        if table.foreign_keys or table.kind != "table":
            return table
        keys = []
        for column in table.columns:
            found = [pair for pair in owners.get((table.namespace, _plain(column)), ()) if pair[1].kind == column.kind]
            named = [pair for pair in found if _is_named_after(pair[0], column)]
            found = named or found
            if len(found) == 1 and found[0][0] is not table:
                keys.append(ForeignKey((column.name,), found[0][0].sql_name, (found[0][1].name,), is_inferred=True))
        return replace(table, foreign_keys=tuple(keys)) if keys else table

    return replace(schema, tables=tuple(map(completed, schema.tables)))


def _own_keys(table: Table) -> list[tuple[str, Column]]:
    """Its key, under each name that another table might give it. Where none is declared, it is the first column."""
    declared = table.column(table.primary_key[0]) if len(table.primary_key) == 1 else None
    key = declared or table.column("id") or next(iter(table.columns), None)
    if key is None or table.kind != "table" or len(table.primary_key) > 1:
        return []
    if key.name.lower() == "id":
        return [(f"{name}id", key) for name in _names_of(table)]
    is_key = _KEY_ENDING.fullmatch(_plain(key)) and (declared or _is_named_after(table, key))
    return [(_plain(key), key)] if is_key else []


def _names_of(table: Table) -> set[str]:
    """`dim_order_items` may be called an order item, or an item."""
    parts = name_words(table.name)
    singulars = (
        {parts[-1], parts[-1].removesuffix("s"), re.sub("ies$", "y", parts[-1]), parts[-1].removesuffix("es")}
        if parts
        else set()
    )
    return {"".join([*parts[start:-1], last]) for start in range(len(parts)) for last in singulars}


def _is_named_after(table: Table, column: Column) -> bool:
    """As `customer` is by customer_id, and by custkey."""
    subject = _KEY_ENDING.fullmatch(_plain(column))
    return (
        subject is not None
        and len(subject[1]) > 2
        and any(name.startswith(stem(subject[1])) for name in _names_of(table))
    )


def _plain(column: Column) -> str:
    """Without a table's initials in front, as in o_custkey."""
    return "".join(name_words(re.sub(r"^[a-z]{1,2}_(?=[a-z]{4})", "", column.name, flags=re.IGNORECASE)))
