"""A definition as labelled text: how its note shows it, and how a person corrects it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from recall.core.metrics import DatedChange, Definition
from recall.sql.composing import all_of

_LABEL = re.compile(r"'[^'\n]*'(?!\w)|(?<!\S)(Formula|Table|Filters|Time|Also called|From \d{4}-\d\d-\d\d):(?=\s|$)")
_NO_FILTERS = "none"
_SYNONYMS = "Also called"


@dataclass(frozen=True)
class Described:
    description: str
    definition: Definition | None
    synonyms: tuple[str, ...] = ()


def metric_text(description: str, definition: Definition, synonyms: Sequence[str]) -> str:
    parts = [description.rstrip("."), *_labelled(definition, all_of(definition.filters))]
    for change in definition.changes:
        filters = "" if change.filters is None else all_of(change.filters) or _NO_FILTERS
        parts.append(f"From {change.start}: {'. '.join(_labelled(change, filters))}")
    parts += [f"{_SYNONYMS}: {', '.join(synonyms)}"] if synonyms else []
    return ". ".join(filter(None, parts))


def _labelled(keys: Definition | DatedChange, filters: str) -> list[str]:
    values = {"Formula": keys.formula, "Table": keys.table, "Filters": filters, "Time": keys.time}
    return [f"{label}: {value}" for label, value in values.items() if value]


def split_text(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The description, and each label with its value."""
    labels = [found for found in _LABEL.finditer(text) if found[1]]
    ends = [*(found.start() for found in labels), len(text)]
    values = (text[found.end() : end].strip().removesuffix(".") for found, end in zip(labels, ends[1:], strict=True))
    return text[: ends[0]].strip(), [(found[1], value) for found, value in zip(labels, values, strict=True)]


def has_definition(text: str, besides: str = "") -> bool:
    """Whether it has a labelled part of a definition, other than those that the text `besides` has too."""
    return any(label != _SYNONYMS for label, _ in set(split_text(text)[1]) - set(split_text(besides)[1]))


def without_synonyms(text: str) -> str:
    description, parts = split_text(text)
    return repr([description.rstrip("."), *(part for part in parts if part[0] != _SYNONYMS)])


def read_text(text: str, old: Described) -> Described:
    """What the text leaves out stays as it was. One that gives the formula and the table also gives all filters."""
    description, parts = split_text(text)
    first: dict[str, Any] = {}
    dated: dict[str, dict[str, Any]] = {}
    keys, synonyms = first, old.synonyms
    for label, value in parts:
        if label == _SYNONYMS:
            synonyms = tuple(filter(None, map(str.strip, value.split(","))))
        elif label.startswith("From "):
            keys = dated[label.removeprefix("From ")] = {}
        elif label == "Filters":
            keys["filters"] = () if value.lower() in ("", _NO_FILTERS) else (value,)
        else:
            keys[label.lower()] = value
    kept = old.definition or Definition()
    if all_of(first.get("filters", ())) == all_of(kept.filters) and kept.filters:
        first["filters"] = kept.filters
    if kept.dbt and first.get("formula", kept.formula) != kept.formula:
        kept = Definition(table=kept.table, filters=kept.filters, time=kept.time)
    if "formula" in first and "table" in first:
        kept = replace(kept, filters=(), changes=())
    changes = {change.start: change for change in kept.changes}
    changes |= {start: DatedChange(start, **changed) for start, changed in dated.items()}
    definition = replace(kept, **first, changes=tuple(changes[start] for start in sorted(changes)))
    return Described(description or old.description, definition, synonyms)
