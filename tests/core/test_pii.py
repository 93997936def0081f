import random
from importlib import import_module

import pytest

from recall.core.pii.columns import why_personal
from recall.core.pii.text import scrub
from recall.core.schema import Column


@pytest.mark.parametrize(
    "name",
    "email EMail work_email emailAddress EMAIL_ADDR Phone phone_number phone2 mobile_no Fax ssn card_number creditCard national_id passport_no password password_hash api_key access_token client_secret phone_e164 ssn_id otp nationalidnumber pass_crypt passwordsalt homephone Telefonnummer kundentelefon Passwort mot_de_passe contraseña 手机号 客户手机号码 身份证号 密码 電話番号 전화번호 пароль номер_телефона เบอร์โทร IBAN cpf".split(),
)
def test_name_is_personal(name):
    assert why_personal(Column(name, name, "text", "text"), [])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[
            (name, "text")
            for name in [
                "email_subject",
                "phone_type",
                "card_type",
                "microphone",
                "secretary",
                "address",
                "key",
                "hotel",
                "iphone",
                "mantel",
                "手机品牌",
            ]
        ],
        *[
            (name, "integer")
            for name in ["has_email", "email_count", "phone_id", "total_tokens", "emails_sent", "is_mobile"]
        ],
        ("email", "boolean"),
    ],
)
def test_name_is_not_personal(name, kind):
    assert not why_personal(Column(name, name, kind, kind), [])


@pytest.mark.parametrize(
    "value",
    ["o'neil+x@mail.example.co.uk", "+55 (12) 3923-5555", "(202) 555-0101", "202.555.0101", "+12025550101",
     "4111 1111 1111 1111", "378282246310005", "123-45-6789", "sk-" + "a1" * 16, "DE89370400440532013000", "GB82 WEST 1234 5698 7654 32",
     "$argon2id$v=19$m=65536,t=3,p=4$c2FsdHNhbHQ$aGFzaGhhc2hoYXNo", "pbkdf2_sha256$600000$c2FsdA$aGFzaGhhc2hoYXNoaGFzaA=="],
)  # fmt: skip
def test_value_is_personal(value):
    assert scrub(f"see {value}, thanks") == "see ***, thanks"


@pytest.mark.parametrize(
    "value",
    ["2026-01-05 10:00:00+00", "9007199254740993", "4111111111111112", "192.168.100.1000", "+12345678.50",
     "978-3-16-148410-0", "550e8400-e29b-41d4-a716-446655440000", "+1:23.456", "@handle", "logo@2x.png", "100-200-3001", "1700000000", "DE00123456780000000001"],
)  # fmt: skip
def test_value_is_not_personal(value):
    assert scrub(value) == value


@pytest.mark.parametrize(
    ("name", "kind", "values", "expected"),
    [
        ("cell", "text", ["07700 900101"], True),
        ("cell", "text", ["A1", "B2"], False),
        ("pin", "integer", ["4711", "8150"], True),
        ("pass", "text", ["yes", "no", "yes", "no"], False),
        ("accepts_email", "text", ["ja", "nein"], False),
        ("contact_by_phone", "text", ["never", "weekly"] * 5, False),
        ("phone", "text", ["n/a"] * 50, True),
        ("phone", "integer", ["0", "1"], False),
        ("phone", "number", ["7700900101.0"], True),
        ("credit_card", "number", ["1250.5", "12500000.0"], False),
        ("credit_card", "integer", ["1250", "300"], False),
        ("credit_card", "integer", ["4000000000000001"], True),
        ("password", "text", ["admin", "guest"] * 5, True),
        ("email_hash", "text", ["0a1b2c3d4e5f6071", "f9e8d7c6b5a49382"], True),
        ("telefono_cliente", "text", ["600 000 001", "600 000 002"], True),
        ("senha_usuario", "text", ["abc123", "xyz789"], True),
        ("phone_model", "text", ["Pixel 8", "Galaxy S24"], False),
        ("password_changed", "text", ["2026-01-05", "2026-02-07"], False),
        ("phone_bill", "text", ["1234567.50", "2345678.25"], False),
        ("token", "text", ["ETH", "BTC"], False),
        ("token", "text", ["tok_a1", "tok_b2"], True),
        ("mobile", "integer", ["12", "340"], False),
        ("mobile", "integer", ["7700900101"], True),
        ("contact", "text", ["n/a"] * 400 + [f"user{number}@example.com" for number in range(50)], True),
    ],
)
def test_values_decide_where_the_name_cannot(name, kind, values, expected):
    assert bool(why_personal(Column(name, name, kind, kind), values)) == expected


def neutral(values, kind="text"):
    return why_personal(Column("x", "x", kind, kind), values)


@pytest.mark.parametrize(
    "values",
    [
        ["030 23125001", "089 99998123", "040 66969456"],
        ["020 7946 0001", "0161 496 0123", "unknown"],
        ["01 23 45 67 89", "06 12 34 56 78"],
        ["13800138000", "15912340001"],
        ["090-1234-5678", "03-1234-5678"],
        ["015112345678", "017612345679"],
        ["4915112345678", "8613800138000"],
    ],
)
def test_phone_numbers_are_known_by_their_plan(values):
    assert "numbering plan" in neutral(values)


@pytest.mark.parametrize(
    ("scheme", "start", "digits"),
    [("cn.ric", "11010519800101", 4), ("br.cpf", "", 11), ("pl.pesel", "800101", 5), ("nl.bsn", "1", 8)],
)
def test_national_ids_are_known_by_their_checksum(scheme, start, digits):
    chance, is_valid = random.Random(1), import_module(f"stdnum.{scheme}").is_valid
    tried = (start + "".join(chance.choices("0123456789", k=digits)) for _ in range(1000))
    assert "checksum" in neutral(list(filter(is_valid, tried))[:4])


@pytest.mark.parametrize("count", [5, 12, 200])
@pytest.mark.parametrize(
    "make",
    [
        lambda chance, n: f"{2026000100 + n}",
        lambda chance, n: f"{n + 1:010}",
        lambda chance, n: f"{chance.randrange(10**8, 10**9)}",
        lambda chance, n: f"{chance.randrange(10**11, 10**12)}",
        lambda chance, n: f"{1767225600 + chance.randrange(10**7)}",
        lambda chance, n: f"{1767225600000 + chance.randrange(10**10)}",
        lambda chance, n: f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
        lambda chance, n: f"2026{chance.randint(1, 12):02}{chance.randint(1, 28):02}{n:04}",
        lambda chance, n: f"{chance.randrange(10**5):05}-{chance.randrange(10**4):04}",
        lambda chance, n: f"2026-{n + 1:06}",
        lambda chance, n: f"{chance.randrange(10**8, 10**9):,}".replace(",", " "),
        lambda chance, n: ".".join(str(chance.randrange(100, 255)) for _ in range(4)),
        lambda chance, n: f"978-3-{chance.randrange(100):02}-{chance.randrange(10**6):06}-{n % 10}",
    ],
)
def test_other_codes_are_left_alone(make, count):
    chance = random.Random(count)
    assert not neutral([make(chance, number) for number in range(count)])
