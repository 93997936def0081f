"""The data tools for a client that is itself a model, and so writes its own SQL."""

import asyncio
from collections import OrderedDict
from contextlib import suppress

from recall.agent.client_queries import RecentFailures, learn_from
from recall.agent.execute_query import execute_query
from recall.agent.parse_query import clean_question
from recall.agent.pipeline import ground_question
from recall.app.wiring import Wiring
from recall.core.errors import RecallError
from recall.core.notes import Note, new_id
from recall.core.queries import Result
from recall.prompts.briefs import question_brief, schema_brief

KEPT_RESULTS = 50


class Analyst:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._failures = RecentFailures()
        self._results: OrderedDict[str, Result] = OrderedDict()

    async def describe(self, question: str | None) -> str:
        """The whole schema in brief, or only what a question needs, with its rules and examples."""
        tools = await asyncio.to_thread(self._wiring.toolkit_for_a_client)
        if not question or not question.strip():
            return await asyncio.to_thread(lambda: schema_brief(tools.database.schema(), tools.book.rules()))
        grounding = await ground_question(clean_question(question), tools)
        return question_brief(grounding, send_values=tools.send_rows)

    async def run(self, sql: str) -> Result:
        tools = await asyncio.to_thread(self._wiring.toolkit)
        return (await execute_query(sql, tools.database, await asyncio.to_thread(tools.book.rules))).result

    async def execute(self, sql: str) -> tuple[Result, list[Note]]:
        """The result, and whatever was learned from it as the repair of an earlier query."""
        try:
            result = await self.run(sql)
        except RecallError as error:
            self._failures.add(sql, error)
            raise
        learned: list[Note] = []
        if repaired := self._failures.repaired_by(sql):
            with suppress(RecallError):  # The rows matter more than the lesson.
                learned = await asyncio.to_thread(lambda: learn_from(repaired, sql, self._wiring.toolkit()))
        return result, learned

    def keep(self, result: Result) -> str:
        """Hold a result in this process, under the id that is returned. Rows are never written to disk."""
        self._results[result_id := f"r{new_id()}"] = result
        if len(self._results) > KEPT_RESULTS:
            self._results.popitem(last=False)
        return result_id

    def result(self, result_id: str) -> Result:
        if result_id not in self._results:
            hint = f"Only the last {KEPT_RESULTS} results are kept. Run the query again with execute_query."
            raise RecallError("no_answer", f"There is no result {result_id[:40]}.", hint)
        return self._results[result_id]
