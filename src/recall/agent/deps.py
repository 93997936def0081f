"""What the steps work with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from recall.core.errors import RecallError, unknown_database
from recall.core.ports import Embedder, IntentReader, Model, Researcher, Store
from recall.core.queries import Result
from recall.core.turns import Turn
from recall.database.guarded import Database
from recall.memory.repository import NoteRepository
from recall.memory.retirement import is_outdated_in, is_retired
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
    progress: Callable[[str, int, int], None]
    description: str = ""
    failure: RecallError | None = None
    """Why the database cannot be reached now."""
    others: tuple["Deps", ...] = ()
    """The same for each other database that the request may read."""
    join: Callable[[Mapping[str, Result]], Database]
    """Gives a database whose tables are these results."""

    @property
    def name(self) -> str:
        return self.database.name

    @property
    def notes(self) -> NoteRepository:
        schema = self.database.known_schema
        return NoteRepository(self.store, self.embedder, self.source, schema, self.project, self.progress)

    def catalog(self) -> Catalog:
        return catalog_of(self.notes.select(CATALOG_KINDS), self.database.schema())

    @property
    def every(self) -> list["Deps"]:
        """In the order of their names, so that a prompt is the same whichever is this one."""
        return sorted([self, *self.others], key=lambda each: each.name)

    @property
    def reachable(self) -> list["Deps"]:
        """This one first."""
        return [each for each in (self, *self.others) if not each.failure]

    def at(self, name: str) -> "Deps":
        """The same request, turned to the database of this name. Raises if there is none, or if it is down."""
        chosen = next((each for each in self.every if each.name.lower() == name.lower()), None) if name else self
        if chosen is None:
            raise unknown_database(f"There is no database {name[:64]}.", [each.name for each in self.every])
        if chosen.failure:
            raise RecallError(chosen.failure.code, chosen.failure.message, chosen.failure.hint)
        others = tuple(replace(each, others=()) for each in self.every if each is not chosen)
        return self if chosen is self else replace(chosen, others=others)

    def of_source(self, source: str) -> "Deps":
        """The database whose notes are kept under this name, reachable or not."""
        return next((each for each in self.others if each.source == source != self.source), self)

    def recent_turns(self, session: str | None, limit: int) -> list[Turn]:
        """Newest first, whichever database they asked."""
        found = {t.id: t for each in self.every for t in self.store.turns(each.source, session=session, limit=limit)}
        turns = list(found.values())
        return sorted(turns, key=lambda turn: turn.asked_at, reverse=True)[:limit] if self.others else turns

    def is_retired(self, turn: Turn) -> bool:
        own = self.of_source(turn.source)
        elsewhere = ((each, p) for each in self.every for p in turn.parts if p.database == each.name != own.name)
        return is_retired(own.notes, turn) or any(is_outdated_in(each.notes, turn, part) for each, part in elsewhere)
