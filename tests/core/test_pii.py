import pytest

from recall.core.pii import is_personal, scrub
from recall.core.schema import Column


@pytest.mark.parametrize(
    "name",
    "email EMail work_email emailAddress EMAIL_ADDR Phone phone_number phone2 mobile_no Fax ssn card_number creditCard national_id passport_no password password_hash api_key access_token client_secret phone_e164 ssn_id cell whatsapp pass pin otp token".split(),
)
def test_name_is_personal(name):
    assert is_personal(Column(name, name, "text", "text"), [])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[
            (name, "text")
            for name in ["email_subject", "phone_type", "card_type", "microphone", "secretary", "address", "key"]
        ],
        *[
            (name, "integer")
            for name in ["has_email", "email_count", "phone_id", "total_tokens", "emails_sent", "is_mobile"]
        ],
        ("email", "boolean"),
    ],
)
def test_name_is_not_personal(name, kind):
    assert not is_personal(Column(name, name, kind, kind), [])


@pytest.mark.parametrize(
    "value",
    ["o'neil+x@mail.example.co.uk", "+55 (12) 3923-5555", "(202) 555-0101", "202.555.0101", "+12025550101",
     "4111 1111 1111 1111", "378282246310005", "123-45-6789", "sk-" + "a1" * 16],
)  # fmt: skip
def test_value_is_personal(value):
    assert scrub(f"see {value}, thanks") == "see ***, thanks"


@pytest.mark.parametrize(
    "value",
    ["2026-01-05 10:00:00+00", "9007199254740993", "4111111111111112", "192.168.100.1000", "+12345678.50",
     "978-3-16-148410-0", "550e8400-e29b-41d4-a716-446655440000", "+1:23.456", "@handle", "logo@2x.png", "100-200-3001", "1700000000"],
)  # fmt: skip
def test_value_is_not_personal(value):
    assert scrub(value) == value


@pytest.mark.parametrize(
    ("name", "kind", "values", "expected"),
    [
        ("token", "text", ["ETH", "BTC"], False),
        ("token", "text", ["tok_a1", "tok_b2"], True),
        ("mobile", "integer", ["12", "340"], False),
        ("mobile", "integer", ["7700900101"], True),
        ("contact", "text", ["n/a"] * 400 + [f"user{number}@example.com" for number in range(50)], True),
    ],
)
def test_values_decide_where_the_name_cannot(name, kind, values, expected):
    assert is_personal(Column(name, name, kind, kind), values) == expected
