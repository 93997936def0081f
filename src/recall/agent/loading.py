"""Checks a knowledge folder against the database, then stores it whole."""

from dataclasses import replace
from pathlib import Path

from recall.agent.database import Database
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.ports import Store
from recall.core.queries import Cancellation
from recall.importers.knowledge import FiledNote, read_knowledge
from recall.importers.text import bad_file
from recall.memory.curated import LoadReport, sync_folder
from recall.memory.dependencies import tie_to_schema


def load_knowledge(folder: Path, label: str, store: Store, source: str, database: Database | None) -> LoadReport:
    """`label` names the folder in the memory. Raises `bad_file`, and then stores nothing."""
    knowledge = read_knowledge(folder)
    schema = database.schema() if database else None
    warnings, notes = list(knowledge.warnings), []
    for filed in knowledge.notes:
        note = replace(filed.note, source=source, file=f"{label}/{filed.path.relative_to(folder).as_posix()}")
        if note.sql:
            _prove(filed, database)
        if schema and note.kind == "table" and not schema.table(note.topic):
            warnings.append(f"{filed.path}, line {filed.line}: the database has no table {note.topic}.")
        notes.append(tie_to_schema(note, schema) if schema else note)
    return replace(sync_folder(store, source, label, notes), warnings=warnings)


def _prove(filed: FiledNote, database: Database | None) -> None:
    note: Note = filed.note
    if database is None:
        raise bad_file(filed.path, filed.line, "a query is run before it is kept", "Name the database with --db.")
    try:
        database.run(note.sql or "", Cancellation())
    except RecallError as error:
        if error.code == "connection_failed":
            raise
        raise bad_file(
            filed.path, filed.line, f'the query for "{note.topic}" fails. {error.message}', error.hint
        ) from error
