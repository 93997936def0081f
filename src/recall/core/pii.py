"""Recognises personal data and secrets, by a column's name and by a value's shape."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from recall.core.schema import Column
from recall.core.words import name_words, word_set

MASK = "***"

# Matched against the end of a name's words, so that `work_email` counts and `email_subject` does not.
_TEXT_NAMES = re.compile(
    r"""(?:^|\ )(?: \w*e\ ?mails?(?:addr(?:ess)?)? | mail\ addr(?:ess)?
      | \w*pass\ ?(?:word|wd|phrase|code)(?:hash)? | pwd | secrets? | credentials?
      | (?:api|access|secret|private|signing|encryption)\ ?key
      | (?:access|api|auth|bearer|csrf|id|refresh|reset|session)\ ?token )$""",
    re.VERBOSE,
)
_TEXT_OR_NUMBER_NAMES = re.compile(
    r"""(?:^|\ )(?: (?:tele|cell|mobile|home|work)?phone(?:number|no|num|\ e)? | telefon[eo]? | tel | fax | msisdn
      | (?:cell|mobile|contact|card|cc)\ ?(?:number|num|no) | (?:credit|debit)\ ?card(?:number)? | cvv | cvc | iban
      | ssn(?:\ id)? | social\ ?security(?:number)? | national\ ?(?:id|insurance|identity) | tax\ ?(?:payer\ )?id
      | passport | drivers?\ (?:s\ )?licen[cs]e | aadhaar | cpf | nino | otp )$""",
    re.VERBOSE,
)
# Names that are as often something harmless, such as a count of mobile visits or a currency's token. The values decide.
_PERHAPS_NUMBERS = re.compile(r"(?:^| )(?:mobile|cell|whats ?app|nid|sin)$")
_PERHAPS_SECRETS = re.compile(r"(?:^| )token$|^(?:user |login |card )?(?:pass|pin)$")
_TRAILING_QUALIFIERS = word_set(
    """addr address addresses alt backup business code digest enc encrypted hash hashed home lower mobile no
    normalized nr num number numbers office personal plain primary raw salt secondary value work"""
)
_FLAG_PREFIXES = word_set("allow can count has is n num total use")

# Every repeat is bounded, so that no cell takes more than linear time.
_EMAIL = (
    r"(?<![\w.%+-])[\w.%+-][\w.%+'-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}"
    r"\.(?!(?:png|jpe?g|gif|svg|webp)\b)[^\W\d_]{2,24}"
)
_PHONE = (
    r"(?<![\w+.-])(?:\+[1-9](?!\d{0,14}\.\d+(?![\d.]))(?:[ .()-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})(?![\w-]|\.\d)"
)
_NATIONAL_ID = r"(?<![\w-])(?!000|666)\d{3}-(?!00)\d{2}-(?!0000)\d{4}(?![\w-])"
_CARD = (
    r"(?<![\w.-])(?P<card>(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6[025]\d\d|35\d\d)(?:[ -]?\d{4}){3}"
    r"|3[47]\d\d[ -]?\d{6}[ -]?\d{5})(?![\w-])"
)
_SECRET = (
    r"(?<![\w-])(?:[sr]k[-_](?:live_|test_|proj-|ant-)?(?=[\w-]{0,40}\d)[\w-]{20,200}|gh[pousr]_\w{30,200}"
    r"|AKIA[0-9A-Z]{16}|AIza[\w-]{35}|xox[abprs]-[\w-]{10,200}|eyJ[\w-]{8,500}\.eyJ[\w-]{8,4000}\.[\w-]{8,1000}"
    r"|\$2[aby]\$\d\d\$[./\w]{53}|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=]{0,8000})"
)
_PERSONAL = re.compile("|".join([_EMAIL, _SECRET, _CARD, _NATIONAL_ID, _PHONE]))
_JSON_PAIR = re.compile(r'("([\w -]{1,64})": ?)(?:"(?:[^"\\]|\\.){1,4000}+"|\d{1,40})')
_COULD_BE_PERSONAL = re.compile(r"[@\d]|AKIA|AIza|gh[pousr]_|xox|eyJ|-----BEGIN")

# One number in ten passes a card's checksum by chance, so a column needs far more than that.
_PERSONAL_SHARE = 1 / 3
CHECKED_VALUES = 300
_SHORTEST_NUMBER = 7


def is_personal(column: Column, sample: Sequence[str]) -> bool:
    """By its name, or because its values are themselves personal data, rather than text that mentions some."""
    distinct = list(dict.fromkeys(sample))[:CHECKED_VALUES]
    if column.kind in ("time", "boolean"):
        return False
    if has_personal_name(column):
        return True
    for name in _name_endings(column.name):
        if _PERHAPS_NUMBERS.search(name) and column.kind != "number" and _could_be_numbers(distinct, column):
            return True
        is_vocabulary = len(distinct) * 2 <= len(sample) or all(re.fullmatch("[A-Z]{1,6}", value) for value in distinct)
        if _PERHAPS_SECRETS.search(name) and not (sample and is_vocabulary):
            return True
    personal = sum(scrub(value.strip()) == MASK for value in distinct)
    return personal > 0 and personal >= len(distinct) * _PERSONAL_SHARE


@lru_cache(maxsize=20_000)
def has_personal_name(column: Column) -> bool:
    """Whether its name says so, whatever it holds."""
    if column.kind in ("time", "boolean"):
        return False
    if column.kind == "other" and any(map(is_personal_key, re.findall(r'[(,] ?"?(\w+)"? ', column.type))):
        return True  # A struct or a row with such a field.
    may_be_text = column.kind in ("text", "other")
    endings = _name_endings(column.name)
    return any(_TEXT_OR_NUMBER_NAMES.search(name) or (may_be_text and _TEXT_NAMES.search(name)) for name in endings)


def is_personal_key(key: str) -> bool:
    """For a key inside JSON, whose values are not known."""
    return any(_TEXT_NAMES.search(name) or _TEXT_OR_NUMBER_NAMES.search(name) for name in _name_endings(key))


def _name_endings(name: str) -> Iterator[str]:
    """The name's words, then the same without each trailing qualifier in turn."""
    parts = name_words(name)
    while parts and parts[0] not in _FLAG_PREFIXES:
        yield " ".join(parts)
        last = parts.pop()
        if last not in _TRAILING_QUALIFIERS and not last.isdigit():
            return


def _could_be_numbers(values: Sequence[str], column: Column) -> bool:
    if not values:
        return column.kind == "text"
    return sum(sum(map(str.isdigit, value)) >= _SHORTEST_NUMBER for value in values) * 2 > len(values)


def personal_values(text: str) -> list[str]:
    return [match[0] for match in _PERSONAL.finditer(text) if _is_real(match)]


def scrub(text: str) -> str:
    """Replace whatever is shaped like personal data or a secret, or stands under such a key in JSON."""
    if '":' in text:
        text = _JSON_PAIR.sub(lambda pair: f'{pair[1]}"{MASK}"' if is_personal_key(pair[2]) else pair[0], text)
    if not _COULD_BE_PERSONAL.search(text):
        return text
    return _PERSONAL.sub(lambda match: MASK if _is_real(match) else match[0], text)


def _is_real(match: re.Match[str]) -> bool:
    return not match["card"] or _passes_luhn(match[0])


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(digit * 2, 10)) for digit in digits[1::2])) % 10 == 0
