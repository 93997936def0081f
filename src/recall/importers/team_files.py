"""A team folder's files: one for each version of a note, so that two people's changes never touch the same lines."""

import hashlib
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, Note, topic_key
from recall.core.payloads import CodePayload
from recall.core.words import words
from recall.importers.entries import Entry, read_entries
from recall.importers.exports import as_yaml
from recall.importers.text import bad_file, read_text
from recall.memory.checks import check_dependencies
from recall.memory.drafting import Typed, new_note, valid_kind

_MERGE_MARKER = re.compile(r"(?m)^(?:<{7}|>{7})(?: |$)")
_RETIRED = re.compile(r"(?m)^retired:.*\n?")
_HINT = "A note's file has a topic and a text. See docs/team-folder.md."


@dataclass(frozen=True)
class TeamFile:
    note: Note
    """Its id is the one in the file's name, if there is one."""
    replaces: tuple[str, ...]
    """Names of other files."""
    is_retired: bool


def name_for(note: Note) -> str:
    if note.authority == "curated":  # Two people who retire one line of AGENTS.md must write the very same file.
        return f"retired-{short_hash(f'{note.file} {topic_key(note.text)}')}.yaml"
    return f"{'-'.join(words(note.topic))[:40].strip('-') or 'note'}-{note.id}.yaml"


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def team_text(note: Note, replaces: str) -> str:
    if note.authority == "curated":
        record: dict[str, object] = {"text": note.text, "scope": note.scope, "from": note.file, "retired": True}
    else:
        record = {name: getattr(note, name) for name in ("topic", "text", "scope", "check", "reason", "kind")}
        record |= {"files": list(note.files), "database": note.source, "replaces": replaces, "by": note.author}
        record["at"] = note.created_at.isoformat()
    return as_yaml({name: value for name, value in record.items() if value})


def with_retired(text: str, *, is_retired: bool) -> str:
    """The line is the same whoever adds it, and so git merges it without a conflict."""
    return _RETIRED.sub("", text).rstrip("\n") + "\n" + "retired: true\n" * is_retired


def read_team_file(file: Path, shown: Path) -> TeamFile:
    """Raises `bad_file`, which names it as `shown`."""
    text = read_text(file)
    if marker := _MERGE_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise bad_file(shown, line, "it has merge markers", "Keep one side, and delete the markers.")
    entry = read_entries(shown, text)
    try:
        note = _note(entry, file.stem)
    except ValueError as error:
        raise entry.error(f'"at" is not a time ({error})', _HINT) from error
    except RecallError as error:
        raise error if error.code == "bad_file" else entry.error(error.message, error.hint) from None
    found = TeamFile(note, tuple(entry.texts("replaces")), entry.text("retired").lower() in ("true", "yes"))
    for key, line in entry.unread_keys():
        raise bad_file(shown, line, f'"{key}" is no part of a note', _HINT)
    return found


def _note(entry: Entry, stem: str) -> Note:
    origin, check = entry.text("from"), entry.find("check")
    kind = valid_kind(entry.text("kind") or "convention", ADVICE_KINDS)
    topic = entry.text("topic") or (origin and f"{origin.rpartition('/')[2]} #{stem[-4:]}")
    typed = Typed(
        entry.text("by"), entry.text("text"), entry.text("scope"), check and check.plain(), entry.text("reason")
    )
    note = new_note(kind, topic, typed, entry.text("database"), None)
    written = datetime.fromisoformat(entry.text("at")).astimezone(UTC) if entry.text("at") else note.created_at
    own_id = found[1] if (found := re.search(r"-([0-9a-f]{12})$", stem)) else short_hash(stem)
    note = replace(note, id=own_id, created_at=written, depends_on=(*note.depends_on, *check_dependencies(note.check)))
    if (files := entry.texts("files")) and isinstance(note.payload, CodePayload):
        note = replace(note, payload=CodePayload(files=dict.fromkeys(files, "")))
    return replace(note, authority="curated", file=origin, line=1) if origin else note
