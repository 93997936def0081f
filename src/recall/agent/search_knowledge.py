"""Step 2: what people have written down. Tables, rules, verified queries and documents."""

from collections.abc import Mapping

from recall.agent.found import Found
from recall.agent.toolkit import Toolkit
from recall.core.notes import Kind, Note
from recall.memory.cascade import overruled
from recall.memory.subjects import is_named

_LEAST_SCORE = 0.25
# Each layer has places of its own, so that many notes of one kind cannot crowd out another.
_PLACES: Mapping[tuple[Kind, ...], int] = {
    ("table", "quirk"): 6,
    ("rule", "metric"): 6,
    ("query",): 3,
    ("document",): 2,
}


def search_knowledge(text: str, tools: Toolkit) -> Found:
    hits = [
        hit
        for kinds, places in _PLACES.items()
        for hit in tools.book.search(text, kinds, places)
        if hit.score >= _LEAST_SCORE
    ]
    standing = [
        note for note in tools.book.notes(("rule", "metric", "quirk", "table")) if note.kind != "metric" or note.check
    ]
    standing += [note for note in tools.book.notes(["convention"]) if _bears_on_data(note, text)]
    barred = overruled(tools.book, [hit.note for hit in hits])
    return Found(sorted((hit for hit in hits if hit.note.id not in barred), key=lambda hit: -hit.score), standing)


def _bears_on_data(convention: Note, text: str) -> bool:
    """A coding agent may keep a business rule as a convention."""
    if convention.check:
        return "table" in convention.check or "forbid_table" in convention.check
    return not convention.scope and is_named(convention, text)
