"""The files that notes are kept in step with: the team folder, and the instruction files once they have been loaded.

A hook calls this before every edit. Unless a file has changed, it only compares sizes and times, and imports little.
"""

import hashlib
import os
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recall.app.configuration import Configuration
from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, Note
from recall.core.paths import user_path
from recall.memory.repository import NoteRepository
from recall.stores.store import SqlStore

if TYPE_CHECKING:
    from recall.curation.team_folder import TeamFolder
    from recall.repo.instructions.following import Followed

MAX_TEAM_FILES = 20_000
_SUFFIXES = (".yaml", ".yml")
_TEAM, _INSTRUCTIONS = "team folder", "instruction files"


class ProjectFiles:
    def __init__(self, configuration: Configuration, store: SqlStore) -> None:
        self._root = (configuration.root or configuration.here).resolve()
        self._store, self._notes = store, NoteRepository(store, None, None)
        self._thread = threading.local()
        self.team_folder = None if store.caller.tenant else _team_folder(configuration, self._root)
        """From the project's root."""
        if self.team_folder:
            store.backing.listeners.append(self._note_changed)

    def follow(self, asking: SqlStore | None = None) -> list[str]:
        """Catches up with whatever has changed. Returns a sentence for each of the team's files that cannot be read.

        `asking` is the store as the request sees it.
        """
        asking = asking or self._store
        if asking.is_in_transaction or asking.caller.tenant or not (self.team_folder or asking.mark(_INSTRUCTIONS)):
            return []
        problems, mark = self._follow_team() if self.team_folder else [], self._store.mark(_INSTRUCTIONS)
        # With a team folder, a fresh clone must need no command.
        if mark.get("paths") or self.team_folder:
            paths, commit = mark.get("paths", []), _stamp(self._stats([".git/logs/HEAD"]))
            if commit != mark.get("commit") or _stamp(self._stats(paths)) != mark.get("stamp"):
                self._follow_instructions(mark, commit)
        return problems

    def load(self, instruction_files: Collection[str]) -> "Followed":
        """They are followed from now on."""
        if self.team_folder:
            self._follow_team()
        return self.read_instructions(instruction_files)

    def read_instructions(self, found: Collection[str] = ()) -> "Followed":
        """Those that were read before, and these."""
        from recall.repo.instructions.following import Followed, follow_instructions

        mark = self._store.mark(_INSTRUCTIONS)
        if not (paths := sorted({*mark.get("paths", ()), *found}, key=_precedence)):
            return Followed()
        stats = self._stats(paths)
        with self._following(), self._store.transaction():
            followed = follow_instructions(self._notes, self._root, list(stats))
            self._store.set_mark(_INSTRUCTIONS, mark | {"paths": paths, "stamp": _stamp(stats)})
        return followed

    def _follow_instructions(self, mark: Mapping[str, Any], commit: str) -> None:
        from recall.repo.indexing.git import known_files
        from recall.repo.instructions.rules import is_rule_file

        paths = {*mark.get("paths", ()), *filter(is_rule_file, known_files(self._root))}
        if (stamp := _stamp(self._stats(paths))) != mark.get("stamp"):
            self.read_instructions(paths)
        self._store.set_mark(_INSTRUCTIONS, {"paths": sorted(paths), "stamp": stamp, "commit": commit})

    def _follow_team(self) -> list[str]:
        if (mark := self._store.mark(_TEAM)).get("stamp") == _stamp(self._team_files()):
            return list(mark["problems"])
        with self._following(), self._store.transaction():
            team, ids = self._team()
            filed = set(ids.values())
            ids = team.write([note for note in self._notes.select(ADVICE_KINDS, None) if note.id not in filed], ids)
            stamp = _stamp(files := self._team_files())
            ids, problems = team.read(files, ids)
            self._store.set_mark(_TEAM, {"folder": str(team.folder), "ids": ids, "stamp": stamp, "problems": problems})
            # What a teammate has corrected may still stand in an instruction file.
            self._store.set_mark(_INSTRUCTIONS, self._store.mark(_INSTRUCTIONS) | {"stamp": ""})
        return problems

    def erase(self, notes: Sequence[Note]) -> None:
        """The files of notes that have been purged."""
        purged = {note.id for note in notes} - {note.id for note in self._store.get([note.id for note in notes])}
        for name, note_id in self._store.mark(_TEAM).get("ids", {}).items():
            if self.team_folder and note_id in purged:
                (self._root / self.team_folder / name).unlink(missing_ok=True)

    def is_team_file(self, path: str) -> bool:
        return self.team_folder is not None and Path(path).parent == self.team_folder and path.endswith(_SUFFIXES)

    def _note_changed(self, note: Note, _: bool) -> None:
        if note.kind in ADVICE_KINDS and not getattr(self._thread, "is_following", False):
            with self._store.transaction():
                team, ids = self._team()
                # Read again, since a tenant's note is not ours to see.
                ids = team.write(self._store.get([note.id]), ids)
                self._store.set_mark(_TEAM, {"folder": str(team.folder), "ids": ids})

    @contextmanager
    def _following(self) -> Iterator[None]:
        """What changes meanwhile came from files. Every clone works it out for itself, so it is not written back."""
        self._thread.is_following = True
        try:
            yield
        finally:
            self._thread.is_following = False

    def _team(self) -> tuple["TeamFolder", dict[str, str]]:
        from recall.curation.team_folder import TeamFolder
        from recall.repo.indexing.ingest import digest_in

        assert self.team_folder is not None
        mark = self._store.mark(_TEAM)
        team = TeamFolder(self._notes, self._root, self.team_folder, lambda path: digest_in(self._root, path))
        return team, mark["ids"] if mark.get("folder") == str(self.team_folder) else {}

    def _team_files(self) -> dict[str, os.stat_result]:
        assert self.team_folder is not None
        if not (folder := self._root / self.team_folder).is_dir():
            return {}
        with os.scandir(folder) as entries:
            files = [e for e in entries if e.name.endswith(_SUFFIXES) and e.is_file(follow_symlinks=False)]
        if len(files) > MAX_TEAM_FILES:
            hint = "Delete those that say `retired: true`."
            raise RecallError("bad_file", f"{folder} holds more than {MAX_TEAM_FILES:,} notes.", hint)
        return {file.name: file.stat() for file in files}

    def _stats(self, paths: Collection[str]) -> dict[str, os.stat_result]:
        files = ((path, self._root / path) for path in paths)
        return {path: file.stat() for path, file in files if file.is_file() and file.resolve() == file}


def _team_folder(configuration: Configuration, root: Path) -> Path | None:
    if not (setting := configuration.settings.team_folder):
        return None
    if configuration.settings.store:
        hint = "A PostgreSQL store is already shared, and has no branches. Leave out one of the two."
        raise RecallError("bad_settings", "Both team_folder and store are set.", hint)
    folder = (root / user_path(setting)).resolve()
    if root not in folder.parents or folder.is_file() or folder == configuration.home.resolve():
        hint = 'Name a folder of its own that git tracks, as in team_folder = "team-notes".'
        raise RecallError("bad_settings", f"The team_folder, {setting[:200]}, is not a folder of the project.", hint)
    return folder.relative_to(root)


def _stamp(files: Mapping[str, os.stat_result]) -> str:
    seen = sorted((name, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size) for name, stat in files.items())
    return hashlib.sha256(repr(seen).encode(errors="replace")).hexdigest()


def _precedence(path: str) -> tuple[int, str]:
    """A rule that stands in several files is credited to the first."""
    return path.count("/"), path
