"""Writes the diff that would bring a metric's file in line with its note. Only the keys that differ are touched."""

import difflib
import json
import os
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from recall.core.errors import RecallError
from recall.core.notes import Note, topic_key
from recall.importers.dbt_target import source_of_metric
from recall.importers.structured import METRIC_KEYS
from recall.semantic.catalog import Catalog
from recall.semantic.text import split_text
from recall.sql.parse import Edit, splice

Keys = dict[str, Any]


def metric_patch(project: Path, filed: Note, note: Note, catalog: Catalog | None) -> tuple[str, str]:
    """The file that defines `filed`, and the diff. The diff is empty if there can be none."""
    name = filed.file
    with suppress(OSError, UnicodeError, yaml.YAMLError, RecallError, RecursionError):
        old, new = _keys(filed), _keys(note)
        if filed.definition and filed.definition.dbt:
            name = os.path.normpath(Path(name).parent.parent / source_of_metric((project / name).parent, filed.topic))
            if not (catalog and note.definition and note.definition.dbt):
                return name, ""
            old, new = (_keys_in_dbt(each, catalog) for each in (filed, note))
        text = (project / name).read_bytes().decode()
        entries = (each for root in yaml.compose_all(text, yaml.SafeLoader) for each in _entries(root, filed.key))
        if entry := next(entries, None):
            changed = {key: value for key, value in new.items() if value != old[key]}
            return name, unified_diff(os.path.normpath(name), text, splice(text, _edits(text, entry, changed)))
    return name, ""


def _keys(note: Note) -> Keys:
    keys: Keys = dict.fromkeys(METRIC_KEYS) | {"definition": note.text.partition(" Also called:")[0]}
    if definition := note.definition:
        dated = ({"from": each.start} | vars(each) for each in definition.changes)
        keys |= {key: value for key, value in vars(definition).items() if key in keys}
        keys["changes"] = [{k: v for k, v in each.items() if k != "start" and v not in ("", None)} for each in dated]
        keys["definition"] = split_text(note.text)[0]
    keys |= {"synonyms": note.synonyms, "check": note.check}
    return {key: json.loads(json.dumps(value or None)) for key, value in keys.items()}


def _keys_in_dbt(note: Note, catalog: Catalog) -> Keys:
    return {"definition": split_text(note.text)[0], "filters": catalog.dbt_filter(note) or None}


def _entries(node: Any, key: str, *, is_listed: bool = False) -> Iterator[yaml.MappingNode]:
    """The mappings that define the metric: those with its name, or under its name, beneath `metrics`."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _entries(item, key, is_listed=is_listed)
    for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if not is_listed:
            yield from _entries(value, key, is_listed=topic_key(str(name.value)) == "metrics")
        elif name.value in ("name", "metric", "topic") and topic_key(str(value.value)) == key:
            yield node
        elif topic_key(str(name.value)) == key and isinstance(value, yaml.MappingNode):
            yield value


def _edits(text: str, entry: yaml.MappingNode, changed: Mapping[str, Any]) -> list[Edit]:
    pairs = {str(name.value).lower(): (name, value) for name, value in entry.value}
    is_dbt = "type_params" in pairs
    # A key keeps the spelling that the file has for it.
    spellings = {key: [each for each in METRIC_KEYS.get(key, (key,)) if each in pairs] for key in changed}
    named = {
        next(iter(spellings[key]), METRIC_KEYS[key][1] if is_dbt else key): value for key, value in changed.items()
    }
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = newline + " " * entry.value[0][0].start_mark.column
    if entry.flow_style:
        start, end = entry.start_mark.index, entry.end_mark.index
        keys = {key: value for key, value in (yaml.safe_load(text[start:end]) | named).items() if value is not None}
        is_one_line = entry.start_mark.line == entry.end_mark.line
        lines = json.dumps(keys, indent=None if is_one_line else 2, ensure_ascii=False, default=str)
        return [Edit(start, end, lines.replace("\n", newline + " " * (entry.end_mark.column - 1)))]
    edits, added = [], ""
    for key, value in named.items():
        written = "" if value is None else _written(key, value).replace("\n", indent)
        if key not in pairs:
            added += written and indent + written
            continue
        start, end = pairs[key][0].start_mark.index, _end(text, pairs[key][1])
        if not written:
            start, end = (start - len(indent), end) if text.endswith(indent, 0, start) else (start, end + len(indent))
        edits.append(Edit(start, end, written))
    last = _end(text, entry)
    last += len(text[last:].partition("\n")[0].rstrip("\r"))  # After any comment on that line.
    return [*edits, Edit(last, last, added)]


def _written(key: str, value: Any) -> str:
    """JSON is YAML too, and keeps a condition's own quotes readable."""
    if key == "changes":
        return "changes:\n" + textwrap.indent("\n".join(json.dumps(each, ensure_ascii=False) for each in value), "  - ")
    is_plain = isinstance(value, str) and yaml.safe_dump([value], width=10**6, allow_unicode=True) == f"- {value}\n"
    return f"{key}: {value if is_plain else json.dumps(value, ensure_ascii=False)}"


def _end(text: str, node: Any) -> int:
    """A block's own end lies after the comments and blank lines that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(text, node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return len(text[: node.end_mark.index].rstrip())


def unified_diff(name: str, before: str, after: str) -> str:
    old, new = ([f"{line}\n" for line in text.split("\n")] for text in (before, after))
    for lines in (old, new):
        last = lines.pop()
        lines += [f"{last}\\ No newline at end of file\n"] if last != "\n" else []
    return "".join(difflib.unified_diff(old, new, f"a/{name.lstrip('/')}", f"b/{name.lstrip('/')}"))
