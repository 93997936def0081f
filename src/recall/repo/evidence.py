"""What the repository shows, less whatever repeats a retired rule."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from recall.core.notes import topic_key
from recall.core.ports import RepositoryIndex
from recall.core.repository import EvidenceKind, Outdated, Passage
from recall.core.words import terms
from recall.memory.restatements import Restatements, plain_sentences

PROSE_KINDS: tuple[EvidenceKind, ...] = ("instructions", "decision record", "document")
# Each kind has places of its own, so that a thousand source files cannot crowd out the one decision record.
_PLACES: Mapping[tuple[EvidenceKind, ...], int] = {
    ("instructions",): 4,
    ("decision record", "document"): 4,
    ("code", "manifest"): 5,
    ("commit",): 2,
}
_CANDIDATES = 200


def find_evidence(query: str, index: RepositoryIndex, restatements: Restatements) -> list[Passage]:
    wanted = terms(query)
    found: list[Passage] = []
    for kinds, places in _PLACES.items():
        cleared = (_cleared(passage, restatements) for passage in index.search(wanted, kinds, places * 3))
        matching = ((passage, len(wanted & passage.terms)) for passage in cleared if passage.text)
        scored = [(passage, shared) for passage, shared in matching if shared]
        best = max((shared for _, shared in scored), default=0)
        found += [passage for passage, shared in scored if shared * 2 >= best][:places]
    return found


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
