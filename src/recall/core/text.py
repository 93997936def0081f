"""Which encoding a text file was saved in."""

import codecs

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_CODE_PAGES = ("cp1250", "cp1251", "cp1252", "cp1253", "gb18030", "cp932", "cp949", "big5hkscs")
# A few accents fit several code pages about equally: chardet alone reads "£5" as Polish. Real text leads by far more.
_COMMONEST, _CLEAR_LEAD = "cp1252", 0.03
ENCODING_HINT = "Save it as UTF-8, or name its code page in the encoding setting."


def detect_encoding(raw: bytes, code_page: str | None) -> str:
    """`code_page` is the encoding setting, which decides for text that is not Unicode."""
    is_wide = b"\0" in raw
    if not is_wide:
        try:
            raw.decode()  # chardet takes longer to load than a coding agent's hook takes to run.
            return "utf-8-sig" if raw.startswith(codecs.BOM_UTF8) else "utf-8"
        except UnicodeDecodeError as error:
            starts_as_utf8 = not raw[: error.start].isascii()
        if code_page:
            return code_page
    import chardet

    telling = raw if is_wide else b"".join(line for line in raw.splitlines(keepends=True) if not line.isascii())
    guesses = chardet.detect_all(telling, True, include_encodings=(*_UNICODE, *_CODE_PAGES), compat_names=False)
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses}
    if "\ufffd" not in telling.decode(_COMMONEST, "replace"):
        is_one_letter = not is_wide and sum(byte > 127 for byte in set(telling)) == 1  # A lone è is a Russian word.
        scores[_COMMONEST] = scores.get(_COMMONEST, 0) + (1 if is_one_letter else _CLEAR_LEAD)
    best = max(scores, key=scores.__getitem__) or _COMMONEST
    # UTF-8 with a stray byte in it is broken, and reading it as a code page would garble the rest.
    return "utf-8" if best == _COMMONEST and (is_wide or starts_as_utf8) else best


def encoding_notices(encoding: str, code_page: str | None) -> list[str]:
    """Nothing in a file names its code page, so a guess is always told."""
    if code_page or encoding in _UNICODE:
        return []
    name = encoding.replace("cp125", "Windows-125")
    return [f"It is not UTF-8, and was read as {name}. If its letters look wrong: {ENCODING_HINT}"]
