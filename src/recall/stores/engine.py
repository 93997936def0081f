"""What the store needs of a database. Everything else is SQL that SQLite and PostgreSQL read alike."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from recall.core.errors import RecallError
from recall.core.ports import Vectors

EVERY_TENANT = "*"
"""Stands in the tenant column of a shared note. No tenant can have this name."""
Owner = tuple[str, str]
"""A tenant, and one of its people or nobody."""
_LONGEST_INDEXED = 120
PATIENCE, BRIEF_PATIENCE = 20.0, 2.0
"""In seconds: for a change that someone asked for, and for what is only noted down beside an answer."""

# Of two notes on one topic, a person's hides their tenant's, and a tenant's hides the shared one.
VISIBLE = f"""(notes.tenant = :tenant AND notes.owner = :person
    OR notes.tenant IN (:tenant, '{EVERY_TENANT}') AND notes.owner = '' AND NOT EXISTS (
        SELECT 1 FROM notes nearer
        WHERE nearer.key = notes.key AND nearer.scope = notes.scope AND nearer.status = 'active'
          AND nearer.source IN ('', notes.source) AND nearer.tenant = :tenant AND nearer.owner IN ('', :person)
          AND (nearer.tenant <> notes.tenant OR nearer.owner <> '')
          AND (nearer.kind = notes.kind OR nearer.kind IN ('rule', 'metric') AND notes.kind IN ('rule', 'metric'))))"""


@dataclass(frozen=True)
class Selection:
    """The notes that a search may find."""

    tenant: str
    person: str
    source: str | None
    kinds: Collection[str]

    @property
    def where(self) -> str:
        """Its parameters are this selection's fields."""
        return f"notes.kind IN :kinds AND (notes.source IN ('', :source) OR :source IS NULL) AND {VISIBLE}"

    @property
    def owners(self) -> set[Owner]:
        return {(self.tenant, self.person), (self.tenant, ""), (EVERY_TENANT, "")}

    def admits(self, source: str, kind: str) -> bool:
        return kind in self.kinds and (self.source is None or source in ("", self.source))


class Engine(Protocol):
    """Parameters are written `:name`, and `IN :name` takes a collection. Failures are `store_failed`."""

    def execute(self, statement: str, /, **parameters: object) -> list[Any]: ...

    def write(self, statement: str, /, **parameters: object) -> None:
        """One statement that needs no other writer to be kept out, and waits only briefly for one."""

    def transaction(self, tenant: str = "", patience: float = PATIENCE) -> AbstractContextManager[None]:
        """Keeps out at least the tenant's other writers. Nested, it keeps out a further tenant's until it ends.

        It fails once another writer has been in its way for `patience` seconds.
        """

    def index_words(self, seq: int, words: Collection[str]) -> None: ...

    def match_words(self, words: Sequence[str], selection: Selection, limit: int) -> list[str]: ...

    def pack(self, vector: Vectors) -> object:
        """As the vectors table takes it."""

    def nearest(
        self, space: str, vector: Vectors, selection: Selection, limit: int, embedded: Mapping[Owner, int]
    ) -> Mapping[str, float]:
        """`embedded` has, for each of the selection's owners, the seq up to which all their notes have vectors."""

    def scrub(self) -> None: ...

    def close(self) -> None: ...


def words_of(kinds: Collection[str], words: Collection[str]) -> list[str]:
    """As the index has them. Each kind has words of its own, so that many rules do not slow a search for a query."""
    return [f"{kind.replace('_', '')}0{word}" for kind in kinds for word in words]


def indexable(text: str) -> str:
    """Long text gives way to its hash, since an entry in a PostgreSQL index holds at most 2,704 bytes."""
    raw = text.encode(errors="replace")
    return text if len(raw) <= _LONGEST_INDEXED else hashlib.sha256(raw).hexdigest()


def pending(migrations: Sequence[Sequence[str]], version: int) -> list[str]:
    """The statements that bring a store of this version up to date. Raises `store_too_new`."""
    if version > len(migrations):
        raise RecallError(
            "store_too_new",
            f"This memory was written by a newer Recall (format {version}; this one reads up to {len(migrations)}).",
            "Upgrade Recall, or use another memory. Nothing was changed.",
        )
    return [statement for migration in migrations[version:] for statement in migration]
