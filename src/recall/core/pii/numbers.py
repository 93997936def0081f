"""Tells a column of national ids or phone numbers from other codes, by checksums and numbering plans.

Any one number may pass by chance, so nearly all of a column must pass under the same country's rules.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from importlib import import_module
from itertools import pairwise
from statistics import median

# Modules of python-stdnum, for the ids of people that have a check digit or hold a date of birth.
_ID_SCHEMES = """ar.cuit at.vnr be.nn bg.egn br.cpf ca.sin ch.ssn cl.rut cn.ric cz.rc de.idnr ee.ik es.dni es.nie
    fi.hetu fr.nir gr.amka hr.oib id.nik ie.pps il.idnr in_.aadhaar in_.pan it.codicefiscale jp.in_ kr.rrn mx.curp
    nl.bsn no.fodselsnummer pl.pesel pt.cc ro.cnp se.personnummer th.pin tr.tckimlik ua.rntrc za.idnr"""
# Almost any run of digits is a phone number somewhere, so only these plans are tried without a country code.
_PLANS = "US CN IN ID BR RU JP DE GB FR IT ES TR KR VN TH PH NG PK BD EG MX AU NL PL UA ZA SA IR CH AT BE SE TW CO AR"
_ID = re.compile(r"(?=(?:\D*\d){4})[A-Za-z\d][A-Za-z\d ./+-]{7,20}[A-Za-z\d]")
_IBAN = re.compile(r"[A-Za-z]{2}\d\d[A-Za-z\d .-]{11,40}")
_DATE_OR_AMOUNT = r"\d{4}([-/.])\d\d\1\d\d|\d\d([-/.])\d\d\2\d{4}|\d+\.\d+|[1-9]\d{0,2}(?:[ .]\d{3})+"
_PHONE = re.compile(rf"(?!(?:{_DATE_OR_AMOUNT})$)\+?(?:[ ./()-]{{0,3}}\d){{9,15}}")
_TRIED, _SHARE = 30, 0.8
_FEWEST_FOR_ONE_DIGIT, _LONG_ID = 3, 15
_MANY = 10


def are_national_ids(values: Sequence[str]) -> bool:
    tried = _shaped(values, _ID)
    # One check digit passes one number in ten.
    fewest = _FEWEST_FOR_ONE_DIGIT if all(each.isdigit() and len(each) < _LONG_ID for each in tried) else 2
    return len(tried) >= fewest and _fit_an_id_scheme(tried)


def are_ibans(values: Sequence[str]) -> bool:
    """In any letter case and grouping. In running text, only the standard spellings are looked for."""
    tried = _shaped(values, _IBAN)
    return bool(tried) and _nearly_all(tried, partial(import_module("stdnum.iban").is_valid, check_country=False))


def are_phone_numbers(values: Sequence[str]) -> bool:
    tried = _shaped(values, _PHONE)
    return len(tried) > 1 and _fit_a_plan(tried)


def _shaped(values: Sequence[str], shape: re.Pattern[str]) -> tuple[str, ...]:
    """Those worth the libraries' time. A column may also hold a few remarks, such as "unknown"."""
    first = [value.strip() for value in values[:_TRIED]]
    shaped = tuple(value for value in first if shape.fullmatch(value))
    return shaped if len(shaped) * 2 > len(first) else ()


def _nearly_all(values: Sequence[str], passes: Callable[[str], bool]) -> bool:
    spare = int(len(values) * (1 - _SHARE) + 1e-9)
    return all(passes(value) or (spare := spare - 1) >= 0 for value in values)


@lru_cache(maxsize=1000)
def _fit_an_id_scheme(values: tuple[str, ...]) -> bool:
    return any(_nearly_all(values, import_module(f"stdnum.{name}").is_valid) for name in _ID_SCHEMES.split())


@lru_cache(maxsize=1000)
def _fit_a_plan(values: tuple[str, ...]) -> bool:
    if not all(map(str.isdigit, values)):
        return any(_nearly_all(values, partial(_is_written_as_phone, plan)) for plan in _PLANS.split())
    gaps = [later - earlier for earlier, later in pairwise(sorted(map(int, values)))]
    if len(values) >= _MANY and median(gaps) < 100:
        return False  # Serial numbers.
    if _nearly_all(values, lambda value: len(value) > 10 and _is_mobile("", f"+{value}")):
        return True
    # Ten digits fit some plan too easily, unless they start with a trunk prefix or with many different area codes.
    is_telling = all(len(each) > 10 or each[0] == "0" for each in values) or len({each[:3] for each in values}) >= _MANY
    return is_telling and any(_nearly_all(values, partial(_is_mobile, plan)) for plan in _PLANS.split())


def _is_written_as_phone(plan: str, value: str) -> bool:
    """Whether the number exists in the plan, and its digits are grouped as they are there."""
    from phonenumbers import Leniency, PhoneNumberMatcher

    matches = PhoneNumberMatcher(value, plan, Leniency.STRICT_GROUPING)
    return (any(match.raw_string == value for match in matches) and not value.isdigit()) or _is_mobile(plan, value)


def _is_mobile(plan: str, value: str) -> bool:
    import phonenumbers
    from phonenumbers import PhoneNumberFormat, PhoneNumberType

    try:
        number = phonenumbers.parse(value, plan or None)
    except phonenumbers.NumberParseException:
        return False
    as_dialled = re.sub(r"\D", "", phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL))
    may_be_mobile = phonenumbers.number_type(number) in (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE)
    return may_be_mobile and (not plan or (len(value) >= 10 and value == as_dialled))
