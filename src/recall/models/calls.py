"""Reads the tool calls in a reply, forgiving what servers get wrong."""

import json
import secrets
from collections.abc import Iterable

from recall.core.chat import ToolCall


def read_calls(sent: Iterable[tuple[str | None, str, object]]) -> tuple[ToolCall, ...]:
    """Each is sent as its id, name and arguments. One whose id is missing or taken gets a new one."""
    calls: dict[str, ToolCall] = {}
    for given, name, arguments in sent:
        call_id = given if given and given not in calls else f"call_{secrets.token_hex(8)}"
        calls[call_id] = ToolCall(call_id, name, _as_object(arguments))
    return tuple(calls.values())


def _as_object(arguments: object) -> dict[str, object]:
    try:
        value = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
