"""Metrics: how one is defined, how it is asked for, and what a query took it to mean."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from recall.core.periods import Period

Grain = Literal["hour", "day", "week", "month", "quarter", "year"]
GRAINS: tuple[Grain, ...] = get_args(Grain)
METRIC_TIME = "metric_time"
"""MetricFlow's name for whichever time column a metric has."""


@dataclass(frozen=True)
class DatedChange:
    """From `start` on, rows are counted by the parts that are given here. The others stay as they were."""

    start: str
    formula: str = ""
    table: str = ""
    filters: tuple[str, ...] | None = None
    time: str = ""


@dataclass(frozen=True)
class Definition:
    formula: str = ""
    table: str = ""
    filters: tuple[str, ...] = ()
    time: str = ""
    changes: tuple[DatedChange, ...] = ()
    dbt: str = ""
    """In place of a formula: the JSON of a dbt metric, its measures and its project's name."""


@dataclass(frozen=True)
class MetricQuery:
    metrics: tuple[str, ...]
    group_by: tuple[str, ...] = ()
    start: str = ""
    end: str = ""
    """The last day that counts."""
    where: tuple[str, ...] = ()
    """SQL conditions on dimensions."""


Claim = Literal["fell", "rose", "changed"]


@dataclass(frozen=True)
class ChangeQuery:
    """Asks where a metric's change from one period to another lies."""

    metric: str
    period: Period
    baseline: Period
    claim: Claim = "changed"
    """What the question takes for granted."""
    where: tuple[str, ...] = ()


@dataclass(frozen=True)
class Meaning:
    """What a metric computed at some time. Its wording and its synonyms have no part in this."""

    metric: str
    sql: str
    """The query for its total."""
    timing: tuple[str, ...] = ()
    """The columns that put its rows into periods."""


@dataclass(frozen=True)
class Dimension:
    name: str
    is_time: bool = False
    table: str = ""
    column: str = ""
    """With `table`, where its values are stored. Empty if they are computed."""


@dataclass(frozen=True)
class Metric:
    name: str
    definition: str
    version: int
    synonyms: list[str] = field(default_factory=list)
    dimensions: list[str] = field(default_factory=list)
    """What it can be grouped by."""
    problem: str = ""
    """Why it cannot be queried, if it is only prose."""
    database: str = ""
