"""Answers a coding agent's hook. It runs before every edit, so it loads no SQL parser, driver or language model."""

import re
import zlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from recall.app.agent_sessions import AgentSession, last_prompt
from recall.app.configuration import Configuration
from recall.app.project_files import ProjectFiles
from recall.app.roots import path_in
from recall.app.storage import MEMORY_FILE, index_file, store_of
from recall.core.notes import ADVICE_KINDS, Note
from recall.core.ports import Embedder
from recall.core.records import now
from recall.core.repository import Edit
from recall.memory.repository import NoteRepository
from recall.repo.briefing import Briefing, opening_brief, prompt_brief, touching_brief
from recall.repo.briefing_text import briefing_text
from recall.repo.code.diffs import edit_between
from recall.repo.code.shell import from_powershell
from recall.repo.enforcement import Proposed, binding_notes, check_change, edits_of, text_of
from recall.repo.lost_scopes import lost_scopes

Payload = Mapping[str, Any]

# Claude Code puts text past 10,000 characters in a file, which the model may not read.
_OPENING_TOKENS, _PROMPT_TOKENS, _LONGEST_TEXT = 2000, 600, 9900
_LONGEST_PROMPT = 4000
_PATTERN_SECONDS = 0.05
_MOST_REASONS = 5
_ADVICE = "Follow the convention. If the user says that it no longer holds, change it with correct_convention."
_LESSON = (
    "The user may have corrected you in their last message. If what they said will hold for later tasks too, keep it "
    "with Recall's remember_convention, or correct_convention if it changes a rule. If not, just stop."
)
_CLAUDES_FILES = re.compile(r"CLAUDE(?:\.local)?\.md|\.claude/.*")
_CURSORS_FILES = re.compile(r"AGENTS\.md|\.cursor.*")


def answer_hook(payload: Payload, configuration: Configuration) -> Payload | None:
    """What to print, if anything. A project with no memory gets none made for it, unless it has a team folder."""
    event, settings = str(payload["hook_event_name"]), configuration.settings
    if not (settings.store or settings.team_folder or (configuration.home / MEMORY_FILE).exists()):
        return None
    session_id = str(payload.get("session_id") or payload.get("conversation_id") or "")
    with closing(store_of(configuration)) as store:
        session = AgentSession(configuration.home / "agent-sessions", session_id)
        hook = _Hook(
            payload, configuration, NoteRepository(store, None, None), ProjectFiles(configuration, store), session
        )
        answer = _ANSWERS.get(event)
        return answer(hook) if answer else None


@dataclass(frozen=True)
class _Hook:
    payload: Payload
    configuration: Configuration
    notes: NoteRepository
    files: ProjectFiles
    session: AgentSession

    @property
    def root(self) -> Path:
        return self.configuration.root or self.configuration.here

    def at_start(self) -> Payload | None:
        from recall.stores.repository import SQLiteRepositoryIndex

        if self.payload.get("source") != "resume":
            self.session.start_anew()
        problems = [*self.files.follow(), *lost_scopes(binding_notes(self.notes), self.root)]
        with closing(SQLiteRepositoryIndex(index_file(self.configuration))) as index:
            briefing = opening_brief(self.notes, index, _OPENING_TOKENS, self._is_read_by_the_agent)
        return self._told(replace(briefing, problems=[*problems, *briefing.problems]))

    def on_prompt(self) -> Payload | None:
        prompt, problems = self.payload["prompt"][:_LONGEST_PROMPT], self.files.follow()
        self.session.add([f"prompt,{now().isoformat()},{_is_a_correction(prompt):d}"])
        briefing = prompt_brief(replace(self.notes, embedder=self._embedder()), prompt, _PROMPT_TOKENS, self._is_new)
        return self._told(replace(briefing, problems=problems))

    def before_a_tool(self) -> Payload | None:
        self.files.follow()
        root, here, tool = self.root, self.configuration.here, self.payload["tool_name"]
        call = self.payload["tool_input"]
        command = (
            call["command"] if tool == "Bash" else from_powershell(call["command"]) if tool == "PowerShell" else ""
        )
        edits = [
            e
            for e in _edits(tool, call, root, here)
            if not (Path(e.path).is_absolute() or self.files.is_team_file(e.path))
        ]
        change = Proposed(edits, command, path_in(root, ".", here).removesuffix("."))
        verdict = check_change(binding_notes(self.notes), change, root.as_posix(), _PATTERN_SECONDS)
        if verdict.violations:
            reason = "\n".join([*map(str, verdict.violations[:_MOST_REASONS]), _ADVICE])[:_LONGEST_TEXT]
            denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
            return {"hookSpecificOutput": denial}
        paths = [edit.path for edit in edits_of(change, root.as_posix())]
        paths += [path_in(root, call["file_path"], here)] if tool == "Read" else []
        briefing = touching_brief(self.notes, paths, _PROMPT_TOKENS, self._is_new)
        return self._told(
            replace(briefing, problems=[f"Warning: {found}" for found in verdict.warnings[:_MOST_REASONS]])
        )

    def at_stop(self) -> Payload | None:
        """Asks once for each message that looks like a correction. The agent, which can read it, decides."""
        if self.payload.get("stop_hook_active"):
            return None
        last = next((fact for fact in reversed(self.session.facts) if fact.startswith("prompt,")), "")
        if last:
            _, at, flag = last.split(",")
            since = datetime.fromisoformat(at)
            is_kept = any(n.author and n.changed_at > since for n in self.notes.select(ADVICE_KINDS, None))
            is_due = flag == "1" and not is_kept
        else:
            last = last_prompt(Path(self.payload.get("transcript_path") or ""))
            is_due = bool(last) and _is_a_correction(last)
        if not is_due or (asked := _fact(last)) in self.session.facts:
            return None
        self.session.add([asked])
        return {"decision": "block", "reason": _LESSON}

    def _told(self, briefing: Briefing) -> Payload | None:
        """Without what this conversation has already been told."""
        briefing, event = briefing.only(self._is_new), self.payload["hook_event_name"]
        if not (text := briefing_text(briefing)):
            return None
        self.session.add(map(_fact, briefing.items))
        text = f"From Recall, this project's memory:\n\n{text}"[:_LONGEST_TEXT]
        if event[0].islower():  # Cursor's spelling.
            return {"additional_context": text}
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def _is_new(self, item: object) -> bool:
        return _fact(item) not in self.session.facts

    def _is_read_by_the_agent(self, path: str) -> bool:
        if self.payload["hook_event_name"][0].islower():
            return _CURSORS_FILES.fullmatch(path) is not None
        own = self.root / "CLAUDE.md"
        is_included = own.resolve() == (self.root / path).resolve() or f"@{path}" in text_of(own)
        return is_included or _CLAUDES_FILES.fullmatch(path) is not None

    def _embedder(self) -> Embedder | None:
        """Only one that is on this machine already."""
        from recall.app.operator import TerminalOperator
        from recall.models.minilm import MiniLM

        if self.configuration.settings.embedder.lower() != "local":
            return None
        model = MiniLM(self.configuration.cache, self.configuration.environment, TerminalOperator())
        return model if model.is_downloaded else None


_ANSWERS = {
    **dict.fromkeys(("SessionStart", "sessionStart"), _Hook.at_start),
    **dict.fromkeys(("UserPromptSubmit", "beforeSubmitPrompt"), _Hook.on_prompt),
    "PreToolUse": _Hook.before_a_tool,
    "Stop": _Hook.at_stop,
}


def _is_a_correction(prompt: str) -> bool:
    from recall.repo.classifiers import log_odds, text_features

    return log_odds("corrections", text_features(prompt)) > 0


def _fact(item: object) -> str:
    return f"{zlib.crc32((item.id if isinstance(item, Note) else str(item)).encode(errors='replace')):08x}"


def _edits(tool: str, call: Payload, root: Path, here: Path) -> list[Edit]:
    if tool == "NotebookEdit" and call.get("cell_type") != "markdown":
        return [edit_between(path_in(root, call["notebook_path"], here) + ".py", "", call.get("new_source", ""))]
    if tool not in ("Write", "Edit", "MultiEdit"):
        return []
    path = path_in(root, call["file_path"], here)
    before = text_of(root / path)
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
