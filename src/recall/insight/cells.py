"""Cells and column names as people read them."""

import json
import math
import re
from decimal import Decimal
from typing import Any

from recall.core.jsonable import jsonable
from recall.core.metrics import METRIC_TIME
from recall.core.words import clipped, name_words, word_set

_LABEL_WORDS = word_set("code id key no number season sku year yr zip postcode")
_AGGREGATES = {"count": "count", "sum": "total", "total": "total", "avg": "average", "min": "lowest", "max": "highest"}
_CALL = re.compile(r"(\w+)\s*\(\s*(?:DISTINCT\s+)?(?:\w+\.)?\"?([\w ]+|\*)\"?\s*\)", re.IGNORECASE)


def is_number(cell: Any) -> bool:
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool) and math.isfinite(cell)


def is_label(column: str) -> bool:
    """Whether a column's numbers name things, as ids and years do, rather than measure them."""
    parts = name_words(column)
    return bool(parts) and parts[-1] in _LABEL_WORDS and parts[0] not in ("count", "number", "num", "sum", "avg")


def exact_text(cell: Any) -> str:
    if cell is None:
        return "NULL"
    if isinstance(cell, bool | list | tuple | dict):
        return json.dumps(jsonable(cell), ensure_ascii=False)
    return format(cell, "f") if isinstance(cell, Decimal) else str(jsonable(cell) if isinstance(cell, bytes) else cell)


def spoken_text(cell: Any, column: str = "") -> str:
    """Rounded and shortened for a sentence. The table beside it has the exact value."""
    if cell is None:
        return "empty (NULL)"
    if not is_number(cell) or is_label(column):
        return clipped(" ".join(exact_text(cell).split()), 80)
    if cell == int(cell):
        return f"{int(cell):,}" if abs(cell) >= 10_000 or not isinstance(cell, int) else str(int(cell))
    return f"{cell:,.2f}" if abs(cell) >= 1 else f"{float(cell):.3g}"


def spoken_name(column: str) -> str:
    """`total_amount`, `TotalAmount` and `SUM(amount)` all become "total amount". Empty if it has no readable name."""
    if (call := _CALL.fullmatch(column)) and (aggregate := _AGGREGATES.get(call[1].lower())):
        return "count" if aggregate == "count" else " ".join(dict.fromkeys([aggregate, *name_words(call[2])]))
    if not re.fullmatch(r"[^\W\d][\w ]*", column) or column.lower() in ("round", "coalesce", "case"):
        return ""
    parts = name_words(column.removeprefix(f"{METRIC_TIME}__"))
    return " ".join(_AGGREGATES.get(word, word) if word in ("avg", "sum") else word for word in parts)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
