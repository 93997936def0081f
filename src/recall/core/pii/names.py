"""What a column's or a key's name says that it holds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from recall.core.words import name_words, words

Kind = Literal[
    "e-mail address", "phone number", "card number", "bank account", "national id", "secret", "one-time code"
]

_TERMS: Mapping[Kind, str] = {
    "e-mail address": """email emails mailaddress mailaddr mailadresse courriel correo correoelectronico eposta
        электроннаяпочта емейл 邮箱 郵箱 电子邮件 電子郵件 メールアドレス 이메일 อีเมล""",
    "phone number": """phone phones telephone cellphone mobilephone tel fax telefax msisdn cellnumber cellnum cellno
        mobilenumber mobilenum mobileno contactnumber contactnum contactno telefon telefono telefone telefoon mobno
        phno tlf telefonu rufnr durchwahl 座机 الجوال rufnummer handynummer handynr mobilnummer mobilfunknummer
        festnetz celular cellulare movil telemovel puhelin puhelinnumero telepon dienthoai sodienthoai shoujihao
        dianhua телефон телефона τηλεφωνο טלפון هاتف الهاتف 手机 手機 电话 電話 传真 携帯 전화 휴대폰 핸드폰
        โทรศัพท์ เบอร์โทร""",
    "card number": """creditcard debitcard cardnumber cardnum cardno ccnumber ccnum ccno kreditkarte
        kreditkartennummer kartennummer numerotarjeta numerocarte numerocartao номеркарты 银行卡 信用卡 卡号
        カード番号 카드번호""",
    "bank account": """iban bankaccountnumber bankaccountno bankkonto kontonummer kontonr bankverbindung
        bankrekening rekeningnummer numerocuenta 银行账户 银行账号 銀行帳號 口座番号 계좌번호""",
    "national id": """ssn ssnid socsec ninumber tckn sfzh socialsecurity socialinsurance nationalid
        nationalinsurance nationalidentity idcard nationalidentification identitycard taxid taxpayerid passport
        driverlicense driverlicence driverslicense driverslicence nhsnumber aadhaar aadhar cpf nino dni curp pesel
        bsn ausweis reisepass passnummer steuerid steuernummer steueridentifikationsnummer sozialversicherungsnummer
        svnummer ahvnummer fuhrerschein passeport securitesociale pasaporte passaporte passaporto paspoort
        seguridadsocial codicefiscale burgerservicenummer personnummer rodnecislo henkilotunnus tckimlik паспорт
        паспорта снилс 身份证 身分證 身份證 证件号 护照 護照 社保号 マイナンバー 個人番号 旅券 주민등록번호 주민번호
        여권 บัตรประชาชน""",
    "secret": """pswd psw passwrd userpw loginpw hashedpw pwort zugangscode geheimzahl mima पासवर्ड كلمةالسر
        password passwords passwd passphrase passcode pwd passhash passcrypt pwhash userpass secret secrets
        credential credentials apikey accesskey secretkey privatekey signingkey encryptionkey accesstoken apitoken
        authtoken bearertoken csrftoken idtoken refreshtoken resettoken sessiontoken passwort kennwort motdepasse
        mdp contrasena senha palavrapasse wachtwoord losenord passord adgangskode salasana hasło haslo heslo jelszo
        parola sifre katasandi matkhau пароль пароля סיסמה كلمةالمرور 密码 密碼 口令 密钥 パスワード 暗証番号
        비밀번호 รหัสผ่าน""",
    "one-time code": "cvv cvc otp",
}
# As often something harmless, such as a count of mobile visits or a currency's token.
_DOUBTFUL_TERMS: Mapping[Kind, str] = {
    "phone number": "mobile mob sdt cell whatsapp handy mobil mobiel portable gsm hp",
    "bank account": "bankaccount accountnumber accountno",
    "national id": "nid nss sin nif nie nir rut cedula инн",
    "secret": "token pass pin pw clave",
}
_QUALIFIERS = """addr address addresses adresse alt backup business clear code crypt crypted digest e enc encrypted
    hash hashed home initial lower md mobile no normalized nr num number numbers numero nummer office personal plain
    primary raw old salt secondary sha value work 号 號 号码 號碼 番号 地址 번호"""
_FLAG_PREFIXES = ("allow", "can", "count", "has", "is", "needs", "requires", "total", "use")
_MEASURE_ENDINGS = ("at", "ts", "time", "timestamp", "date", "revenue", "sales", "amount", "count", "销量", "金额")
_LOOKALIKES = ("microphone", "headphone", "earphone", "smartphone", "iphone", "saxophone", "headphones", "smartphones")
_SHORTEST_INSIDE_A_WORD = 5
_IN_NO_WORD = ("pwd", "pswd", "ssn")


@dataclass(frozen=True)
class NameHint:
    kind: Kind
    is_sure: bool
    """Whether the name is that of the thing, as `work_email` is. `email_subject` and `token` only may be."""


def is_personal_key(key: str) -> bool:
    """For a key inside JSON, whose values are not known."""
    return (hint := hint_of(key)) is not None and hint.is_sure


@lru_cache(maxsize=20_000)
def hint_of(name: str) -> NameHint | None:
    parts = [part for part in name_words(name[:200]) if not part.isdigit() and part not in _LOOKALIKES]
    if not parts or parts[0] in _FLAG_PREFIXES or _is_measure(parts):
        return None
    starts = {len("".join(parts[:count])) for count in range(len(parts) + 1)}
    joined, found = "".join(parts), None
    for kind, is_doubtful, term, start in _occurrences(joined):
        rest, is_short = joined[start + len(term) :], len(term) < _SHORTEST_INSIDE_A_WORD and term.isascii()
        is_last = _only_qualifiers().fullmatch(rest) is not None
        # `tel` is in `hotel`, and `secret` in `secretary`.
        is_whole = is_last or start + len(term) in starts or not term.isascii()
        if not is_whole or (((is_short and term not in _IN_NO_WORD) or is_doubtful) and start not in starts):
            continue
        if is_last and not is_doubtful:
            return NameHint(kind, is_sure=True)
        # Many languages put the thing first, as in `telefono_cliente`. An id only refers to it.
        if is_last or not (is_doubtful or parts[-1] == "id"):
            found = found or NameHint(kind, is_sure=False)
    return found


def _is_measure(parts: Sequence[str]) -> bool:
    """As `phone_verified_at` and `n_emails` are."""
    is_count = parts[0] == "n" and parts[-1].endswith("s")
    return is_count or any(parts[-1] == end if end.isascii() else parts[-1].endswith(end) for end in _MEASURE_ENDINGS)


def _occurrences(joined: str) -> Iterator[tuple[Kind, bool, str, int]]:
    return ((kind, doubtful, term, joined.rfind(term)) for kind, doubtful, term in _terms() if term in joined)


@cache
def _terms() -> list[tuple[Kind, bool, str]]:
    listed = [
        (kind, table is _DOUBTFUL_TERMS, text) for table in (_TERMS, _DOUBTFUL_TERMS) for kind, text in table.items()
    ]
    return [(kind, is_doubtful, "".join(words(term))) for kind, is_doubtful, text in listed for term in text.split()]


@cache
def _only_qualifiers() -> re.Pattern[str]:
    return re.compile("(?:{}){{0,4}}".format("|".join("".join(words(each)) for each in _QUALIFIERS.split())))
