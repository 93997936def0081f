"""Everything that a question is grounded in, ready to be shown to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from recall.core.findings import WebPage
from recall.core.intent import Intent
from recall.core.notes import Note
from recall.core.schema import NamedValue, Schema, Table, TableProfile


@dataclass(frozen=True, kw_only=True)
class Grounding:
    intent: Intent
    database: str
    """Its name, if it has one."""
    schema: Schema
    tables: list[Table]
    """Best first."""
    profiles: Mapping[str, TableProfile]
    """By the table's `sql_name`."""
    values: list[NamedValue]
    notes: list[Note]
    examples: list[Note]
    """Verified queries, best first."""
    rules: list[Note]
    """Every note with a check, shown or not."""
    is_on_topic: bool
    """Whether anything in the question matches a table, a column or a note."""
    today: date
    is_brief: bool = False
    """Whether it is only enough to run a stored query, and not to write one."""
    pages: Sequence[WebPage] = ()
    task: str = ""
    """The title of the one query, of a plan's several, that is wanted now."""
    outdated_sql: str = ""
    """A query for this question that was written under a rule since corrected."""
    stale: frozenset[str] = frozenset()
    """Ids of the notes that a previewed correction would put out of use."""

    @property
    def question(self) -> str:
        return self.intent.standalone

    @property
    def is_personal(self) -> bool:
        """Whether someone's own preference bears on it. Such a query is neither cached nor taken from the cache."""
        return any(note.owner for note in self.notes)

    def report(self) -> tuple[str, Mapping[str, Any]]:
        tables = [table.sql_name for table in self.tables]
        named = "".join(f"; {value.value!r} is in {value.table}.{value.column}" for value in self.values[:2])
        return f"{', '.join(tables) or 'No tables'}{named}", {"tables": tables, "values": self.values}
