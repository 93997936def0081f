"""The tools, and the text that each gives back."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, get_args

from recall.agent.deps import Deps
from recall.agent.retrieval.notes import notes_about
from recall.agent.tools.lookup import find_values
from recall.agent.trace import Trace
from recall.core.chat import Tool, ToolCall
from recall.core.errors import RecallError, sendable_message
from recall.core.findings import Explanation
from recall.core.grounding import Grounding
from recall.core.metrics import ChangeQuery, Claim, MetricQuery
from recall.core.notes import Note, sql_key
from recall.core.queries import Cancellation
from recall.core.schema import Table
from recall.core.threads import cancellable
from recall.core.words import clipped
from recall.prompts.prose import render_rows
from recall.prompts.replies import json_object
from recall.prompts.request import numbered
from recall.prompts.schema import FULL, one_line, render_table
from recall.semantic.catalog import Catalog
from recall.semantic.requests import change_query, metric_query, totals_query
from recall.sql.names import did_you_mean

_MOST_TABLES, _MOST_ROWS, _MOST_METRICS, _MOST_EXPLANATIONS = 10, 20, 300, 3
_LONGEST_RESULT, _NOTE_CHARACTERS = 24_000, 8_000


def _tool(name: str, description: str, argument: str, kind: Mapping[str, Any]) -> Tool:
    return Tool(name, description, {"type": "object", "properties": {argument: kind}, "required": [argument]})


DESCRIBE_TABLES = _tool(
    "describe_tables",
    f"The columns, keys, comments, sample values and notes of up to {_MOST_TABLES} tables.",
    "tables",
    {"type": "array", "items": {"type": "string"}},
)
TOOLS = (
    DESCRIBE_TABLES,
    _tool(
        "find_values", "The tables, columns and stored values that match a word or name.", "text", {"type": "string"}
    ),
    _tool("run_query", f"The first {_MOST_ROWS} rows of a read-only query, or its error.", "sql", {"type": "string"}),
)


_TEXTS = {"type": "array", "items": {"type": "string"}}
QUERY_METRICS = Tool(
    "query_metrics",
    "Compiles metrics from their definitions, and gives the SQL and the first rows. Prefer it to writing their SQL.",
    {
        "type": "object",
        "properties": {
            "metrics": _TEXTS,
            "group_by": _TEXTS | {"description": "Dimensions, such as metric_time__month"},
            "start": {"type": "string", "description": "The first day, as 2026-01-01"},
            "end": {"type": "string", "description": "The last day"},
            "where": _TEXTS | {"description": "SQL conditions on dimensions"},
        },
        "required": ["metrics"],
    },
)


EXPLAIN_CHANGE = Tool(
    "explain_change",
    "Checks whether a metric moved in a period, and finds the segments of its dimensions in which the change lies.",
    {
        "type": "object",
        "properties": {
            "metric": {"type": "string"},
            "period": {"type": "string", "description": "As 2026, 2026-Q1, 2026-01, 2026-W05 or 2026-01-31"},
            "compared_with": {"type": "string", "description": "An earlier period, if not the one just before"},
            "claim": {"type": "string", "enum": list(get_args(Claim)), "description": "What the question assumes"},
            "where": _TEXTS | {"description": "SQL conditions on dimensions"},
        },
        "required": ["metric", "period"],
    },
)


async def explain(change: ChangeQuery, deps: Deps, trace: Trace) -> Explanation:
    from recall.agent.tools.explaining import explain_change  # It brings NumPy, which loads slowly.

    return await explain_change(change, deps, trace)


def failure_text(error: RecallError, send_rows: bool) -> str:
    hint = error.hint if error.code in ("bad_metric", "unknown_metric", "unknown_database") else ""
    return f"That failed ({error.code}). {one_line(f'{sendable_message(error, send_rows)} {hint}', 600)}"


def argument_of(call: ToolCall) -> str:
    """What a tool was given, as one text. Empty if the tool is unknown, or was not given text."""
    if call.name in (QUERY_METRICS.name, EXPLAIN_CHANGE.name):
        return json.dumps(call.arguments, ensure_ascii=False)
    given = next((call.arguments.get(tool.parameters["required"][0]) for tool in TOOLS if tool.name == call.name), None)
    items: list[Any] = given if isinstance(given, list) else [given]
    return ", ".join(items).strip() if all(isinstance(item, str) for item in items) else ""


@dataclass
class Toolbox:
    """For one request, and one of its databases."""

    deps: Deps
    grounding: Grounding
    notes: list[Note]
    """All that the model has been shown, of any database. It knows each by its place here."""
    compiled: dict[str, MetricQuery] = field(default_factory=dict)
    """The requests for metrics that the model has tried, by their SQL."""
    explained: dict[ChangeQuery, Explanation] = field(default_factory=dict)

    @cached_property
    def catalog(self) -> Catalog | None:
        """None without metrics, and in the preview of a correction, which they do not follow yet."""
        catalog = self.deps.catalog()
        return catalog if catalog.fingerprint and not self.grounding.outdated_sql else None

    def offered_metrics(self) -> dict[str, list[str]]:
        """Their names. Those whose notes are shown come with their dimensions."""
        if (catalog := self.catalog) is None:
            return {}
        shown = [note for note in catalog.metrics if note in self.notes]
        others = [note for note in catalog.metrics if note.definition and note not in shown][:_MOST_METRICS]
        offered = {
            note.topic: [each.name for each in catalog.dimensions(note)] for note in shown if not catalog.problem(note)
        }
        return dict(sorted((offered | {note.topic: [] for note in others}).items()))

    def metric_query(self, text: str) -> MetricQuery:
        """From the JSON object that the text holds. Raises what is wrong with it."""
        catalog, given = self.catalog or self.deps.catalog(), json_object(text)
        group_by, start, end, where = (given.get(key, "") for key in ("group_by", "start", "end", "where"))
        query = metric_query(given.get("metrics") or (), group_by, start, end, where, catalog.schema.sql_dialect)
        self.compiled[sql_key(catalog.compile(query).sql)] = query
        return query

    def change_query(self, text: str) -> ChangeQuery:
        """From the JSON object that the text holds. Raises what is wrong with it."""
        catalog = self.catalog or self.deps.catalog()
        change = change_query(json_object(text), catalog.schema.sql_dialect)
        catalog.compile(totals_query(change, catalog.schema.sql_dialect))
        return replace(change, metric=catalog.require(change.metric).topic)

    async def call(self, call: ToolCall, seconds: float, trace: Trace) -> str:
        """A mistake is the model's to mend, so it is told as the result."""
        try:
            if call.name == EXPLAIN_CHANGE.name:
                lines = await self._explain_change(argument_of(call), trace)
            else:
                lines = await cancellable(partial(self._use, call, seconds))
        except RecallError as error:
            if error.code in ("cancelled", "connection_failed"):
                raise
            return failure_text(error, self.deps.send_rows)
        return clipped("\n".join(lines), _LONGEST_RESULT)

    def _use(self, call: ToolCall, seconds: float, stop: Cancellation) -> list[str]:
        tools: Mapping[str, Callable[[str], list[str]]] = {
            "describe_tables": self._describe_tables,
            "find_values": lambda text: find_values(text, self.deps, seconds, stop),
            "run_query": lambda sql: self._run_query(sql, seconds, stop),
            "query_metrics": lambda text: self._query_metrics(text, seconds, stop),
        }
        return tools[call.name](argument_of(call))

    async def _explain_change(self, text: str, trace: Trace) -> list[str]:
        change = await asyncio.to_thread(self.change_query, text)
        if change not in self.explained and len(self.explained) >= _MOST_EXPLANATIONS:
            return [f"A request may explain at most {_MOST_EXPLANATIONS} changes."]
        found = self.explained.pop(change) if change in self.explained else await explain(change, self.deps, trace)
        self.explained[change] = found
        if not self.deps.send_rows:
            return ["It is worked out, and the person will see it. You may not."]
        tables = (line for result in found.results for line in (result.sql, *render_rows(result)))
        return [*(finding.text for finding in found.findings), *tables]

    def show_notes(self, tables: Sequence[Table], *, only_rules: bool = False) -> list[str]:
        """The notes on these tables that the model has not seen, numbered on from those that it has."""
        seen = self.grounding.stale | {note.id for note in self.notes}
        new = notes_about(tables, self.deps, seen, _NOTE_CHARACTERS, only_rules=only_rules)
        self.notes += new
        return self.listed(new)

    def listed(self, latest: Sequence[Note]) -> list[str]:
        names = {each.source: each.name for each in self.deps.every} if self.deps.others else {}
        return numbered(latest, len(self.notes) - len(latest) + 1, names)

    def _describe_tables(self, names: str) -> list[str]:
        schema = self.grounding.schema
        asked = {name: schema.table(name) for name in list(map(str.strip, names.split(",")))[:_MOST_TABLES]}
        tables = [table for table in asked.values() if table]
        profiles, every = self.deps.database.profiles.within_budget(tables), self.deps.database.index.tables
        question, send_values = self.grounding.question, self.deps.send_rows
        lines = [
            render_table(table, schema, every, profiles.get(table.sql_name), question, FULL, send_values=send_values)
            for table in tables
        ]
        unknown = (name[:200] for name, table in asked.items() if not table)
        lines += [f"There is no table {name}. {did_you_mean(name, every)}".strip() for name in unknown]
        # First, so that a result that is cut short loses no note which counts as shown.
        return [*self.show_notes(tables), *lines]

    def _query_metrics(self, text: str, seconds: float, stop: Cancellation) -> list[str]:
        compiled = self.deps.catalog().compile(self.metric_query(text))
        return [*self._run_query(compiled.sql, seconds, stop), *compiled.notices, compiled.sql]

    def _run_query(self, sql: str, seconds: float, stop: Cancellation) -> list[str]:
        result = self.deps.database.run(sql, stop, rows=_MOST_ROWS, seconds=seconds)
        if not self.deps.send_rows:
            return ["It runs. You may not see its rows."]
        return [*render_rows(result), *(each.message for each in result.warnings if each.code != "truncated")]
