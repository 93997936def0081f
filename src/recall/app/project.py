"""The memory as a coding agent uses it: briefings, the repository's evidence, and checks on changes."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from recall.app.memory import Memory
from recall.app.roots import path_in
from recall.app.wiring import Wiring
from recall.core.changes import Change
from recall.core.checks import Checks
from recall.core.errors import RecallError
from recall.core.graph import Graph
from recall.core.notes import ADVICE_KINDS, OPEN, Note
from recall.core.paths import user_path
from recall.core.repository import Edit, Outdated, Passage, Verdict, Violation
from recall.core.words import terms
from recall.importers.text import read_text
from recall.memory import lifecycle
from recall.memory.graph import memory_graph
from recall.memory.restatements import Restatements, without_purged
from recall.repo.briefing import brief
from recall.repo.briefing_text import briefing_text
from recall.repo.code.diffs import edit_between, read_diff
from recall.repo.enforcement import Proposed, binding_notes, check_change, imports_against
from recall.repo.evidence import PROSE_KINDS, find_evidence, outdated_places, passages_saying
from recall.repo.indexing.git import commits_since, work_tree_changes
from recall.repo.indexing.ingest import Ingested, ingest
from recall.repo.instructions.following import Followed
from recall.repo.instructions.offers import offered_check
from recall.repo.instructions.rules import is_rule_file
from recall.repo.lost_scopes import lost_scopes
from recall.repo.ties import follow_files

_LONGEST_QUERY = 10_000
_CANDIDATES = 3


@dataclass(frozen=True)
class Mismatches:
    """Where the repository is at odds with the memory."""

    violations: list[Violation]
    out_of_date: list[Outdated]
    problems: list[str]


@dataclass(frozen=True)
class Offer:
    """A check that a rule seems to imply. It is not enforced until someone confirms it."""

    id: str
    topic: str
    rule: str
    check: Checks


@dataclass(frozen=True)
class Reading:
    files: Ingested
    conventions: Followed
    offers: list[Offer]
    in_review: list[Note]
    """The notes that a changed file sent there."""


@dataclass(frozen=True)
class Candidates:
    """What a correction may have meant. Nothing was changed."""

    notes: list[Note]
    passages: list[Passage] = field(default_factory=list)


class Project:
    def __init__(self, wiring: Wiring, memory: Memory) -> None:
        self._wiring = wiring
        self._memory = memory

    def context(self, query: str, paths: Collection[str], budget: int) -> str:
        wiring = self._wiring
        scoped = [path_in(wiring.root, path) for path in paths]
        problems = self._problems()
        briefing = brief(wiring.notes, wiring.index, query[:_LONGEST_QUERY], scoped, budget)
        return briefing_text(replace(briefing, problems=[*problems, *briefing.problems]))

    def correct(
        self,
        topic: str,
        text: str,
        supersedes: str | None,
        scope: str | None,
        check: Checks | None,
        reason: str,
    ) -> Change | Candidates:
        """`supersedes` is an id, a topic, or the exact words of a note or of a line in the repository's docs."""
        self._problems()
        notes = self._wiring.all_notes
        if old := self._target(supersedes or topic, scope, may_move=bool(supersedes)):
            return self._memory.correct(
                topic if supersedes else old.topic, text, supersedes=old.id, scope=scope, check=check, reason=reason
            )
        if supersedes and not notes.quoting(supersedes):
            for passage, said in passages_saying(supersedes, self._wiring.index):
                is_taken = self._target(topic, scope, may_move=False)
                keep = self._memory.correct if is_taken else partial(self._memory.remember, kind="convention")
                change = keep(topic, text, scope=scope, check=check, reason=reason)
                return self._wiring.with_patch(lifecycle.overrule_file(notes, change, passage.path, said))
        wanted = f"{supersedes or ''} {topic} {text}"[:_LONGEST_QUERY]
        named = [note for note in notes.named(supersedes or topic, None) if note.status in OPEN]
        similar = [hit.note for hit in notes.search(wanted, ADVICE_KINDS, _CANDIDATES)]
        found = find_evidence(wanted, self._wiring.index, Restatements(notes), similar)
        passages = [each for each in found if each.kind in PROSE_KINDS and len(each.terms & terms(wanted)) > 1]
        return Candidates(list({note.id: note for note in (*named, *similar)}.values()), passages[:_CANDIDATES])

    def read_repository(self, path: str, client_roots: Sequence[Path] = ()) -> Reading:
        """Raises `outside_project` and `bad_file`."""
        self._wiring.caller.require_no_tenant("read the server's files")
        wiring = self._wiring
        folder = Path(os.path.realpath(wiring.root / user_path(path.replace("\0", ""))))
        root = next((root for root in (*self.roots, *client_roots) if folder.is_relative_to(root)), None)
        if root is None:
            hint = "Start Recall in that project's folder, or add the folder to the roots setting."
            raise RecallError("outside_project", f"{path[:200]} is outside this project ({wiring.root}).", hint)
        if not os.path.exists(folder):  # noqa: PTH110  (Path.exists raises on an overlong name)
            raise RecallError("bad_file", f"There is no {path[:200]}.", "Give a folder of the project, such as `.`.")
        prefix = "" if root == wiring.root else Path(os.path.relpath(root, wiring.root)).as_posix() + "/"
        ingested = ingest(folder, root, prefix, wiring.index, partial(without_purged, wiring.store.barred()))
        rule_files = [path for path in wiring.index.digests() if is_rule_file(path) and not path.startswith("../")]
        conventions = wiring.files.load(rule_files)
        filed = (note for note in wiring.notes.select(["convention"]) if note.line and not note.check)
        offers = [Offer(note.id, note.topic, note.text, check) for note in filed if (check := self.offered_check(note))]
        return Reading(ingested, conventions, offers, follow_files(wiring.notes, wiring.digest_of))

    def offered_check(self, note: Note) -> Checks | None:
        return offered_check(note.text, self._wiring.index.is_imported)

    @property
    def roots(self) -> list[Path]:
        """A client may start its servers in the user's home or at the top of the disk. Neither is a project."""
        root = self._wiring.root
        further = ((root / user_path(each)).resolve() for each in self._wiring.configuration.settings.roots)
        return [*([] if root in (root.parent, Path.home().resolve()) else [root]), *further]

    def mismatches(self) -> Mismatches:
        notes, index = self._wiring.notes, self._wiring.index
        problems, places = self._problems(), outdated_places(index, Restatements(notes))
        return Mismatches(imports_against(binding_notes(notes), index), places, problems)

    def check(self, *, diff: str = "", path: str = "", content: str | None = None, command: str = "") -> Verdict:
        """`content` is the whole of a file, or lines for it. Each line counts as new."""
        if not (diff or content is not None or command.strip()):
            hint = "Give a diff, a path with content, or a command."
            raise RecallError("bad_change", "There is nothing to check.", hint)
        if content is not None and not path:
            hint = "Give the file's path, which decides the rules."
            raise RecallError("bad_change", "The content has no path.", hint)
        edits = read_diff(diff)
        edits += [edit_between(path_in(self._wiring.root, path), "", content)] if content is not None else []
        return self._checked(Proposed(edits, command))

    def check_work_tree(self, base: str) -> Verdict:
        """Everything that differs from a commit, new files included."""
        diff, untracked = work_tree_changes(self._wiring.root, base)
        edits: list[Edit] = read_diff(diff)
        for path in untracked:
            with suppress(RecallError):  # Not text.
                file = self._wiring.root / path
                edits += [edit_between(path, "", read_text(file))] if file.is_file() and not file.is_symlink() else []
        return self._checked(Proposed(edits, commits=commits_since(self._wiring.root, base)))

    def graph(self, topic: str | None) -> Graph:
        return memory_graph(self._wiring.all_notes, topic)

    def _checked(self, change: Proposed) -> Verdict:
        problems, wiring = self._problems(), self._wiring
        # A note's own file has to quote what it forbids.
        change = replace(change, edits=[edit for edit in change.edits if not wiring.files.is_team_file(edit.path)])
        return replace(check_change(binding_notes(wiring.notes), change, wiring.root.as_posix()), problems=problems)

    def _problems(self) -> list[str]:
        """Catches up with the project's files, and says what keeps a note from holding."""
        wiring = self._wiring
        if wiring.caller.tenant:
            return []
        unread = wiring.files.follow()
        return [*unread, *(lost_scopes(binding_notes(wiring.notes), wiring.root) if self.roots else ())]

    def _target(self, reference: str, scope: str | None, *, may_move: bool) -> Note | None:
        """With `may_move`, the scope is the new rule's, and need not be the old one's."""
        notes = self._wiring.all_notes
        for old_scope in [scope or None, None] if may_move else [scope or None]:
            with suppress(RecallError):
                return notes.target(reference, old_scope)
        quoted = notes.quoting(reference)
        return quoted[0] if len(quoted) == 1 else None
