"""What compiling a request for metrics gives."""

from dataclasses import dataclass

from recall.core.notes import Note
from recall.core.schema import ForeignKey

WEIGHT = "segment_weight"


@dataclass(frozen=True)
class Compiled:
    sql: str
    notes: tuple[Note, ...]
    """The definitions that went into it."""
    notices: tuple[str, ...] = ()
    """What a reader must know to read its numbers right."""
    keys: tuple[ForeignKey, ...] = ()
    """Those that it joins by. It is right only if each refers to one row at most."""
    text_times: tuple[tuple[str, str], ...] = ()
    """Each table and column that it reads as a time, on an engine that stores times as text."""
    adds: tuple[bool, ...] = ()
    """For each metric, whether its values for separate rows and periods can be added up."""

    @property
    def unsorted(self) -> str:
        rest, _, last = self.sql.rstrip().rpartition("\n")
        return rest if last.startswith("ORDER BY ") else self.sql
