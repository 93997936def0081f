"""Values as JSON, with nothing rounded on the way."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_LARGEST_EXACT_INTEGER = 2**53


def _integer(value: int) -> int | str:
    return value if abs(value) <= _LARGEST_EXACT_INTEGER else str(value)


# Nearly every cell is one of these, and looking its type up is several times faster than matching it.
_COMMON: dict[type, Callable[[Any], Any]] = {
    str: str,
    int: _integer,
    Decimal: "{:f}".format,
    datetime: datetime.isoformat,
    tuple: lambda row: [_COMMON.get(type(cell), jsonable)(cell) for cell in row],
}


def jsonable(value: Any) -> Any:
    """Numbers that a double cannot hold become strings, and times become ISO 8601.

    A dataclass gives the fields that its repr shows, and the properties that its `json_extras` names.
    """
    if convert := _COMMON.get(type(value)):
        return convert(value)
    match value:
        case None | bool() | str():
            return value
        case int():
            return _integer(value)
        case float():
            return value if math.isfinite(value) else str(Decimal(value))
        case Decimal():
            return format(value, "f")
        case date() | time():
            return value.isoformat()
        case timedelta():
            return _iso_duration(value)
        case bytes():
            return "\\x" + value.hex()
        case Mapping():
            return {str(key): jsonable(item) for key, item in value.items()}
        case list() | tuple():
            return [jsonable(item) for item in value]
    if dataclasses.is_dataclass(value):
        shown = (field.name for field in dataclasses.fields(value) if field.repr)
        return {name: jsonable(getattr(value, name)) for name in (*shown, *getattr(value, "json_extras", ()))}
    return str(value)


def _iso_duration(duration: timedelta) -> str:
    length = abs(duration)
    seconds = f"{length.seconds}.{length.microseconds:06}".rstrip("0").rstrip(".")
    return f"{'-' if duration < timedelta(0) else ''}P{length.days}DT{seconds}S"


def jsonable_rows(rows: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """The same, and faster: a column mostly holds one type, and most types need nothing done."""
    return list(zip(*map(_jsonable_column, zip(*rows, strict=True)), strict=True)) or [[] for _ in rows]


def _jsonable_column(cells: Sequence[Any]) -> Iterable[Any]:
    kinds = set(map(type, cells))
    if kinds <= {str, bool, type(None)} or (kinds == {int} and max(map(abs, cells)) <= _LARGEST_EXACT_INTEGER):
        return cells
    return map(_COMMON.get(kinds.pop(), jsonable) if len(kinds) == 1 else jsonable, cells)
