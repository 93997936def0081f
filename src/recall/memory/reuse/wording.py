"""Reduces a question to what it asks, so that two wordings can be compared word for word.

Only English's own machinery is reduced: articles, requests, and the ways to say "how many" or "more than". Every other
word must recur, in the same order. Embeddings are no help: they barely see "least", "not" or one more filter.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from recall.core.words import name_words, stem, word_set
from recall.memory.reuse.templates import Slot, Template
from recall.memory.reuse.tokens import Token

Span = tuple[int, int]

_FILLERS = word_set(
    """'s a am an any are at be been currently did do does for got had has have having i in is kindly of on our please
    that the there was we we've were what which who whom with within you"""
)
_REQUESTS = word_set(
    """about all can could display fetch find get give i'd know like list me name need return see show tell to us want
    would"""
)
_VERB_MARKERS = word_set("did do does had has have")
_BEING = word_set("are been is was were")
_BEFORE_A_DEED = _BEING | {"we", "we've"}
_PAST = word_set("been did had was were")
_LOOSE_PREPOSITIONS = word_set("during for in")
_DIRECTIONS = word_set("arrival departure dest destination from origin receiver sender source src target to")
_NAMING_WORDS = word_set("called named")

# Each is a pattern over the words joined by spaces, and its one spelling. Earlier ones win.
_SAYINGS = tuple(
    (re.compile(rf"(?<!\S)(?:{pattern})(?!\S)"), spelling)
    for pattern, spelling in (
        (r"(?:can't|cannot|\w+n't)", "not"),
        (r"(?:most|highest|largest|greatest|biggest|maximum) (?:number|count) of", "most"),
        (r"(?:least|lowest|smallest|fewest|minimum) (?:number|count) of|fewest", "least"),
        (r"how many|(?<=the )(?:total )?(?:number|count) of|^(?:total )?(?:number of|count(?: of)?)", "#count"),
        (r"how much", "#amount"),
        # "Who has the highest salary" asks for a person, and "what is the highest salary" for a number.
        (r"(?:^|(?<=me )|(?<=know ))whom?(?! (?:is|are|was|were|'s) (?:the|our|my) )", "#who"),
        (r"(?:^|(?<=me )|(?<=know ))what(?= (?:did|do|does|has|have|had) (?!we |you |i ))", "#what"),
        (r"at least|no (?:less|fewer) than|> =", "#atleast"),
        (r"at most|no more than|< =", "#atmost"),
        (r"(?:(?:more|greater|higher|larger|bigger) than|over|above|exceeding|>)(?= @number)", "#over"),
        (r"(?:(?:less|fewer|lower|smaller) than|under|below|<)(?= @number)", "#under"),
        (r"(?:broken down|grouped|split) by|(?:for|in|of) (?:each|every)|by each", "by"),
        (r"in total|altogether|overall", "#total"),
        (r"(?:mean|avg)(?= \w)", "average"),
        (r"biggest", "largest"),
        (r"greatest|maximum|max", "highest"),
        (r"minimum|min", "lowest"),
        (r"(?:located|situated)(?= in)", ""),
        (r"during(?= @period)", "in"),
    )
)
_HIGH = word_set("largest highest")
_LOW = word_set("smallest lowest")
_SUPERLATIVES = _HIGH | _LOW | {"most", "least", "top"}
_IN_SAYINGS = re.findall(r"[a-z]+", " ".join(f"{pattern.pattern} {spelling}" for pattern, spelling in _SAYINGS))
_DROPPED = _FILLERS | _REQUESTS | _NAMING_WORDS | _LOOSE_PREPOSITIONS
_REDUCIBLE = frozenset(map(stem, (*_DROPPED, *_HIGH, *_LOW, *_IN_SAYINGS, "per", "from", "there")))


def signature(tokens: Sequence[Token], spans: Sequence[Span], template: Template) -> tuple[str, ...]:
    """`spans` are the tokens that fill each of the template's slots."""
    slots = {f"@{slot.kind}{index}": slot for index, slot in enumerate(template.slots)}
    words = list(_respelled(" ".join(_spoken(tokens, spans, list(slots)))))
    for marker, slot in slots.items():
        words = _settle(words, marker, slot, template)
    words = _without_request(words)

    # "What is X the capital of" ends on a preposition that matters.
    dangling = words[-1:] if words and words[-1] in ("of", "for", "with", "on") else []
    # A ticket that "is open" is not one that "was opened".
    words = [f"{w}+" if before in _BEFORE_A_DEED and w.endswith("ed") else w for before, w in pairwise(["", *words])]
    kept = [word for word in words if word not in _FILLERS] + dangling
    # "Average orders per day" is one number, and "by day" is many. The average of a column is the same either way.
    averaged = [stem(word) for before, word in pairwise(kept) if before == "average"]
    if all(word in {stem(w) for name in template.outline.numeric_names for w in name_words(name)} for word in averaged):
        kept = ["by" if word == "per" else word for word in kept]
    if "#count" in kept or (template.outline.is_one_total and "#amount" in kept):
        kept = [word for word in kept if word != "#total"]
    return tuple(_reduced(kept, template))


def own_signature(template: Template) -> tuple[str, ...]:
    if "signature" not in template.derived:
        template.derived["signature"] = signature(template.tokens, template.spans, template)
    return template.derived["signature"]


def foreign_places(tokens: Sequence[Token], template: Template) -> list[int]:
    """Where the question has a word that no signature drops and the template's lacks. Each must be in a value."""
    if "roots" not in template.derived:
        columns = (each for slot in template.slots if slot.kind == "text" for each in slot.columns)
        labels = (word for table, column in columns for word in name_words(f"{table.name} {column.name}"))
        template.derived["roots"] = tuple({stem(word) for word in (*(each.word for each in template.tokens), *labels)})
    own = template.derived["roots"]
    plain = ((place, each.word) for place, each in enumerate(tokens) if each.number is None and not each.period)
    return [place for place, word in plain if word.isalpha() and stem(word) not in _REDUCIBLE and stem(word) not in own]


def may_match(tokens: Sequence[Token], spans: Sequence[Span], template: Template) -> bool:
    """A quick test, which only rules out: whether the question has each word of the template's signature."""
    markers = [f"@{slot.kind}{index}" for index, slot in enumerate(template.slots)]
    said = _stems(" ".join(_spoken(tokens, spans, markers)))
    return all(word[0] in "@#" or word.partition("+")[0] in said for word in own_signature(template))


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    # A signature may also put these in the place of others, and "total" may be left out.
    return frozenset(
        _root(word).partition("+")[0] for word in (*_respelled(text), "highest", "lowest", "by", "in", "total")
    )


@lru_cache(maxsize=4096)
def _respelled(text: str) -> tuple[str, ...]:
    for pattern, spelling in _SAYINGS:
        text = pattern.sub(spelling, text)
    words = text.split()
    return tuple(f"{word}?" if _points_elsewhere(words, place) else word for place, word in enumerate(words))


def tenses_clash(one: Sequence[Token], other: Sequence[Token]) -> bool:
    """Tense is passed over, unless one question insists on the present and the other speaks of the past."""
    first, second = ({token.word for token in tokens} for tokens in (one, other))
    return any("currently" in now - past and _PAST & past for now, past in ((first, second), (second, first)))


def _spoken(tokens: Sequence[Token], spans: Sequence[Span], markers: Sequence[str]) -> list[str]:
    starts = {first: marker for (first, _), marker in zip(spans, markers, strict=True)}
    is_shouted = all(token.text.upper() == token.text for token in tokens)
    words = []
    for index, token in enumerate(tokens):
        if index in starts:
            words.append(starts[index])
        elif any(first < index < stop for first, stop in spans):
            continue
        elif token.number is not None:
            words.append(f"@number={token.number.normalize():f}")
        elif token.period:
            words.append(f"@period={token.period.first}/{token.period.unit}")
        elif index and token.text.isupper() and token.word in (_FILLERS | _REQUESTS) - {"i"} and not is_shouted:
            words.append(token.text)  # Grade A, or the state IN.
        else:
            words.append(token.word.replace(" ", "_"))
    return words


def _points_elsewhere(words: Sequence[str], place: int) -> bool:
    """As in "placed there" and "in that city", and not in "are there" or "orders that are"."""
    before, after = ["", *words][place], [*words, ""][place + 1]
    if words[place] == "there":
        return not {before, after} & (_BEING | {"be", "'s"})
    return words[place] == "that" and (before in _FILLERS | _REQUESTS or not (before and after))


def _without_request(words: list[str]) -> list[str]:
    """Drop "can you show me all the" and its kin, which only ever come first."""
    for index, word in enumerate(words):
        is_noun = word in ("name", "return", "list") and index and words[index - 1] in ("the", "what", "which", "a")
        is_noun = is_noun or (word in ("name", "return") and words[index + 1 : index + 2] not in (["the"], ["all"]))
        if (is_noun and words[index : index + 2] != ["list", "of"]) or word not in _FILLERS | _REQUESTS:
            return words[index:]
    return []


def _settle(words: list[str], marker: str, slot: Slot, template: Template) -> list[str]:
    """Give a value one place and one spelling: "delivered orders" and "orders with status delivered" become alike."""
    if marker not in words or slot.kind == "number":
        return words
    place = words.index(marker)
    before, after = words[:place], words[place + 1 :]
    if slot.kind == "text":
        before, after = _without_labels(before, after, slot)
    if before and set(before) <= _LOOSE_PREPOSITIONS:  # "In 2024, what was ..."
        return [*after, marker]
    is_subject = bool(_VERB_MARKERS.intersection(before[-1:] if before[-1:] != ["the"] else before[-2:]))
    is_subject = is_subject or bool(_BEING.intersection(before[-1:]) and after and after[0].endswith("ing"))
    after = after[1:] if after[:1] == ["'s"] else after
    length = next((index for index, word in enumerate(after) if stem(word) not in template.nouns), len(after))
    last_said = next((word for word in reversed(before) if word not in _FILLERS), "")
    if is_subject or last_said in ("not", "no", "non"):
        length = 0
    return [*before, *after[:length], marker, *after[length:]]


def _without_labels(before: list[str], after: list[str], slot: Slot) -> tuple[list[str], list[str]]:
    """Drop words that only say which column the value is in, as in "the city of Paris"."""
    named = {word for _, column in slot.columns for word in name_words(column.name)}
    labels = named | {
        w for table, c in slot.columns if name_words(c.name) in (["name"], ["title"]) for w in name_words(table.name)
    }
    labels -= {"name", "id"}
    cut = len(before) - (before[-1:] == ["of"] or bool(_NAMING_WORDS.intersection(before[-1:])))
    # As the question's first noun it is what is asked for: "which country is Paris in".
    if cut and before[cut - 1] in labels and _without_request(before[: cut - 1]):
        before = before[: cut - 1]
    elif after[:1] and after[0] in labels and before[-1:] == ["the"]:
        after = after[1:]
    said = [index for index, word in enumerate(before) if word != "the"]
    if said and before[said[-1]] == "from" and not named & _DIRECTIONS and "to" not in before + after:
        before = [*before[: said[-1]], "in", *before[said[-1] + 1 :]]
    return before, after


def _reduced(words: Sequence[str], template: Template) -> list[str]:
    # Without a number, "the largest city" wants one row and "the largest cities" several.
    counts = bool(_SUPERLATIVES.intersection(words)) and not any(word.startswith("@number") for word in words)
    reduced = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in _HIGH | _LOW and stem(following) in template.measures:
            word = "highest" if word in _HIGH else "lowest"
        reduced.append(word if word[0] in "@#" else _root(word) + ("+s" if counts and _is_plural(word) else ""))
    return reduced


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


@lru_cache(maxsize=20_000)
def _root(word: str) -> str:
    """The stem, keeping a doer apart from the deed: a manager is not managed."""
    if word.endswith("+"):
        return f"{stem(word[:-1])}+ed"
    doer = re.search(r"(er|or|ee|ist)s?$", word)
    return stem(word) + (f"+{doer[1]}" if doer and not stem(word).endswith(doer[1]) else "")
