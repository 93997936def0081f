"""The tools, and the text that each gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from recall.agent.deps import Deps
from recall.agent.retrieval.notes import notes_about
from recall.agent.tools.lookup import find_values
from recall.core.chat import Tool, ToolCall
from recall.core.errors import RecallError, sendable_message
from recall.core.grounding import Grounding
from recall.core.notes import Note
from recall.core.queries import Cancellation
from recall.core.schema import Table
from recall.core.words import clipped
from recall.prompts.prose import render_rows
from recall.prompts.request import numbered
from recall.prompts.schema import FULL, one_line, render_table
from recall.sql.names import did_you_mean

_MOST_TABLES, _MOST_ROWS = 10, 20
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


def argument_of(call: ToolCall) -> str:
    """Each tool takes one. Empty if the tool is unknown, or was not given text."""
    given = next((call.arguments.get(tool.parameters["required"][0]) for tool in TOOLS if tool.name == call.name), None)
    items: list[Any] = given if isinstance(given, list) else [given]
    return ", ".join(items).strip() if all(isinstance(item, str) for item in items) else ""


@dataclass
class Toolbox:
    """For one request."""

    deps: Deps
    grounding: Grounding
    notes: list[Note] = field(init=False)
    """All that the model has been shown. It knows each by its place here."""

    def __post_init__(self) -> None:
        self.notes = list(self.grounding.notes)

    def use(self, call: ToolCall, seconds: float, stop: Cancellation) -> str:
        """A mistake is the model's to mend, so it is told as the result."""
        tools: Mapping[str, Callable[[str], list[str]]] = {
            "describe_tables": self._describe_tables,
            "find_values": lambda text: find_values(text, self.deps, seconds, stop),
            "run_query": lambda sql: self._run_query(sql, seconds, stop),
        }
        if not (argument := argument_of(call)):
            usage = ", ".join(f"{tool.name}({tool.parameters['required'][0]})" for tool in TOOLS)
            return f"That call cannot be made. The tools are {usage}, and each needs its argument."
        try:
            return clipped("\n".join(tools[call.name](argument)), _LONGEST_RESULT)
        except RecallError as error:
            if error.code in ("cancelled", "connection_failed"):
                raise
            return f"That failed ({error.code}). {one_line(sendable_message(error, self.deps.send_rows), 600)}"

    def show_notes(self, tables: Sequence[Table], *, only_rules: bool = False) -> list[str]:
        """The notes on these tables that the model has not seen, numbered on from those that it has."""
        seen = self.grounding.stale | {note.id for note in self.notes}
        new = notes_about(tables, self.deps, seen, _NOTE_CHARACTERS, only_rules=only_rules)
        self.notes += new
        return numbered(new, len(self.notes) - len(new) + 1)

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

    def _run_query(self, sql: str, seconds: float, stop: Cancellation) -> list[str]:
        result = self.deps.database.run(sql, stop, rows=_MOST_ROWS, seconds=seconds)
        if not self.deps.send_rows:
            return ["It runs. You may not see its rows."]
        return [*render_rows(result), *(each.message for each in result.warnings if each.code != "truncated")]
