"""What every tool has in common: its hints, its errors and the form of its reply."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from types import MethodType
from typing import Any, Literal, TypeVar

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from recall.app.workspace import Workspace
from recall.core.errors import RecallError
from recall.core.jsonable import jsonable

F = TypeVar("F", bound=Callable[..., Any])
_MOST_LISTED = 30
Reply = dict[str, Any]
Effect = Literal["reads", "adds", "retires"]


def tool(effect: Effect) -> Callable[[F], F]:
    """Mark a method as a tool. Its docstring is what the agent reads."""

    def mark(method: F) -> F:
        vars(method)["effect"] = effect
        return method

    return mark


def add_tools(server: MCPServer, toolset: Callable[[Workspace], object], current: Callable[[], Workspace]) -> None:
    """The toolset is made anew for each call, on the workspace of whoever is calling."""
    for member in vars(toolset).values():
        if effect := getattr(member, "effect", None):
            hints = ToolAnnotations(
                read_only_hint=effect == "reads", destructive_hint=effect == "retires", open_world_hint=False
            )
            description = " ".join(member.__doc__.split())
            # Without an output schema: clients check every reply against one, which takes longer than most queries.
            server.add_tool(
                _as_tool(member, toolset, current), description=description, annotations=hints, structured_output=False
            )


def _as_tool(
    method: Callable[..., Any], toolset: Callable[[Workspace], object], current: Callable[[], Workspace]
) -> Callable[..., Any]:
    def call(arguments: dict[str, Any]) -> Any:
        workspace = current()
        if vars(method)["effect"] != "reads" and (caller := workspace.wiring.caller).role == "reader":
            workspace.wiring.store.record("refused", "", {"what": f"tool {method.__name__}", "code": "forbidden"})
            caller.require("editor", "change the memory")
        return method(toolset(workspace), **arguments)

    bound = MethodType(method, toolset)  # For its signature, without self.

    @wraps(bound)
    async def awaited(**arguments: Any) -> str:
        with _reported():
            return _text(await call(arguments))

    @wraps(bound)
    def blocking(**arguments: Any) -> str:
        with _reported():
            return _text(call(arguments))

    return awaited if inspect.iscoroutinefunction(method) else blocking


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except RecallError as error:
        raise ToolError(f"{error.code}: {error.message} {_HINTS.get(error.code) or _for_agents(error.hint)}") from None


_HINTS = {
    "topic_exists": "To replace it, call correct_convention with this topic. For an exception, give a narrower scope.",
}
_COMMANDS = {
    "`recall schema TABLE`": "get_schema",
    "`recall schema`": "get_schema",
    "`recall memory list`": "recall_context",
    "`recall memory review`": "recall_context",
    "`recall teach`": "save_validated_query",
    "use remember.": "use remember_convention.",
}


def _for_agents(hint: str) -> str:
    """A hint names the command that a person would run next. An agent has a tool for it."""
    for command, name in _COMMANDS.items():
        hint = hint.replace(command, name)
    return hint


def _text(reply: str | Mapping[str, object]) -> str:
    """Compact JSON, without the fields that have nothing in them."""
    if isinstance(reply, str):
        return reply
    # Rows are most of a reply, and their tool has made them JSON already, to measure them.
    fields = {name: value if name == "rows" else jsonable(value) for name, value in reply.items()}
    fields = {name: value for name, value in fields.items() if value not in (None, "", []) or name == "rows"}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))


def some(items: Sequence[object]) -> list[object]:
    more = [f"and {len(items) - _MOST_LISTED:,} more"] if len(items) > _MOST_LISTED else []
    return [*items[:_MOST_LISTED], *more]
