"""What the repository shows, less whatever repeats a retired rule."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from recall.core.notes import Note, topic_key
from recall.core.ports import Embedder, RepositoryIndex
from recall.core.repository import EvidenceKind, Outdated, Passage
from recall.core.words import terms
from recall.memory.restatements import Restatements, plain_sentences

PROSE_KINDS: tuple[EvidenceKind, ...] = ("instructions", "decision record", "document")
# Each kind has places of its own, so that a thousand source files cannot crowd out the one decision record.
_PLACES: Mapping[tuple[EvidenceKind, ...], int] = {
    ("instructions",): 2,
    ("decision record", "document"): 2,
    ("code", "manifest"): 3,
    ("commit",): 1,
}
_CANDIDATES, _CANDIDATES_A_KIND = 200, 8
_ENOUGH_WORDS, _LEAST_COSINE = 3, 0.4


def find_evidence(
    query: str,
    index: RepositoryIndex,
    restatements: Restatements,
    conventions: Sequence[Note] = (),
    embedder: Embedder | None = None,
) -> list[Passage]:
    """Those that have some of the query's words, and its meaning. None repeats one of the conventions."""
    wanted, found = terms(query), []
    said = [topic_key(note.text) for note in conventions if note.line]
    for kinds, places in _PLACES.items():
        cleared = [_cleared(passage, restatements) for passage in index.search(wanted, kinds, _CANDIDATES_A_KIND)]
        new = (p for p in cleared if p.text and not (p.kind == "instructions" and _is_among(topic_key(p.text), said)))
        matching = [passage for passage in new if len(wanted & passage.terms) >= min(len(wanted) / 3, _ENOUGH_WORDS)]
        found += (_nearest(query, matching, embedder) if embedder and len(wanted) > 2 else matching)[:places]
    return found


def _is_among(key: str, rules: Sequence[str]) -> bool:
    return any(rule in key or key in rule for rule in rules)


def _nearest(query: str, passages: list[Passage], embedder: Embedder) -> list[Passage]:
    texts = [f"{passage.path} {passage.heading}: {passage.text}" for passage in passages]
    if (
        not passages
        or (asked := embedder.embed([query], is_query=True)) is None
        or (own := embedder.embed(texts)) is None
    ):
        return passages
    scored = sorted(zip(own @ asked[0], passages, strict=True), key=lambda pair: -pair[0])
    return [passage for cosine, passage in scored if cosine >= _LEAST_COSINE]


def outdated_places(
    index: RepositoryIndex,
    restatements: Restatements,
    kinds: Collection[EvidenceKind] = PROSE_KINDS,
    *,
    latest: int | None = None,
) -> list[Outdated]:
    """`latest` limits it to so many of the rules retired last."""
    searches = restatements.searches[:latest]
    candidates = {passage for words in searches for passage in index.search(words, kinds, _CANDIDATES)}
    return sorted({place for passage in candidates for place in _places(passage, restatements)})


def passages_saying(text: str, index: RepositoryIndex) -> Iterator[tuple[Passage, str]]:
    """Passages with exactly this sentence, whatever its case and punctuation, and the sentence as each has it."""
    for passage in index.search(terms(text), PROSE_KINDS, _CANDIDATES):
        parts = plain_sentences(passage.text)
        yield from ((passage, said) for said in {" ".join(parts), *parts} if topic_key(said) == topic_key(text))


def _cleared(passage: Passage, restatements: Restatements) -> Passage:
    if any(restatements.find(passage.heading)):
        return replace(passage, heading="", text="")  # A record under that title argues for the old rule.
    return replace(passage, text=restatements.without(passage.text, passage.heading))


def _places(passage: Passage, restatements: Restatements) -> Iterator[Outdated]:
    for restated in restatements.find(passage.text, passage.heading):
        yield Outdated(passage.path, passage.line + passage.text.count("\n", 0, restated.start), restated.topic)
