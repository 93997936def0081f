"""Builds the adapters that the settings call for. The only place where they meet the agent."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from recall.agent.deps import Deps, LookLimits
from recall.agent.writers.order import choose_reader
from recall.app.configuration import Configuration
from recall.app.databases import Attached, Databases, limits_of
from recall.app.locations import portable_path, project_folder, without_foreign_url
from recall.app.operator import TerminalOperator
from recall.app.project_files import ProjectFiles
from recall.app.settings import Settings
from recall.app.storage import index_file, index_files, store_of
from recall.core.access import ITSELF, Caller
from recall.core.changes import Change
from recall.core.errors import RecallError, unknown_database
from recall.core.scanning import counting_scans
from recall.curation.loading import LoadOptions, load_knowledge
from recall.database.guarded import Database
from recall.demo.install import SAMPLES
from recall.memory.curated import LoadReport
from recall.memory.dependencies import follow_drift
from recall.memory.repository import NoteRepository
from recall.memory.restating import reconcile
from recall.models.choice import choose_model
from recall.models.embedders import choose_embedder
from recall.models.research import McpResearcher
from recall.repo.indexing.ingest import digest_in
from recall.sql.guard import Policy
from recall.stores.repository import SQLiteRepositoryIndex
from recall.telemetry.runs import Observer

if TYPE_CHECKING:
    from recall.stores.replicas import ReplicaState
    from recall.telemetry.spans import Spans


class Wiring:
    """For one caller. `acting_as` gives another's, on the same connections and models."""

    def __init__(self, configuration: Configuration) -> None:
        configuration, self.foreign_url_problem = without_foreign_url(configuration)
        settings, environment, cache = configuration.settings, configuration.environment, configuration.cache
        self.operator = operator = TerminalOperator()
        for message in configuration.warnings:
            operator.warn(message)
        self.configuration = configuration
        self.model = choose_model(settings.model, environment, cache, operator, settings.model_timeout)
        self.embedder = choose_embedder(settings.embedder, environment, cache, operator)
        self.researcher = (
            McpResearcher(settings.research, settings.research_tool, environment) if settings.research else None
        )
        self.store = store_of(configuration)
        self.files = ProjectFiles(configuration, self.store)
        self.databases = Databases(configuration)
        self.names = tuple(self.databases.own)
        """Of the databases that it reaches. What needs a single one takes the first."""
        self.names = self.at(settings.database).names
        self._replaced: list[Databases] = []
        self.replicas: ReplicaState | None = None
        """Only a server has one."""
        self.observers: list[Observer] = []
        self._index = SQLiteRepositoryIndex(index_file(configuration))
        self._project_folder = project_folder(configuration)
        self._spans = _spans(environment, operator)
        if self._spans:
            self.observers.append(self._spans.observe)

    def reconnect(self, configuration: Configuration) -> None:
        """To other databases. Requests that are under way keep the old ones, so those are closed only at the end."""
        databases = Databases(configuration)
        self._replaced.append(self.databases)
        only = [name for name in databases.own if name.lower() == (configuration.settings.database or name).lower()]
        # In one step, since another thread may be copying this.
        vars(self).update(configuration=configuration, databases=databases, names=tuple(only))

    def acting_as(self, caller: Caller) -> "Wiring":
        wiring = copy(self)
        wiring.store = self.store.seen_by(caller)
        return wiring

    def for_a_request(self) -> "Wiring":
        wiring = copy(self)
        wiring.store = self.store.for_a_request()
        return wiring

    def at(self, name: str | None) -> "Wiring":
        """For the database of this name alone, if a name is given."""
        if not name:
            return self
        if not (known := [each for each in self.names if each.lower() == name.lower()]):
            raise unknown_database(f"There is no database {name[:64]}.", self.names)
        return self._reaching(*known)

    def each(self) -> list["Wiring"]:
        """For each of the databases that the caller may read. A tenant is not told of the others."""
        if len(self.names) < 2:
            return [self]
        tenant = self.caller.tenant
        names = [name for name in self.names if not (tenant and self.databases.is_withheld(tenant, name))]
        return [self._reaching(name) for name in names or self.names[:1]]

    def without_database(self) -> "Wiring":
        """For a note that all the databases share."""
        return self._reaching()

    def _reaching(self, *names: str) -> "Wiring":
        wiring = copy(self)
        wiring.names = names
        return wiring

    @property
    def name(self) -> str:
        return next(iter(self.names), "")

    @property
    def _attached(self) -> Attached | None:
        return self.databases.of(self.caller.tenant, self.name) if self.names else None

    @property
    def caller(self) -> Caller:
        return self.store.caller

    @property
    def index(self) -> SQLiteRepositoryIndex:
        """The repository is the operator's. A tenant has an index that is never written, and so is empty."""
        return SQLiteRepositoryIndex(self.configuration.home / "none.sqlite") if self.caller.tenant else self._index

    def indexes(self) -> Iterator[SQLiteRepositoryIndex]:
        """Of every worktree."""
        for file in [] if self.caller.tenant else index_files(self.configuration):
            with closing(SQLiteRepositoryIndex(file)) as index:
                yield index

    @property
    def source(self) -> str:
        return attached.source if (attached := self._attached) else ""

    @property
    def optional_database(self) -> Database | None:
        return attached.database if (attached := self._attached) else None

    @property
    def database(self) -> Database:
        if self.optional_database is None:
            hint = "Pass --db with a file or a database URL, or try --db demo."
            raise self.foreign_url_problem or RecallError("no_database", "No database is set.", hint)
        return self.optional_database

    @property
    def notes(self) -> NoteRepository:
        schema = database.known_schema if (database := self.optional_database) else None
        progress = self.operator.progress
        return NoteRepository(self.store, self.embedder, self.source or None, schema, self._project, progress)

    @property
    def all_notes(self) -> NoteRepository:
        """Of several databases, those of them all."""
        return self.without_database().notes if self.names[1:] else self.notes

    @property
    def _project(self) -> Path | None:
        return None if self.caller.tenant else self._project_folder

    @property
    def root(self) -> Path:
        return (self.configuration.root or self.configuration.here).resolve()

    def digest_of(self, path: str) -> str:
        """The content hash of one of the project's files, or nothing."""
        return "" if self.caller.tenant else digest_in(self.root, path)

    def deps(self, *, catch_up: bool = True) -> Deps:
        """Of several databases, the first that can be reached leads. Raises if none can."""
        if len(every := self.for_a_request().each()) == 1:
            if catch_up:
                every[0].catch_up()
            return every[0]._deps()
        found = [replace(each._deps(), failure=each.failure() if catch_up else None) for each in every]
        first, *others = sorted(found, key=lambda each: each.failure is not None)
        return replace(first, others=tuple(others)).at("")

    def failure(self) -> RecallError | None:
        """Catches up, and gives what kept it from that."""
        return self._attached.failure_of(self.catch_up) if self._attached else None

    def _deps(self) -> Deps:
        database, settings = self.database, self.configuration.settings
        return Deps(
            progress=self.operator.progress,
            database=database,
            store=self.store,
            source=self.source,
            reader=choose_reader(self.model),
            model=self.model,
            embedder=self.embedder,
            max_tables=settings.max_tables,
            schema_tokens=settings.schema_tokens,
            look_limits=LookLimits(settings.max_looks, settings.max_look_seconds, settings.max_look_tokens),
            # One answer may have rows of them all.
            send_rows=all(self.databases.settings(name).send_rows for name in self.databases.own),
            cache=settings.cache,
            researcher=self.researcher,
            project=self._project,
            description=self.databases.own[self.name].get("description", ""),
            join=self.databases.joined,
        )

    def load(self, folder: Path, *, shared: bool, dry_run: bool = False) -> LoadReport:
        self.catch_up()
        options = LoadOptions(shared, dry_run, self.databases.settings(self.name).encoding)
        label = partial(portable_path, configuration=self.configuration)
        with counting_scans():
            return load_knowledge(folder, label, self.notes, self.optional_database, options)

    def load_sample_knowledge(self, name: str, *, shared: bool = False) -> LoadReport:
        # Checked under the default settings, so that a tighter limit or allow-list cannot fail it.
        database, sample = Database(self.database.source, Policy(), limits_of(Settings())), SAMPLES[name]
        folder, options = sample.folder / "knowledge", LoadOptions(shared)
        return load_knowledge(folder, lambda _: f"({sample.title})", self.notes, database, options)

    def catch_up(self, *, thoroughly: bool = False) -> None:
        """Bring the memory in line with the database as it is now. Notes in use are only reread after a change."""
        self.follow_files()
        if (attached := self._attached) is None:
            return
        attached.database.refresh()
        schema = attached.database.whole_schema()
        itself = self.acting_as(Caller(ITSELF, tenant=self.caller.tenant))
        if thoroughly or schema is not attached.seen_schema:
            with attached.lock:
                for message in [*self.unmatched_patterns(), *schema.warnings]:
                    self.operator.warn(message)
                if attached.seen_schema is None and attached.db in SAMPLES:
                    itself.load_sample_knowledge(str(attached.db))
                follow_drift(itself.store, attached.source, schema, has_changed=True)
                attached.seen_schema = schema
        else:
            follow_drift(itself.store, attached.source, schema, has_changed=False)
        catalog = itself.notes.catalog()
        if catalog and (thoroughly or catalog is not attached.seen_catalog):
            attached.database.use_facts(catalog.facts)
            reconcile(notes := itself.notes)
            attached.seen_catalog = notes.catalog()

    def follow_files(self) -> None:
        for problem in self.files.follow(self.store):
            self.operator.warn(problem)

    def with_patch(self, change: Change) -> Change:
        """An instruction file may still have the convention that was changed."""
        is_a_convention = change.note and change.note.kind == "convention" and not self.caller.tenant
        if not is_a_convention or not (followed := self.files.read_instructions()).overruled:
            return change
        places = ", ".join(f"{place.path}:{place.line}" for place in followed.overruled[:10])
        warning = f"A retired rule still stands in {places}, where agents read it. The patch brings that up to date."
        return replace(change, warnings=list(dict.fromkeys([*change.warnings, warning])), patch=followed.patch)

    def unmatched_patterns(self) -> list[str]:
        """A sentence for each protecting pattern that protects nothing. One for all databases may fit another."""
        own, policy = self.databases.own[self.name], self.database.policy
        if len(self.databases.own) > 1:
            policy = Policy(mask_columns=own.get("mask_columns", ()), deny_tables=own.get("deny_tables", ()))
        return policy.unmatched(self.database.whole_schema())

    def close(self) -> None:
        for part in (self._spans, *self._replaced, self.databases, self.replicas, self.store, self._index):
            if part:
                part.close()


def _spans(environment: Mapping[str, str], operator: TerminalOperator) -> "Spans | None":
    has_endpoint = any(environment.get(f"OTEL_EXPORTER_OTLP_{name}") for name in ("ENDPOINT", "TRACES_ENDPOINT"))
    if not has_endpoint or environment.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    if environment.get("OTEL_EXPORTER_OTLP_PROTOCOL") == "grpc":
        operator.warn("Traces are sent over HTTP, not gRPC. Give the collector's HTTP port, which is usually 4318.")
    from recall.telemetry.spans import Spans

    return Spans(environment)
