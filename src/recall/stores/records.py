"""Notes and answers as stored JSON. A field that an older release did not write takes its default."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from functools import lru_cache
from typing import Any

from recall.core.conversations import Exchange
from recall.core.notes import Dependency, Note, PastAnswer


def dump(record: Note | PastAnswer | Exchange) -> str:
    return json.dumps(asdict(record), default=datetime.isoformat, ensure_ascii=False)


@lru_cache(maxsize=4096)  # A question reads the same notes several times, and they are frozen.
def load_note(body: str) -> Note:
    return Note(**_typed(json.loads(body)))


def load_answer(body: str) -> PastAnswer:
    return PastAnswer(**_typed(json.loads(body)))


def load_exchange(body: str) -> Exchange:
    return Exchange(**_typed(json.loads(body)))


def as_stored(text: str) -> str:
    """As it appears inside a stored record."""
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _typed(fields: Mapping[str, Any]) -> dict[str, Any]:
    typed = dict(fields)
    for name, value in fields.items():
        if name.endswith("_at"):
            typed[name] = datetime.fromisoformat(value)
        elif name == "depends_on":
            typed[name] = tuple(Dependency(**dependency) for dependency in value)
        elif isinstance(value, list):
            typed[name] = tuple(value)
    return typed
