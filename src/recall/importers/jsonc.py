"""Edits JSON with comments in place, so that a settings file keeps its comments, order and layout."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:\\.|[^"\\\n])*+"|[\w.+-]+')

Step = str | int


@dataclass
class _Value:
    start: int
    """Of its key, if it has one."""
    opening: int
    end: int
    plain: Any
    children: dict[Step, "_Value"] = field(default_factory=dict)


def read(text: str) -> Any:
    """Raises json.JSONDecodeError."""
    return _document(text).plain


def put(text: str, path: Sequence[Step], value: Any) -> str:
    """Set a value, making the objects on the way. An index one past a list's end appends."""
    node = _document(text)
    for depth, step in enumerate(path):
        if step not in node.children:
            for later in reversed(path[depth + 1 :]):
                value = [value] if isinstance(later, int) else {later: value}
            return _append(text, node, step, value)
        node = node.children[step]
    if node.plain == value:
        return text
    return text[: node.opening] + _dump(value, text, _margin(text, node.start)) + text[node.end :]


def remove(text: str, path: Sequence[Step]) -> str:
    parent = _document(text)
    for step in path[:-1]:
        parent = parent.children[step]
    node, siblings = parent.children[path[-1]], list(parent.children.values())
    start, after = len(text[: node.start].rstrip()), _skip(text, node.end)
    if text[after] == ",":
        kept = text[node.end : after].rstrip() + text[after + 1 :]
        is_line_shared = not re.match(r"[ \t]*(?:\n|//)", kept)
        return text[: node.start] + kept.lstrip(" ") if is_line_shared else text[:start] + kept
    if len(siblings) > 1:
        comma = _skip(text, siblings[-2].end)
        return text[:comma] + text[comma + 1 : start] + _on_new_line(text[comma:start], text[node.end :])
    inside = text[parent.opening + 1 : start] + _on_new_line(text[parent.opening : start], text[node.end : after])
    return text[: parent.opening + 1] + (inside if inside.strip() else "") + text[after:]


def _on_new_line(before: str, rest: str) -> str:
    """What follows a line comment must not become part of it."""
    return "\n" + rest if "//" in before and not rest.lstrip(" \t").startswith("\n") else rest


def _append(text: str, parent: _Value, step: Step, value: Any) -> str:
    outer, last = _margin(text, parent.start), next(reversed(parent.children.values()), None)
    is_own_line = last and "\n" in text[parent.opening : last.start]
    margin = _margin(text, last.start) if last and is_own_line else outer + _indent(text)
    entry = f"\n{margin}{'' if isinstance(step, int) else json.dumps(step) + ': '}{_dump(value, text, margin)}"
    head, tail = text[: parent.end - 1].rstrip(), f"\n{outer}{text[parent.end - 1 :]}"
    if last and text[_skip(text, last.end)] == ",":
        return f"{head}{entry},{tail}"
    return (f"{head[: last.end]},{head[last.end :]}" if last else head) + entry + tail


def _dump(value: Any, text: str, margin: str) -> str:
    return json.dumps(value, indent=_indent(text), ensure_ascii=False).replace("\n", f"\n{margin}")


def _indent(text: str) -> str:
    return next(iter(re.findall(r'^([ \t]+)"', text, re.MULTILINE)), "  ")


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _skip(text: str, position: int) -> int:
    return gap.end() if (gap := _GAP.match(text, position)) else position


def _document(text: str) -> _Value:
    node = _value(text, _skip(text, 0))
    if _skip(text, node.end) < len(text):
        raise json.JSONDecodeError("Extra text", text, _skip(text, node.end))
    return node


def _value(text: str, start: int) -> _Value:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        scalar = _SCALAR.match(text, start)
        try:
            return _Value(start, start, scalar.end() if scalar else start, json.loads(scalar[0] if scalar else ""))
        except ValueError:
            raise json.JSONDecodeError("Expecting a value", text, start) from None
    children: dict[Step, _Value] = {}
    position = _skip(text, start + 1)
    while text[position : position + 1] != closer:
        key: Step = len(children)
        child = _value(text, position)
        if closer == "}":
            key, colon = child.plain, _skip(text, child.end)
            if not isinstance(key, str) or text[colon : colon + 1] != ":":
                raise json.JSONDecodeError("Expecting a name and a colon", text, position)
            child = _value(text, _skip(text, colon + 1))
        child.start = position
        children.pop(key, None)  # The later of two entries counts, and it is last.
        children[key] = child
        position = _skip(text, child.end)
        if text[position : position + 1] not in (",", closer):
            raise json.JSONDecodeError("Expecting a comma", text, position)
        position = _skip(text, position + 1) if text[position] == "," else position
    plain = {key: child.plain for key, child in children.items()}
    return _Value(start, start, position + 1, plain if closer == "}" else list(plain.values()), children)
