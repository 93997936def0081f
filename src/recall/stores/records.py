"""Notes and answers as stored JSON. A field that an older release did not write takes its default."""

import json
from dataclasses import asdict
from datetime import datetime

from recall.core.notes import Dependency, Note, PastAnswer


def dump(record: Note | PastAnswer) -> str:
    return json.dumps(asdict(record), default=datetime.isoformat, ensure_ascii=False)


def load_note(body: str) -> Note:
    fields = json.loads(body)
    fields["created_at"] = datetime.fromisoformat(fields["created_at"])
    fields["depends_on"] = tuple(Dependency(**dependency) for dependency in fields["depends_on"])
    fields["cites"] = tuple(fields["cites"])
    return Note(**fields)


def load_answer(body: str) -> PastAnswer:
    fields = json.loads(body)
    fields["asked_at"] = datetime.fromisoformat(fields["asked_at"])
    fields["cites"] = tuple(fields["cites"])
    return PastAnswer(**fields)
