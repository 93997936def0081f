"""Reads a knowledge folder into notes. Nothing is stored here, so a bad file leaves nothing half loaded."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from recall.core.notes import Note
from recall.core.words import counted
from recall.importers.documents import read_document
from recall.importers.entries import Entry, read_entries
from recall.importers.queries import query_notes, read_query_file
from recall.importers.structured import business_notes, table_notes
from recall.importers.text import bad_file, read_text

MAX_FILES = 10_000

Found = Iterator[tuple[int, Note]]
"""Notes with the lines that they start on."""

_STRUCTURED_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")
_STRUCTURED: Mapping[str, Callable[[Entry], Found]] = {
    "tables": table_notes,
    "business": business_notes,
    "queries": query_notes,
}
_PLAIN: Mapping[tuple[str, str], Callable[[Path, str], Found]] = {
    ("queries", ".sql"): read_query_file,
    ("docs", ".md"): read_document,
    ("docs", ".markdown"): read_document,
    ("docs", ".txt"): read_document,
}
SECTIONS = ("tables", "business", "queries", "docs")


@dataclass(frozen=True)
class FiledNote:
    note: Note
    path: Path
    line: int
    """0 in a file that a program wrote."""

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}" if self.line else str(self.path)


@dataclass
class Knowledge:
    notes: list[FiledNote] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_knowledge(folder: Path, encoding: str | None = None) -> Knowledge:
    """Raises `bad_file`, naming the file and the line."""
    knowledge = Knowledge()
    for section, path in _files(folder):
        knowledge.notes += read_file(section, path, encoding, knowledge.warnings)
    knowledge.notes = without_repeats(knowledge.notes)
    return knowledge


def read_file(section: str, path: Path, encoding: str | None, warnings: list[str]) -> list[FiledNote]:
    suffix = path.suffix.lower()
    if read_plain := _PLAIN.get((section, suffix)):
        found = list(read_plain(path, read_text(path, encoding, warnings)))
    elif section in _STRUCTURED and suffix in _STRUCTURED_SUFFIXES:
        root = read_entries(path, read_text(path, encoding, warnings))
        found = [pair for entry in root.as_list() for pair in _STRUCTURED[section](entry)]
        warnings += [
            f'{path}, line {line}: "{key}" is not a known key, and was left out.' for key, line in root.unread_keys()
        ]
    else:
        warnings.append(f"{path} was left out: {section}/ does not take {suffix or 'such'} files.")
        return []
    return [FiledNote(note, path, line) for line, note in found]


def without_repeats(notes: list[FiledNote]) -> list[FiledNote]:
    """Drop exact repeats, and refuse two different notes on one topic."""
    first: dict[tuple[str, str, str | None], FiledNote] = {}
    for filed in notes:
        note = filed.note
        if not note.key:
            raise bad_file(filed.path, filed.line, f'"{note.topic}" has no letters or digits', "Give it a name.")
        earlier = first.setdefault((note.kind, note.key, note.scope), filed)
        if earlier.note.content != note.content:
            problem = f'"{note.topic}" is already defined differently in {earlier.path}, line {earlier.line}'
            raise bad_file(filed.path, filed.line, problem, "Keep one of the two, or rename one.")
    return list(first.values())


def _files(folder: Path) -> list[tuple[str, Path]]:
    hint = "Give a dbt project, or a folder with tables/, business/, queries/ or docs/. `recall init` drafts one."
    if not folder.is_dir():
        raise bad_file(folder, None, "there is no such folder", hint)
    sections = sorted(child for child in folder.iterdir() if child.is_dir() and child.name.lower() in SECTIONS)
    if not sections:
        raise bad_file(folder, None, "it is not a knowledge folder", hint)
    files = []
    for section in sections:
        for path in section.rglob("*"):
            is_hidden = any(part.startswith((".", "~", "__MACOSX")) for part in path.relative_to(section).parts)
            if path.is_file() and not is_hidden:
                files.append((section.name.lower(), path))
            if len(files) > MAX_FILES:
                raise bad_file(folder, None, f"it holds more than {counted(MAX_FILES, 'file')}", "Load it in parts.")
    return sorted(files)
