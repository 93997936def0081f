"""The tools for conventions, decisions, bugs and the repository."""

import textwrap
from typing import Annotated, Literal

from pydantic import Field

from recall.app.project import Candidates
from recall.app.workspace import Workspace
from recall.core.changes import Change
from recall.core.checks import Checks
from recall.core.errors import RecallError
from recall.core.notes import OPEN, Note
from recall.insight.graphs import graph_as_html, graph_as_mermaid
from recall.mcp.repository_tool import mismatches_in
from recall.mcp.tools import Reply, some, tool
from recall.memory.rewording import fate_of_checks
from recall.repo.briefing import DEFAULT_BUDGET

Scope = Annotated[str | None, Field(description="A path pattern such as tests/**. Omit for the whole project")]
Check = Annotated[
    Checks | None,
    Field(
        description='One or a list of {"forbid_import":"requests"}, {"forbid_command":"pip install"}, '
        '{"forbid_edit":GLOB}, {"forbid_pattern":REGEX,"in"?:"code"|"commit"}, {"table":T,"require":SQL}, '
        '{"forbid_table":T}. Add "level":"warn" to only warn'
    ),
]
Files = Annotated[list[str] | None, Field(description="Files it rests on. A change to one sends it to review")]
_MOST_VERSIONS = 30
_NO_CHECK = "It has no check, so nothing enforces it. If code can test it, call correct_convention with a check."


class MemoryTools:
    def __init__(self, workspace: Workspace) -> None:
        self._memory = workspace.memory
        self._project = workspace.project
        self._home = workspace.wiring.configuration.home
        self._has_key = bool(workspace.wiring.caller.person)

    @tool("reads")
    def recall_context(
        self,
        query: Annotated[str, Field(description="The task, in a sentence")],
        paths: Annotated[list[str] | None, Field(description="Files you will touch", max_length=1000)] = None,
        budget: Annotated[int, Field(description="In tokens", ge=100, le=20_000)] = DEFAULT_BUDGET,
    ) -> str:
        """Call before every task. Returns the decisions, past bugs, conventions and code that bear on it and on
        `paths`."""
        empty = "Nothing is remembered for this. remember_convention keeps a rule; remember_repo reads the repository."
        return self._project.context(query, paths or (), budget) or empty

    @tool("adds")
    def remember_convention(
        self,
        topic: str,
        rule: str,
        scope: Scope = None,
        check: Check = None,
        reason: str = "",
        about: Annotated[
            Literal["code", "data"], Field(description="data: a business rule that SQL must follow")
        ] = "code",
        database: Annotated[str | None, Field(description="The only one of several that it holds for")] = None,
    ) -> Reply:
        """Call when the user states a lasting rule. Never overwrites. Give a `check` whenever code can test the rule:
        only a check can stop an edit that breaks it."""
        kind = "rule" if about == "data" else "convention"
        change = self._memory.remember(
            topic, rule, kind=kind, scope=scope, check=check, reason=reason, database=database
        )
        return self._changed("remembered", change)

    @tool("adds")
    def remember_decision(
        self, topic: str, decision: str, reason: str, scope: Scope = None, files: Files = None
    ) -> Reply:
        """Call when a design choice is made, to keep what was chosen and why."""
        change = self._memory.remember(topic, decision, kind="decision", scope=scope, reason=reason, files=files or ())
        return self._changed("remembered", change)

    @tool("adds")
    def remember_bug(self, symptom: str, cause: str, fix: str, topic: str | None = None, files: Files = None) -> Reply:
        """Call after fixing a bug that could come back."""
        if not (symptom.strip() and cause.strip() and fix.strip()):
            raise RecallError("bad_note", "A bug needs its symptom, its cause and its fix.", "Give all three.")
        text = f"Symptom: {symptom.strip()}\nCause: {cause.strip()}\nFix: {fix.strip()}"
        topic = topic or textwrap.wrap(symptom, 100)[0]
        return self._changed("remembered", self._memory.remember(topic, text, kind="bug", files=files or ()))

    @tool("retires")
    def correct_convention(
        self,
        topic: str,
        new_rule: str,
        supersedes: Annotated[str | None, Field(description="The old rule's id, topic or exact text")] = None,
        scope: Scope = None,
        check: Check = None,
        reason: str = "",
    ) -> Reply:
        """Call when the user says that a convention, decision or bug note is wrong or has changed. Retires the old one
        everywhere. Give a `check` that forbids the old way whenever code can test it. With no exact target it changes
        nothing and returns candidates."""
        outcome = self._project.correct(topic, new_rule, supersedes, scope, check, reason)
        if not isinstance(outcome, Candidates):
            return self._changed("corrected" if outcome.replaced else "unchanged", outcome)
        lines = [{"file": f"{found.path}:{found.line}", "text": found.text} for found in outcome.passages]
        return {
            "status": "no_exact_target",
            "changed": False,
            "candidates": [*map(_note, outcome.notes), *lines],
            "next": "If a candidate is the old rule, call again with its id, or a file's exact sentence, as "
            "`supersedes`. If none is, call remember_convention.",
        }

    @tool("retires")
    def forget_convention(self, topic: str, scope: Scope = None) -> Reply:
        """Call when a convention, decision or bug note no longer holds and nothing replaces it. Its history stays."""
        return self._changed("forgotten", self._memory.forget(topic, scope=scope))

    @tool("retires")
    def resolve_conflict(
        self,
        topic: Annotated[str, Field(description="The topic or id of either note")],
        keep: Literal["newer", "older", "both"],
    ) -> Reply:
        """Call once the user has said which of two disputed notes holds."""
        return self._changed("resolved", self._memory.resolve(topic, keep=keep))

    @tool("reads")
    def memory_history(self, topic: str) -> Reply:
        """Call to learn how and why a rule changed. Only the active version is to be followed."""
        if not (versions := self._memory.history(topic)):
            raise RecallError("no_such_topic", f'"{topic[:200]}" has no history.', "recall_context shows the topics.")
        told = ({"text": n.text, "reason": n.reason, "by": n.author, "at": n.created_at.date()} for n in versions)
        return {"versions": [_note(note) | facts for note, facts in zip(versions, told, strict=True)][-_MOST_VERSIONS:]}

    @tool("reads")
    def check_change(
        self,
        diff: Annotated[str, Field(description="A unified diff")] = "",
        path: str = "",
        content: Annotated[str | None, Field(description="New lines for the file at `path`")] = None,
        command: Annotated[str, Field(description="A shell command")] = "",
    ) -> Reply:
        """Call before an edit, a command or a commit. Tests it against the conventions' checks, and runs nothing."""
        verdict = self._project.check(diff=diff, path=path, content=content, command=command)
        found = {name: some(getattr(verdict, name)) for name in ("violations", "warnings", "unchecked", "problems")}
        return {"ok": verdict.ok, "checks": verdict.checks, **found}

    @tool("reads")
    def show_graph(self, topic: str | None = None, format: Literal["mermaid", "html"] = "mermaid") -> str:
        """Call when the user wants to see the notes and their supersedes, conflicts and depends-on links. `html` gives
        the path of a page that works offline."""
        graph = self._project.graph(topic)
        if format == "mermaid":
            return graph_as_mermaid(graph)
        if self._has_key:
            raise RecallError("forbidden", "A team's server writes no file for a client.", "Use the format mermaid.")
        page = self._home / "graph.html"
        self._home.mkdir(parents=True, exist_ok=True)
        page.write_text(graph_as_html(graph), encoding="utf-8")
        return f"Open {page}"

    def _changed(self, status: str, change: Change) -> Reply:
        note, old = change.note, change.replaced
        assert note is not None
        is_disputing = any(note.id in other.disputed_by for other in change.conflicts)
        may_replace = change.conflicts and not is_disputing
        needs_a_check = note.kind == "convention" and note.status == "active" and not note.check
        steps = [
            "It disputes a note listed here, and leads until resolve_conflict settles it." if is_disputing else "",
            "If it replaces one of these, call correct_convention with that id as `supersedes`." if may_replace else "",
            note.status_reason if note.status == "needs_review" else "",
            fate_of_checks(old, note) if old else "",
            _NO_CHECK if needs_a_check else "",
        ]
        return {
            "status": status,
            "note": _note(note),
            "replaced": change.replaced and _note(change.replaced),
            "offered_check": self._project.offered_check(note) if needs_a_check else None,
            "may_contradict": [_note(other) for other in change.conflicts],
            "needs_review": some([item.topic for item in change.affected if item.status == "needs_review"]),
            "restated": some([item.topic for item in change.affected if item.status == "restated"]) or None,
            "warnings": change.warnings or None,
            "patch": change.patch or None,
            **(mismatches_in(self._project) if note.check or status != "remembered" else {}),
            "next": " ".join(filter(None, steps)),
        }


def _note(note: Note) -> Reply:
    """A retired note is named without its words."""
    fields = {"id": note.id, "kind": note.kind, "topic": note.topic, "scope": note.scope, "version": note.version}
    fields["file"] = f"{note.file}:{note.line}" if note.line else None
    says = {"text": note.text, "check": note.check} if note.status in OPEN else {}
    return {name: value for name, value in (fields | {"status": note.status} | says).items() if value is not None}
