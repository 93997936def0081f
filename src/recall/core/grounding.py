"""Everything that a question is grounded in, ready to be shown to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from recall.core.findings import WebPage
from recall.core.notes import Note, PastAnswer
from recall.core.requests import Request
from recall.core.schema import NamedValue, Schema, Table, TableProfile


@dataclass(frozen=True, kw_only=True)
class Grounding:
    question: str
    """What is asked of the data."""
    request: Request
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
    history: list[PastAnswer]
    """Oldest first. Empty unless the question follows on from them."""
    read_at: datetime
    """When the memory was read."""
    is_on_topic: bool
    """Whether anything in the question matches a table, a column or a note."""
    earlier: Sequence[PastAnswer] = ()
    """The conversation so far, where the question seems to stand alone."""
    pages: Sequence[WebPage] = ()
    task: str = ""
    """The title of the one query, of a plan's several, that is wanted now."""
    outdated_sql: str = ""
    """A query for this question that was written under a rule since corrected."""
    stale: frozenset[str] = frozenset()
    """Ids of the notes that a previewed correction would put out of use."""

    @property
    def is_personal(self) -> bool:
        """Whether someone's own preference bears on it. Such a query is neither cached nor taken from the cache."""
        return any(note.owner for note in self.notes)

    @property
    def today(self) -> date:
        return self.read_at.astimezone().date()
