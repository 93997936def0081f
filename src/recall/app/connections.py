"""Databases that are connected on the page. They are listed in the home, and join those that the settings name."""

import json
import re
import threading
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from recall.agent.writers.suggestions import first_questions
from recall.app.configuration import Configuration, checked_setting
from recall.app.databases import Databases
from recall.app.locations import is_postgres
from recall.app.uploads import Uploads
from recall.app.wiring import Wiring
from recall.core.access import Caller
from recall.core.errors import RecallError
from recall.database.guarded import Database
from recall.demo.install import SAMPLES

_SERVER = re.compile(r"(?:jdbc:)?(?!(?:file|sqlite3?|duckdb|chdb|dbt)\b)[\w+]+://", re.IGNORECASE)
_MOST_SHOWN, _MOST_SUGGESTED = 40, 4


@dataclass(frozen=True)
class Candidate:
    """What is to be connected: a URL, or a batch of uploaded files."""

    url: str | None
    upload: str | None
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class ColumnRead:
    name: str
    type: str
    is_masked: bool


@dataclass(frozen=True)
class TableRead:
    name: str
    columns: list[ColumnRead]


@dataclass(frozen=True)
class Reading:
    tables: list[TableRead]
    more_tables: int
    notices: list[str]
    suggestions: list[str]


@dataclass(frozen=True)
class Connection:
    name: str
    address: str
    can_remove: bool


class Connections:
    """It changes the wiring that every later request is made from."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._configured = wiring.configuration
        self.uploads = Uploads(wiring.configuration.home)
        self._file = self.uploads.folder / ".connections.json"
        self._lock = threading.Lock()
        self._own: dict[str, dict[str, Any]] = {}

    def restore(self) -> None:
        """One that can no longer be opened is left out, and stays on the list."""
        for name, own in self._saved().items():
            try:
                if name not in self._own:
                    self._use(self._own | {name: own})
            except RecallError as error:
                self._wiring.operator.warn(f"{name}, which was connected on the page, is left out. {error}")

    def all(self) -> list[Connection]:
        every = [each for each in self._wiring.each() if each.source]
        return [Connection(each.name, each.source, each.name in self._own) for each in every]

    def test(self, candidate: Candidate, caller: Caller) -> Reading:
        """Opens it and looks at it, and keeps nothing."""
        db = self.uploads.of_batch(candidate.upload) if candidate.upload else _allowed(candidate.url, caller)
        own = checked_setting("databases", {"new": {**candidate.settings, "db": db}})["new"]
        settings = replace(self._configured.settings, db=own["db"], databases={"": own}, source_name=None)
        with closing(Databases(replace(self._configured, settings=settings))) as databases:
            attached = databases.of("", "")
            assert attached is not None
            return _reading(attached.database)

    def connect(self, name: str, candidate: Candidate, caller: Caller) -> None:
        with self._lock:
            if name.lower() in map(str.lower, (*self._named(), *self._own)):
                raise RecallError("bad_settings", f"There is already a database called {name}.", "Choose another name.")
            checked_setting("databases", dict.fromkeys((*self._named(), *self._own, name), "demo"))
            self.test(candidate, caller)
            own = {**candidate.settings, "db": candidate.url}
            # Newer files under an old name must not show what the old ones hid.
            if earlier := self._wiring.store.mark(_masks_of(name)).get("columns"):
                own["mask_columns"] = sorted({*earlier, *checked_setting("mask_columns", own.get("mask_columns", ()))})
            if candidate.upload:
                self.uploads.keep(candidate.upload, name)
                # Its notes stay with the name, so that newer files can take the place of these.
                own["source_name"] = f"uploads/{name}"
            self._use(self._own | {name: own})
            self._save(self._saved() | {name: own})
        self._wiring.at(name).failure()  # So that its suggestions are ready.
        self._wiring.store.seen_by(caller).record("database_connected", name, {})

    def remove(self, name: str, caller: Caller) -> None:
        """Its uploaded files go too. Its notes, chats and masks stay, for when it is connected again."""
        with self._lock:
            if name not in self._own:
                hint = "Take it out of the server's settings."
                raise RecallError("unknown_database", f"{name[:64]} was not connected on the page.", hint)
            masks = checked_setting("mask_columns", self._own[name].get("mask_columns", ()))
            self._wiring.store.set_mark(_masks_of(name), {"columns": masks})
            self._use({other: own for other, own in self._own.items() if other != name})
            self._save({other: own for other, own in self._saved().items() if other != name})
            self.uploads.discard(name)
        self._wiring.store.seen_by(caller).record("database_removed", name, {})

    def _named(self) -> Mapping[str, Mapping[str, Any]]:
        """Those of the settings. A single one needs a name once it has company."""
        settings = self._configured.settings
        name = str(settings.db) if settings.db in SAMPLES else "main"
        return settings.databases or ({name: {"db": settings.db}} if settings.db else {})

    def _use(self, own: dict[str, dict[str, Any]]) -> None:
        self._wiring.reconnect(self._with(own) if own else self._configured)
        self._own = own

    def _with(self, own: Mapping[str, Mapping[str, Any]]) -> Configuration:
        """One without a `db` was uploaded."""
        added = {name: {**each, "db": each["db"] or self.uploads.of_database(name)} for name, each in own.items()}
        if taken := added.keys() & self._named().keys():
            raise RecallError("bad_settings", f"The settings name a database {taken.pop()} too.", "Rename that one.")
        ordered = {**self._named(), **checked_setting("databases", added)}
        return replace(self._configured, settings=replace(self._configured.settings, db=None, databases=ordered))

    def _saved(self) -> dict[str, dict[str, Any]]:
        try:
            return dict(json.loads(self._file.read_bytes())) if self._file.exists() else {}
        except (OSError, ValueError, TypeError) as error:
            hint = "Mend it, or delete it and connect the databases again."
            raise RecallError("bad_file", f"{self._file} cannot be read.", hint) from error

    def _save(self, saved: Mapping[str, Any]) -> None:
        """It may hold passwords, so only its owner can read it, and git passes over its folder."""
        try:
            self.uploads.make_folder()
            (draft := self._file.with_suffix(".draft")).touch(mode=0o600)
            draft.write_text(json.dumps(saved, indent=2))
            draft.replace(self._file)
        except OSError as error:
            message = f"The change holds only until the server stops, as {self._file} cannot be written."
            raise RecallError("bad_file", message, "Check that the server's disk has room.") from error


def _masks_of(name: str) -> str:
    return f"masks of {name.lower()}"


def _allowed(url: str | None, caller: Caller) -> str:
    """Whoever has no key is at the server's own machine, and may name its files."""
    db: str = checked_setting("db", url)
    if caller.person and not (db in SAMPLES or is_postgres(db) or _SERVER.match(db)):
        hint = "Upload the file, or give a URL such as postgresql://user@host/database."
        raise RecallError("forbidden", "A key may not open a path on the server.", hint)
    return db


def _reading(database: Database) -> Reading:
    schema = database.shown_schema()
    tables = [
        TableRead(
            table.sql_name,
            [ColumnRead(each.name, each.type, each.name in database.masked_columns(table)) for each in table.columns],
        )
        for table in database.schema().tables[:_MOST_SHOWN]
    ]
    notices = dict.fromkeys([*schema.warnings, *(notice for table in schema.tables for notice in table.notices)])
    suggestions = list(first_questions(database))[:_MOST_SUGGESTED]
    return Reading(tables, len(schema.tables) - len(tables), list(notices), suggestions)
