"""The tools for a database. They meet the same guard, masks and checks as any other question."""

import asyncio
import json
from contextlib import aclosing
from itertools import accumulate
from typing import get_args

from mcp.server.mcpserver import Context

from recall.app.metrics import run_metrics
from recall.app.workspace import Workspace
from recall.core.answers import Answer, main_result
from recall.core.events import Phase, Status, answer_in
from recall.core.jsonable import jsonable_rows
from recall.core.payloads import QueryPayload
from recall.core.queries import Result
from recall.mcp.tools import Reply, tool

# Clients cut a tool's result at about 25,000 tokens, and digits take a token for every two or three.
_MOST_ROW_CHARACTERS = 40_000
_PHASES = get_args(Phase)
_YOUR_TURN = "Call get_schema with the question, write the SQL, and call execute_query."


class DataTools:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._analyst = workspace.analyst

    @tool("reads")
    async def ask(
        self, question: str, context: Context, session: str | None = None, database: str | None = None
    ) -> Reply:
        """Call first for a question about the data. Answers from verified queries, metrics, or Recall's own model.
        On `needs_model`, write the SQL yourself."""
        furthest = -1
        async with aclosing(self._workspace.astream(question, session=session, database=database)) as events:
            async for event in events:
                if isinstance(event, Status) and _PHASES.index(event.phase) > furthest:
                    furthest = _PHASES.index(event.phase)
                    await context.report_progress(furthest, len(_PHASES), event.message)
                elif answer := answer_in(event):
                    return await self._answer(answer)
        raise AssertionError("Every stream holds an answer or an error.")

    @tool("reads")
    async def get_schema(self, question: str | None = None, database: str | None = None) -> str:
        """Call before writing SQL. Give the question to get only the tables that matter, with their business rules and
        verified examples. If it shows several databases, other tools take one's name as `database`."""
        return await self._analyst.describe(question, database)

    @tool("reads")
    async def execute_query(self, sql: str, database: str | None = None) -> Reply:
        """Runs one read-only SELECT. Personal data comes back as ***. Heed the warnings. Other tools take the
        `result_id` in place of rows."""
        result, learned = await self._analyst.execute(sql, database)
        return await self._result(result) | {"learned": [note.text for note in learned]}

    @tool("reads")
    def list_metrics(self) -> Reply:
        """The business metrics, with their definitions and the dimensions that they can be grouped by."""
        return {"metrics": self._workspace.metrics.list()}

    @tool("reads")
    async def query_metrics(
        self,
        names: list[str],
        group_by: list[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        where: list[str] | str | None = None,
        database: str | None = None,
    ) -> Reply:
        """Prefer this to writing a metric's SQL. Group by dimensions, or by metric_time__month (day to year). `start`
        and `end` are ISO days. `where` is SQL conditions on dimensions."""
        result = await run_metrics(self._workspace.wiring.at(database), names, group_by or (), start, end, where)
        return {"sql": result.sql} | await self._result(result)

    @tool("retires")
    def save_validated_query(self, question: str, sql: str, database: str | None = None) -> Reply:
        """Call once the user confirms that a query answers a question. It then answers that question, with any
        values, replacing an earlier query for it."""
        note, broken = self._workspace.teach_and_check(question, sql, database)
        warnings = [{"code": "rule_violated", "message": message} for message in broken]
        warnings += [
            {"code": "metric_differs", "message": each} for each in note.payload_as(QueryPayload).disagreements
        ]
        return {"status": "saved", "id": note.id, "question": note.text, "version": note.version, "warnings": warnings}

    async def _answer(self, answer: Answer) -> Reply:
        text = answer.text
        if answer.status == "needs_model":
            held = await asyncio.to_thread(self._workspace.wiring.all_notes.held_query, answer.question)
            why = f"Its query is out of use. {held.status_reason}" if held else "Nobody has taught this question."
            text = f"{why} {_YOUR_TURN}"
        main = main_result(answer.results)
        ordered = sorted(answer.results, key=lambda each: each is not main)
        results = [{"sql": result.sql} | await self._result(result) for result in ordered]
        return {
            **(results[0] if results else {}),
            "status": answer.status,
            "text": text,
            "origin": answer.origin,
            "model": answer.model,
            "matched": answer.matched,
            "suggestions": answer.suggestions,
            "confidence": answer.confidence,
            "warnings": answer.warnings,
            "notes_used": [f"{note.topic} (v{note.version})" for note in answer.notes_used],
            "definitions": [note.gist for note in answer.notes_used if answer.origin == "metric"] or None,
            "findings": [finding.text for finding in answer.findings],
            "charts": answer.charts if len(json.dumps(answer.charts)) < _MOST_ROW_CHARACTERS else None,
            "diagrams": answer.diagrams,
            "sources": answer.sources,
            "bytes_scanned": answer.bytes_scanned,
            "further_results": results[1:],
        }

    async def _result(self, result: Result) -> Reply:
        rows = jsonable_rows(result.rows)
        shown = len(rows)
        if len(json.dumps(rows)) > _MOST_ROW_CHARACTERS:
            shown = sum(size <= _MOST_ROW_CHARACTERS for size in accumulate(len(json.dumps(row)) for row in rows))
        return {
            "result_id": await self._analyst.keep(result),
            "title": result.title,
            "database": result.database,
            "bytes_scanned": result.bytes_scanned,
            "columns": result.columns,
            "types": result.types,
            "rows": rows[:shown],
            "row_count": len(rows),
            "truncated": result.truncated,
            "rows_not_shown": len(rows) - shown or None,
            "warnings": result.warnings,
        }
