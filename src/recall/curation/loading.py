"""Checks files of knowledge against the database, then stores them whole."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.payloads import TablePayload
from recall.core.queries import Cancellation
from recall.core.schema import Schema
from recall.curation.file_drift import file_drifts
from recall.curation.numbers import with_numbers
from recall.curation.proving import proven_metrics
from recall.curation.teaching import keep_verified, proven_query
from recall.database.guarded import Database
from recall.importers.dbt import read_project
from recall.importers.dbt_target import MANIFEST, target_of
from recall.importers.knowledge import SECTIONS, FiledNote, Knowledge, read_file, read_knowledge, without_repeats
from recall.importers.text import bad_file
from recall.memory.checks import require_names_exist
from recall.memory.curated import LoadReport, is_filed_in, sync_folder
from recall.memory.dependencies import tie_to_schema
from recall.memory.repository import NoteRepository
from recall.memory.restating import merged, with_restatement
from recall.memory.retirement import was_set_aside
from recall.semantic.catalog import CATALOG_KINDS


@dataclass(frozen=True)
class LoadOptions:
    shared: bool = False
    dry_run: bool = False
    encoding: str | None = None


def load_knowledge(
    folder: Path,
    label_of: Callable[[Path], str],
    notes: NoteRepository,
    database: Database | None,
    options: LoadOptions,
) -> LoadReport:
    """A knowledge folder or a dbt project. `label_of` names a folder in the memory. Raises, and then stores nothing."""
    if options.shared:
        notes.caller.require_operator("share notes")
    schema = database.schema() if database else None
    folder, knowledge, places = _read(folder, schema, options.encoding)
    label = label_of(folder)
    places = [f"{label}/{place}" for place in places]
    # A query that is already known was run when it was first loaded, and is watched by `recall check` since.
    known = {(note.text, note.sql) for note in notes.select(["query"], statuses=None)}
    warnings, checked = list(knowledge.warnings), []
    for filed in knowledge.notes:
        file = f"{label}/{filed.path.relative_to(folder).as_posix()}"
        note = replace(filed.note, source=notes.source or "", file=file, shared=options.shared)
        with _blamed_on(filed):
            if note.sql and (note.text, note.sql) not in known:
                _prove(note, database)
            if schema:
                require_names_exist(note.check, schema)
        if schema and filed.line:
            warnings += [f"{filed.place}: {problem}" for problem in _unknown_names(note, schema)]
        checked.append(replace(filed, note=tie_to_schema(note, schema) if schema else note))
    if database:
        others = [note for note in notes.select(CATALOG_KINDS) if not is_filed_in(note, places)]
        checked = proven_metrics(checked, others, database, warnings)
    with notes.transaction(dry_run=options.dry_run):
        report, moved = with_restatement(notes, lambda: sync_folder(notes, places, [each.note for each in checked]))
        drifts = [drift.message for drift in file_drifts(notes)]
    affected = merged(moved, report.affected)
    if database and options.dry_run:
        affected = with_numbers(affected, database, Cancellation())
    fresh = {each.note.id: each for each in checked}
    held = (item for item in affected if item.id in fresh and item.status == "needs_review")
    warnings += [f'{fresh[item.id].place}: "{item.topic}" is in review. {item.reason}' for item in held]
    return replace(report, warnings=[*warnings, *report.warnings, *drifts], affected=affected)


def _read(folder: Path, schema: Schema | None, encoding: str | None) -> tuple[Path, Knowledge, list[str]]:
    """The folder that holds the files, their notes, and the places in it that they come from."""
    has_own_files = any((folder / section).is_dir() for section in SECTIONS if section != "docs")
    if has_own_files or not (target := target_of(folder)):
        return folder, read_knowledge(folder, encoding), [f"{section}/" for section in SECTIONS]
    if schema is None:
        raise RecallError("no_database", "A dbt project is read against its warehouse.", "Name that with --db.")
    return target, read_project(target, schema), [MANIFEST]


def teach_file(
    path: Path, notes: NoteRepository, database: Database, encoding: str | None
) -> tuple[list[Note], list[str]]:
    """Teach every question in a .sql, JSON or YAML file, or none. Raises `bad_file`.

    Returns those taught, and warnings. A query that has been retired or held back is left as it is.
    """
    warnings: list[str] = []
    found = without_repeats(read_file("queries", path, encoding, warnings))
    if not found:
        hint = "Give a .sql, .json or .yaml file of questions with their SQL."
        raise bad_file(path, None, "it holds no questions", hint)
    proven = []
    for filed in found:
        with _blamed_on(filed):
            proven.append(proven_query(filed.note.text, filed.note.sql or "", database, Cancellation(), in_bulk=True))
    with notes.store.transaction():
        left = [note for note in proven if was_set_aside(notes, note)]
        taught = [keep_verified(notes, note) for note in proven if note not in left]
    advice = "was retired or is in review, and stays so. Confirm it, or teach it on its own."
    return taught, [*warnings, *(f'This query for "{note.text}" {advice}' for note in left)]


def _prove(note: Note, database: Database | None) -> None:
    if database is None:
        raise RecallError("no_database", "A query is run before it is kept.", "Name the database with --db.")
    proven_query(note.text, note.sql or "", database, Cancellation(), in_bulk=True)


@contextmanager
def _blamed_on(filed: FiledNote) -> Iterator[None]:
    try:
        yield
    except RecallError as error:
        if error.code == "connection_failed":
            raise
        has_two = "near 'SELECT'" in error.message
        hint = "If this is two queries, end the first with a semicolon." if has_two else error.hint
        raise bad_file(filed.path, filed.line, f'"{filed.note.topic}" cannot be kept. {error.message}', hint) from error


def _unknown_names(note: Note, schema: Schema) -> list[str]:
    table = schema.table(note.topic) if note.kind == "table" else None
    if note.kind == "table" and table is None:
        return [f"the database has no table {note.topic}."]
    named = [(note.topic, column) for column in note.payload_as(TablePayload).columns]
    named += re.findall(r"([\w.]+)\.(\w+)", note.text) if note.kind in ("table", "metric") else []
    missing = ((found, column) for name, column in named if (found := schema.table(name)) and not found.column(column))
    return [f"{found.sql_name} has no column {column}." for found, column in missing]
