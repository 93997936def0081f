"""The data tools for a client that is itself a model, and so writes its own SQL."""

import asyncio
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field, replace

from recall.agent.client_queries import RecentFailures, learn_from
from recall.agent.deps import Deps
from recall.agent.previews import ground_question
from recall.app.choosing import database_of, with_tables_of, with_unseen
from recall.app.observing import audited
from recall.app.wiring import Wiring
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.queries import Cancellation, Result
from recall.core.records import new_id
from recall.core.threads import cancellable
from recall.database.execution import run_checked
from recall.prompts.briefs import question_brief, schema_brief

KEPT_RESULTS = 50
_IN_DATABASE = "-- database: "


@dataclass
class ClientState:
    """What is held for one person between their calls."""

    failures: RecentFailures = field(default_factory=RecentFailures)
    results: OrderedDict[str, Result] = field(default_factory=OrderedDict)


class Analyst:
    def __init__(self, wiring: Wiring, state: ClientState) -> None:
        self._wiring = wiring
        self._failures = state.failures
        self._results = state.results

    async def describe(self, question: str | None, database: str | None = None) -> str:
        """The whole schema in brief, or only what a question needs, with its rules and examples."""
        deps = await asyncio.to_thread(self._wiring.at(database).deps)
        if not deps.others:
            return await _brief(question, deps)
        briefs = [
            f"-- database: {each.name}. {each.description}\n"
            + (f"-- {each.failure.message}" if each.failure else await _brief(question, each))
            for each in deps.every
        ]
        return "\n\n".join(briefs)

    async def run(self, sql: str, database: str | None = None) -> Result:
        def run(stop: Cancellation) -> Result:
            deps = with_tables_of(sql, wiring := self._wiring.at(database)).deps()
            return with_unseen(run_checked(sql, deps.database, deps.notes.rules(), stop).result, wiring)

        return await audited(sql, cancellable(run), self._wiring, lambda result: result)

    async def execute(self, sql: str, database: str | None = None) -> tuple[Result, list[Note]]:
        """The result, and whatever was learned from it as the repair of an earlier query."""
        try:
            result = await self.run(sql, database)
        except RecallError as error:
            self._failures.add(sql, error)
            raise
        learned: list[Note] = []
        if repaired := self._failures.repaired_by(sql):
            with suppress(RecallError):  # The rows matter more than the lesson.
                own = self._wiring.at(result.database)
                learned = await asyncio.to_thread(lambda: learn_from(repaired, sql, own.deps()))
        return result, learned

    async def keep(self, result: Result) -> str:
        """Hold a result in this process, under the id that is returned. Other replicas get its SQL, not its rows."""
        self._hold(result_id := f"r{new_id()}", result)
        if (replicas := self._wiring.replicas) and database_of(result, self._wiring):
            label = f"{_IN_DATABASE}{result.database}\n" if result.database else ""
            await asyncio.to_thread(replicas.keep, self._name_of(result_id), label + result.sql)
        return result_id

    def result(self, result_id: str) -> Result:
        if result := self._results.get(result_id):
            return result
        if (replicas := self._wiring.replicas) and (sql := replicas.kept(self._name_of(result_id))):
            database, _, sql = sql.removeprefix(_IN_DATABASE).partition("\n") if self._wiring.name else ("", "", sql)
            return self._hold(result_id, asyncio.run(self.run(sql, database)))
        hint = f"Only the last {KEPT_RESULTS} results are kept. Run the query again with execute_query."
        raise RecallError("no_answer", f"There is no result {result_id[:40]}.", hint)

    def _hold(self, result_id: str, result: Result) -> Result:
        self._results[result_id] = result
        if len(self._results) > KEPT_RESULTS:
            self._results.popitem(last=False)
        return result

    def _name_of(self, result_id: str) -> str:
        caller = self._wiring.caller
        return f"{caller.tenant}/{caller.person}/{result_id[:40].encode(errors='replace').decode()}"


async def _brief(question: str | None, deps: Deps) -> str:
    # Without a model, so that nothing is cut down to suit a small one.
    deps = replace(deps, model=None, others=())
    if not question or not question.strip():
        return await asyncio.to_thread(lambda: schema_brief(deps.database.schema(), deps.notes.rules()))
    grounding = await ground_question(question, deps)
    return await asyncio.to_thread(question_brief, grounding, send_values=deps.send_rows)
