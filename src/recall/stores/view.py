"""The store's database as one caller sees it."""

import json
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from recall.core.access import AuditEntry, Caller
from recall.core.notes import Note
from recall.core.records import now
from recall.stores.engine import Engine, Owner


class _Uncommitted(threading.local):
    notes: list[tuple[Note, bool]] | None = None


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


class View:
    """Every statement is given the caller's `:tenant` and `:person`."""

    def __init__(self, backing: Backing, caller: Caller) -> None:
        self.backing = backing
        self.caller = caller
        self.engine = backing.engine

    @property
    def is_in_transaction(self) -> bool:
        return self.backing.uncommitted.notes is not None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        uncommitted = self.backing.uncommitted
        if uncommitted.notes is not None:
            yield
            return
        changed: list[tuple[Note, bool]] = []
        uncommitted.notes = changed
        try:
            with self.engine.transaction():
                yield
        finally:
            uncommitted.notes = None
        for listener in self.backing.listeners:
            for note, is_new in changed:
                listener(note, is_new)

    def record(self, action: str, subject: str, detail: Mapping[str, Any]) -> None:
        self.engine.write(
            """INSERT INTO audit (at, who, tenant, action, subject, detail)
               VALUES (:at, :who, :tenant, :action, :subject, :detail)""",
            at=now().isoformat(),
            who=self.caller.name,
            tenant=self.caller.tenant,
            action=action,
            subject=subject,
            detail=json.dumps(detail, ensure_ascii=False),
        )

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
