"""Chooses the taught questions that a model is shown as examples. It waits until a model is about to be asked."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from recall.agent.deps import Deps
from recall.agent.retrieval.budget import Budget
from recall.agent.retrieval.templates import templates_of
from recall.agent.retrieval.values import named_values, telling
from recall.core.grounding import Grounding
from recall.core.notes import Note, sql_key
from recall.core.words import terms, words
from recall.memory.dependencies import drift
from recall.memory.retirement import overruled
from recall.memory.reuse.templates import Template
from recall.sql.literals import Literal, rebind

_PLACES, _POOL, _SHORTLIST, _MOST_READ = 3, 60, 40, 5000
_SAME_SORT_BONUS = 0.15
_STRING = re.compile(r"'%?([^']+?)%?'")

Holders = Mapping[str, set[tuple[str, str]]]
"""For each value that the question names, in its order, the tables and columns that hold it."""


def with_closest_examples(grounding: Grounding, deps: Deps, budget: Budget) -> Grounding:
    """Questions are compared without their values, or any question about Texas would seem close."""
    holders = _holders(grounding)
    asked = _blanked(grounding.question, holders)
    pool = [note for note in _pool(asked, deps) if not drift(note, grounding.schema)]
    barred = overruled(deps.notes, pool) | grounding.stale
    notes = {note.id: note for note in pool if note.id not in barred}
    likeness = dict(zip(notes, _likeness(asked, [_shape(note) for note in notes.values()], deps), strict=True))
    close = [note for note in notes.values() if likeness[note.id] >= budget.least_example_likeness]
    ranked = []
    for template in templates_of(sorted(close, key=lambda note: -likeness[note.id])[:_SHORTLIST], deps.database):
        moved = _with_these_values(template, holders, grounding)
        shown = moved if moved and budget.puts_values_in_examples and deps.send_rows else template.note
        ranked.append((likeness[template.note.id] + _SAME_SORT_BONUS * bool(moved), shown))
    # Several wordings of one query teach no more than one does.
    distinct: dict[str, Note] = {}
    for _, note in sorted(ranked, key=lambda each: -each[0]):
        distinct.setdefault(sql_key(_STRING.sub("", note.sql or "")), note)
    return replace(grounding, examples=list(distinct.values())[:_PLACES])


def _pool(asked: str, deps: Deps) -> list[Note]:
    """A search goes by the taught questions' values too, and passes over small words, so it misses "Where is X?"."""
    taught, holders = deps.store.derived(("shapes", deps.source), ["query"], lambda: _by_their_words(deps))
    shared = Counter(chain.from_iterable(holders.get(word, ()) for word in set(words(asked))))
    best = heapq.nlargest(_POOL, shared, key=lambda place: (shared[place] / taught[place][1], -place))
    alike = [taught[place][0] for place in best] if len(taught) > _POOL else [note for note, _ in taught]
    return [*(hit.note for hit in deps.notes.search(asked, ["query"], _POOL)), *alike]


def _by_their_words(deps: Deps) -> tuple[list[tuple[Note, float]], Mapping[str, list[int]]]:
    """Each taught query with the root of its number of words; and for each word, the places of those that have it."""
    taught = deps.notes.select(["query"]) if deps.store.count(deps.source, ["query"]) <= _MOST_READ else []
    said, holders = [set(words(_shape(note))) for note in taught], defaultdict(list)
    for place, own in enumerate(said):
        for word in own:
            holders[word].append(place)
    return [(note, math.sqrt(len(own) or 1)) for note, own in zip(taught, said, strict=True)], holders


def _overlap(one: Set[str], other: Set[str]) -> float:
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def _holders(grounding: Grounding) -> Holders:
    holders: dict[str, set[tuple[str, str]]] = {}
    for named in telling(named_values(grounding.question, grounding.profiles), grounding.profiles):
        holders.setdefault(named.value, set()).add((named.table, named.column))
    return dict(sorted(holders.items(), key=lambda each: grounding.question.lower().find(each[0].lower())))


def _shape(note: Note) -> str:
    return _without_values(note.text, note.sql or "")


@lru_cache(maxsize=_MOST_READ)
def _without_values(question: str, sql: str) -> str:
    return _blanked(question, _STRING.findall(sql))


def _blanked(text: str, values: Iterable[str]) -> str:
    text = text.lower()
    for value in sorted({value.lower() for value in values}, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "X", text) if value in text else text
    return text


def _likeness(asked: str, shapes: Sequence[str], deps: Deps) -> list[float]:
    """Mixing the words in common into the cosine was measured to rank worse, so they only stand in for it."""
    vectors = deps.embedder.embed([asked, *shapes], is_query=True) if deps.embedder and shapes else None
    if vectors is not None:
        return list((vectors[1:] @ vectors[0]).tolist())
    return [_overlap(terms(asked), terms(shape)) for shape in shapes]


def _with_these_values(template: Template, holders: Holders, grounding: Grounding) -> Note | None:
    """The example as if it had been taught with the question's values. None unless it takes values of their sort."""
    slots = [slot for slot in template.slots if slot.kind == "text"]
    text, literals = template.note.text, dict[Literal, str]()
    if len(slots) != len(holders):
        return None
    for slot, (value, places) in reversed(list(zip(slots, holders.items(), strict=True))):
        filled = slot.filled(value)
        if filled is None or not any((table.sql_name, column.name) in places for table, column in slot.columns):
            return None
        literals |= filled
        text = text[: template.tokens[slot.first].start] + value + text[template.tokens[slot.stop - 1].end :]
    return replace(template.note, text=text, sql=rebind(template.note.sql or "", grounding.schema, literals, {}))
