"""Turns the tables of a JSON document into lists of records, where they were saved in another shape."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from recall.sources.files.cells import filled
from recall.sources.files.grids import HEAD_ROWS
from recall.sources.files.layout import find_layout
from recall.sources.files.names import names_from
from recall.sources.files.options import FileOptions

Record = dict[str, Any]
_DEEPEST, _MOSTLY = 3, 0.8
_KEYED = "Each of its keys was read as a row, and not as a column."


@dataclass(frozen=True)
class Unfolded:
    records: list[Record] | Record
    """Or else the document, with lists of records in place of its tables."""
    notices: list[str] = field(default_factory=list)


def unfold(document: object, options: FileOptions, depth: int = 0) -> Unfolded | None:
    """None if it holds no table in such a shape."""
    if isinstance(document, list):
        return _from_rows(document, options) if _are_rows(document) else None
    if not isinstance(document, dict) or depth > _DEEPEST:
        return None
    if found := _from_columns_and_rows(document) or _from_object(document, is_whole=not depth):
        return found
    if _holds_records(document):
        return None
    inner = {key: found for key, part in document.items() if (found := unfold(part, options, depth + 1))}
    notices = list(dict.fromkeys(notice for each in inner.values() for notice in each.notices))
    return Unfolded(document | {key: each.records for key, each in inner.items()}, notices) if inner else None


def _from_rows(rows: Sequence[list[Any]], options: FileOptions) -> Unfolded | None:
    width = max(map(len, rows))
    head = [[_text(cell) for cell in row] + [""] * (width - len(row)) for row in rows[:HEAD_ROWS]]
    if not any(map(filled, head)):
        return None
    layout = find_layout(head, options)
    names = names_from([*layout.headers, *[""] * (width - len(layout.headers))], "column")
    records = [dict.fromkeys(names) | dict(zip(names, row, strict=False)) for row in rows[layout.start :] if row]
    return Unfolded(records, layout.notices)


def _from_columns_and_rows(document: Mapping[str, Any]) -> Unfolded | None:
    """{"columns": ["a", "b"], "data": [[1, 2]]}, whatever the two are called."""
    tables = [part for part in document.values() if isinstance(part, list) and _are_rows(part)]
    if len(tables) != 1:
        return None
    rows, index = tables[0], document.get("index")
    lists = filter(_is_flat_list, (_names(part) for key, part in document.items() if key != "index"))
    names = next((each for each in lists if {len(row) for row in rows} == {len(set(map(str, each)))}), None)
    if names is None:
        return None
    records = [dict(zip(map(str, names), row, strict=False)) for row in rows]
    return Unfolded(_labelled(records, index if isinstance(index, list) and len(index) == len(rows) else ()))


def _names(part: Any) -> Any:
    """Columns may be described, as {"name": "a", "type": "text"}."""
    return (
        [each.get("name") for each in part]
        if isinstance(part, list) and all(isinstance(e, dict) for e in part)
        else part
    )


def _from_object(document: Mapping[str, Any], *, is_whole: bool) -> Unfolded | None:
    """An object of columns, or of records that are keyed by their ids."""
    keyed = {key: part for key, part in document.items() if isinstance(part, dict | list)}
    if len(keyed) >= 2 * (len(document) - len(keyed)) > 0 and not _holds_records(keyed):
        found, others = _from_object(keyed, is_whole=False), [k for k, v in document.items() if k not in keyed and v]
        said = [f"Beside its records the file has {json.dumps(others[:10])}, which are left out."] * bool(others)
        return found and Unfolded(found.records, [*found.notices, *said])
    parts = list(document.values())
    if len(parts) < (1 if is_whole else 2):
        return None
    if all(_is_flat_list(part) and len(part) == len(parts[0]) for part in parts):
        if _are_columns(list(zip(*parts, strict=True))) and len(parts) > 1:
            names = names_from([""] * len(parts[0]), "column")
            return Unfolded(
                _labelled([dict(zip(names, part, strict=True)) for part in parts], list(document)), [_KEYED]
            )
        return Unfolded([dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)])
    if not all(isinstance(part, dict) and part for part in parts):
        return None
    values = Counter(key for part in parts for key, value in part.items() if not isinstance(value, dict | list))
    if _holds_records(document) and not (values and len(parts) > 2):
        return None
    if _are_numbers(document):
        return Unfolded(_labelled(parts, list(document)))
    labels = list(dict.fromkeys(label for part in parts for label in part))
    is_rectangle = len(parts) > 1 and all(len(part) == len(labels) for part in parts)
    if values and (_are_numbers(labels) or (is_rectangle and _are_columns([part.values() for part in parts]))):
        records = [{name: column.get(label) for name, column in document.items()} for label in labels]
        return Unfolded(_labelled(records, labels))
    if (is_rectangle and not _are_numbers(labels)) or max(values.values(), default=0) >= max(_MOSTLY * len(parts), 2):
        return Unfolded(_labelled(parts, list(document)), [_KEYED])
    return None


def _holds_records(part: object) -> bool:
    if isinstance(part, list):
        return bool(part) and isinstance(part[0], dict)
    return isinstance(part, dict) and any(map(_holds_records, part.values()))


def _are_rows(part: Sequence[object]) -> bool:
    return bool(part) and all(isinstance(row, list) for row in part) and not any(map(_holds_records, part))


def _text(cell: object) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell)


def _is_flat_list(part: object) -> bool:
    return isinstance(part, list) and bool(part) and not any(isinstance(value, dict | list) for value in part)


def _are_numbers(keys: Iterable[str]) -> bool:
    return all(key.isdecimal() for key in keys)


def _are_columns(parts: Sequence[Iterable[object]]) -> bool:
    """A column holds one type, and its neighbours may hold others."""
    types = [{type(value) for value in part if value is not None} for part in parts]
    return all(len(own) <= 1 for own in types) and len(set().union(*types)) > 1


def _labelled(records: list[Record], labels: Sequence[object]) -> list[Record]:
    """Labels that only count the rows say nothing, and are dropped."""
    if all(str(label) == str(place) for place, label in enumerate(labels)):
        return records
    name = "row_name"
    while any(name in record for record in records):
        name += "_"
    return [{name: label} | record for label, record in zip(labels, records, strict=True)]
