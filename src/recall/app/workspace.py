"""Recall with the further doors that its own commands and servers use. None of this is public."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from copy import copy
from functools import lru_cache

from recall.agent.writers.suggestions import first_questions
from recall.app.analyst import Analyst, ClientState
from recall.app.bridge import Bridge
from recall.app.choosing import with_tables_of
from recall.app.configuration import Configuration
from recall.app.connections import Connections
from recall.app.conversations import Conversations
from recall.app.dashboards import Dashboards
from recall.app.keys import Keys
from recall.app.model_setup import ModelSetup
from recall.app.project import Project
from recall.app.recall import Recall
from recall.app.wiring import Wiring
from recall.core.access import Caller
from recall.core.chat import Prompt, Reply
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.ports import Model
from recall.demo.install import SAMPLES
from recall.memory.checks import violations

_KEPT_CLIENTS = 200


class Workspace(Recall):
    def __init__(self, configuration: Configuration) -> None:
        self._open(wiring := Wiring(configuration), Bridge())
        self.model_setup = ModelSetup(wiring, self._bridge)
        self.connections = Connections(wiring)
        if not wiring.source:
            self.connections.restore()
        self._clients = lru_cache(maxsize=_KEPT_CLIENTS)(lambda tenant, person: ClientState())

    def acting_as(self, caller: Caller) -> "Workspace":
        """For one request. It sees and changes only what the caller may, and is not to be closed."""
        workspace = copy(self)
        workspace._open(self._wiring.acting_as(caller), self._bridge)
        return workspace

    @property
    def keys(self) -> Keys:
        return Keys(self._wiring.store, self._wiring.configuration.environment)

    @property
    def project(self) -> Project:
        return Project(self._wiring, self.memory)

    @property
    def analyst(self) -> Analyst:
        return Analyst(self._wiring, self._clients(self._wiring.caller.tenant, self._wiring.caller.person))

    @property
    def conversations(self) -> Conversations:
        return Conversations(self._wiring, self._bridge, self._answer)

    @property
    def dashboards(self) -> Dashboards:
        return Dashboards(self._wiring, self.conversations)

    @property
    def wiring(self) -> Wiring:
        return self._wiring

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        """Questions run on the caller's loop meanwhile."""
        async with self._bridge.on_this_loop() as is_on_it:
            try:
                yield
            finally:
                if is_on_it and self._wiring.model:
                    await self._wiring.model.aclose()  # Its connections belong to this loop.

    def stop_answering(self) -> None:
        self._bridge.stop_runs()

    def teach_and_check(self, question: str, sql: str, database: str | None = None) -> tuple[Note, list[str]]:
        """With a sentence for each rule that the query breaks."""
        own = with_tables_of(sql, self._wiring.at(database))
        note = self.teach(question, sql, database=own.name)
        return note, violations(own.notes.rules(), note.sql or "", own.database.schema().sql_dialect)

    def consult(self, model: Model, prompt: Prompt) -> Reply:
        """Ask a model something, outside any question."""
        return self._bridge.call(model.reply(prompt))

    def forgo_downloading_a_model(self) -> None:
        """Where nobody can be asked, gigabytes are not fetched on the strength of a default."""
        model = self._wiring.model
        if model and not model.is_at_hand and not self._wiring.configuration.settings.model:
            self._wiring.model = None

    def suggestions(self, database: str | None = None) -> list[str]:
        """Questions that are answered at once. Of several databases, the one that was added last has its turn first."""
        every = self._wiring.at(database).each()
        own = every[-1]
        if (sample := SAMPLES.get(str(own.databases.settings(own.name).db))) is not None:
            return list(sample.suggestions)
        if not own.source:
            return []
        taught = [note.text for each in every for note in each.notes.select(["query"])][:-4:-1]
        first: list[str] = []
        with suppress(RecallError):
            # A database that has not been reached must not hold up the page.
            first = list(first_questions(own.database)) if not taught and own.database.known_schema else []
        return [*(taught or first[:3]), "Draw the ER diagram", "What tables are there?"][:4]

    def close(self) -> None:
        self.model_setup.close()
        super().close()
