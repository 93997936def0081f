"""Finds sentences in files that repeat a retired rule, so that it cannot come back through them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

from recall.core.notes import ADVICE_KINDS, BY_BRANCH, BY_FILE, BY_RIVAL, BY_UNDO, OPEN, Note, topic_key
from recall.core.words import STOP_WORDS, stem, terms, word_set, words
from recall.memory.repository import NoteRepository, text_digest

_SENTENCE = re.compile(r"\S.*?(?:(?<!\be\.g)(?<!\bi\.e)[.!?][*_`\"')]*(?=\s)|\n(?=[A-Z|])|\Z)", re.DOTALL)
_LIST_MARK = re.compile(r"\A\s*(?:[-*+>]|\d+[.)])\s+")
_NEGATION = re.compile(r"n['’]t\b|\b(?:instead of|rather than|no longer|in place of)\b", re.IGNORECASE)
_NEGATORS = word_set("avoid cannot never no nor not without")
_ENDS_NEGATION = word_set("and because but for in on since so to when with")
_FILLERS = word_set("also always every here must project repo shall should team")
_USING = word_set("made prefer preferred used uses using")
_NEVER_HELD = (BY_UNDO, BY_RIVAL, BY_BRANCH)

_NUMBERS = {word: str(n) for n, word in enumerate(words("zero one two three four five six seven eight nine ten"))}
_REASON = re.compile(r",? (?:because|since|so that)\b.*", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Restatement:
    start: int
    end: int
    topic: str


@dataclass(frozen=True)
class _Retired:
    topic: str
    scope: str | None
    text: str
    overturned: frozenset[str]
    """The part of its claim that its successor does not make."""


class Restatements:
    def __init__(self, notes: NoteRepository, only: Collection[str] | None = None) -> None:
        """Of every retired rule, or `only` of those with these ids."""
        by_id = {note.id: note for note in notes.select(ADVICE_KINDS, statuses=None)}
        self._retired = [
            retired
            for note in reversed(by_id.values())
            if note.status not in OPEN and note.held_by not in _NEVER_HELD and (only is None or note.id in only)
            for retired in _retired(note, _head(note, by_id))
        ]
        self._successors = {_head(note, by_id).id for note in by_id.values() if note.status not in OPEN}
        self._current = [
            note
            for note in by_id.values()
            if note.status == "active"
            and (note.id in self._successors or (only is None and note.kind not in ("decision", "bug")))
        ]

    @property
    def searches(self) -> list[frozenset[str]]:
        """For each retired rule, the latest first, the words by which to look for its restatements."""
        return [terms(retired.text) for retired in self._retired]

    def find(self, text: str, heading: str = "") -> Iterator[Restatement]:
        """A short sentence may lean on its heading, as "Use requests." does under "HTTP calls"."""
        for start, end in sentences(text) if self._retired else ():
            sentence = text[start:end]
            readings = [sentence, *([f"{sentence}; {heading}"] if heading and len(claim(sentence)) <= 3 else [])]
            repeated = (each for each in self._retired for said in readings if self._repeats(said, each))
            if retired := next(repeated, None):
                yield Restatement(start, end, retired.topic)

    def without(self, text: str, heading: str = "") -> str:
        for restated in reversed(list(self.find(text, heading))):
            text = text[: restated.start] + text[restated.end :].lstrip(" ")
        return text.strip()

    def _repeats(self, sentence: str, retired: _Retired) -> bool:
        said, old = {*claim(sentence)}, {*claim(retired.text)}
        if not said & old:
            return False
        is_quoted = said >= old and topic_key(retired.text) in topic_key(sentence)
        if not is_quoted and not _is_close(sentence, retired):
            return False
        # The rule that holds now is worded much like the old one, and so is any file that has caught up with it.
        holding = (note for note in self._current if note.scope in (None, retired.scope) or note.id in self._successors)
        current = [part for note in holding for part in _whole_and_parts(note.text)]
        if is_quoted:
            quoting = (key for key in map(topic_key, current) if topic_key(retired.text) in key)
            return not any(key in topic_key(sentence) for key in quoting)
        return all(_likeness(said, old) > _likeness(said, {*claim(part)}) for part in current)


def _is_close(sentence: str, retired: _Retired) -> bool:
    said, old = claim(sentence), claim(retired.text)
    shared, own = [term for term in said if term in old], {*said} - {*old}
    # "Use retries for HTTP requests" has the words of "use requests for HTTP", in other parts.
    if len(own) + (len(shared) < len(old)) > 1 and shared != [term for term in old if term in said]:
        return False
    if not retired.overturned:
        return len(shared) >= max(2, len(old) * 0.75, len(said) * 0.6)
    # One that drops part of what was overturned and adds words of its own is saying something else.
    needed = len(retired.overturned) * (1 if len(own) > 1 else 0.5)
    return len(shared) >= max(2, len(old) * 0.6, len(said) * 0.3) and len(retired.overturned & {*said}) >= needed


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
def claim(sentence: str) -> tuple[str, ...]:
    """A sentence's meaningful stems, in order. One that it denies is marked with a minus."""
    found = []
    plain = _NEGATION.sub(" not ", _LIST_MARK.sub("", sentence))
    for clause in re.split(r"[,;:()]|[.!?]\s| [-–—] ", re.sub(r"(?i)(\bprefer .{1,80}?) over ", r"\1 not ", plain)):
        sign = ""
        for word in words(clause):
            sign = "-" if word in _NEGATORS else "" if word in _ENDS_NEGATION else sign
            if word not in _NEGATORS and word not in _FILLERS and word not in STOP_WORDS:
                found.append(sign + ("use" if word in _USING else _NUMBERS.get(word) or stem(word)))
    return tuple(dict.fromkeys(found))


def _whole_and_parts(text: str) -> list[str]:
    parts = (part for sentence in plain_sentences(text) for part in (sentence, _REASON.sub("", sentence)))
    return list(dict.fromkeys([text, *(part for part in parts if len(claim(part)) >= 3)]))


def _retired(note: Note, head: Note) -> Iterator[_Retired]:
    if head.line and head.held_by == BY_FILE:
        return  # It has only left its instruction file, perhaps for another.
    if head.status in OPEN and topic_key(head.text) == topic_key(note.text) and (head.line or head.scope == note.scope):
        return  # Only its check, or its file's place, has changed.
    holds = {*claim(head.text)} if head.status in OPEN else set()
    for part in _whole_and_parts(note.text):
        said = {*claim(part)}
        denied = {term for term in said if (term[1:] if term.startswith("-") else f"-{term}") in holds}
        forbidden = said & {*claim(" ".join(value for check in head.checks for value in check.values()))} - holds
        yield _Retired(head.topic, note.scope, part, frozenset((denied | forbidden or said - holds) if holds else ()))


def _head(note: Note, notes: dict[str, Note]) -> Note:
    seen = {note.id}
    while note.superseded_by in notes and note.superseded_by not in seen:
        note = notes[note.superseded_by or ""]
        seen.add(note.id)
    return note


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one | other), 1)
