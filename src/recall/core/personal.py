"""Recognises personal data and secrets, by a column's name and by a value's shape."""

import re
from collections.abc import Sequence

from recall.core.schema import Column
from recall.core.words import name_words, word_set

MASK = "***"

# Matched against the end of a name's words, so that `work_email` counts and `email_subject` does not.
_TEXT_NAMES = re.compile(
    r"""(?:^|\ )(?: \w*e\ ?mails?(?:addr(?:ess)?)? | mail\ addr(?:ess)?
      | \w*pass\ ?(?:word|wd|phrase|code)(?:hash)? | pwd | secrets? | credentials?
      | (?:api|access|secret|private|signing|encryption)\ ?key | \w*token )$""",
    re.VERBOSE,
)
_TEXT_OR_NUMBER_NAMES = re.compile(
    r"""(?:^|\ )(?: (?:tele|cell|mobile|home|work)?phone(?:number|no|num)? | mobile(?:number|no)? | tel | fax | msisdn
      | (?:cell|contact|card|cc)\ ?(?:number|num|no) | (?:credit|debit)\ ?card(?:number)? | cvv | cvc | iban
      | ssn | social\ ?security(?:number)? | national\ ?(?:id|insurance|identity) | tax\ ?(?:payer\ )?id
      | passport | drivers?\ (?:s\ )?licen[cs]e | aadhaar | cpf | nino )$""",
    re.VERBOSE,
)
_TRAILING_QUALIFIERS = word_set(
    """addr address addresses alt backup business code digest enc encrypted hash hashed home lower mobile no
    normalized nr num number numbers office personal plain primary raw salt secondary value work"""
)
_FLAG_PREFIXES = word_set("allow can count has is n num total use")

# Every repeat is bounded, so that no cell takes more than linear time.
_EMAIL = r"(?<![\w.%+-])[\w.%+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}\.[^\W\d_]{2,24}"
_PHONE = (
    r"(?<![\w+.-])(?:\+[1-9](?!\d{0,14}\.\d+(?![\d.]))(?:[ .()-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4})(?![\w-]|\.\d)"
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
_COULD_BE_PERSONAL = re.compile(r"[@\d]|AKIA|AIza|gh[pousr]_|xox|eyJ|-----BEGIN")

# One number in ten passes a card's checksum by chance, so a column needs far more than that.
_PERSONAL_SHARE = 1 / 3


def has_personal_name(column: Column) -> bool:
    parts = name_words(column.name)
    if column.kind in ("time", "boolean") or not parts or parts[0] in _FLAG_PREFIXES:
        return False
    while parts:
        name = " ".join(parts)
        if _TEXT_OR_NUMBER_NAMES.search(name) or (column.kind in ("text", "other") and _TEXT_NAMES.search(name)):
            return True
        last = parts.pop()
        if last not in _TRAILING_QUALIFIERS and not last.isdigit():
            break
    return False


def has_personal_values(values: Sequence[str]) -> bool:
    """Whether a column's sampled values are themselves personal data, rather than text that mentions some."""
    personal = sum(scrub(value.strip()) == MASK for value in values)
    return personal > 0 and personal >= len(values) * _PERSONAL_SHARE


def scrub(text: str) -> str:
    """Replace whatever is shaped like personal data or a secret."""
    if not _COULD_BE_PERSONAL.search(text):
        return text
    return _PERSONAL.sub(lambda match: match[0] if match["card"] and not _passes_luhn(match[0]) else MASK, text)


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(digit * 2, 10)) for digit in digits[1::2])) % 10 == 0
