"""Steps 2 and 3: what people have written down, and what Recall has learned."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.agent.deps import Deps
from recall.agent.retrieval.standing import standing_notes
from recall.core.checks import table_checks
from recall.core.notes import LEARNING_KINDS, Hit, Kind, Note
from recall.core.payloads import LearningPayload
from recall.core.words import counted
from recall.memory.retirement import overruled

_SHOWN_TOPICS, _LEARNINGS = 3, 5
_LEAST_SCORE = 0.25
WRITTEN_KINDS: tuple[Kind, ...] = ("rule", "metric", "quirk", "table")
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
    standing: Callable[[Collection[str]], list[Note]]
    """Those to deliver when these tables are in play, as a question seldom has the words of the rule it needs."""

    def report(self) -> tuple[str, Mapping[str, Any]]:
        topics = ", ".join(hit.note.topic for hit in self.hits[:_SHOWN_TOPICS])
        message = f"{counted(len(self.hits), 'note')}: {topics}" if self.hits else "Nothing relevant"
        scored = [{"id": h.note.id, "kind": h.note.kind, "topic": h.note.topic, "score": h.score} for h in self.hits]
        return message, {"notes": scored}


def search_knowledge(text: str, deps: Deps) -> SearchResult:
    found = (hit for kinds, places in _PLACES.items() for hit in deps.notes.search(text, kinds, places))
    hits = sorted((hit for hit in found if hit.score >= _LEAST_SCORE), key=lambda hit: -hit.score)
    barred = overruled(deps.notes, [hit.note for hit in hits])
    written, conventions = standing_notes(WRITTEN_KINDS, deps), standing_notes(("convention",), deps)

    def standing(tables: Collection[str]) -> list[Note]:
        about = {note.id: note for note in written.on(tables)}
        general = (note for note in written.named_in(text) if note.kind == "rule" and not (note.tables or note.scope))
        # A coding agent may keep a business rule as a convention.
        checked = (note for note in conventions.on(tables) if table_checks(note.check))
        named = (note for note in conventions.named_in(text) if not (note.check or note.scope))
        return [*(note for note in general if note.id not in about), *about.values(), *checked, *named]

    return SearchResult([hit for hit in hits if hit.note.id not in barred], standing)


def notes_behind_stored(text: str, stored: Sequence[Note], deps: Deps) -> SearchResult:
    """In the place of a search, for a question that these notes already answer: they, and the rules that it names."""
    named = (note for note in standing_notes(WRITTEN_KINDS, deps).named_in(text) if note.kind in ("rule", "metric"))
    return SearchResult([Hit(note, 1) for note in {note.id: note for note in (*stored, *named)}.values()], lambda _: [])


def search_learnings(text: str, deps: Deps) -> SearchResult:
    def may_be_sent(note: Note) -> bool:
        return deps.send_rows or not note.payload_as(LearningPayload).quotes_values

    hits = [hit for hit in deps.notes.search(text, LEARNING_KINDS, _LEARNINGS) if hit.score >= _LEAST_SCORE]
    learned = standing_notes(LEARNING_KINDS, deps)
    return SearchResult(
        [h for h in hits if may_be_sent(h.note)], lambda tables: [*filter(may_be_sent, learned.on(tables))]
    )
