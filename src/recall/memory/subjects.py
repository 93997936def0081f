"""What a note is about, and whether some text names it."""

from recall.core.notes import Note
from recall.core.words import terms

# "Revenue" and "revenue definition" are one subject.
_EMPTY_WORDS = terms("calculation convention def definition formula guideline meaning metric note policy rule")


def subject(note: Note) -> frozenset[str]:
    topic = terms(note.topic)
    return topic - _EMPTY_WORDS or topic


def is_named(note: Note, text: str) -> bool:
    """By its topic, or by one of the other names that its knowledge file gives it."""
    said = terms(text)
    names = [subject(note), *map(terms, note.synonyms)]
    return any(name and name <= said for name in names)
