"""Turns a table that was saved as one JSON object, as data frames are, into records."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Record = dict[str, Any]


def frame_records(document: Mapping[str, Any]) -> tuple[list[Record], list[str]] | None:
    """The records, and notices of what was guessed. None if it has no such shape."""
    parts = list(document.values())
    if _is_split(document):
        records = [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
        return _labelled(records, document.get("index", ())), []
    if parts and all(_is_flat_list(part) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)], []
    if not parts or not all(isinstance(part, dict) and part for part in parts):
        return None
    if _are_numbers(document):
        return _labelled(parts, list(document)), []
    labels = list(dict.fromkeys(label for part in parts for label in part))
    is_rectangle = len(parts) > 1 and all(len(part) == len(labels) for part in parts)
    if _are_numbers(labels) or (is_rectangle and _are_columns(parts)):
        records = [{name: column.get(label) for name, column in document.items()} for label in labels]
        return _labelled(records, labels), []
    if is_rectangle:
        return _labelled(parts, list(document)), ["Each of its keys was read as a row, and not as a column."]
    return None


def _is_split(document: Mapping[str, Any]) -> bool:
    columns, rows = document.get("columns"), document.get("data")
    return (
        set(document) <= {"columns", "index", "data"}
        and isinstance(columns, list)
        and isinstance(rows, list)
        and len(set(map(str, columns))) == len(columns)
        and all(isinstance(row, list) and len(row) == len(columns) for row in rows)
        and isinstance(index := document.get("index", rows), list)
        and len(index) == len(rows)
    )


def _is_flat_list(part: object) -> bool:
    return isinstance(part, list) and bool(part) and not any(isinstance(value, dict | list) for value in part)


def _are_numbers(keys: Iterable[str]) -> bool:
    return all(key.isdecimal() for key in keys)


def _are_columns(parts: Sequence[Record]) -> bool:
    """A column holds one type, and its neighbours may hold others."""
    types = [{type(value) for value in part.values() if value is not None} for part in parts]
    return all(len(own) <= 1 for own in types) and len(set().union(*types)) > 1


def _labelled(records: list[Record], labels: Sequence[object]) -> list[Record]:
    """Labels that only count the rows say nothing, and are dropped."""
    if all(str(label) == str(place) for place, label in enumerate(labels)):
        return records
    name = "row_name"
    while any(name in record for record in records):
        name += "_"
    return [{name: label} | record for label, record in zip(labels, records, strict=True)]
