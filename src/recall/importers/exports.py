"""A memory as sorted YAML files, one for each kind of note, which diff well in git."""

from collections.abc import Sequence
from dataclasses import MISSING, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

import yaml

from recall.core.errors import RecallError
from recall.core.jsonable import jsonable
from recall.core.notes import PAYLOADS, Authority, Kind, Note, NoteStatus
from recall.core.records import restored
from recall.core.schema import Dependency
from recall.importers.entries import Entry, read_entries
from recall.importers.text import bad_file, read_text
from recall.memory.checks import valid_check

_HEADER = "# Exported by `recall memory export`. Format 1.\n"
_NOTES_A_FILE = 250
_LEADING = ("topic", "scope", "text", "sql", "check", "reason", "status", "version")
_CHOICES = {"kind": get_args(Kind), "authority": get_args(Authority), "status": get_args(NoteStatus)}
_TEXTS = ("id", "topic", "text", "scope", "sql", "reason", "status_reason", "supersedes", "superseded_by", "held_by")
_DEFAULTS = {field.name: field.default for field in fields(Note) if field.default is not MISSING}


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Outside double quotes, YAML reads these as line breaks and folds them.
        style = '"' if any(mark in data for mark in "\x85\u2028\u2029") else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(value: object) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6))


def earlier_export(folder: Path) -> list[Note]:
    """Raises `bad_file`, so that an export with merge markers is not written over."""
    return [note for file in _exported_files(folder) for note in read_export(file)]


def _exported_files(folder: Path) -> set[Path]:
    files = (path for path in folder.glob("*.yaml") if path.is_file())
    return {path for path in files if _HEADER.strip().encode() in path.read_bytes()[:100]}


def write_export(folder: Path, notes: Sequence[Note]) -> list[Path]:
    """Replaces an earlier export in the folder, and touches no other file."""
    files = {}
    for kind in get_args(Kind):
        own = sorted(
            (n for n in notes if n.kind == kind), key=lambda n: (n.key, n.scope or "", n.source, n.version, n.id)
        )
        for number, start in enumerate(range(0, len(own), _NOTES_A_FILE), 1):
            records = [_record(note) for note in own[start : start + _NOTES_A_FILE]]
            text = as_yaml(records)
            files[folder / (f"{kind}.yaml" if number == 1 else f"{kind}-{number}.yaml")] = _HEADER + text
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _exported_files(folder)
        if foreign := next((path for path in files if path.exists() and path not in earlier), None):
            hint = "Choose another folder."
            raise bad_file(foreign, None, "it is not from an export, and would be overwritten", hint)
        for path, text in files.items():
            (partial := path.with_suffix(".partial")).write_text(text, encoding="utf-8")
            partial.replace(path)
        for path in earlier - files.keys():
            path.unlink()
    except OSError as error:
        raise bad_file(folder, None, f"it could not be written: {error.strerror}", "Choose another folder.") from error
    return list(files)


def _record(note: Note) -> dict[str, Any]:
    values = {field.name: getattr(note, field.name) for field in fields(Note)}
    values["depends_on"] = [{k: v for k, v in vars(dependency).items() if v} for dependency in note.depends_on]
    values["details"] = {key: value for key, value in vars(values.pop("payload")).items() if value}
    values["details"].pop("checked", None)  # It would change in every query whenever one metric does.
    del values["shared"], values["owner"]  # An import belongs to whoever makes it.
    ordered = {name: values[name] for name in _LEADING} | values
    return dict(jsonable({name: value for name, value in ordered.items() if value and value != _DEFAULTS.get(name)}))


def read_export(path: Path) -> list[Note]:
    """From a folder, or from one of its files. Raises `bad_file`."""
    files = sorted(path.glob("*.yaml")) if path.is_dir() else [path]
    if not files:
        raise bad_file(path, None, "it holds no export", "Give the folder that `recall memory export` wrote.")
    return [_note(entry) for file in files for entry in read_entries(file, read_text(file)).as_list()]


def _note(entry: Entry) -> Note:
    hint = "Give files that `recall memory export` wrote. A knowledge folder is read by `recall load`."
    values: dict[str, Any] = {name: _exact(entry, name) for name in (*_TEXTS, *_CHOICES, "author", "source", "file")}
    values = {name: value for name, value in values.items() if value}
    for name in ("id", "kind", "topic", "text"):
        if name not in values:
            raise entry.error(f'"{name}" is missing', hint)
    for name, choices in _CHOICES.items():
        if values.get(name, choices[0]) not in choices:
            raise entry.error(f'"{name}" must be one of {", ".join(choices)}', hint)
    try:
        values |= {
            name: datetime.fromisoformat(entry.text(name)).astimezone(UTC) for name in ("created_at", "changed_at")
        }
        return Note(
            **values,
            version=int(entry.text("version") or 1),
            line=int(entry.text("line") or 0),
            check=valid_check(_plain(entry.find("check"))),
            cites=tuple(entry.texts("cites")),
            disputed_by=tuple(entry.texts("disputed_by")),
            depends_on=tuple(
                Dependency(d.text("table"), d.text("column"), d.text("type")) for d in entry.items("depends_on")
            ),
            payload=restored(PAYLOADS[values["kind"]], _plain(entry.find("details")) or {}),
        )
    except (ValueError, TypeError) as error:
        raise entry.error(f"a time, a version or a detail cannot be read ({error})", hint) from error
    except RecallError as error:
        raise error if error.code == "bad_file" else entry.error(error.message, error.hint) from None


def _exact(entry: Entry, name: str) -> object:
    found = entry.find(name)
    return found.value if found and found.as_text() else ""


def _plain(entry: Entry | None) -> Any:
    return entry.plain() if entry else None
