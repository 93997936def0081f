"""Table and business files. Each key is read under Recall's name and under the one that Agno's Dash uses."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from recall.core.errors import RecallError
from recall.core.metrics import DatedChange, Definition
from recall.core.notes import Kind, Note
from recall.core.payloads import MetricPayload, TablePayload
from recall.core.schema import Dependency
from recall.importers.entries import Entry
from recall.memory.checks import valid_check
from recall.semantic.text import metric_text

METRIC_KEYS = {
    "definition": ("definition", "description"),
    "table": ("table", "tables"),
    "formula": ("formula", "calculation", "sql"),
    "filters": ("filters", "filter"),
    "time": ("time",),
    "changes": ("changes",),
    "synonyms": ("synonyms", "aliases"),
}
"""Each with the spellings that it is read under."""

_TOPIC_WORDS = 6
_NAME_KEYS = ("name", "metric", "topic", "table", "table_name")
_TEXT_KEYS = ("rule", "text", "description", "definition", "formula")


def table_notes(entry: Entry) -> Iterator[tuple[int, Note]]:
    for table in _named_items(entry, ["tables"], "table", "description") or [entry]:
        yield from _one_table(table)


def _named_items(entry: Entry, keys: Sequence[str], name_key: str, text_key: str) -> list[Entry]:
    """A list's items. Each may also be written as `name: details`, and the list as a mapping of those."""
    items = []
    for item in entry.items(*keys):
        if not isinstance(item.value, dict) or item.find(*_NAME_KEYS, *_TEXT_KEYS):
            items.append(item)
            continue
        for name, body in item.value.items():
            item.find(name)
            fields = body.value if isinstance(body.value, dict) else {text_key: replace(body)}
            body.value = {name_key: Entry(body.path, body.line, name)} | fields
            items.append(body)
    return items


def _one_table(entry: Entry) -> Iterator[tuple[int, Note]]:
    table = entry.required_text("table", "table_name", "name")
    lines = [entry.text("description", "table_description")]
    lines += [f"Use it for: {'; '.join(uses)}." for uses in [entry.texts("use_cases")] if uses]
    quirks = [(item.line, item.as_text(), "") for item in entry.items("quirks", "data_quality_notes", "notes")]
    described = []
    for name, column in _columns(entry):
        is_detailed = isinstance(column.value, dict)
        if description := column.text("description") if is_detailed else column.as_text():
            lines.append(f"{name}: {description}")
            described.append(name)
        if is_detailed:
            column.find("type")  # The live schema is the authority on types.
            quirks += [(item.line, f"{name}: {item.as_text()}", name) for item in column.items("quirks", "notes")]
            quirks += [(item.line, f"{name} has the format {item.as_text()}", name) for item in column.items("format")]
    lines += [f"Join: {_join(join)}" for join in entry.items("joins", "common_joins")]

    if text := "\n".join(filter(None, lines)):
        payload = TablePayload(columns=tuple(described))
        yield entry.line, replace(_note("table", table, text, [Dependency(table)]), payload=payload)
    for line, quirk, name in quirks:
        depends_on = [Dependency(table), Dependency(table, name)]
        yield line, _note("quirk", f"{table}: {_topic_from(quirk)}", quirk, depends_on)


def _columns(table: Entry) -> Iterator[tuple[str, Entry]]:
    """Columns come as a list of objects, or as a mapping from name to description."""
    columns = table.find("columns", "table_columns")
    if columns and isinstance(columns.value, dict):
        yield from columns.value.items()
    elif columns:
        for column in columns.as_list():
            if not isinstance(column.value, str):
                yield column.required_text("name", "column", "column_name"), column


def _join(join: Entry) -> str:
    if isinstance(join.value, dict):
        return ", ".join(f"{key} {' '.join(v.as_text() for v in value.as_list())}" for key, value in join.value.items())
    return join.as_text()


def business_notes(entry: Entry) -> Iterator[tuple[int, Note]]:
    if not entry.find("metrics", "rules", "business_rules", "gotchas", "common_gotchas"):
        raise entry.error('expected "metrics", "rules" or "gotchas"')
    for metric in _named_items(entry, ["metrics"], "name", "definition"):
        yield metric.line, _metric(metric)
    for rule in _named_items(entry, ["rules", "business_rules"], "topic", "rule"):
        yield rule.line, _rule(rule)
    for gotcha in entry.items("gotchas", "common_gotchas"):
        yield gotcha.line, _gotcha(gotcha)


def _metric(metric: Entry) -> Note:
    name = metric.required_text("name", "metric", "topic")
    description = metric.text(*METRIC_KEYS["definition"])
    changes = sorted(map(_dated_change, metric.items("changes")), key=lambda change: change.start)
    definition = Definition(**_defining_keys(metric), changes=tuple(changes))
    if not description and not definition.formula:
        raise metric.error(f'the metric "{name}" has neither a "definition" nor a "formula"')
    if len({change.start for change in changes}) < len(changes):
        raise metric.error(f'the metric "{name}" has two changes from the same day', "Merge the two.")
    tables, synonyms = metric.texts(*METRIC_KEYS["table"]), tuple(metric.texts(*METRIC_KEYS["synonyms"]))
    metric.find("database")
    note = _note("metric", name, metric_text(description, definition, synonyms), [Dependency(each) for each in tables])
    payload = MetricPayload(synonyms=synonyms, definition=definition if definition.formula else None)
    return _with_options(replace(note, payload=payload), metric)


def _defining_keys(entry: Entry) -> dict[str, Any]:
    keys: dict[str, Any] = {"formula": entry.text(*METRIC_KEYS["formula"]), "time": entry.text("time")}
    keys["table"] = ", ".join(entry.texts(*METRIC_KEYS["table"]))
    filters = METRIC_KEYS["filters"]
    return keys | ({"filters": tuple(entry.texts(*filters))} if entry.find(*filters) else {})


def _dated_change(change: Entry) -> DatedChange:
    try:
        start = date.fromisoformat(change.required_text("from"))
    except ValueError:
        raise change.error('"from" is not a date', "Write it as 2026-01-31.") from None
    return DatedChange(start.isoformat(), **_defining_keys(change))


def _rule(rule: Entry) -> Note:
    if not isinstance(rule.value, dict):
        return _note("rule", _topic_from(rule.as_text()), rule.as_text())
    text = rule.required_text("rule", "text", "description")
    tables = [Dependency(table) for table in rule.texts("table", "tables")]
    return _with_options(_note("rule", rule.text("topic", "name") or _topic_from(text), text, tables), rule)


def _with_options(note: Note, entry: Entry) -> Note:
    note = replace(note, scope=entry.text("scope") or None, reason=entry.text("reason"))
    if (check := entry.find("check")) is None or check.value is None:
        return note
    try:
        return replace(note, check=valid_check(check.plain()))
    except RecallError as error:
        raise check.error(error.message, error.hint) from error


def _gotcha(gotcha: Entry) -> Note:
    if not isinstance(gotcha.value, dict):
        return _note("quirk", _topic_from(gotcha.as_text()), gotcha.as_text())
    issue = gotcha.required_text("issue", "topic", "name")
    tables = [Dependency(table) for table in gotcha.texts("tables", "tables_affected", "table") if table != "all"]
    return _note("quirk", issue, ": ".join(filter(None, [issue, gotcha.text("solution", "text")])), tables)


def _topic_from(text: str) -> str:
    """A topic for text that has none. The digest keeps apart two texts that start alike."""
    words = text.split()
    digest = hashlib.sha256(" ".join(words).encode()).hexdigest()[:6]
    return " ".join(words).rstrip(".") if len(words) <= _TOPIC_WORDS else f"{' '.join(words[:_TOPIC_WORDS])} ({digest})"


def _note(kind: Kind, topic: str, text: str, depends_on: Sequence[Dependency] = ()) -> Note:
    return Note(kind=kind, topic=topic, text=text, authority="curated", depends_on=tuple(depends_on))
