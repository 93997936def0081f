"""Notes that a search step found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recall.core.notes import Hit, Note
from recall.core.words import counted

_SHOWN_TOPICS = 3


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    """Ranked by the question's words and meaning."""
    standing: list[Note]
    """Delivered whenever their tables are in play, since a question seldom has the words of the rule it needs."""

    def report(self) -> tuple[str, Mapping[str, Any]]:
        topics = ", ".join(hit.note.topic for hit in self.hits[:_SHOWN_TOPICS])
        message = f"{counted(len(self.hits), 'note')}: {topics}" if self.hits else "Nothing relevant"
        scored = [{"id": h.note.id, "kind": h.note.kind, "topic": h.note.topic, "score": h.score} for h in self.hits]
        return message, {"notes": scored}
