"""Which tables and columns a note rests on, and whether they are still there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from recall.core.notes import BY_SCHEMA, OPEN, Note
from recall.core.payloads import LearningPayload, QueryPayload
from recall.core.ports import Store
from recall.core.schema import Dependency, Schema
from recall.memory.checks import check_dependencies
from recall.sql.facts import query_facts

_DOTTED_NAME = re.compile(r"([\w.]+)\.(\w+)")


def tie_to_schema(note: Note, schema: Schema) -> Note:
    """Complete what the note depends on, from its SQL, its check, its scope and the names in its text."""
    if note.sql and isinstance(note.payload, QueryPayload):
        facts = query_facts(note.sql, schema)
        payload = replace(note.payload, dialect=schema.dialect, aliases=facts.aliases)
        return replace(note, depends_on=facts.dependencies, payload=payload)
    scope = [Dependency(note.scope.removeprefix("table:"))] if note.scope else []
    declared = [*note.depends_on, *check_dependencies(note.check), *scope]
    found: set[Dependency] = set()
    for dependency in (*declared, *_mentioned(note, declared, schema)):
        table = schema.table(dependency.table)
        column = table.column(dependency.column) if table else None
        if table and column:
            found |= {Dependency(table.sql_name), Dependency(table.sql_name, column.name, column.type)}
        elif table and not dependency.column:
            found.add(Dependency(table.sql_name))
    return replace(note, depends_on=tuple(sorted(found)))


def _mentioned(note: Note, declared: Sequence[Dependency], schema: Schema) -> Iterator[Dependency]:
    """Names in the text that cannot be ordinary words. A document or a learning may name what is not there."""
    if note.kind == "document" or note.authority == "learned":
        return
    yield from (Dependency(*names) for names in _DOTTED_NAME.findall(note.text))
    own = [table for dependency in declared if (table := schema.table(dependency.table))]
    formula = note.text.partition("Formula: ")[2]
    for word in set(re.findall(r"\w+", note.text)):
        if "_" in word or (own and re.search(rf"\b{word}\b", formula)):
            owners = [table for table in own or schema.tables if table.column(word)]
            yield Dependency(owners[0].sql_name, word) if len(owners) == 1 else Dependency(word)


def follow_drift(store: Store, source: str, schema: Schema, *, has_changed: bool) -> None:
    """Suspend this database's notes that the schema has outgrown, and bring back those that hold again."""

    def moves() -> Iterator[Note]:
        notes = store.notes(source, statuses=OPEN if has_changed else ["needs_review"])
        for note in filter(store.caller.may_change, notes):
            reason = drift(note, schema) if note.source == source else ""
            if note.status == "active" and reason:
                yield note.moved_to("needs_review", reason, by=BY_SCHEMA)
            elif note.held_by == BY_SCHEMA and note.source == source and not reason:
                rivals = [
                    other for other in store.notes(source, kinds=[note.kind], key=note.key) if other.scope == note.scope
                ]
                yield note.moved_to("superseded", successor=rivals[0].id) if rivals else note.moved_to("active")

    # Looking first keeps the usual case, in which nothing moves, from taking the write lock.
    if any(moves()):
        with store.transaction():
            for note in moves():
                is_dropped = note.kind == "example" and note.status == "needs_review"
                store.delete([note.id]) if is_dropped else store.put(note)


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
    match note.payload_as(LearningPayload).absent:
        case [table_name, ""] if (table := schema.table(table_name)) and table.sql_name == table_name:
            return f"The table {table_name} now exists."
        case [table_name, column_name] if table := schema.table(table_name):
            if any(column.sql_name == column_name for column in table.columns):
                return f"The column {table_name}.{column_name} now exists."
    return ""


def _base_type(declared: str) -> str:
    """A longer varchar or a more precise numeric changes no query's meaning."""
    return re.sub(r"\s*\(.*?\)", "", declared).lower()
