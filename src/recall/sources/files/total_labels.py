"""What spreadsheets call a row of totals. A label makes a row a suspect, and arithmetic decides."""

import re

from recall.sources.files.cell_sql import LETTERS

_SPACED = (
    r"(?:grand |sub-?|sous-)?total(?:s|e|es|t)?(?: g[eé]n[eé]ral[e]?| geral| complessivo)?|sum|summa|suma|soma|somme"
    "|(?:zwischen|gesamt|teil)?summe|(?:ins)?gesamt|(?:gesamt)?ergebnis|(?:sub|eind)?totaal|razem|ogółem|celkem|spolu"
    "|összesen|(?:genel |ara )?toplam|yhteensä|i alt|ukupno|skupaj|jumlah|tổng(?: cộng)?|σύνολο|(?:общий )?итог[ои]?"
    "|всего|всього|разом|общо"
)
_UNSPACED = "[合总總総小][ \u3000]*[计計]|^[计計]$|总和|[합소총]계|รวม(?:ทั้งหมด)?|ยอดรวม|المجموع|الإجمالي|סה.כ|कुल"
_TOTAL = f"{_SPACED}|{_UNSPACED}"
HAS_TOTAL_LABEL = rf"(?i)^(?:{_SPACED})(?:[^{LETTERS}]|$)|[^{LETTERS}](?:{_SPACED})[^{LETTERS}]*$|{_UNSPACED}"
"""A pattern for DuckDB, which also finds "Total sales" and "January total"."""


def is_total_label(text: str) -> bool:
    """Whether it says nothing more."""
    return re.fullmatch(f"(?:{_TOTAL})[:：]?", text, re.IGNORECASE) is not None
