"""What the steps work with."""

from dataclasses import dataclass

from recall.agent.database import Database
from recall.core.ports import Embedder, Model, Researcher, Store
from recall.memory.notebook import Notebook


@dataclass(frozen=True, kw_only=True)
class Toolkit:
    database: Database
    store: Store
    source: str
    """The name under which this database's notes are kept."""
    model: Model | None
    embedder: Embedder | None
    max_tables: int
    send_rows: bool
    cache: bool
    researcher: Researcher | None

    @property
    def author(self) -> str:
        return self.store.caller.name

    @property
    def book(self) -> Notebook:
        return Notebook(self.store, self.embedder, self.source)

    @property
    def has_large_model(self) -> bool:
        return self.model is not None and not self.model.small

    @property
    def has_small_model(self) -> bool:
        return self.model is not None and self.model.small
