"""Checks a model's prose against the rows."""

import calendar
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from recall.core.findings import Finding
from recall.core.jsonable import jsonable
from recall.core.queries import Result
from recall.core.words import terms, words
from recall.insight.cells import exact_text, is_number

_NUMBER = re.compile(
    r"(?P<hedge>(?:about|almost|approx\w*|around|nearly|over|roughly|some|than|under) |~ ?)?"
    r"(?P<rank>(?:top|first|last|bottom|next|other|these) )?(?P<minus>(?<![\w)])[-−])?[$€£]?"
    r"(?<![\w.])(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)"
    r"\s?(?P<unit>%|percent|(?:hundred|thousand|million|billion|bn|k|m|b)\b)?",
    re.IGNORECASE,
)
# "One" is left out, being as often a pronoun.
_NUMBER_WORDS = {
    **{word: n for n, word in enumerate(words("two three four five six seven eight nine ten eleven twelve"), 2)},
    **{f"{word}teen": n for n, word in enumerate(words("thir four fif six seven eigh nine"), 13)},
    **{f"{word}ty": n * 10 for n, word in enumerate(words("twen thir for fif six seven eigh nine"), 2)},
}
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b(?!-)", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)
# Any word may open a sentence with a capital, so there it is taken for a name only if it is the subject or a label.
_NAME = re.compile(
    r"(?<=[\w,;:] )[A-Z]\w+|(?<=[(\"“])[A-Z]\w+"
    r"|\b[A-Z]\w+(?=\**(?:[:(]"
    r"| \(| -|'s| (?:and|is|was|has|had|with|at|came|comes|led|took|made|spent|sold|won|\w+(?:ed|s))\b))"
)
_NO_NAMES = terms(
    """above across after again almost also altogether although among amount analysis answer another around average
    based before below between both bottom combined compared count currently data during either eur every everything
    few finding first following gbp generally growth half here highest however id if insight iqr key largest last
    least less lowest many maximum meanwhile median minimum more most nearly neither next no nobody none not note
    nothing number one only order other outlier over overall percent plus q remaining result roughly row second
    several since so some spread sql such sum summary take then third together top total trend typical under usd
    value while yes"""
) | terms(" ".join([*calendar.month_name, *calendar.month_abbr, *calendar.day_name, *_NUMBER_WORDS]))
_SCALES = {"hundred": 2, "k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_HEDGED_BY = Decimal("0.05")


def untraced(
    prose: str, question: str, results: Sequence[Result], findings: Sequence[Finding] = (), stored: Sequence[str] = ()
) -> list[str]:
    """Numbers and names in the prose that are not in the rows, the findings, the queries or the question.

    Rounding and units are allowed for. `stored` are values in the prose that the database is known to hold, which
    tells a name from an ordinary word.
    """
    known = set(_known_numbers(question, results, findings))
    most = max((len(result.rows) for result in results), default=0)
    stated = _NUMBER.finditer(_in_digits(_LIST_NUMBER.sub("", prose)))
    numbers = [match["digits"] + (match["unit"] or "") for match in stated if not _traces(match, known, most)]
    texts = [question, *(finding.text for finding in findings)]
    for result in results:
        texts += [result.sql, result.title, *result.columns]
        texts += [exact_text(cell) for row in result.rows for cell in row if not is_number(cell)]
    said = terms(" ".join(texts)) | _NO_NAMES
    names = dict.fromkeys((*_NAME.findall(prose), *stored))
    return numbers + [name for name in names if not {term for term in terms(name) if not term.isdigit()} <= said]


def _in_digits(text: str) -> str:
    return _NUMBER_WORD.sub(lambda match: str(_NUMBER_WORDS[match[0].lower()]), text)


def _known_numbers(question: str, results: Sequence[Result], findings: Sequence[Finding]) -> Iterator[Decimal]:
    texts = [_in_digits(question), *(f"{finding.text} {jsonable(finding.values)}" for finding in findings)]
    for result in results:
        # The length of a cut-off result counts the preview, not the data.
        if not result.truncated:
            yield Decimal(len(result.rows))
        texts.append(result.sql)
        for row in result.rows:
            yield from (Decimal(str(cell)) for cell in row if is_number(cell))
            texts += [_in_digits(exact_text(cell)) for cell in row if not is_number(cell)]
    found = re.findall(r"(?:(?<![\w)])-)?\d+(?:,\d{3})*(?:\.\d+)?", "\n".join(texts))
    yield from (Decimal(digits.replace(",", "")) for digits in found)


def _traces(match: re.Match[str], known: set[Decimal], rows: int) -> bool:
    digits, unit = match["digits"].replace(",", ""), (match["unit"] or "").lower()
    stated = Decimal(digits)
    if match["rank"] and stated <= rows and not unit:
        return True
    leeway = Decimal(5).scaleb(-len(digits.partition(".")[2]) - 1)
    if match["hedge"]:  # "About 152,000" is rounded to its last digit that is not a zero.
        leeway = max(leeway, min(Decimal(10).scaleb(len(digits) - len(digits.rstrip("0")) - 1), stated * _HEDGED_BY))
    scales = (0, -2) if unit in ("%", "percent") else (_SCALES[unit], 0) if unit == "m" else (_SCALES.get(unit, 0),)
    # A fall may be told without its sign, but a sign may not be added.
    values = [abs(value) for value in known if value < 0 or not match["minus"]]
    return any(abs(value.scaleb(-scale) - stated) <= leeway for scale in scales for value in values)
