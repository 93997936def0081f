"""Finds sentences in files that repeat a retired rule, so that it cannot come back through them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

from recall.core.notes import ADVICE_KINDS, BY_RIVAL, BY_UNDO, OPEN, Note, topic_key
from recall.core.words import STOP_WORDS, stem, word_set, words
from recall.memory.notebook import Notebook, text_digest

_SENTENCE = re.compile(r"\S.*?(?:(?<!\be\.g)(?<!\bi\.e)[.!?][*_`\"')]*(?=\s)|\n(?=[A-Z|])|\Z)", re.DOTALL)
_LIST_MARK = re.compile(r"\A\s*(?:[-*+>]|\d+[.)])\s+")
_NEGATION = re.compile(r"n['’]t\b|\b(?:instead of|rather than|no longer|in place of)\b", re.IGNORECASE)  # noqa: RUF001
_NEGATORS = word_set("avoid cannot never no nor not without")
_ENDS_NEGATION = word_set("and because but for in on since so to when with")
_FILLERS = word_set("also always every here must project repo shall should team")
_USING = word_set("prefer preferred used uses using")

Claim = frozenset[str]
"""A sentence's meaningful stems. One that it denies is marked with a minus."""


@dataclass(frozen=True)
class Echo:
    start: int
    end: int
    topic: str


@dataclass(frozen=True)
class _Retired:
    topic: str
    key: str
    claim: Claim
    overturned: Claim
    """The part of it that its successor does not say."""


class Echoes:
    def __init__(self, book: Notebook) -> None:
        notes = {note.id: note for note in book.notes(ADVICE_KINDS, statuses=None)}
        self._current = [note for note in notes.values() if note.status in OPEN]
        self._retired = [
            retired
            for note in reversed(notes.values())
            if note.status not in OPEN and note.held_by not in (BY_UNDO, BY_RIVAL)
            for retired in _retired(note.text, _head(note, notes))
        ]

    @property
    def searches(self) -> list[frozenset[str]]:
        """For each retired rule, the latest first, the words by which to look for its echoes."""
        return [frozenset(term.lstrip("-") for term in retired.claim) for retired in self._retired]

    def find(self, text: str) -> Iterator[Echo]:
        for start, end in sentences(text) if self._retired else ():
            if retired := next((each for each in self._retired if self._repeats(text[start:end], each)), None):
                yield Echo(start, end, retired.topic)

    def without(self, text: str) -> str:
        for echo in reversed(list(self.find(text))):
            text = text[: echo.start] + text[echo.end :].lstrip(" ")
        return text.strip()

    def _repeats(self, sentence: str, retired: _Retired) -> bool:
        said = claim(sentence)
        shared = said & retired.claim
        if retired.overturned:
            is_close = len(shared) >= max(2, len(retired.claim) * 0.6, len(said) * 0.3)
            # One that drops part of what was overturned and adds words of its own is saying something else.
            needed = 1 if len(said - retired.claim) > 1 else 0.5
            is_close = is_close and len(said & retired.overturned) >= len(retired.overturned) * needed
        else:
            is_close = len(shared) >= max(2, len(retired.claim) * 0.75, len(said) * 0.6)
        is_quoted = bool(shared) and shared == retired.claim and retired.key in topic_key(sentence)
        if not is_close and not is_quoted:
            return False
        # The rule that holds now is worded much like the old one, and so is any file that has caught up with it.
        current = (claim(each) for note in self._current for each in _whole_and_parts(note.text))
        return all(_likeness(said, retired.claim) > _likeness(said, other) for other in current)


def without_purged(digests: Collection[str], text: str) -> str:
    """Only a digest of a purged text is kept, so only its exact words can be told."""
    parts = plain_sentences(text) if digests else []
    if parts and text_digest(" ".join(parts)) in digests:
        return ""
    kept = [part for part in parts if text_digest(part) not in digests]
    return text if kept == parts else " ".join(kept)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _SENTENCE.finditer(text) if words(_LIST_MARK.sub("", match[0] + " ")))


def plain_sentences(text: str) -> list[str]:
    return [" ".join(_LIST_MARK.sub("", text[start:end]).split()) for start, end in sentences(text)]


@lru_cache(maxsize=20_000)
def claim(sentence: str) -> Claim:
    found = set()
    for clause in re.split(r"[,;:()]|[.!?]\s| [-–—] ", _NEGATION.sub(" not ", _LIST_MARK.sub("", sentence))):  # noqa: RUF001
        sign = ""
        for word in words(clause):
            sign = "-" if word in _NEGATORS else "" if word in _ENDS_NEGATION else sign
            if word not in _NEGATORS | _FILLERS and word not in STOP_WORDS:
                found.add(sign + ("use" if word in _USING else stem(word)))
    return frozenset(found)


def _whole_and_parts(text: str) -> list[str]:
    parts = plain_sentences(text)
    return [text, *(part for part in parts if len(parts) > 1 and len(claim(part)) >= 3)]


def _retired(text: str, head: Note) -> Iterator[_Retired]:
    holds = claim(head.text) if head.status in OPEN else frozenset()
    for part in _whole_and_parts(text):
        said = claim(part)
        denied = {term for term in said if (term[1:] if term.startswith("-") else f"-{term}") in holds}
        forbidden = said & claim(" ".join((head.check or {}).values())) - holds
        overturned = frozenset(denied | forbidden) or said - holds
        yield _Retired(head.topic, topic_key(part), said, overturned if holds else frozenset())


def _head(note: Note, notes: dict[str, Note]) -> Note:
    seen = {note.id}
    while note.superseded_by in notes and note.superseded_by not in seen:
        note = notes[note.superseded_by or ""]
        seen.add(note.id)
    return note


def _likeness(one: Claim, other: Claim) -> float:
    return len(one & other) / max(len(one | other), 1)
