"""A request's tools for each of its databases, and which database a model's query or call is for."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from recall.agent.deps import Deps
from recall.agent.tools.toolbox import (
    DESCRIBE_TABLES,
    EXPLAIN_CHANGE,
    QUERY_METRICS,
    TOOLS,
    Toolbox,
    argument_of,
    failure_text,
)
from recall.agent.trace import Trace
from recall.core.chat import Tool, ToolCall
from recall.core.errors import RecallError, unknown_database
from recall.core.grounding import Grounding
from recall.prompts.replies import json_object
from recall.sql.facts import query_facts


class Toolboxes:
    def __init__(self, deps: Deps, pages: Sequence[Grounding]) -> None:
        """The first page is that of `deps`, the likeliest database."""
        self.notes = list({note.id: note for page in pages for note in page.notes}.values())
        self.by_name = {page.database: Toolbox(deps.at(page.database), page, self.notes) for page in pages}
        self.home = self.by_name[deps.name]

    @property
    def tools(self) -> tuple[Tool, ...]:
        tools = (*TOOLS, QUERY_METRICS, EXPLAIN_CHANGE) if any(box.catalog for box in self.by_name.values()) else TOOLS
        if not self.home.deps.others:
            return tools
        named = {"database": {"type": "string", "enum": sorted(self.by_name)}}
        return tuple(
            replace(tool, parameters={**tool.parameters, "properties": tool.parameters["properties"] | named})
            for tool in tools
        )

    def for_sql(self, sql: str, named: object = "") -> Toolbox:
        return self._one(named, lambda box: len(query_facts(sql, box.grounding.schema).tables))

    def for_metrics(self, text: str) -> Toolbox:
        """The text holds the JSON of a request for metrics, or for the explanation of one."""
        given = json_object(text)
        asked = given.get("metrics") or given.get("metric")
        names = list(map(str, asked)) if isinstance(asked, list) else [str(asked)]
        return self._one(
            given.get("database"), lambda box: sum(bool(box.catalog and box.catalog.find(n)) for n in names)
        )

    def for_correction(self, text: str) -> Toolbox:
        given = json_object(text)
        numbered = {str(number): note for number, note in enumerate(self.notes, 1)}
        if (old := numbered.get(str(given.get("note")))) and old.source:
            return self._one(self.home.deps.of_source(old.source).name, lambda _: 0)
        tables = list(map(str, given["check"].values())) if isinstance(given.get("check"), dict) else []
        return self._one(given.get("database"), lambda box: sum(bool(box.grounding.schema.table(t)) for t in tables))

    def with_tables(self, names: Sequence[str]) -> list[Toolbox]:
        return [box for box in self.by_name.values() if any(map(box.grounding.schema.table, names))] or [self.home]

    async def call(self, call: ToolCall, seconds: float, trace: Trace) -> str:
        if not (argument := argument_of(call)):
            usage = ", ".join(f"{tool.name}({tool.parameters['required'][0]})" for tool in self.tools)
            return f"That call cannot be made. The tools are {usage}, and each needs its argument."
        try:
            boxes = self._for_call(call, argument)
        except RecallError as error:
            return failure_text(error, self.home.deps.send_rows)
        if not self.home.deps.others:
            return await self.home.call(call, seconds, trace)
        return "\n".join([f"In {box.deps.name}:\n{await box.call(call, seconds / len(boxes), trace)}" for box in boxes])

    def _for_call(self, call: ToolCall, argument: str) -> list[Toolbox]:
        if call.name in (QUERY_METRICS.name, EXPLAIN_CHANGE.name):
            return [self.for_metrics(argument)]
        if (named := call.arguments.get("database")) or call.name == "run_query":
            return [self.for_sql(argument, named)]
        if call.name == DESCRIBE_TABLES.name:
            return self.with_tables([name.strip() for name in argument.split(",")])
        return list(self.by_name.values())

    def _one(self, named: object, matches: Callable[[Toolbox], int]) -> Toolbox:
        """The one that is named, or else the one that has most of what is asked for. A tie is the model's to break."""
        if not self.home.deps.others:
            return self.home
        if named:
            return self.by_name[self.home.deps.at(str(named)).name]
        counts = {name: matches(box) for name, box in self.by_name.items()}
        best = [name for name, count in counts.items() if count == max(counts.values())]
        if best[1:] and counts[best[0]]:
            raise unknown_database("It names no database, and several have what it reads.", sorted(best))
        return self.by_name[best[0]]
