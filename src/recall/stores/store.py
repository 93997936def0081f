"""The store, on either engine. Each caller has a view of their own, whose SQL cannot reach another's rows."""

import json
from collections.abc import Mapping
from typing import Any

from recall.core.access import Caller
from recall.stores.conversations import StoredConversations
from recall.stores.dashboards import StoredDashboards
from recall.stores.engine import EVERY_TENANT
from recall.stores.keys import StoredKeys
from recall.stores.notes import StoredNotes

_MARKS = "marks"
_ABOUT_KEYS = ("key_created", "key_revoked")


class SqlStore(StoredNotes, StoredConversations, StoredDashboards, StoredKeys):
    def seen_by(self, caller: Caller) -> "SqlStore":
        view = SqlStore(self.backing, caller, self.pinned)
        if self.is_in_transaction and caller.tenant != self.caller.tenant:
            with view.transaction():
                pass  # That tenant's writers now wait too, so that nothing it reads changes meanwhile.
        return view

    def for_a_request(self) -> "SqlStore":
        """It asks once whether other processes have changed the notes. It always sees this one's changes."""
        return self if self.pinned is not None else SqlStore(self.backing, self.caller, {})

    def people(self) -> list[tuple[str, str]]:
        owned = " UNION ".join(f"SELECT tenant, owner FROM {table}" for table in ("notes", "answers", "sessions"))
        rows = self.engine.execute(f"{owned} UNION SELECT tenant, '' FROM audit")
        return [(tenant, person) for tenant, person in rows if tenant != EVERY_TENANT]

    def mark(self, name: str) -> dict[str, Any]:
        reading = "SELECT body FROM marks WHERE tenant = :tenant AND name = :name"
        rows = self.derived((reading, name), [_MARKS], lambda: self._execute(reading, name=name))
        return dict(json.loads(rows[0][0])) if rows else {}

    def set_mark(self, name: str, value: Mapping[str, Any]) -> None:
        setting = (
            "INSERT INTO marks VALUES (:tenant, :name, :body) ON CONFLICT (tenant, name) DO UPDATE SET body = :body"
        )
        with self.transaction():
            self._execute(setting, name=name, body=json.dumps(value))
            self._revise([_MARKS], shared=False)

    def clear(self) -> None:
        """Everything of the tenant's, but its keys and the bare audit log."""
        self.caller.require("admin", "erase the memory")
        with self.transaction():
            for table in ("notes", "barred", "usage", "answers", "sessions", "dashboards", "marks"):
                self._execute(f"DELETE FROM {table} WHERE tenant = :tenant")
            if self.caller.is_operator:
                self._execute(f"DELETE FROM notes WHERE tenant = '{EVERY_TENANT}'")
                self._revise(self._stamps(), shared=True)
            self._revise(self._stamps(), shared=False)
            self._execute(
                "UPDATE audit SET detail = '{}' WHERE tenant = :tenant AND action NOT IN :kept", kept=_ABOUT_KEYS
            )
            self.record("memory_reset", "", {})

    def erase_person(self) -> None:
        """The caller's preferences and conversations."""
        with self.transaction():
            for table in ("notes", "answers", "sessions"):
                self._execute(f"DELETE FROM {table} WHERE tenant = :tenant AND owner = :person AND owner <> ''")
            self._revise(self._stamps(), shared=False)

    def scrub_files(self) -> None:
        self.engine.scrub()

    def close(self) -> None:
        self.engine.close()
