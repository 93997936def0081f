"""Finds what is shaped like personal data or a secret inside any text."""

import re

from recall.core.pii.names import is_personal_key

MASK = "***"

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
_IBAN = r"(?<![\w-])(?P<iban>[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: \d[A-Z\d]{0,2})?))(?![\w-])"
_SECRET = (
    r"(?<![\w-])(?:[sr]k[-_](?:live_|test_|proj-|ant-)?(?=[\w-]{0,40}\d)[\w-]{20,200}|gh[pousr]_\w{30,200}"
    r"|AKIA[0-9A-Z]{16}|AIza[\w-]{35}|xox[abprs]-[\w-]{10,200}|eyJ[\w-]{8,500}\.eyJ[\w-]{8,4000}\.[\w-]{8,1000}"
    r"|(?:\$(?:argon2(?:id|i|d)|scrypt|pbkdf2[\w-]{0,9}|[156y])\$|(?:pbkdf2|scrypt|argon2)[\w:]{0,24}\$)[\w$,=+/.-]{20,300}(?<![,.])"
    r"|\$[PH]\$[./\w]{31}|\{S?(?:SHA\d{0,3}|MD5)\}[\w+/=]{20,200}"
    r"|\$2[aby]\$\d\d\$[./\w]{53}|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=]{0,8000})"
)
_PERSONAL = re.compile("|".join([_EMAIL, _SECRET, _IBAN, _CARD, _NATIONAL_ID, _PHONE]))
_JSON_PAIR = re.compile(r'("([\w -]{1,64})": ?)(?:"(?:[^"\\]|\\.){1,4000}+"|\d{1,40})')
_COULD_BE_PERSONAL = re.compile(r"[@\d]|AKIA|AIza|gh[pousr]_|xox|eyJ|-----BEGIN|\$[PH]\$|\{S?(?:SHA|MD5)")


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
    if not (match["card"] or match["iban"]):
        return True
    from stdnum import iban, luhn  # A coding agent's hook waits for this module.

    return luhn.is_valid(re.sub("[ -]", "", match[0])) if match["card"] else iban.is_valid(match[0], False)
