"""How a text file may have been saved."""

import codecs

# UTF-32's mark begins like UTF-16's, so it comes first.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8-sig"),
)


def likely_encodings(raw: bytes) -> tuple[str, ...]:
    for marks, encoding in _MARKS:
        if raw.startswith(marks):
            return (encoding,)
    if raw.count(0) > len(raw) / 4:
        return ("utf-16-le",) if raw[1::2].count(0) > raw[::2].count(0) else ("utf-16-be",)
    return "utf-8", "cp1252"
