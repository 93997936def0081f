"""Finds the stored values that a question mentions, so that a filter gets the column and the spelling right."""

import re
from collections.abc import Iterator, Mapping

from recall.core.schema import NamedValue, TableProfile
from recall.core.words import STOP_WORDS, words

_LONGEST_PHRASE = 8


def named_values(question: str, profiles: Mapping[str, TableProfile]) -> list[NamedValue]:
    asked = words(question)
    phrases = {
        " ".join(asked[start : start + length])
        for start in range(len(asked))
        for length in range(1, _LONGEST_PHRASE + 1)
    }
    found = list(_matches(question, phrases, profiles))
    # "New York" is named; the "York" inside it is not.
    return [
        value
        for phrase, value in found
        if not any(f" {phrase} " in f" {other} " != f" {phrase} " for other, _ in found)
    ]


def _matches(
    question: str, phrases: set[str], profiles: Mapping[str, TableProfile]
) -> Iterator[tuple[str, NamedValue]]:
    for table, profile in profiles.items():
        for column, sampled in profile.columns.items():
            for phrase in sorted(phrases & sampled.by_words.keys()):
                value = sampled.by_words[phrase]
                if _is_meant(phrase, value, question, is_category=sampled.is_category):
                    yield phrase, NamedValue(table, column, value)


def _is_meant(phrase: str, value: str, question: str, *, is_category: bool) -> bool:
    """Titles and names are made of ordinary words, so a lone word needs more than its letters to count."""
    is_as_typed = re.search(rf"(?<=\W){re.escape(value)}(?!\w)", question) is not None
    if phrase.replace(" ", "").isdigit():
        return is_as_typed and not value.isdigit()
    if len(phrase) < 3 or STOP_WORDS.issuperset(phrase.split()):
        return is_as_typed and value.isupper() and len(value) > 1
    return is_as_typed or is_category or " " in phrase or question[1:].islower()
