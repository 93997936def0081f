"""The store's database as one caller sees it."""

import json
import threading
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from recall.core.access import AuditEntry, Caller
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.records import now
from recall.stores.engine import BRIEF_PATIENCE, PATIENCE, Engine, Owner

Pinned = dict[object, Mapping[str, str]]
"""The stamps that one request has read."""
_MOST_UNRECORDED = 100_000
_RECORDING = """INSERT INTO audit (at, who, tenant, action, subject, detail)
    VALUES (:at, :who, :tenant, :action, :subject, :detail)"""


class _Uncommitted(threading.local):
    notes: list[tuple[Note, bool]] | None = None
    has_revised = False


@dataclass
class Embedded:
    """How far one owner's notes are known to have vectors."""

    last_seq: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class Backing:
    """What all callers' views have in common."""

    engine: Engine
    listeners: list[Callable[[Note, bool], None]] = field(default_factory=list)
    """Each hears of a note that has a new status, and whether the note itself is new, once that is committed."""
    uncommitted: _Uncommitted = field(default_factory=_Uncommitted)
    embedded: dict[tuple[str, Owner], Embedded] = field(default_factory=dict)
    derived: dict[Hashable, tuple[object, object]] = field(default_factory=dict)
    by_id: dict[tuple[str, str, str], tuple[str | None, int, Note]] = field(default_factory=dict)
    """By tenant, person and id: the stamp of the note's kind when it was read, its seq, and the note."""
    commits: list[object] = field(default_factory=lambda: [object()])
    """Its one item is replaced whenever this process has changed a note."""
    unrecorded: deque[dict[str, str]] = field(default_factory=lambda: deque(maxlen=_MOST_UNRECORDED))
    """Entries for the audit log that could not be written yet."""


class View:
    """Every statement is given the caller's `:tenant` and `:person`."""

    def __init__(self, backing: Backing, caller: Caller, pinned: Pinned | None = None) -> None:
        self.backing = backing
        self.pinned = pinned
        self.caller = caller
        self.engine = backing.engine

    @property
    def is_in_transaction(self) -> bool:
        return self.backing.uncommitted.notes is not None

    @contextmanager
    def transaction(self, *, is_incidental: bool = False) -> Iterator[None]:
        uncommitted = self.backing.uncommitted
        locked = self.engine.transaction(self.caller.tenant, BRIEF_PATIENCE if is_incidental else PATIENCE)
        if uncommitted.notes is not None:
            with locked:
                yield
            return
        changed: list[tuple[Note, bool]] = []
        uncommitted.notes, uncommitted.has_revised = changed, False
        try:
            with locked:
                yield
        finally:
            uncommitted.notes = None
            if uncommitted.has_revised:
                self.backing.commits[0] = object()
        for listener in self.backing.listeners:
            for note, is_new in changed:
                listener(note, is_new)

    def record(self, action: str, subject: str, detail: Mapping[str, Any]) -> None:
        """Outside a transaction, an entry that cannot be written waits, and goes in with a later one."""
        entry = {"at": now().isoformat(), "who": self.caller.name, "tenant": self.caller.tenant, "action": action}
        entry |= {"subject": subject, "detail": json.dumps(detail, ensure_ascii=False)}
        if self.is_in_transaction:
            self.engine.write(_RECORDING, **entry)
        else:
            self.backing.unrecorded.append(entry)
            self.record_waiting()

    def record_waiting(self) -> None:
        waiting = self.backing.unrecorded
        while True:
            try:
                entry = waiting.popleft()
            except IndexError:
                return
            try:
                self.engine.write(_RECORDING, **entry)
            except RecallError:
                waiting.appendleft(entry)
                raise

    def audit(self, limit: int, *, before: int | None = None, who: str | None = None) -> list[AuditEntry]:
        rows = self._execute(
            """SELECT seq, at, who, tenant, action, subject, detail FROM audit
               WHERE :tenant IN ('', tenant) AND (seq < :before OR :before IS NULL) AND (who = :who OR :who IS NULL)
               ORDER BY seq DESC LIMIT :limit""",
            before=before,
            who=who,
            limit=limit,
        )
        return _entries(rows)

    def audit_since(self, start: datetime, actions: Collection[str], limit: int) -> list[AuditEntry]:
        """The latest first."""
        rows = self._execute(
            """SELECT seq, at, who, tenant, action, subject, detail FROM audit
               WHERE :tenant IN ('', tenant) AND at >= :start AND action IN :actions ORDER BY seq DESC LIMIT :limit""",
            start=start.isoformat(),
            actions=actions,
            limit=limit,
        )
        return _entries(rows)

    def _execute(self, statement: str, /, **parameters: object) -> list[Any]:
        return self.engine.execute(statement, **parameters, tenant=self.caller.tenant, person=self.caller.person)


def _entries(rows: list[Any]) -> list[AuditEntry]:
    return [
        AuditEntry(seq, datetime.fromisoformat(at), by, tenant, action, subject, json.loads(detail))
        for seq, at, by, tenant, action, subject, detail in rows
    ]
