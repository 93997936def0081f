"""Who is calling, what they may do, and the record of what they did."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.records import now

Role = Literal["reader", "editor", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""
ITSELF = "(Recall)"
"""The name under which Recall makes changes that nobody asked for."""
NAME_RULE = "up to 64 letters, digits, spaces and . _ @ + -"


def is_name(text: object) -> bool:
    """Of a key or a tenant."""
    return isinstance(text, str) and re.fullmatch(r"\w(?:[\w .@+-]{0,62}[\w.])?", text) is not None


@dataclass(frozen=True)
class Caller:
    """The default is whoever started Recall, who can reach the store itself."""

    name: str = ""
    role: Role = "admin"
    tenant: str = ""
    person: str = ""
    """Whose preferences and conversations these are. Empty without a key."""

    @property
    def is_operator(self) -> bool:
        """A tenant's admin has no say over other tenants."""
        return self.role == "admin" and not self.tenant

    def may_change(self, note: Note) -> bool:
        if note.shared:
            return self.is_operator
        if note.owner:
            return note.owner == self.person
        return self.role != "reader" or note.authority == "learned"  # Recall learns from anyone's questions.

    def require(self, role: Role, action: str) -> None:
        if ROLES.index(self.role) < ROLES.index(role):
            hint = f"Ask an admin for a key with the role {role}."
            raise RecallError("forbidden", f"The role {self.role} may not {action}.", hint)

    def require_no_tenant(self, action: str) -> None:
        if self.tenant:
            raise RecallError("forbidden", f"A tenant's key may not {action}.", "Use a key that has no tenant.")

    def require_operator(self, action: str) -> None:
        self.require("admin", action)
        self.require_no_tenant(action)

    def require_right_to(self, note: Note) -> None:
        if self.may_change(note):
            return
        if note.shared:
            hint = "Only an admin with no tenant may change it. An editor may correct it for their own tenant."
            raise RecallError("forbidden", f'"{note.topic}" is shared with all tenants.', hint)
        raise RecallError("forbidden", f'You may not change "{note.topic}".', "Ask an editor.")


@dataclass(frozen=True)
class Key:
    """What is known of a key. The key itself is stored nowhere."""

    name: str
    role: Role
    tenant: str
    created_at: datetime = field(default_factory=now)
    revoked_at: datetime | None = None

    @property
    def caller(self) -> Caller:
        return Caller(self.name, self.role, self.tenant, person=self.name)


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: datetime
    who: str
    tenant: str
    action: str
    subject: str
    """A note's id, a key's name, or a request's id."""
    detail: Mapping[str, Any]
