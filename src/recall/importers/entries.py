"""JSON and YAML values that know their line, so that every complaint can name it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from recall.core.errors import RecallError
from recall.importers.text import bad_file

_MAX_DEPTH = 20
_MAX_VALUES = 500_000
_YAML_NULL = "tag:yaml.org,2002:null"
# Enough of JSON's grammar to find where each value starts, in text that `json` has already accepted.
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"]+|\n')


@dataclass
class Entry:
    """A text, a list of entries, a mapping of entries, or None. Numbers and booleans stay as they were typed."""

    path: Path
    line: int
    value: "str | list[Entry] | dict[str, Entry] | None"
    _asked: set[str] = field(default_factory=set)

    def error(
        self, problem: str, hint: str = "`recall init` in an empty folder writes an example of each file."
    ) -> RecallError:
        return bad_file(self.path, self.line, problem, hint)

    @cached_property
    def _fields(self) -> Mapping[str, "Entry"]:
        return {_spelling(key): entry for key, entry in self.as_mapping().items()}

    def as_mapping(self) -> Mapping[str, "Entry"]:
        if not isinstance(self.value, dict):
            raise self.error("expected keys with values here")
        return self.value

    def as_text(self) -> str:
        if isinstance(self.value, list | dict):
            raise self.error("expected text here", "If the text holds a colon or a bracket, put it in quotes.")
        return (self.value or "").strip()

    def plain(self) -> Any:
        """Without its lines."""
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        return [item.plain() for item in self.value] if isinstance(self.value, list) else self.value

    def as_list(self) -> "list[Entry]":
        """One item counts as a list of one."""
        items = self.value if isinstance(self.value, list) else [self]
        return [item for item in items if item.value not in (None, "")]

    def find(self, *names: str) -> "Entry | None":
        """The value under the first of these keys that is present, whatever its case or separators."""
        key = next((key for name in names if (key := _spelling(name)) in self._fields), None)
        if key is None:
            return None
        self._asked.add(key)
        return self._fields[key]

    def text(self, *names: str) -> str:
        return entry.as_text() if (entry := self.find(*names)) else ""

    def required_text(self, *names: str) -> str:
        if not (text := self.text(*names)):
            raise self.error(f'"{names[0]}" is missing')
        return text

    def items(self, *names: str) -> "list[Entry]":
        """The items under all of these keys."""
        return [item for name in names if (entry := self.find(name)) for item in entry.as_list()]

    def texts(self, *names: str) -> list[str]:
        return [item.as_text() for item in self.items(*names)]

    def unread_keys(self) -> Iterator[tuple[str, int]]:
        """Keys, with their lines, beside those that were asked for: usually a misspelling."""
        if isinstance(self.value, dict):
            for key, entry in self.value.items():
                if self._asked and _spelling(key) not in self._asked:
                    yield key, entry.line
                else:
                    yield from entry.unread_keys()
        elif isinstance(self.value, list):
            for entry in self.value:
                yield from entry.unread_keys()


def read_entries(path: Path, text: str) -> Entry:
    """From the text of a .json, .jsonl, .yaml or .yml file. Raises `bad_file`."""
    if text.lstrip().startswith("```"):
        raise bad_file(path, 1, "it is inside a Markdown fence", "Remove the two lines of backticks.")
    try:
        if path.suffix.lower() == ".jsonl" and not re.match(r"\s*\[\s*\n", text):
            lines = enumerate(text.split("\n"), 1)
            return Entry(path, 1, [_read_json(path, line, number) for number, line in lines])
        return _read_json(path, text) if path.suffix.lower().startswith(".json") else _read_yaml(path, text)
    except RecursionError:
        raise _too_deep(path, None) from None


def _spelling(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


def _too_deep(path: Path, line: int | None) -> RecallError:
    return bad_file(path, line, f"it nests more than {_MAX_DEPTH} levels deep", "Flatten it.")


def _mapping(path: Path, line: int, pairs: list[tuple[Entry, Entry]]) -> Entry:
    fields: dict[str, Entry] = {}
    for key, value in pairs:
        if key.as_text() in fields:
            raise key.error(f'"{key.as_text()}" is given twice', "Merge the two, so that neither is lost.")
        fields[key.as_text()] = value
    return Entry(path, line, fields)


def _read_json(path: Path, text: str, line: int = 1) -> Entry:
    try:
        json.loads(text if text.strip() else "null", strict=False, parse_int=str)
    except json.JSONDecodeError as error:
        raise _json_error(path, text, error, line - 1) from error
    open_values: list[tuple[int, list[Entry]]] = [(1, [])]
    for token in _JSON_TOKEN.findall(text):
        if token in ("[", "{"):
            open_values.append((line, []))
            if len(open_values) > _MAX_DEPTH:
                raise _too_deep(path, line)
        elif token in ("]", "}"):
            start, items = open_values.pop()
            pairs = list(zip(items[::2], items[1::2], strict=False))
            open_values[-1][1].append(Entry(path, start, items) if token == "]" else _mapping(path, start, pairs))
        elif token != "\n":
            value = json.loads(token, strict=False) if token[0] == '"' else None if token == "null" else token
            open_values[-1][1].append(Entry(path, line, value and value.encode(errors="replace").decode()))
        line += token.count("\n")
    return next(iter(open_values[0][1]), Entry(path, 1, None))


def _json_error(path: Path, text: str, error: json.JSONDecodeError, lines_before: int) -> RecallError:
    line = lines_before + error.lineno
    before, after = text[: error.pos].rstrip(), text[error.pos :].lstrip(", \n\t")
    if after[:1] in ("]", "}") and (before.endswith(",") or text[error.pos] == ","):
        hint = "Remove it: JSON allows none."
        return bad_file(path, lines_before + before.count("\n") + 1, "a comma follows the last item", hint)
    if after.startswith(("//", "/*", "#")):
        return bad_file(path, line, "it has a comment", "JSON allows none: remove it, or use YAML.")
    if after[:1] in ("'", "\u201c", "\u2018"):
        return bad_file(path, line, "it has single or curly quotes", 'JSON needs straight double quotes (").')
    return bad_file(path, line, f"it is not valid JSON ({error.msg})", "Fix the syntax there and load again.")


def _read_yaml(path: Path, text: str) -> Entry:
    converted = 0

    def convert(node: Any, depth: int) -> Entry:
        nonlocal converted
        line, converted = node.start_mark.line + 1, converted + 1
        if depth > _MAX_DEPTH:
            raise _too_deep(path, line)
        if converted > _MAX_VALUES:
            raise bad_file(path, line, f"it expands to more than {_MAX_VALUES:,} values", "Use fewer aliases.")
        if isinstance(node, yaml.MappingNode):
            return _mapping(path, line, [(convert(k, depth + 1), convert(v, depth + 1)) for k, v in node.value])
        if isinstance(node, yaml.SequenceNode):
            return Entry(path, line, [convert(item, depth + 1) for item in node.value])
        return Entry(path, line, None if node.tag == _YAML_NULL else node.value.encode(errors="replace").decode())

    try:
        documents = [convert(node, 0) for node in yaml.compose_all(text, yaml.SafeLoader)]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        hint = "Indent with spaces, and put text that holds a colon in quotes."
        if "\u00a0" in "".join(text.split("\n")[max(line - 2, 0) : line]):
            hint = "There is a no-break space on or above that line, as pasted text often has. Retype it."
        raise bad_file(path, line, f"it is not valid YAML ({problem})", hint) from error
    return documents[0] if len(documents) == 1 else Entry(path, 1, documents)
