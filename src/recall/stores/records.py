"""Notes and turns as stored JSON, in which what only some of them have stands under `details`."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from functools import lru_cache
from typing import Any

from recall.core.notes import PAYLOADS, Note
from recall.core.records import restored
from recall.core.turns import Turn

_SHOWN = ("prompt", "steps", "answer", "error")
Record = dict[str, Any]


def dump_note(note: Note) -> str:
    record = asdict(note)
    details = {name: value for name, value in record.pop("payload").items() if value not in (None, "")}
    if "answer" in details:
        details["answer"] = _nested(details["answer"])
    return as_json(record | {"details": details})


@lru_cache(maxsize=4096)  # A question reads the same notes several times, and they are frozen.
def load_note(body: str) -> Note:
    record = json.loads(body)
    details = record.pop("details")
    if "answer" in details:
        details["answer"] = _flat(details["answer"])
    return restored(Note, record, payload=restored(PAYLOADS[record["kind"]], details))


def dump_turn(turn: Turn) -> tuple[str, str]:
    """What later turns read, and what was shown."""
    record = asdict(turn)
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
    return json.dumps(value, default=datetime.isoformat, ensure_ascii=False)
