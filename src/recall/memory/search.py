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

    best: dict[str, Hit] = {}
    for found in candidates:
        score = _word_score(found, wanted, ranks.get(found.id))
        if cosines:
            score = (score + max(cosines.get(found.id, 0), 0)) / 2
        # Retired words are a hidden key to whatever replaced them. A disputed note brings the newer one along.
        note = current_version(store, found)
        leaders = store.get(note.disputed_by) if note.disputed_by else []
        for each in (*leaders, note):
            if each.status == "active" and (each.id not in best or score > best[each.id].score):
                best[each.id] = Hit(each, round(score, 3))
    return sorted(best.values(), key=lambda hit: (-hit.score, bool(hit.note.disputed_by)))[:limit]


def current_version(store: Store, note: Note) -> Note:
    """The last in the chain of notes that replaced this one."""
    seen = {note.id}
    while note.superseded_by and note.superseded_by not in seen and (newer := store.get([note.superseded_by])):
        (note,) = newer
        seen.add(note.id)
    return note


def _word_score(note: Note, wanted: frozenset[str], rank: int | None) -> float:
    """BM25's rank knows which words are rare; the two shares make the score comparable between searches."""
    topic = terms(note.topic)
    text_share = len(wanted & note.terms) / max(len(wanted), 1)
    topic_share = len(wanted & topic) / max(len(topic), 1)
    return 0.45 * text_share + 0.35 * topic_share + (0 if rank is None else 0.2 / (1 + rank / 3))
