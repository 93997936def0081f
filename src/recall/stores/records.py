"""Notes and turns as stored JSON, in which what only some of them have stands under `details`."""

import json
from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime
from functools import lru_cache
from typing import Any

from recall.core.notes import PAYLOADS, Note
from recall.core.records import restored
from recall.core.turns import Turn

_SHOWN = ("prompt", "steps", "answer", "error")
Record = dict[str, Any]


def dump_note(note: Note) -> str:
    record = _fields(note)
    details = {name: value for name, value in _fields(record.pop("payload")).items() if value not in (None, "")}
    if "answer" in details:
        details["answer"] = _nested(_fields(details["answer"]))
    return as_json(record | {"details": details})


@lru_cache(maxsize=25_000)  # A question reads the same notes several times, and they are frozen.
def load_note(body: str) -> Note:
    record = json.loads(body)
    details = record.pop("details")
    if "answer" in details:
        details["answer"] = _flat(details["answer"])
    return restored(Note, record, payload=restored(PAYLOADS[record["kind"]], details))


def dump_turn(turn: Turn) -> tuple[str, str]:
    """What later turns read, and what was shown."""
    record = _fields(turn)
    return as_json(_nested(record)), as_json({name: record[name] for name in (*_SHOWN, "asked_at")})


def load_turn(body: str) -> Turn:
    return restored(Turn, _flat(json.loads(body)))


def load_shown(body: str, logged: Mapping[str, str]) -> Turn:
    """`logged` has the session's turns by id. Only one that ran a query is known by its id."""
    shown = json.loads(body)
    turn = logged.get((shown["answer"] or {}).get("id", ""))
    return restored(Turn, (_flat(json.loads(turn)) if turn else {"id": "", "question": shown["prompt"]}) | shown)


def as_stored(text: str) -> str:
    """As it appears inside a stored record."""
    return as_json(text)[1:-1]


def _nested(turn: Record) -> Record:
    details = turn["proposal"] or {name: turn[name] for name in ("parts", "confidence")}
    apart = (*_SHOWN, "parts", "confidence", "proposal")
    return {name: value for name, value in turn.items() if name not in apart} | {"details": details}


def _flat(turn: Record) -> Record:
    return turn | ({"proposal": turn["details"]} if turn["origin"] == "proposal" else turn["details"])


def as_json(value: object) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else _fields(value)


def _fields(value: Any) -> Record:
    """`dataclasses.asdict` would copy every row of an answer."""
    return {field.name: getattr(value, field.name) for field in fields(value)}
