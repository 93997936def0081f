"""Checks a model's prose against the rows."""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from recall.core.findings import Finding
from recall.core.jsonable import jsonable
from recall.core.queries import Result, Row
from recall.core.words import STOP_WORDS, fold, terms, words
from recall.insight.cells import exact_text, is_number
from recall.insight.known_numbers import quarters, row_counts, row_numbers, written_numbers
from recall.insight.stated_numbers import LETTER, Stated, in_digits, stated_numbers

_WORD = re.compile(rf"{LETTER}+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\W*[^\W\d])|\n|(?<=。)")
_WITHIN_SENTENCE = re.compile(r"[\w,;%)'’][ (\"“«*]+$")
_NO_NAMES = terms(" ".join([*calendar.month_name, *calendar.month_abbr, *calendar.day_name, "Sept here nobody none"]))
_ENGLISH_SHARE = 0.2
_SHORTEST_STEM = 4


@dataclass(frozen=True)
class _Row:
    numbers: frozenset[Decimal]
    has_name: bool
    is_named: bool
    """Whether the prose mentions it."""


def untraced(
    prose: str, question: str, results: Sequence[Result], findings: Sequence[Finding] = (), stored: Sequence[str] = ()
) -> list[str]:
    """Numbers and names in the prose that are not in the rows, the findings, the queries or the question.

    Rounding, units and each language's notation are allowed for. `stored` are values in the prose that the database is
    known to hold, which tells a name from an ordinary word.
    """
    folded, spoken = fold(prose), frozenset(_WORD.findall(fold(prose)))
    rows = [_read_row(row, result, folded, spoken) for result in results for row in result.rows]
    general = {value for number in stated_numbers(question) for value, _ in number.readings}
    general |= written_numbers("\n".join([question, *(result.sql for result in results)]))
    general = general.union(*map(row_counts, results))
    known = general.union(*(row.numbers for row in rows), *(_finding_numbers(finding) for finding in findings))
    # As in "two drivers stand out, A and B".
    if (named := sum(row.is_named for row in rows)) > 1 and not any(result.truncated for result in results):
        known.add(Decimal(named))
    numbers = [number.text for number in stated_numbers(prose) if not _traces(number, known, results)]

    cells = [exact_text(cell) for result in results for row in result.rows for cell in row if not is_number(cell)]
    texts = [text for result in results for text in (result.sql, result.title, *result.columns)]
    said = terms(" ".join([question, *(finding.text for finding in findings), *texts, *cells])) | _NO_NAMES
    stems = tuple({_stem(word) for cell in set(cells) if cell[:1].isupper() for word in words(cell)} - {""})
    has_capital_nouns = _capitalises_nouns(prose, question, terms(" ".join([*cells, *stored])))
    names = []
    for sentence in sentences(in_digits(prose)):
        unknown = [(word, is_sure) for word, is_sure in _capitalised(sentence) if not _is_said(word, said, stems)]
        needs_a_name = bool(unknown) and _lacks_its_name(sentence, rows, general)
        names += [word for word, is_sure in unknown if needs_a_name or (is_sure and not has_capital_nouns)]
    # "Other" and "New" may be stored, and are still ordinary words in lower case.
    held = [value for value in stored if len(words(value)) > 1 or not _is_only_in_lower_case(value, prose)]
    names += [value for value in held if not {term for term in terms(value) if not term.isdigit()} <= said]
    return [*numbers, *dict.fromkeys(names)]


def sentences(text: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(text) if each.strip()]


def _read_row(row: Row, result: Result, prose: str, said: frozenset[str]) -> _Row:
    """`prose` is folded, and `said` are its words."""
    names = [cell for cell in row if isinstance(cell, str) and cell[:1].isalpha()]
    # Chinese and Japanese have no spaces to end a word.
    forms = (_stem(word) or word for name in names for word in words(name))
    is_named = any(form in said if form.isascii() and len(form) < _SHORTEST_STEM else form in prose for form in forms)
    return _Row(frozenset(row_numbers(row, result.columns)), bool(names), is_named)


def _stem(word: str) -> str:
    """What its other forms begin with, as Italian and Italie do with Ital. Empty for a short word."""
    return word[:-1] if len(word) > _SHORTEST_STEM else ""


def _is_said(word: str, said: frozenset[str], stems: tuple[str, ...]) -> bool:
    return terms(word) <= said or fold(word).startswith(stems)


def _finding_numbers(finding: Finding) -> set[Decimal]:
    return written_numbers(f"{finding.text} {jsonable(finding.values)}")


def _traces(number: Stated, known: set[Decimal], results: Sequence[Result]) -> bool:
    if number.is_among(known) or (number.parts and all(part.is_among(known) for part in number.parts)):
        return True
    lengths = [Decimal(len(result.rows)) for result in results]
    if number.is_rank:
        is_a_place = any(value <= max(lengths, default=0) for value, _ in number.readings)
        return is_a_place or any(number.is_among(quarters(result)) for result in results)
    return number.is_lower_bound and number.is_among(lengths)


def _capitalised(sentence: str) -> Iterator[tuple[str, bool]]:
    """Each word with a capital, and whether only a name would have it: it is no acronym, and opens no sentence."""
    for word in _WORD.finditer(sentence):
        text, before = word[0], sentence[max(0, word.start() - 8) : word.start()]
        if text[0].isupper() and len(text) > 1:
            is_within = _WITHIN_SENTENCE.search(before) is not None
            is_label = before.rstrip().endswith(":") and not re.match(rf" {LETTER}", sentence[word.end() :])
            # "Overall," is no subject, and so stands in for no name.
            if is_within or is_label or not sentence.startswith(",", word.end()):
                yield text, (is_within or is_label) and not text[-1].isupper() and not text[:-1].isupper()


def _capitalises_nouns(prose: str, question: str, names: frozenset[str]) -> bool:
    """As German does. It shows in what is counted, and in the question's own nouns."""
    counted = [] if _is_english(prose) else [word for word in re.findall(rf"\d ({LETTER}+)", prose) if word.istitle()]
    asked = [] if _is_english(f"{question} {prose}") else [word for word, is_sure in _capitalised(question) if is_sure]
    return any(not terms(word) <= names | _NO_NAMES for word in (*counted, *asked))


def _is_english(text: str) -> bool:
    said = [word for word in words(text) if not word.isdigit()]
    return sum(word in STOP_WORDS for word in said) >= len(said) * _ENGLISH_SHARE


def _lacks_its_name(sentence: str, rows: Sequence[_Row], general: set[Decimal]) -> bool:
    """Whether it tells of one row that the prose never names, so that a doubtful word stands where its name should."""
    unnamed = {row for row in rows if row.has_name and not row.is_named}
    if not unnamed or len(rows) == 1:
        return bool(unnamed)
    if not (numbers := stated_numbers(sentence)):
        return not any(row.is_named for row in rows)
    own = (number for number in numbers if not number.is_among(general))
    holders = ({row for row in rows if number.is_among(row.numbers)} for number in own)
    orphans = [each for each in holders if each and each <= unnamed]
    return bool(orphans and set.intersection(*orphans))


def _is_only_in_lower_case(value: str, prose: str) -> bool:
    found = [word for word in _WORD.findall(prose) if fold(word) == fold(value)]
    return bool(found) and all(map(str.islower, found))
