"""What the steps work with."""

from dataclasses import dataclass

from recall.core.ports import Embedder, IntentReader, Model, Researcher, Store
from recall.database.guarded import Database
from recall.memory.repository import NoteRepository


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
    send_rows: bool
    cache: bool
    researcher: Researcher | None

    @property
    def notes(self) -> NoteRepository:
        return NoteRepository(self.store, self.embedder, self.source)
