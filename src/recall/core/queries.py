"""A query on its way to a database, and what comes back."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from recall.core.errors import LintCode, RecallError
from recall.core.schema import Table

Row = tuple[Any, ...]
_AboutRows = Literal[
    "truncated", "masked", "file_notice", "metric_notice", "no_tenant", "metric_differs", "rule_violated", LintCode
]
WarningCode = Literal[
    _AboutRows, "prose_replaced", "other_reading", "research_failed", "memory_not_saved", "database_down", "tile_notice"
]
MAX_BYTES_BILLED, MAX_RESULT_BYTES, MAX_QUERY_MEMORY = 10**10, 64_000_000, 10**9


class Priority(IntEnum):
    """Which of a database's connections a query may take."""

    ANY = 0
    KNOWN = 1
    """A taught query, a metric, or one of Recall's own short ones."""
    CATALOG = 2


@dataclass(frozen=True)
class Limits:
    rows: int
    seconds: float
    cost: float
    time_zone: str = ""
    """The zone that the query runs in. Empty leaves it to the database."""
    bytes: int = MAX_BYTES_BILLED
    """How much a warehouse may read for it and for its request's other queries, together."""
    result_bytes: int = MAX_RESULT_BYTES
    memory: int = 0
    """0 leaves it to a server, and gives an engine in this process `MAX_QUERY_MEMORY`."""
    priority: Priority = Priority.KNOWN

    @property
    def cell_bytes(self) -> int:
        return min(self.result_bytes, max(self.result_bytes // 20, 10**6))


@dataclass(frozen=True)
class CheckedQuery:
    """SQL that passed the guard. Only `recall.sql.guard` makes one; a test holds the source to that."""

    sql: str
    """As it was written."""
    executable: str = field(repr=False)
    """As it runs, with masks spliced in. It holds the masking key, so it is never shown."""
    tables: tuple[tuple[str, Table], ...] = ()
    """Each table read, with the name that the query knows it by."""
    stops_after: int | None = None
    """A LIMIT that ends the reading early, because nothing above it needs every row."""
    combines_rows: bool = False
    """Whether it joins, pivots or samples, so that few rows out need not mean few rows read."""
    masked_outputs: Mapping[int, bool] = field(default_factory=dict)
    """Result columns that come from masked ones, by position; true where the value was transformed on the way."""
    exempt_outputs: frozenset[int] = frozenset()
    """Result columns that come from columns which the owner has unmasked."""


@dataclass(frozen=True)
class AnswerWarning:
    code: WarningCode
    message: str


@dataclass(frozen=True)
class Result:
    sql: str
    columns: list[str]
    types: list[str]
    rows: list[Row]
    truncated: bool
    cost: float
    warnings: list[AnswerWarning] = field(default_factory=list)
    title: str = ""
    """Which of a request's several questions it answers."""
    formats: list[str] = field(default_factory=list)
    """How an answer's sentences write each column, for a table to do the same. See `insight/formats.py`."""
    bytes_scanned: int | None = None
    """Only a warehouse tells."""
    database: str = ""
    """Its name, where databases have names. Empty for rows that were joined from other results."""

    def to_pandas(self) -> Any:
        """A DataFrame. Decimals stay exact, as objects."""
        try:
            import pandas
        except ImportError as error:
            raise RecallError("missing_package", "pandas is not installed.", "Run `pip install pandas`.") from error
        return pandas.DataFrame(self.rows, columns=self.columns)


class Cancellation:
    """Lets one thread stop blocking work that runs on another."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._interrupt: Callable[[], None] | None = None
        self.requested = False

    def request(self) -> None:
        with self._lock:
            self.requested = True
            if self._interrupt:
                self._interrupt()

    def check(self) -> None:
        if self.requested:
            raise RecallError("cancelled", "Cancelled.", "Ask again when you are ready.")

    @contextmanager
    def calling(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Have `interrupt` called if a request comes while the block runs."""
        with self._lock:
            self.check()
            self._interrupt = interrupt
        try:
            yield
        finally:
            with self._lock:
                self._interrupt = None
