"""Steps 2 and 3: what people have written down, and what Recall has learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recall.agent.deps import Deps
from recall.core.checks import table_checks
from recall.core.notes import LEARNING_KINDS, Hit, Kind, Note
from recall.core.payloads import LearningPayload
from recall.core.words import counted
from recall.memory.retirement import overruled
from recall.memory.subjects import is_named

_SHOWN_TOPICS, _LEARNINGS = 3, 5
_LEAST_SCORE = 0.25
# Each layer has places of its own, so that many notes of one kind cannot crowd out another.
_PLACES: Mapping[tuple[Kind, ...], int] = {
    ("table", "quirk"): 6,
    ("rule", "metric"): 6,
    ("query",): 3,
    ("document",): 2,
}


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    """Ranked by the question's words and meaning."""
    standing: list[Note]
    """Delivered whenever their tables are in play, since a question seldom has the words of the rule it needs."""

    def report(self) -> tuple[str, Mapping[str, Any]]:
        topics = ", ".join(hit.note.topic for hit in self.hits[:_SHOWN_TOPICS])
        message = f"{counted(len(self.hits), 'note')}: {topics}" if self.hits else "Nothing relevant"
        scored = [{"id": h.note.id, "kind": h.note.kind, "topic": h.note.topic, "score": h.score} for h in self.hits]
        return message, {"notes": scored}


def search_knowledge(text: str, deps: Deps) -> SearchResult:
    found = (hit for kinds, places in _PLACES.items() for hit in deps.notes.search(text, kinds, places))
    hits = sorted((hit for hit in found if hit.score >= _LEAST_SCORE), key=lambda hit: -hit.score)
    written = deps.notes.select(("rule", "metric", "quirk", "table"))
    standing = [note for note in written if note.kind != "metric" or note.check]
    standing += [note for note in deps.notes.select(["convention"]) if _bears_on_data(note, text)]
    barred = overruled(deps.notes, [hit.note for hit in hits])
    return SearchResult([hit for hit in hits if hit.note.id not in barred], standing)


def _bears_on_data(convention: Note, text: str) -> bool:
    """A coding agent may keep a business rule as a convention."""
    if convention.check:
        return bool(table_checks(convention.check))
    return not convention.scope and is_named(convention, text)


def search_learnings(text: str, deps: Deps) -> SearchResult:
    def may_be_sent(note: Note) -> bool:
        return deps.send_rows or not note.payload_as(LearningPayload).quotes_values

    hits = [hit for hit in deps.notes.search(text, LEARNING_KINDS, _LEARNINGS) if hit.score >= _LEAST_SCORE]
    standing = [note for note in deps.notes.select(LEARNING_KINDS) if may_be_sent(note)]
    return SearchResult([hit for hit in hits if may_be_sent(hit.note)], standing)
