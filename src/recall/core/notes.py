"""Everything that Recall remembers is a note."""

import secrets
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from recall.core.words import terms

Kind = Literal[
    "rule", "metric", "preference", "convention", "decision", "bug", "table", "quirk", "document",
    "query", "learning", "example",
]  # fmt: skip
Authority = Literal["stated", "curated", "learned"]
NoteStatus = Literal["active", "needs_review", "superseded", "forgotten"]

ACTIVE: tuple[NoteStatus, ...] = ("active",)
LEARNING_KINDS: tuple[Kind, ...] = ("learning", "preference")

_MEANINGFUL_SIGNS = frozenset("<>=+#%$€£")


def topic_key(topic: str) -> str:
    """What is left of a topic without case, spacing and punctuation. Signs that change its meaning stay."""
    text = unicodedata.normalize("NFKC", topic).casefold()
    kept = []
    for index, character in enumerate(text):
        before, after = text[max(index - 1, 0) : index], text[index + 1 : index + 2]
        in_number = after.isdigit() and (before.isdigit() or (character in "-." and not before.isalnum()))
        is_sign = character in _MEANINGFUL_SIGNS or (character == "!" and after == "=")
        if unicodedata.category(character)[0] in "LNM" or is_sign or in_number:
            kept.append(character)
    return "".join(kept)


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(frozen=True, order=True)
class Dependency:
    """A table, or one of its columns, that a note is only true with."""

    table: str
    column: str = ""
    type: str = ""


@dataclass(frozen=True, kw_only=True)
class Note:
    id: str = field(default_factory=new_id)
    kind: Kind
    topic: str
    text: str
    scope: str | None = None
    sql: str | None = None
    check: Mapping[str, str] | None = None
    reason: str = ""
    authority: Authority = "stated"
    status: NoteStatus = "active"
    status_reason: str = ""
    version: int = 1
    supersedes: str | None = None
    author: str = ""
    created_at: datetime = field(default_factory=now)
    source: str = ""
    """The database that it is about. Empty when it holds for the whole project."""
    file: str = ""
    """The knowledge file that it came from."""
    depends_on: tuple[Dependency, ...] = ()
    cites: tuple[str, ...] = ()
    """Ids of the notes that it was built on."""
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> str:
        return topic_key(self.topic)

    @property
    def tables(self) -> frozenset[str]:
        return frozenset(dependency.table for dependency in self.depends_on)

    @property
    def gist(self) -> str:
        """The words that it is found by."""
        return self.text if topic_key(self.text).startswith(self.key) else f"{self.topic}: {self.text}"

    @property
    def terms(self) -> frozenset[str]:
        return terms(f"{self.topic} {self.text} {self.reason}")

    @property
    def content(self) -> tuple[str, str | None, Mapping[str, str] | None]:
        """What it says. Two notes with equal content give the same advice."""
        return self.text, self.sql, self.check


@dataclass(frozen=True)
class Hit:
    note: Note
    score: float


@dataclass(frozen=True, kw_only=True)
class PastAnswer:
    """A question that was answered, without its rows."""

    question: str
    sql: str
    origin: str
    source: str
    session: str = ""
    follow_up: bool = False
    cites: tuple[str, ...] = ()
    asked_at: datetime = field(default_factory=now)
