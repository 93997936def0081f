"""What stored values have in common: an id, a time, and the way back from their JSON."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

T = TypeVar("T")
# An export's numbers and booleans are read as text.
_READERS: Mapping[Any, Callable[[Any], Any]] = {
    datetime: datetime.fromisoformat,
    float: float,
    bool: lambda value: value in (True, "true"),
    Mapping: dict,
}


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return secrets.token_hex(6)


def restored(kind: type[T], stored: Mapping[str, Any], **given: Any) -> T:
    """A dataclass from JSON. A field that is not there takes its default. Raises TypeError or ValueError."""
    readers = _field_readers(cast(type, kind))
    known = ((name, value) for name, value in dict(stored).items() if name in readers and value is not None)
    return kind(**{name: readers[name](value) for name, value in known}, **given)


@cache
def _field_readers(kind: Any) -> Mapping[str, Callable[[Any], Any]]:
    return {field.name: _reader(field.type) for field in fields(kind)}


def _reader(hint: Any) -> Callable[[Any], Any]:
    if isinstance(hint, UnionType):
        return _reader(get_args(hint)[0])
    if get_origin(hint) is tuple:
        read = _reader(get_args(hint)[0])
        return lambda items: tuple(map(read, [items] if isinstance(items, str) else items))
    if isinstance(hint, type) and is_dataclass(hint):
        return partial(restored, hint)
    return _READERS.get(get_origin(hint) or hint, lambda value: value)
