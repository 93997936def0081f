"""What the steps work with."""

from dataclasses import dataclass

from recall.agent.database import Database
from recall.core.answers import Usage
from recall.core.chat import Prompt, Reply
from recall.core.ports import Embedder, Model, Store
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

    @property
    def book(self) -> Notebook:
        return Notebook(self.store, self.embedder, self.source)

    @property
    def has_small_model(self) -> bool:
        return self.model is not None and self.model.small


class Meter:
    """Adds up one question's model calls."""

    def __init__(self) -> None:
        self.usage = Usage()

    async def ask(self, model: Model, prompt: Prompt) -> Reply:
        reply = await model.reply(prompt)
        self.usage += reply.usage
        return reply
