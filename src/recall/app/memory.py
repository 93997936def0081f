"""`recall.memory`: the library's door to a note's life."""

import builtins
import os
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from recall.agent.previews import with_proposals
from recall.app.bridge import Bridge
from recall.app.choosing import for_new_note, last_asked, with_note
from recall.app.roots import path_in
from recall.app.wiring import Wiring
from recall.core.changes import Change
from recall.core.checks import Checks
from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, Kind, Note
from recall.core.paths import user_path
from recall.core.queries import Cancellation
from recall.core.schema import Schema
from recall.core.threads import cancellable
from recall.curation import corrections, teaching
from recall.curation.importing import import_notes
from recall.curation.numbers import with_numbers
from recall.curation.proposals import accept
from recall.importers.exports import earlier_export, read_export, write_export
from recall.memory import conflicts, erasure, lifecycle
from recall.memory.checks import check_dependencies, require_names_exist, valid_check
from recall.memory.curated import LoadReport
from recall.memory.drafting import Typed, corrected_note, new_note, valid_kind
from recall.memory.merging import with_others
from recall.memory.repository import NAMED_KINDS, NoteRepository
from recall.memory.restating import merged, reconcile, require_no_broken_reference, restated
from recall.repo.evidence import passages_saying
from recall.repo.ties import tie_to_files

_MOST_RESULTS = 1000
_LONGEST_SEARCH = 10_000


class Memory:
    """Wherever a topic is asked for, a note's id will do. Without a database, it sees every database's notes.

    `database` names one of several. It is needed only where the topic does not tell.
    """

    def __init__(self, wiring: Wiring, bridge: Bridge) -> None:
        self._wiring = wiring
        self._bridge = bridge

    def remember(
        self,
        topic: str,
        text: str,
        *,
        kind: str = "rule",
        scope: str | None = None,
        check: Checks | None = None,
        reason: str = "",
        files: Collection[str] = (),
        database: str | None = None,
    ) -> Change:
        """Store a new note. Never overwrites: a taken topic raises `topic_exists`.

        Of several databases, it goes to the one whose tables it is about, or else is shared by them all.
        """
        if kind != "preference":
            self._require_editor()
        typed = Typed(self._wiring.caller.name, text, self._relative(scope), check, reason)

        def draft(wiring: Wiring) -> Note:
            return new_note(kind, topic, typed, wiring.source, _schema(wiring))

        notes = _notes(wiring := for_new_note(draft, self._wiring.at(database)))
        note = tie_to_files(draft(wiring), wiring.digest_of, self._existing(files))
        if note.kind == "metric":
            with notes.store.transaction():
                change = restated(notes, lambda: lifecycle.remember(notes, note))
                require_no_broken_reference(change.note, notes.catalog())
        else:
            change = lifecycle.remember(notes, note)
        model, undecided = self._wiring.model, [other for other in change.conflicts if not other.disputed_by]
        undecided = [other for other in undecided if conflicts.may_dispute(notes, change.note or note, other)]
        disputed = {}
        if model and not model.small and undecided:
            contradicted = self._bridge.call(conflicts.judge_conflicts(model, note, undecided))
            disputed = {other.id: conflicts.mark_disputed(notes, other.id, note) for other in contradicted}
        offered = [disputed.get(other.id, other) for other in change.conflicts]
        is_held = change.note is not None and change.note.status != "active"
        return change if is_held else replace(change, conflicts=conflicts.likely_conflicts(notes, note, offered))

    def correct(
        self,
        topic: str,
        text: str,
        *,
        scope: str | None = None,
        supersedes: str | None = None,
        check: Checks | None = None,
        reason: str = "",
        dry_run: bool = False,
        ask_model: bool = False,
        database: str | None = None,
    ) -> Change:
        """Replace the note on `topic`, or the one that `supersedes` names, and hold back what was built on it.

        A dry run gives each affected number before and after. With `ask_model`, the model writes the new queries
        that code cannot. Without a `check`, a reworded rule about code keeps its own; `check={}` removes it.
        """
        scope = self._relative(scope)
        wiring = with_note(supersedes or topic, None if supersedes else scope or None, self._wiring.at(database))
        _require_right(supersedes or topic, scope, wiring)
        if not wiring.names and check_dependencies(
            valid_check(check)
        ):  # Some database must have it, or it would bind nothing.
            typed = Typed("", text, check=check)
            for_new_note(lambda each: new_note("rule", topic, typed, "", _schema(each)), self._wiring)
        notes, schema = _notes(wiring), _schema(wiring)
        with notes.transaction(dry_run=dry_run):
            old = notes.target(supersedes, None) if supersedes else notes.target(topic, scope or None)
            typed = Typed(notes.caller.name, text, scope, check, reason)
            new = corrected_note(old, topic if supersedes else None, typed, schema)
            change = wiring.with_patch(corrections.correct(notes, old, tie_to_files(new, self._wiring.digest_of)))
        if not (dry_run and schema):
            return change
        numbers = cancellable(lambda stop: with_numbers(change.affected, wiring.database, stop))
        change = replace(change, affected=self._bridge.call(numbers))
        return self._bridge.call(with_proposals(change, wiring.deps())) if ask_model and self._wiring.model else change

    def forget(self, topic: str, *, scope: str | None = None, database: str | None = None) -> Change:
        """Retire a note. It stays in the history, and `undo` brings it back."""
        wiring = with_note(topic, scope or None, self._wiring.at(database))
        _require_right(topic, scope, wiring, is_forgetting=True)
        notes = _notes(wiring)
        return wiring.with_patch(restated(notes, lambda: lifecycle.forget(notes, notes.target(topic, scope or None))))

    def undo(self, topic: str, *, scope: str | None = None, database: str | None = None) -> Change:
        """Take back the last remember, correction or forget on the topic."""
        wiring = with_note(topic, scope or None, self._wiring.at(database))
        _require_right(topic, scope, wiring)
        notes = _notes(wiring)
        change = restated(notes, lambda: lifecycle.undo(notes, topic, scope or None))
        _notes(wiring, thoroughly=True)
        return wiring.with_patch(change)

    def purge(self, topic: str, *, scope: str | None = None, database: str | None = None) -> Change:
        """Erase the topic's every version, leaving no trace of their text in the store's files."""
        wiring = with_note(topic, scope or None, self._wiring.at(database))
        self._require_editor()
        notes = _notes(wiring)
        versions = notes.history(topic, scope or None)
        change = erasure.purge(notes, topic, scope or None)
        change = replace(change, affected=merged(change.affected, reconcile(notes)))
        wiring.files.erase(versions)
        for index in wiring.indexes():
            index.erase({passage.path for note in versions for passage, _ in passages_saying(note.text, index)})
        return change

    def history(self, topic: str, *, scope: str | None = None, database: str | None = None) -> builtins.list[Note]:
        """Every version, oldest first."""
        wiring = with_note(topic, scope or None, self._wiring.at(database))
        return _notes(wiring).history(topic, scope or None)

    def list(self, *, kind: str | None = None, database: str | None = None) -> builtins.list[Note]:
        """Every active note, of every scope."""
        kinds = [valid_kind(kind, get_args(Kind))] if kind else None
        notes = self._of_each(database, lambda own: own.select(kinds))
        return sorted(notes, key=lambda note: (note.kind, note.key, note.scope or ""))

    def search(self, text: str, *, limit: int = 10, database: str | None = None) -> builtins.list[Note]:
        """Active notes, best first. The words of a corrected note find its successor."""
        if not 0 < limit <= _MOST_RESULTS or len(text) > _LONGEST_SEARCH:
            hint = f"Search for up to {_LONGEST_SEARCH:,} characters, with a limit from 1 to {_MOST_RESULTS:,}."
            raise RecallError("bad_question", "The search is too large.", hint)
        every = self._each(database)
        hits = [hit for own in every for hit in own.search(text, NAMED_KINDS, limit)]
        ranked = sorted(hits, key=lambda hit: -hit.score) if len(self._wiring.names) > 1 else hits
        begun = [note for own in every for note in own.completing(text)]
        return [*{note.id: note for note in (*begun, *(hit.note for hit in ranked))}.values()][:limit]

    def review(self, *, database: str | None = None) -> builtins.list[Note]:
        """What is waiting for a person: notes held back, each with its `status_reason`, and disputed ones."""

        def waiting(notes: NoteRepository) -> builtins.list[Note]:
            return [*notes.select(statuses=["needs_review"]), *(n for n in notes.select(ADVICE_KINDS) if n.disputed_by)]

        return self._of_each(database, waiting)

    def confirm(
        self,
        topic: str,
        *,
        scope: str | None = None,
        rewritten: bool = False,
        keep: Literal["newer", "both"] | None = None,
        check: Checks | None = None,
        database: str | None = None,
    ) -> Change:
        """Put a note that is in review into use, or do as a reader's feedback says. A query is run first.

        With `rewritten`, the query that Recall proposed takes the place of the one in review. Where a reader's words
        are about a rule, `keep` says whether they replace it or are added to it. With `check`, the note keeps its
        words and gets that check.
        """
        wiring = with_note(topic, scope or None, self._wiring.at(database))
        self._require_editor()
        notes, schema = _notes(wiring), _schema(wiring)
        note = notes.target(topic, scope or None, "needs_review")
        if check:
            return self.correct(note.id, note.text, check=check, reason=note.reason, database=database)
        if rewritten:
            return teaching.accept_rewrite(notes, note, wiring.database)
        if note.kind == "feedback":
            return accept(note, notes, wiring.database, keep)
        if schema:
            require_names_exist(note.check, schema)
        if note.sql:
            teaching.proven_query(note.text, note.sql, wiring.database, Cancellation())
        with notes.store.transaction():
            change = restated(notes, lambda: lifecycle.confirm(notes, note, schema))
            if change.note and change.note.files:
                notes.store.put(tie_to_files(change.note, self._wiring.digest_of))
        return change

    def resolve(
        self,
        topic: str,
        *,
        keep: Literal["newer", "older", "both"],
        scope: str | None = None,
        database: str | None = None,
    ) -> Change:
        """Settle a dispute, given either of its notes."""
        wiring = with_note(topic, scope or None, self._wiring.at(database))
        self._require_editor()
        notes = _notes(wiring)
        change = restated(notes, lambda: lifecycle.resolve(notes, notes.target(topic, scope or None), keep))
        return wiring.with_patch(change)

    def share(self, topic: str, *, scope: str | None = None, database: str | None = None) -> Change:
        """Give the note to every tenant."""
        wiring = with_note(topic, scope or None, self._wiring.at(database))
        self._wiring.caller.require_operator("share a note")
        notes = _notes(wiring)
        with notes.store.transaction():
            return lifecycle.share(notes, notes.target(topic, scope or None))

    def right(self, *, session: str | None = None) -> Note:
        """Keep the last answer's query as verified."""
        notes = _notes(wiring := last_asked(session, self._wiring))
        return teaching.approve(notes, teaching.last_answer(notes, session), wiring.optional_database)

    def wrong(self, *, session: str | None = None, reason: str = "") -> Change:
        """Retire the cached or verified query behind the last answer."""
        notes = _notes(last_asked(session, self._wiring))
        return teaching.reject(notes, teaching.last_answer(notes, session), reason)

    def export(self, folder: str | os.PathLike[str]) -> builtins.list[Path]:
        """Write every note and its history, but no cached answer, beside any that others wrote. Returns the files."""
        own, place = self._of_each(None, lambda own: own.select(NAMED_KINDS, statuses=None)), user_path(folder)
        return write_export(place, with_others(own, earlier_export(place), self._wiring.store.barred()))

    def import_(self, folder: str | os.PathLike[str]) -> LoadReport:
        """Merge an export. For each note the later change wins, so an old export revives nothing."""
        exported, every = read_export(user_path(folder)), self._wiring.each()
        wiring = next((each for each in every if any(note.source == each.source for note in exported)), every[0])
        report = import_notes(exported, _notes(wiring), wiring.optional_database)
        for each in every:
            _notes(each, thoroughly=True)
        sources = {note.source for note in exported} - {""}
        strays = sorted(sources - {each.source for each in every}) if wiring.source and len(sources) > 1 else []
        said = (
            f"The notes about {source} are kept, but no database has that address or source_name." for source in strays
        )
        return replace(report, warnings=[*report.warnings, *said])

    def clear_cache(self) -> int:
        """Drop the model's cached SQL. Returns how many entries went."""
        self._require_editor()
        cached = self._of_each(None, lambda own: own.select(["example"], statuses=["active", "needs_review"]))
        with self._wiring.store.transaction():
            self._wiring.store.delete([note.id for note in cached])
            self._wiring.store.record("cache_cleared", "", {"deleted": len(cached)})
        return len(cached)

    def reset(self) -> None:
        """Erase everything of this tenant's, for every database. It does not ask; the command does."""
        self._wiring.store.clear()
        self._wiring.store.scrub_files()
        for index in self._wiring.indexes():
            index.erase(index.digests())

    def _require_editor(self) -> None:
        self._wiring.caller.require("editor", "change the memory")

    def _relative(self, scope: str | None) -> str | None:
        """Agents give absolute paths, and scopes are matched from the project's root."""
        return scope.removeprefix(f"{self._wiring.root.as_posix()}/") if isinstance(scope, str) else scope

    def _existing(self, files: Collection[str]) -> builtins.list[str]:
        paths = [path_in(self._wiring.root, file) for file in files]
        if missing := [path for path in paths if not self._wiring.digest_of(path)]:
            hint = "Give the paths of text files from the project's root, or leave them out."
            raise RecallError("bad_note", f"The project has no file {missing[0][:200]}.", hint)
        return paths

    def _each(self, database: str | None) -> builtins.list[NoteRepository]:
        return [_notes(each) for each in self._wiring.at(database).each()]

    def _of_each(
        self, database: str | None, select: Callable[[NoteRepository], builtins.list[Note]]
    ) -> builtins.list[Note]:
        return [*{note.id: note for own in self._each(database) for note in select(own)}.values()]


def _require_right(topic: str, scope: str | None, wiring: Wiring, *, is_forgetting: bool = False) -> None:
    """A reader may change their own preferences, and take back their own feedback."""
    if wiring.caller.role != "reader":
        return
    named, own = wiring.notes.named(topic, scope), ("feedback", wiring.caller.name)
    if not named or not all(note.owner or (is_forgetting and (note.kind, note.author) == own) for note in named):
        wiring.caller.require("editor", "change the memory")


def _notes(wiring: Wiring, *, thoroughly: bool = False) -> NoteRepository:
    wiring.catch_up(thoroughly=thoroughly) if _schema(wiring) else wiring.follow_files()
    return wiring.notes


def _schema(wiring: Wiring) -> Schema | None:
    """None while the database is down, which must not keep anyone from reading or correcting the memory."""
    if len(wiring.databases.own) > 1:
        return wiring.database.schema() if wiring.names and not wiring.failure() else None
    try:
        return wiring.optional_database.refresh() if wiring.optional_database else None
    except RecallError as error:
        if error.code not in ("connection_failed", "not_isolated"):
            raise
        return None
