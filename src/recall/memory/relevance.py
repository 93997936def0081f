"""How much a note bears on a task, on a scale that also tells when none does."""

import math
from collections import Counter
from collections.abc import Collection

from recall.core.notes import OPEN, Hit, Kind
from recall.core.words import terms
from recall.memory.repository import NoteRepository
from recall.memory.search import current_version

_CANDIDATES = 100
# So many rare words in common make a full match, however long the task is.
_ENOUGH_WORDS = 4
_WORDS_BESIDE_MEANING = 0.3


def relevant_notes(notes: NoteRepository, text: str, kinds: Collection[Kind]) -> list[Hit]:
    """Notes in use or in review, best first. An unrelated one scores below about 0.3."""
    store, wanted = notes.store, terms(text)
    cosines = store.match_meaning(text, notes.embedder, notes.source, kinds, _CANDIDATES) if notes.embedder else {}
    found = store.get({*cosines, *store.match_words(sorted(wanted), notes.source, kinds, _CANDIDATES)})
    heads = {note.id: current_version(store, note) for note in found}
    having = Counter(term for _, term in {(heads[note.id].id, term) for note in found for term in wanted & note.terms})
    total = max(store.count(notes.source, kinds), len(found)) + 10
    rarity = {term: math.log(total / count) / math.log(total) for term, count in having.items()}

    best: dict[str, Hit] = {}
    for note in found:
        # The topic of a rule from a file is only the heading that it shares with others.
        named = frozenset() if note.line else terms(note.topic)
        shared = sum(rarity[term] * (2 if term in named else 1) for term in wanted & note.terms)
        score = min(shared / max(min(len(wanted), _ENOUGH_WORDS), 1), 1)
        score = cosines.get(note.id, 0) + score * _WORDS_BESIDE_MEANING if cosines else score
        # Retired words are a hidden key to whatever replaced them.
        if (head := heads[note.id]).status in OPEN and (head.id not in best or score > best[head.id].score):
            best[head.id] = Hit(head, score)
    return sorted(best.values(), key=lambda hit: -hit.score)


def leading(hits: list[Hit], floor: float, share: float) -> list[Hit]:
    """Those that reach the floor, and this share of the best score."""
    return [hit for hit in hits if hit.score >= max(floor, hits[0].score * share)]
