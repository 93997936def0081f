"""Keeps the memory in step with the team folder, whose files are the truth: git may change them at any time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from recall.core.checks import table_checks
from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, BY_BRANCH, BY_FILE, BY_RIVAL, BY_UNDO, OPEN, Note, topic_key
from recall.importers.team_files import TeamFile, name_for, read_team_file, short_hash, team_text, with_retired
from recall.importers.text import bad_file, read_text
from recall.memory.cascade import hold_dependents
from recall.memory.conflicts import end_disputes
from recall.memory.lifecycle import add, take_back
from recall.memory.repository import NoteRepository, digest
from recall.repo.standing import is_in_force
from recall.repo.ties import Digests, tie_to_files

Ids = dict[str, str]
"""Each note's id, by the name of its file."""


@dataclass(frozen=True)
class TeamFolder:
    notes: NoteRepository
    root: Path
    folder: Path
    """From the root."""
    digest_of: Digests

    def write(self, changed: Sequence[Note], ids: Ids) -> Ids:
        """Bring the files of these notes up to date. Raises `bad_file`."""
        ids, names = dict(ids), {note_id: name for name, note_id in ids.items()}
        try:
            for note in changed:
                if (name := names.get(note.id)) and not _follows_a_file(self.notes, note):
                    self._update(self.root / self.folder / name, note)
                elif not name and self._needs_a_file(note):
                    # An instruction file may have changed it since a version of it was last written.
                    for old in (old for old in self.notes.lineage([note], forwards=False) if old.id in names):
                        self._update(self.root / self.folder / names[old.id], old)
                    names[note.id] = name = name_for(note)
                    self._create(self.root / self.folder / name, team_text(note, names.get(note.supersedes or "", "")))
                    ids[name] = note.id
        except OSError as error:
            hint = "The change holds in this checkout alone. Make the folder writable."
            raise bad_file(self.folder, None, f"it could not be written: {error.strerror}", hint) from error
        return ids

    def read(self, names: Collection[str], known: Ids) -> tuple[Ids, list[str]]:
        """Call it inside a transaction. Also returns a sentence for each file that could not be read."""
        files, problems, barred = {}, {}, self.notes.store.barred()
        for name in sorted(names):
            try:
                if (
                    digest((found := read_team_file(self.root / self.folder / name, self.folder / name)).note)
                    not in barred
                ):
                    files[name] = found
            except RecallError as error:
                problems[name] = f"{error.message} {error.hint} The other notes still hold."
        self._withdraw([note_id for name, note_id in known.items() if name not in names])
        notes = {name: self._stored(file.note) for name, file in files.items()}
        _Team(self.notes, files, notes).apply(known)
        ids = {name: known[name] for name in problems if name in known} | {name: n.id for name, n in notes.items()}
        return ids, list(problems.values())

    def _needs_a_file(self, note: Note) -> bool:
        if note.kind not in ADVICE_KINDS or note.owner or (note.definition and note.definition.dbt):
            return False
        if note.authority == "stated":
            return is_in_force(note)
        # A rule of an instruction file travels in that file. Only the news that a person retired it does not.
        successors = self.notes.store.get([note.superseded_by or ""])
        is_retired = (note.status, note.held_by) == ("forgotten", "") or any(
            n.authority == "stated" for n in successors
        )
        return note.kind == "convention" and bool(note.file) and is_retired

    def _create(self, file: Path, text: str) -> None:
        if not file.exists() and not file.is_symlink():
            file.parent.mkdir(parents=True, exist_ok=True)
            _save(file, text)

    def _update(self, file: Path, note: Note) -> None:
        if note.held_by in (BY_UNDO, BY_BRANCH) or (note.authority == "curated" and note.status in OPEN):
            file.unlink(missing_ok=True)
        elif not file.exists():
            self._create(file, with_retired(team_text(note, ""), is_retired=note.status not in OPEN))
        elif (
            text := with_retired(before := read_text(file), is_retired=note.status not in OPEN)
        ).strip() != before.strip():
            _save(file, text)

    def _withdraw(self, ids: Collection[str]) -> None:
        """Their files have gone, as on a change of branch."""
        for note_id in (note.id for note in reversed(self.notes.store.get(ids))):
            (note,) = self.notes.store.get([note_id])
            reason = f"It is not in {self.folder.as_posix()} on this branch."
            if note.authority == "curated":
                if note.status not in OPEN and all(other.status != "active" for other in self.notes.versions(note)):
                    self.notes.store.put(note.moved_to("active"))
            elif note.status not in OPEN or note.held_by == BY_RIVAL:
                self.notes.store.put(note.moved_to("forgotten", reason, by=BY_BRANCH))
            else:
                # Whether the team's earlier version holds is for its own file to say.
                filed = [old.id for old in self.notes.store.get([note.supersedes or ""]) if old.authority == "curated"]
                with suppress(RecallError):  # The topic of that one has been taken since.
                    take_back(self.notes, replace(note, supersedes=next(iter(filed), None)), reason, BY_BRANCH)

    def _stored(self, note: Note) -> Note:
        """The note that a file stands for. A stored note never changes, so a file that was edited is a new one."""
        said = (note.key, note.kind, note.scope, note.content, note.reason)
        if note.authority == "curated":
            filed = (n for n in reversed(self.notes.select(["convention"], None)) if n.file == note.file)
            return next((n for n in filed if topic_key(n.text) == topic_key(note.text) and not n.author), note)
        for note_id in (note.id, short_hash(f"{note.id} {said}")):
            if not (found := self.notes.store.get([note_id])):
                return tie_to_files(replace(note, id=note_id), self.digest_of)
            if (found[0].key, found[0].kind, found[0].scope, found[0].content, found[0].reason) == said:
                break
        return found[0]


@dataclass(frozen=True)
class _Team:
    memory: NoteRepository
    files: Mapping[str, TeamFile]
    notes: Mapping[str, Note]
    """By the name of each one's file. Some are not stored yet."""

    def apply(self, known: Ids) -> None:
        by_age = sorted(self.files, key=lambda name: (self.notes[name].created_at, name))
        successors = {old: name for name in by_age for old in self.files[name].replaces}
        replaced = {old for file in self.files.values() if not file.is_retired for old in file.replaces}
        live = [name for name in by_age if not self.files[name].is_retired and name not in replaced]
        was_open = {note.id: note for note in self.memory.select(ADVICE_KINDS, OPEN)}
        retiring = {self.notes[n].id: self.notes.get(successors.get(n, "")) for n in {*by_age} - {*live}}
        live = [name for name in live if not _follows_a_file(self.memory, self.notes[name])]
        retiring |= {known[n]: self.notes[n] for n in by_age if known.get(n, self.notes[n].id) != self.notes[n].id}
        leaders = self._leaders(live)
        for name in live:  # A rule from a knowledge file gives way to a person's.
            others = (other for other in self.memory.versions(leaders[name]) if other.status == "active")
            retiring |= {o.id: leaders[name] for o in others if all(o.id != self.notes[n].id for n in live)}

        for name in by_age:
            if not self.memory.store.get([(note := self.notes[name]).id]):
                before = (self.notes[old].id for old in self.files[name].replaces if old in self.notes)
                earlier = known.get(name) or next(before, None)
                earlier = earlier or next((old for old, new in retiring.items() if new and new.id == note.id), None)
                add(self.memory, replace(note, supersedes=earlier).moved_to("forgotten", by=BY_BRANCH))
        for note in self.memory.store.get(retiring):
            if note.status in OPEN or note.held_by == BY_BRANCH:
                new = retiring[note.id]
                self.memory.store.put(
                    note.moved_to("superseded", successor=new.id) if new else note.moved_to("forgotten")
                )
        for name in sorted(live, key=lambda name: self.notes[name].id == leaders[name].id):
            self._put_in_use(self.notes[name].id, leaders[name], is_new=self.notes[name].id not in was_open)
        self._carry_through(was_open, retiring)

    def _leaders(self, live: Sequence[str]) -> dict[str, Note]:
        """Of files on one topic, or that correct the same note, the newest leads. `live` has the oldest first."""
        rivals: dict[object, list[str]] = defaultdict(list)
        for name in live:
            note = self.notes[name]
            for subject in ((note.key, note.scope, note.source), *((old, note.scope) for old in self._ancestors(name))):
                rivals[subject].append(name)
        latest = {name: names[-1] for names in sorted(rivals.values(), key=len) for name in names}
        return {name: self.notes[latest[name]] for name in live}

    def _ancestors(self, name: str) -> Iterator[str]:
        waiting, seen = [name], {name}
        while waiting:
            for old in {*(file.replaces if (file := self.files.get(waiting.pop())) else ())} - seen:
                seen.add(old)
                waiting.append(old)
                yield old

    def _put_in_use(self, note_id: str, leader: Note, *, is_new: bool) -> None:
        (note,) = self.memory.store.get([note_id])
        if note.id == leader.id:
            if is_new or note.held_by == BY_RIVAL:
                self.memory.store.put(replace(note.moved_to("active"), disputed_by=()))
        elif note.content == leader.content:
            self.memory.store.put(note.moved_to("superseded", successor=leader.id))
        elif note.disputed_by != (leader.id,):
            reason = f"{note.author or 'Someone'} and {leader.author or 'someone'} wrote different notes on this."
            self.memory.store.put(replace(note.moved_to("needs_review", reason, by=BY_RIVAL), disputed_by=(leader.id,)))

    def _carry_through(self, was_open: Mapping[str, Note], retiring: Mapping[str, Note | None]) -> None:
        own = {note.id for note in self.notes.values()}
        for old, new in ((was_open[old], new) for old, new in retiring.items() if old in was_open):
            end_disputes(self.memory, old)
            hold_dependents(self.memory, old, new, "was changed by the team", spare=own)
        for note in self.memory.store.get(own - was_open.keys()):
            if note.status == "active" and table_checks(note.check):
                hold_dependents(self.memory, None, note, "is new", spare=own)


def _follows_a_file(notes: NoteRepository, note: Note) -> bool:
    """Whether an edit of an instruction file has replaced it or taken it away, as it will in every clone."""
    return note.held_by == BY_FILE or any(
        new.authority == "curated" for new in notes.store.get([note.superseded_by or ""])
    )


def _save(file: Path, text: str) -> None:
    """In one step, since another process may be reading the folder."""
    (partial := file.with_suffix(".partial")).unlink(missing_ok=True)
    partial.write_text(text, encoding="utf-8", newline="\n")
    partial.replace(file)
