"""What Recall adds to each coding agent's settings, and how it is taken out again."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from recall.importers import jsonc

_OUR_HOOK = re.compile(r"""(?:[^;&|]*[\s/\\])?recall(?:\.exe)?["']?\s+hook(?:\s[^;&|]*)?""")
_HOOK_SECONDS = 5
_CLAUDE_EVENTS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|Read",
    "Stop": None,
}
_EARLIER_MATCHERS = ("Edit|MultiEdit|Write|NotebookEdit|Bash",)
# Cursor does not promise to start a server in the project's folder.
_IN_THE_WORKSPACE = {"--project": "${workspaceFolder}"}


@dataclass(frozen=True)
class Launch:
    program: Sequence[str]
    flags: Mapping[str, str]
    variables: Sequence[str] = ()
    """Names of the environment variables that Recall reads, for an agent that passes on only those it is told to."""

    @property
    def server(self) -> dict[str, Any]:
        flags = (part for pair in self.flags.items() for part in pair)
        return {"command": self.program[0], "args": [*self.program[1:], "mcp", *flags]}

    @property
    def hook(self) -> str:
        home = ["--home", self.flags["--home"]] if "--home" in self.flags else []
        return shlex.join([*self.program, "hook", *home])


Merge = Callable[[str, Launch | None], str]
"""From a file's text to its new text: with Recall in it, or, given no launch, without. Raises ValueError."""


def _merge_server(section: str, extra: Mapping[str, str], text: str, launch: Launch | None) -> str:
    existing = _at(jsonc.read(text), [section, "recall"], dict)
    if launch is None:
        return _pruned(text, [section, "recall"]) if existing and _is_ours(existing) else text
    for key, value in {**extra, **_keeping_flags(launch, existing or {})}.items():
        text = jsonc.put(text, [section, "recall", key], value)
    return text


def _merge_cursor_server(text: str, launch: Launch | None) -> str:
    return _merge_server(
        "mcpServers", {}, text, launch and replace(launch, flags={**_IN_THE_WORKSPACE, **launch.flags})
    )


def _keeping_flags(launch: Launch, existing: Mapping[str, Any]) -> dict[str, Any]:
    """Flags that are there stay, unless this run gives them again."""
    if existing and not _is_ours(existing):
        raise ValueError("it has a server named recall that is not this one, which needs another name")
    server, arguments = launch.server, list(existing.get("args", ["mcp"]))
    is_kept = True
    for word in arguments[arguments.index("mcp") + 1 :]:
        is_kept = word.partition("=")[0] not in launch.flags if word.startswith("--") else is_kept
        server["args"] += [word] * is_kept
    return server


def _is_ours(server: Mapping[str, Any]) -> bool:
    command = " ".join(map(str, [server.get("command"), *(_at(server, ["args"], list) or ())]))
    starts_recall = re.search(r"(?:^|[\s/\\])recall(?:\.exe)? mcp(?: |$)", command) is not None
    return starts_recall and "@" not in command.split(" mcp")[0]


def _merge_claude_hooks(text: str, launch: Launch | None) -> str:
    for event, matcher in _CLAUDE_EVENTS.items():
        handler = {"type": "command", "command": launch.hook if launch else "", "timeout": _HOOK_SECONDS}
        entry = {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}
        text = _merge_hook(text, event, launch, entry)
    return text


def _merge_cursor_hooks(text: str, launch: Launch | None) -> str:
    if launch and "version" not in jsonc.read(text):
        text = jsonc.put(text, ["version"], 1)
    text = _merge_hook(text, "sessionStart", launch, {"command": launch.hook if launch else ""})
    return "{}\n" if not launch and jsonc.read(text) == {"version": 1} else text


def _merge_hook(text: str, event: str, launch: Launch | None, entry: Mapping[str, Any]) -> str:
    entries = _at(jsonc.read(text), ["hooks", event], list) or []
    ours = _our_hooks(entries, ["hooks", event])
    if launch is None:
        for path in reversed(ours):
            is_alone = len(path) > 3 and len(_at(jsonc.read(text), path[:4], list)) == 1
            text = _pruned(text, path[:3] if is_alone else path)
        return text
    if not ours:
        return jsonc.put(text, ["hooks", event, len(entries)], entry)
    # A matcher that someone has changed, or that other hooks share, is theirs.
    shared = _at(jsonc.read(text), ours[0][:3], dict)
    if shared.get("matcher") in _EARLIER_MATCHERS and len(shared["hooks"]) == 1 and "matcher" in entry:
        text = jsonc.put(text, [*ours[0][:3], "matcher"], entry["matcher"])
    has_own_flags = not _at(jsonc.read(text), [*ours[0], "command"], str).endswith("hook") and not launch.flags
    return text if has_own_flags else jsonc.put(text, [*ours[0], "command"], launch.hook)


def _our_hooks(entries: Sequence[Any], path: list[jsonc.Step]) -> list[list[jsonc.Step]]:
    found: list[list[jsonc.Step]] = []
    for index, entry in enumerate(entries):
        if _OUR_HOOK.fullmatch(_at(entry, ["command"], str) or ""):
            found.append([*path, index])
        found += _our_hooks(_at(entry, ["hooks"], list) or [], [*path, index, "hooks"])
    return found


def _pruned(text: str, path: Sequence[jsonc.Step]) -> str:
    """Without the value, and without whatever held only that."""
    while len(path) > 1 and len(_at(jsonc.read(text), path[:-1], object)) == 1:
        path = path[:-1]
    return jsonc.remove(text, path)


def _at(value: Any, path: Sequence[jsonc.Step], expected: type) -> Any:
    for step in path:
        if not isinstance(value, dict if isinstance(step, str) else list):
            raise ValueError(f"what should hold {step!r} is of another type")
        entries = dict(enumerate(value)) if isinstance(value, list) else value
        if step not in entries:
            return None
        value = entries[step]
    if not isinstance(value, expected):
        raise ValueError(f"{path[-1]!r} is of another type than the agent expects")
    return value


def _merge_codex(text: str, launch: Launch | None) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    existing = _at(document.unwrap(), ["mcp_servers", "recall"], dict)
    if launch is None:
        if not existing or not _is_ours(existing):
            return text
        del document.get("mcp_servers", {})["recall"]
        if not document["mcp_servers"]:
            del document["mcp_servers"]
        return document.as_string().rstrip("\n") + "\n"
    servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
    entry, passed = _keeping_flags(launch, existing or {}), _at(existing or {}, ["env_vars"], list) or []
    entry["env_vars"] = [*passed, *(name for name in launch.variables if name not in passed)]
    if existing is None:
        servers["recall"] = entry
    else:
        servers["recall"].update({key: value for key, value in entry.items() if existing.get(key) != value})
    return document.as_string()


FILES: Mapping[str, Mapping[str, Merge]] = {
    "claude": {".mcp.json": partial(_merge_server, "mcpServers", {}), ".claude/settings.json": _merge_claude_hooks},
    "cursor": {".cursor/mcp.json": _merge_cursor_server, ".cursor/hooks.json": _merge_cursor_hooks},
    "codex": {".codex/config.toml": _merge_codex},
    "vscode": {".vscode/mcp.json": partial(_merge_server, "servers", {"type": "stdio"})},
}
