"""Finds notes by their words and their meaning together."""

from collections.abc import Collection

from recall.core.notes import Hit, Kind, Note
from recall.core.ports import Embedder, Store
from recall.core.words import terms

_CANDIDATES = 40
# MiniLM gives unrelated sentences up to about this much.
_UNRELATED_COSINE = 0.25


def search_notes(
    store: Store, embedder: Embedder | None, source: str | None, text: str, kinds: Collection[Kind], limit: int
) -> list[Hit]:
    """Active notes that bear on the text, best first, each scored from 0 to 1."""
    wanted = terms(text)
    pool = max(_CANDIDATES, limit * 2)
    ranks = {note_id: rank for rank, note_id in enumerate(store.match_words(sorted(wanted), source, kinds, pool))}
    cosines = store.match_meaning(text, embedder, source, kinds, pool) if embedder else {}
    candidates = store.get({*ranks, *(note_id for note_id, cosine in cosines.items() if cosine > _UNRELATED_COSINE)})

    hits = []
    for note in candidates:
        score = _word_score(note, wanted, ranks.get(note.id))
        if cosines:
            score = (score + max(cosines.get(note.id, 0), 0)) / 2
        if note.status == "active":
            hits.append(Hit(note, round(score, 3)))
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _word_score(note: Note, wanted: frozenset[str], rank: int | None) -> float:
    """BM25's rank knows which words are rare; the two shares make the score comparable between searches."""
    topic = terms(note.topic)
    text_share = len(wanted & note.terms) / max(len(wanted), 1)
    topic_share = len(wanted & topic) / max(len(topic), 1)
    return 0.45 * text_share + 0.35 * topic_share + (0 if rank is None else 0.2 / (1 + rank / 3))
