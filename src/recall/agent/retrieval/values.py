"""Finds the stored values that a question mentions, so that a filter gets the column and the spelling right."""

import re
from collections.abc import Iterator, Mapping, Sequence

from recall.core.ports import Embedder
from recall.core.schema import NamedValue, Schema, TableProfile
from recall.core.words import STOP_WORDS, name_words, phrases, words

_RELATED_COSINE = 0.4


def named_values(question: str, profiles: Mapping[str, TableProfile]) -> list[NamedValue]:
    found = list(_matches(question, phrases(question), profiles))
    # "New York" is named; the "York" inside it is not.
    inside = {phrase for phrase, _ in found for other, _ in found if phrase != other and f" {phrase} " in f" {other} "}
    return [value for phrase, value in found if phrase not in inside]


def telling(values: Sequence[NamedValue], profiles: Mapping[str, TableProfile]) -> list[NamedValue]:
    """A value that every row has picks nothing out."""
    return [value for value in values if len(profiles[value.table].columns[value.column].values) > 1]


def _matches(
    question: str, said: frozenset[str], profiles: Mapping[str, TableProfile]
) -> Iterator[tuple[str, NamedValue]]:
    for table, profile in profiles.items():
        for column, sampled in profile.columns.items():
            for phrase in sorted(sampled.by_words.keys() & said):
                value = sampled.by_words[phrase]
                if _is_meant(phrase, value, question, is_category=sampled.is_category):
                    yield phrase, NamedValue(table, column, value)


def _is_meant(phrase: str, value: str, question: str, *, is_category: bool) -> bool:
    """Titles and names are made of ordinary words, so a lone word needs more than its letters to count."""
    is_as_typed = re.search(rf"(?<=\W){re.escape(value)}(?!\w)", question) is not None
    if phrase.replace(" ", "").isdigit():
        return is_as_typed and not value.isdigit()
    if value.lower() == value.upper():
        return len(value) > 1  # A script without letter case, in which two characters are a whole name.
    if len(phrase) < 3 or STOP_WORDS.issuperset(phrase.split()):
        return is_as_typed and value.isupper() and len(value) > 1
    return is_as_typed or is_category or " " in phrase or question[1:].islower()


def asks_about_values(question: str, values: Sequence[NamedValue], schema: Schema, embedder: Embedder | None) -> bool:
    """Whether the rest of the question could mean a column beside the values: Paris's people, but not its weather."""
    named = {word for value in values for word in words(value.value)}
    rest = [word for word in words(question) if word not in named and word not in STOP_WORDS]
    tables = [table for value in values if (table := schema.table(value.table))]
    columns = sorted({" ".join(name_words(column.name)) for table in tables for column in table.columns})
    vectors = embedder.embed([*rest, *columns]) if embedder and rest and columns else None
    if vectors is None:
        return bool(values)
    return bool((vectors[: len(rest)] @ vectors[len(rest) :].T).max() >= _RELATED_COSINE)
