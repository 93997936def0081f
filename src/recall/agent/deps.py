"""What the steps work with."""

from dataclasses import dataclass
from pathlib import Path

from recall.core.ports import Embedder, IntentReader, Model, Researcher, Store
from recall.database.guarded import Database
from recall.memory.repository import NoteRepository
from recall.semantic.catalog import CATALOG_KINDS, Catalog, catalog_of


@dataclass(frozen=True)
class LookLimits:
    """Once a request reaches any of these, its model must answer with what it has."""

    calls: int
    seconds: float
    tokens: int


@dataclass(frozen=True, kw_only=True)
class Deps:
    database: Database
    store: Store
    source: str
    """The name under which this database's notes are kept."""
    reader: IntentReader
    model: Model | None
    embedder: Embedder | None
    max_tables: int
    """0 unless the user has set it."""
    schema_tokens: int
    look_limits: LookLimits
    send_rows: bool
    cache: bool
    researcher: Researcher | None
    project: Path | None

    @property
    def notes(self) -> NoteRepository:
        return NoteRepository(self.store, self.embedder, self.source, self.database.known_schema, self.project)

    def catalog(self) -> Catalog:
        return catalog_of(self.notes.select(CATALOG_KINDS), self.database.schema())
