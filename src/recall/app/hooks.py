"""Answers a coding agent's hook. It runs before every edit, so it loads no SQL parser, driver or model."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from recall.app.configuration import Configuration
from recall.app.roots import path_in
from recall.app.storage import MEMORY_FILE, store_of
from recall.core.errors import RecallError
from recall.core.repository import Edit
from recall.importers.text import read_text
from recall.memory.repository import NoteRepository
from recall.repo.code.diffs import edit_between
from recall.repo.enforcement import binding_notes, check_change

Payload = Mapping[str, Any]

# Claude Code puts text past 10,000 characters in a file, which the model may not read.
_OPENING_TOKENS, _PROMPT_TOKENS, _LONGEST_TEXT = 2000, 600, 9900
_LONGEST_PROMPT = 4000
_PATTERN_SECONDS = 0.05
_MOST_REASONS = 5
_ADVICE = "Follow the convention. If the user says that it no longer holds, change it with correct_convention."


def answer_hook(payload: Payload, configuration: Configuration) -> Payload | None:
    """What to print, if anything. A project with no memory gets none made for it."""
    event = str(payload["hook_event_name"])
    if not (configuration.settings.store or (configuration.home / MEMORY_FILE).exists()):
        return None
    with closing(store_of(configuration)) as store:
        notes = NoteRepository(store, None, None)
        if event == "PreToolUse":
            reason = _objection(payload, notes, configuration)
            verdict = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}
            return {"hookSpecificOutput": verdict} if reason else None
        if not (text := _context(event, payload, notes, configuration)):
            return None
    text = f"From Recall, this project's memory:\n\n{text}"[:_LONGEST_TEXT]
    if event[0].islower():  # Cursor's spelling.
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _context(event: str, payload: Payload, notes: NoteRepository, configuration: Configuration) -> str:
    from recall.repo.briefing import opening_brief, prompt_brief
    from recall.repo.briefing_text import briefing_text
    from recall.stores.repository import SQLiteRepositoryIndex

    if event in ("SessionStart", "sessionStart"):
        with closing(SQLiteRepositoryIndex(configuration.home / "repository.sqlite")) as index:
            return briefing_text(opening_brief(notes, index, _OPENING_TOKENS))
    if event in ("UserPromptSubmit", "beforeSubmitPrompt"):
        return briefing_text(prompt_brief(notes, payload["prompt"][:_LONGEST_PROMPT], _PROMPT_TOKENS))
    return ""


def _objection(payload: Payload, notes: NoteRepository, configuration: Configuration) -> str:
    root, here, call = configuration.root or configuration.here, configuration.here, payload["tool_input"]
    command = call["command"] if payload["tool_name"] == "Bash" else ""
    edits = [edit for edit in _edits(payload["tool_name"], call, root, here) if not Path(edit.path).is_absolute()]
    folder = path_in(root, ".", here).removesuffix(".")
    found = check_change(binding_notes(notes), edits, command, folder, root.as_posix(), _PATTERN_SECONDS).violations
    return "\n".join([*map(str, found[:_MOST_REASONS]), _ADVICE])[:_LONGEST_TEXT] if found else ""


def _edits(tool: str, call: Payload, root: Path, here: Path) -> list[Edit]:
    if tool == "NotebookEdit" and call.get("cell_type") != "markdown":
        return [edit_between(path_in(root, call["notebook_path"], here) + ".py", "", call.get("new_source", ""))]
    if tool not in ("Write", "Edit", "MultiEdit"):
        return []
    path = path_in(root, call["file_path"], here)
    try:
        before = read_text(root / path) if (root / path).is_file() else ""
    except RecallError:
        before = ""
    if tool == "Write":
        return [edit_between(path, before, call["content"])]
    # The edit is made on a copy, since a change to half a line can only be judged with the other half.
    after, loose = before, []
    for step in call.get("edits") or [call]:
        old, new = step.get("old_string", ""), step["new_string"]
        if old and old in after:
            after = after.replace(old, new, -1 if step.get("replace_all") else 1)
        else:
            loose.append(edit_between(path, old, new))
    return [edit_between(path, before, after), *loose]
