"""Builds the adapters that the settings call for. The only place where they meet the agent."""

import os
import threading
from dataclasses import replace
from pathlib import Path

from recall.agent.database import Database
from recall.agent.loading import load_knowledge
from recall.agent.toolkit import Toolkit
from recall.app.configuration import Configuration
from recall.app.locations import locate, portable_path
from recall.app.operator import TerminalOperator, current_user
from recall.app.settings import Settings
from recall.core.errors import RecallError
from recall.core.queries import Limits
from recall.core.schema import Schema
from recall.demo.install import SAMPLES
from recall.importers.repository.ingest import file_digest
from recall.memory.curated import LoadReport
from recall.memory.dependencies import follow_drift
from recall.memory.notebook import Notebook
from recall.models.choice import choose_model
from recall.models.minilm import MiniLM
from recall.models.research import McpResearcher
from recall.sql.guard import Policy
from recall.stores.repository import SQLiteRepositoryIndex
from recall.stores.sqlite import SQLiteStore


class Wiring:
    def __init__(self, configuration: Configuration) -> None:
        settings, environment, cache = configuration.settings, configuration.environment, configuration.cache
        self._operator = operator = TerminalOperator()
        for message in configuration.warnings:
            operator.say(f"Warning: {message}")
        self.configuration = configuration
        self.model = choose_model(settings.model, environment, cache, operator)
        self.embedder = MiniLM(cache, environment, operator) if settings.embedder == "local" else None
        self.researcher = (
            McpResearcher(settings.research, settings.research_tool, environment) if settings.research else None
        )
        self.store = SQLiteStore(configuration.home / "memory.sqlite")
        self.index = SQLiteRepositoryIndex(configuration.home / "repository.sqlite")
        self.optional_database: Database | None = None
        self.source = ""
        if settings.db:
            location = locate(settings.db, configuration)
            policy = Policy(
                allow_functions=settings.allow_functions,
                allow_tables=settings.allow_tables,
                deny_tables=settings.deny_tables,
                mask=settings.mask,
                mask_columns=settings.mask_columns,
                unmask_columns=settings.unmask_columns,
            )
            self.optional_database = Database(location.source, policy, _limits(settings))
            self.source = settings.source_name or location.name
        self._seen_schema: Schema | None = None
        self._lock = threading.Lock()

    @property
    def database(self) -> Database:
        if self.optional_database is None:
            hint = "Pass --db with a file or a database URL, or try --db demo."
            raise RecallError("no_database", "No database is set.", hint)
        return self.optional_database

    @property
    def book(self) -> Notebook:
        return Notebook(self.store, self.embedder, self.source or None)

    @property
    def root(self) -> Path:
        return (self.configuration.root or self.configuration.here).resolve()

    def digest_of(self, path: str) -> str:
        """The content hash of one of the project's files, or nothing."""
        file = Path(os.path.realpath(self.root / path))
        return file_digest(file) if file.is_relative_to(self.root) else ""

    def toolkit(self) -> Toolkit:
        database, settings = self.database, self.configuration.settings
        self.catch_up()
        return Toolkit(
            database=database,
            store=self.store,
            source=self.source,
            model=self.model,
            embedder=self.embedder,
            max_tables=settings.max_tables,
            send_rows=settings.send_rows,
            cache=settings.cache,
            researcher=self.researcher,
            author=current_user(),
        )

    def toolkit_for_a_client(self) -> Toolkit:
        """Without a model, so that nothing is cut down to suit a small one."""
        return replace(self.toolkit(), model=None)

    def load(self, folder: Path) -> LoadReport:
        self.catch_up()
        return load_knowledge(folder, portable_path(folder, self.configuration), self.book, self.optional_database)

    def load_sample_knowledge(self, name: str) -> LoadReport:
        # Checked under the default settings, so that a tighter limit or allow-list cannot fail it.
        database = Database(self.database.source, Policy(), _limits(Settings()))
        return load_knowledge(SAMPLES[name].knowledge, f"({SAMPLES[name].title})", self.book, database)

    def catch_up(self, *, thoroughly: bool = False) -> None:
        """Bring the memory in line with the database as it is now. Notes in use are only reread after a change."""
        if self.optional_database is None:
            return
        self.optional_database.refresh()
        schema = self.optional_database.whole_schema()
        with self._lock:
            if self._seen_schema is None:
                for message in self.optional_database.unmatched_patterns():
                    self._operator.say(f"Warning: {message}")
                if (db := self.configuration.settings.db) in SAMPLES:
                    self.load_sample_knowledge(str(db))
            follow_drift(self.store, self.source, schema, has_changed=thoroughly or schema is not self._seen_schema)
            self._seen_schema = schema

    def close(self) -> None:
        if self.optional_database:
            self.optional_database.close()
        self.store.close()
        self.index.close()


def _limits(settings: Settings) -> Limits:
    return Limits(settings.max_rows, settings.timeout, settings.max_cost)
