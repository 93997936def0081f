"""Everything that Recall remembers is a note."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import Literal, TypeVar

from recall.core import payloads
from recall.core.checks import Check, Checks, each_check
from recall.core.metrics import Definition
from recall.core.payloads import Payload
from recall.core.records import new_id, now
from recall.core.schema import Dependency
from recall.core.words import terms

Kind = Literal[
    "rule", "metric", "preference", "convention", "decision", "bug", "table", "quirk", "document",
    "query", "learning", "example", "feedback", "dbt_project",
]  # fmt: skip
Authority = Literal["stated", "curated", "learned"]
NoteStatus = Literal["active", "needs_review", "superseded", "forgotten"]

ACTIVE: tuple[NoteStatus, ...] = ("active",)
OPEN: tuple[NoteStatus, ...] = ("active", "needs_review")

ADVICE_KINDS: tuple[Kind, ...] = ("rule", "metric", "preference", "convention", "decision", "bug")
"""What people lay down. These share their topics, so that "revenue" is one thing whether it is a rule or a metric."""
RULE_KINDS: tuple[Kind, ...] = ("rule", "metric", "preference")
"""What people lay down about data."""
DERIVED_KINDS: tuple[Kind, ...] = ("query", "example", "learning")
"""What is built on advice, and falls with it."""
PROJECT_KINDS: tuple[Kind, ...] = ("convention", "decision", "bug")
"""What is about code, and so belongs to no database."""
LEARNING_KINDS: tuple[Kind, ...] = ("learning", "preference")

P = TypeVar("P", bound=Payload)
PAYLOADS: Mapping[Kind, type[Payload]] = {
    **dict.fromkeys(("rule", "preference"), payloads.RulePayload),
    "metric": payloads.MetricPayload,
    "dbt_project": payloads.ProjectPayload,
    **dict.fromkeys(PROJECT_KINDS, payloads.CodePayload),
    **dict.fromkeys(("quirk", "document"), Payload),
    "table": payloads.TablePayload,
    "query": payloads.QueryPayload,
    "example": payloads.CachePayload,
    "learning": payloads.LearningPayload,
    "feedback": payloads.FeedbackPayload,
}

# Causes for `Note.held_by`.
BY_SCHEMA, BY_FILE, BY_UNDO, BY_RIVAL, BY_CODE = "schema", "file", "undo", "rival", "code"
BY_DEFINITION, BY_BRANCH = "definition", "branch"

_MEANINGFUL_SIGNS = frozenset("<>=+#%$€£")


@lru_cache(maxsize=4096)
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


def sql_key(sql: str) -> str:
    """What is left of a query without its layout and the case of its keywords."""
    parts = re.findall(r"""'[^']*'|"[^"]*"|\w+|[^\s;]""", sql)
    return " ".join(part if part[0] in "'\"" else part.lower() for part in parts)


@dataclass(frozen=True, kw_only=True)
class Note:
    id: str = field(default_factory=new_id)
    kind: Kind
    topic: str
    text: str
    scope: str | None = None
    sql: str | None = None
    check: Checks | None = None
    reason: str = ""
    authority: Authority = "stated"
    status: NoteStatus = "active"
    status_reason: str = ""
    version: int = 1
    supersedes: str | None = None
    superseded_by: str | None = None
    disputed_by: tuple[str, ...] = ()
    """Ids of newer notes that appear to contradict it. They lead until a person settles it."""
    held_by: str = field(default="", repr=False)
    """What took it out of use: a note's id, or one of the causes above."""
    author: str = ""
    created_at: datetime = field(default_factory=now)
    changed_at: datetime = field(default_factory=now)
    source: str = ""
    """The database that it is about. Empty when it holds for the whole project."""
    shared: bool = False
    """Whether every tenant sees it. Otherwise only the tenant that wrote it does."""
    owner: str = ""
    """The one person who sees it, if it is their own preference."""
    file: str = ""
    """The knowledge file or instruction file that it came from."""
    line: int = 0
    """Where it stands in an instruction file."""
    depends_on: tuple[Dependency, ...] = ()
    cites: tuple[str, ...] = ()
    """Ids of the notes that it was built on."""
    payload: Payload = field(default=Payload(), repr=False)

    def __post_init__(self) -> None:
        if type(self.payload) is not PAYLOADS[self.kind]:
            assert self.payload == Payload(), f"A {self.kind} has a {PAYLOADS[self.kind].__name__}."
            object.__setattr__(self, "payload", PAYLOADS[self.kind]())

    def payload_as(self, kind: type[P]) -> P:
        """An empty one, for a kind of note that has no such payload."""
        return self.payload if isinstance(self.payload, kind) else kind()

    def moved_to(self, status: NoteStatus, reason: str = "", *, by: str = "", successor: str | None = None) -> "Note":
        return replace(self, status=status, status_reason=reason, held_by=by, superseded_by=successor, changed_at=now())

    @property
    def key(self) -> str:
        return topic_key(self.topic)

    @property
    def checks(self) -> list[Check]:
        return each_check(self.check)

    @property
    def since(self) -> str:
        """When its first version was written. A correction keeps this, and with it the old rule's rank."""
        return self.payload.since or self.created_at.isoformat()

    @property
    def files(self) -> Mapping[str, str]:
        return self.payload_as(payloads.CodePayload).files

    @property
    def synonyms(self) -> tuple[str, ...]:
        return self.payload_as(payloads.RulePayload).synonyms

    @property
    def definition(self) -> Definition | None:
        return self.payload_as(payloads.MetricPayload).definition

    @property
    def proposed_sql(self) -> str | None:
        """For a query in review: the same query, rewritten to follow the definitions."""
        return (self.status == "needs_review" and self.payload_as(payloads.QueryPayload).proposed) or None

    json_extras = ("proposed_sql",)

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
    def content(self) -> tuple[str, str | None, Checks | None]:
        """What it says. Two notes with equal content give the same advice."""
        return self.text, self.sql and sql_key(self.sql), self.check


@dataclass(frozen=True)
class Hit:
    note: Note
    score: float
