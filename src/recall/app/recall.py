"""The library's front door."""

import asyncio
import os
from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from functools import partial
from typing import Any, Self

from recall.agent.answer.composing import Conclusion
from recall.agent.deps import Deps
from recall.agent.pipeline import answer_message
from recall.agent.previews import ground_question
from recall.agent.recording import TurnRecorder
from recall.agent.replaying import answer_edit
from recall.agent.trace import SILENT, Trace, events_of
from recall.app.bridge import Bridge
from recall.app.choosing import edited_in, with_tables_of, with_unseen
from recall.app.configuration import configure
from recall.app.memory import Memory
from recall.app.metrics import Metrics
from recall.app.notebook import NotebookAnswer
from recall.app.observing import observed
from recall.app.wiring import Wiring
from recall.core.answers import Answer, Context
from recall.core.errors import RecallError
from recall.core.events import Event
from recall.core.intent import clean_question
from recall.core.notes import Note
from recall.core.paths import user_path
from recall.core.queries import Result
from recall.core.schema import Schema
from recall.core.threads import cancellable
from recall.core.turns import Edit
from recall.curation.teaching import keep_verified, proven_query
from recall.database.execution import execute_query
from recall.memory.curated import LoadReport

_Place = str | os.PathLike[str]
_MAX_SESSION_LENGTH = 200


class Recall:
    """A database, a model and a memory. Safe to share between threads.

    `db` is a database URL, a file, a folder, a list of files, or "demo"; or several of those, by their names. Any
    setting may be given as a keyword; one that is left out comes from the environment or recall.toml. Where a method
    takes `database`, that names one of several. Every method raises `RecallError` for an expected failure.
    """

    def __init__(self, db: _Place | Sequence[_Place] | Mapping[str, Any] | None = None, **settings: Any) -> None:
        self._open(Wiring(configure({"db": db, **settings})), Bridge())

    def _open(self, wiring: Wiring, bridge: Bridge) -> None:
        self._wiring = wiring
        self._bridge = bridge
        self.memory = Memory(self._wiring, self._bridge)
        self.metrics = Metrics(self._wiring, self._bridge)

    @property
    def databases(self) -> list[str]:
        """Their names. Empty for a single one that has none."""
        return [each.name for each in self._wiring.each() if each.name]

    def ask(
        self, question: str, *, session: str | None = None, fresh: bool = False, database: str | None = None
    ) -> Answer:
        """Questions with the same `session` may follow on from each other. `fresh` skips the cache."""
        return self._bridge.call(self._answer(question, session, fresh, database, SILENT))

    def stream(
        self, question: str, *, session: str | None = None, fresh: bool = False, database: str | None = None
    ) -> Generator[Event, None, None]:
        """The run's events as they happen. A failure is an `error` event. Closing the stream cancels the run."""
        return self._bridge.iterate(events_of(partial(self._answer, question, session, fresh, database)))

    def astream(
        self, question: str, *, session: str | None = None, fresh: bool = False, database: str | None = None
    ) -> AsyncGenerator[Event, None]:
        """`stream`, for `async for`."""
        return self._bridge.aiterate(events_of(partial(self._answer, question, session, fresh, database)))

    def query(self, sql: str, *, database: str | None = None) -> Result:
        """Run your own SQL, through the same guard, limits, masks and rules as a model's."""
        deps = with_tables_of(sql, wiring := self._wiring.at(database)).deps()
        return with_unseen(self._bridge.call(execute_query(sql, deps.database, deps.notes.rules())).result, wiring)

    def teach(self, question: str, sql: str, *, database: str | None = None) -> Note:
        """Run the query, and keep it as the answer to this question and to later ones that mean the same."""
        self._wiring.caller.require("editor", "teach a query")
        deps = with_tables_of(sql, self._wiring.at(database)).deps()
        note = self._bridge.call(cancellable(lambda stop: proven_query(question, sql, deps.database, stop)))
        return keep_verified(deps.notes, note)

    def schema(self, *, database: str | None = None) -> Schema:
        """Of several databases, the first."""
        (wiring := self._wiring.at(database).each()[0]).catch_up()
        return wiring.database.shown_schema()

    def context(self, question: str, *, database: str | None = None) -> Context:
        """The tables and notes that the model would be shown. Of several databases, those of the likeliest."""
        grounding = self._bridge.call(ground_question(question, self._wiring.at(database).deps()))
        notes = [note for note in (*grounding.notes, *grounding.examples) if not note.disputed_by]
        return Context([table.sql_name for table in grounding.tables], notes)

    def load(
        self,
        folder: str | os.PathLike[str],
        *,
        shared: bool = False,
        dry_run: bool = False,
        database: str | None = None,
    ) -> LoadReport:
        """Bring the memory in step with a knowledge folder or a dbt project: all of it, or nothing.

        `shared` is for every tenant. `dry_run` changes nothing, and gives the affected numbers before and after.
        Of several databases, it is about the first.
        """
        return self._wiring.at(database).each()[0].load(user_path(folder), shared=shared, dry_run=dry_run)

    def close(self) -> None:
        if self._wiring.model and self._bridge.is_running:
            self._bridge.call(self._wiring.model.aclose())
        self._bridge.close()
        self._wiring.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _answer(
        self,
        question: str,
        session: str | None,
        fresh: bool,
        database: str | None,
        trace: Trace,
        *,
        keeps_what_was_shown: bool = False,
        edit: Edit | None = None,
    ) -> Answer:
        if session and (len(session) > _MAX_SESSION_LENGTH or not session.isprintable()):
            hint = f"Use up to {_MAX_SESSION_LENGTH} printable characters."
            raise RecallError("bad_question", "The session's name cannot be used.", hint)

        async def recorded(trace: Trace) -> Answer:
            wiring = self._wiring.at(database).for_a_request()

            def begin() -> tuple[TurnRecorder, Deps | RecallError]:
                recorder = TurnRecorder(
                    question, session or "", wiring.deps(catch_up=False), keeps_what_was_shown
                ).open()
                try:
                    clean_question(question)
                    return recorder, wiring.deps()
                except RecallError as error:  # It is raised inside the run, so that the turn is recorded.
                    return recorder, error

            recorder, deps = await asyncio.to_thread(begin)

            async def answer(trace: Trace) -> Conclusion:
                if isinstance(deps, RecallError):
                    raise deps
                if edit:
                    past, own = await asyncio.to_thread(edited_in, edit, wiring)
                    return await answer_edit(clean_question(question), edit.sql, past, edit.place, own, trace)
                return await answer_message(clean_question(question), session or "", deps, trace, fresh=fresh)

            async with self._bridge.stoppable():
                return await recorder.record(answer, trace)

        return NotebookAnswer(**vars(await observed(question, recorded, trace, self._wiring)))
