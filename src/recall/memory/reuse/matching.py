"""Fits a question to stored queries."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, pairwise, product

from recall.core.notes import Note, topic_key
from recall.core.periods import Period
from recall.core.schema import Column, Schema, Table
from recall.core.words import STOP_WORDS, fold, name_words, stem
from recall.memory.reuse.templates import Slot, Template, Value
from recall.memory.reuse.tokens import Token, tokenize
from recall.memory.reuse.wording import Span, foreign_places, may_match, own_signature, signature, tenses_clash
from recall.sql.literals import Literal, rebind

Lookup = Callable[[Table, Column, tuple[str, ...], str], Sequence[str]]
"""Stored values of the column, among them those that equal a phrase in any letter case; or, given a LIKE pattern with
{} in it, the phrases that some stored value matches."""
Accepts = Callable[[Template], bool]
"""Whether a template may be used at all. It may be slow, and so is asked only of those that fit."""

_LONGEST_VALUE = 10
_MOST_FILLINGS = 2000
_MOST_TOKENS = 80


@dataclass(frozen=True)
class Match:
    note: Note
    sql: str
    new_values: tuple[str, ...] = ()
    is_reworded: bool = False


def find_match(
    question: str, templates: Sequence[Template], schema: Schema, lookup: Lookup, accepts: Accepts
) -> Match | None:
    """The stored query that answers the question. None if there is none, or if two would answer it differently."""
    tokens, key = tokenize(question), topic_key(question)
    said = [token.word for token in tokens]
    for template in reversed(templates):
        if (
            topic_key(template.note.text) == key
            and [token.word for token in template.tokens] == said
            and accepts(template)
        ):
            return Match(template.note, template.note.sql or "")
    if len(tokens) > _MOST_TOKENS:
        return None
    fitting = ((each, fillings) for each in templates if (fillings := _fillings(tokens, each)) and accepts(each))
    matches = [match for each, fillings in fitting for match in _fit(question, tokens, each, fillings, schema, lookup)]
    # One that was stored for these very values, or in these very words, knows something that the others do not.
    matches = [match for match in matches if not match.new_values] or matches
    matches = [match for match in matches if not match.is_reworded] or matches
    if len({" ".join(match.sql.split()) for match in matches}) != 1:
        return None
    return matches[0]


def stands_alone(template: Template) -> bool:
    """Whether each word of its question is a value or a name in its query, so that none can point at another."""
    said = own_signature(template)
    named = {word.partition("+")[0] for word in said if word[0] not in "@#"} - {"by"}
    return bool(named) and named <= template.nouns


def points_back(template: Template) -> bool:
    """Whether its question is known to lean on another, as "placed there" does."""
    return any(word.endswith("?") for word in own_signature(template))


def _fillings(tokens: Sequence[Token], template: Template) -> list[tuple[Span, ...]]:
    """Each way to put the question's tokens into the slots, so that the rest of it means the same."""
    wanted = own_signature(template)
    if all(word[0] in "@#" for word in wanted) and not template.slots:
        return []
    foreign = foreign_places(tokens, template)
    if foreign and all(slot.kind != "text" for slot in template.slots):
        return []
    options = [_spans(slot, tokens, template) for slot in template.slots]
    fillings = [
        spans
        for spans in islice(product(*options), _MOST_FILLINGS)
        if all(any(first <= place < stop for first, stop in spans) for place in foreign)
        and not any(first[1] > second[0] for first, second in pairwise(sorted(spans)))
        and may_match(tokens, spans, template)
        and _means_the_same(signature(tokens, spans, template), wanted, template)
    ]
    return [] if fillings and tenses_clash(tokens, template.tokens) else fillings


def _fit(
    question: str,
    tokens: Sequence[Token],
    template: Template,
    fillings: Sequence[tuple[Span, ...]],
    schema: Schema,
    lookup: Lookup,
) -> Iterator[Match]:
    # A value may be "Hague", "the Hague" or "in the Hague". A lookup can scan a table, so one asks for them all.
    readings = [
        tuple(sorted({phrase for span in spans for phrase in _phrases(question, tokens[slice(*span)])}))
        for spans in zip(*fillings, strict=True)
    ]
    for spans in fillings:
        values = [
            _value(slot, question, tokens[slice(*span)], phrases, lookup)
            for slot, span, phrases in zip(template.slots, spans, readings, strict=True)
        ]
        changed = {slot: value for slot, value in zip(template.slots, values, strict=True) if value != slot.value}
        if sql := _bound(template, changed, schema):
            typed = (question[tokens[first].start : tokens[stop - 1].end] for first, stop in spans)
            new_values = tuple(text for slot, text in zip(template.slots, typed, strict=True) if slot in changed)
            is_reworded = _outside(tokens, spans) != _outside(template.tokens, template.spans)
            yield Match(template.note, sql, new_values, is_reworded)


def _outside(tokens: Sequence[Token], spans: Sequence[Span]) -> list[str]:
    return [token.word for index, token in enumerate(tokens) if not any(first <= index < stop for first, stop in spans)]


def _means_the_same(asked: tuple[str, ...], taught: tuple[str, ...], template: Template) -> bool:
    if asked == taught or not template.outline.is_one_total:
        return asked == taught
    # The query gives one total, so asking outright for one adds nothing. Leaving that out might ask for a list.
    asks_for_total = ("#amount", "#total", stem("total"))
    plain_asked, plain_taught = ([word for word in words if word not in asks_for_total] for words in (asked, taught))
    if "#amount" in asked:
        plain_taught = [word for word in plain_taught if word != "#what"]
    # "Revenue" is the name of a total, where "amount" is the name of a column.
    names_the_total = any(
        [stem(word) for word in name_words(name)] == plain_asked[:1] for name in template.outline.aliases
    )
    is_a_sum = "sum(" in (template.note.sql or "").lower()
    return plain_asked == plain_taught and (
        len(plain_asked) < len(asked) or "#count" in asked or (names_the_total and is_a_sum and "#amount" not in taught)
    )


def _spans(slot: Slot, tokens: Sequence[Token], template: Template) -> list[Span]:
    if slot.kind != "text":
        fits = (lambda token: token.period) if slot.kind == "period" else (lambda token: token.number is not None)
        return [(index, index + 1) for index, token in enumerate(tokens) if fits(token)]
    # A value has at least one word that the stored question does not use around its own values.
    known = {stem(word) for word in _outside(template.tokens, template.spans)}
    is_new = [
        (stem(token.word) not in known and token.word not in STOP_WORDS)
        or (token.text[0].isupper() and token.start > 0)
        or token.text.isupper()
        for token in tokens
    ]
    return [
        (first, stop)
        for first in range(len(tokens))
        for stop in range(first + 1, min(first + _LONGEST_VALUE, len(tokens)) + 1)
        if any(is_new[first:stop])
    ]


def _phrases(question: str, tokens: Sequence[Token]) -> tuple[str, str]:
    """As typed, and with what the tokens leave out: the full stop of "Acme Inc.", the bracket of "Intro (live)"."""
    start, end = tokens[0].start, tokens[-1].end
    return question[start:end], question[start : end + 1].strip()


def _value(
    slot: Slot, question: str, tokens: Sequence[Token], readings: tuple[str, ...], lookup: Lookup
) -> Value | None:
    if slot.kind != "text":
        return tokens[0].period if slot.kind == "period" else tokens[0].number
    typed, closed = _phrases(question, tokens)
    if [token.word for token in tokens] == [token.word for token in tokenize(str(slot.value))]:
        return slot.value
    patterns = [literal for literal in slot.literals if literal.role == "pattern" and "%" in literal.value]
    if patterns:
        # Nothing marks where a fragment ends, so it may not start or end on a word that could be the question's own.
        if {tokens[0].word, tokens[-1].word} & (STOP_WORDS | {"not", "no"}):
            return None
        pattern = patterns[0].value.replace(patterns[0].value.strip("%"), "{}")
        return typed if any(lookup(table, column, (typed,), pattern) for table, column in slot.columns) else None
    found = (value for table, column in slot.columns for value in lookup(table, column, readings, ""))
    stored = {value for value in found if fold(value.rstrip()) in (fold(typed), fold(closed))}
    return typed if typed in stored else stored.pop() if len(stored) == 1 else None


def _bound(template: Template, changed: Mapping[Slot, Value | None], schema: Schema) -> str | None:
    literals: dict[Literal, str] = {}
    aliases = {alias: alias for alias in template.outline.aliases}
    for slot, value in changed.items():
        if value is None or (texts := slot.filled(value)) is None:
            return None
        literals |= texts
        # A column called `delivered_orders` must not count the cancelled ones.
        old = r"[\s_]?".join(map(re.escape, _label(slot.value)))
        if old:
            pattern = re.compile(rf"(?<![^\W_]){old}(?![^\W_])", re.IGNORECASE)
            aliases = {alias: pattern.sub("_".join(_label(value)) or "value", name) for alias, name in aliases.items()}
    renamed = {alias: name for alias, name in aliases.items() if alias != name}
    return rebind(template.note.sql or "", schema, literals, renamed)


def _label(value: Value) -> list[str]:
    if isinstance(value, Period):
        return value.label.split("-")
    return name_words(format(value, "f") if isinstance(value, Decimal) else value)
