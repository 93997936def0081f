"""Reads a question that is nothing but metrics, dimensions, stored values and a period.

    [What is | Show me] [the | our] METRIC [and METRIC] [by DIMENSION [and DIMENSION]] [in VALUE] [in PERIOD]

Every word must have its place in that form, and only one. Any other question is left to a model.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TypeVar, get_args

from recall.core.metrics import GRAINS, METRIC_TIME, ChangeQuery, Dimension, MetricQuery
from recall.core.notes import Note
from recall.core.periods import Period, Unit, read_period
from recall.core.schema import ColumnProfile
from recall.core.words import STOP_WORDS, name_words, words
from recall.database.guarded import Database
from recall.memory.reuse.tokens import tokenize
from recall.semantic.catalog import Catalog
from recall.semantic.requests import equality

T = TypeVar("T")
_LONGEST_NAME = 10
_OPENINGS = ("what is", "what was", "what are", "what were", "what 's", "show me", "show")
_PREPOSITIONS = ("in", "for", "on", "from", "during")
_MOVING: Mapping[str, tuple[Unit, int]] = {
    f"{word} {unit}": (unit, shift) for word, shift in (("this", 0), ("last", -1)) for unit in get_args(Unit)[1:]
}


@dataclass(frozen=True)
class DimensionValue:
    dimension: Dimension
    spellings: tuple[str, ...]


@dataclass(frozen=True)
class MetricQuestion:
    query: MetricQuery
    metrics: Sequence[Note]
    values: Sequence[DimensionValue]
    change: ChangeQuery | None = None
    """If it asks why. `query` then gives the totals that are compared."""


class MetricReader:
    def __init__(self, question: str, catalog: Catalog, database: Database) -> None:
        self._question, self._catalog, self._database = question, catalog, database
        self._tokens, self._place = tokenize(question), 0
        self._metrics: list[Note] = []

    def read(self) -> MetricQuestion | None:
        self._metrics = self._listed(self._metric)
        if not self._metrics and self._take(*_OPENINGS):
            self._metrics = self._listed(self._metric)
        if not self._metrics or any(map(self._catalog.problem, self._metrics)):
            return None
        query, values = MetricQuery(tuple(note.topic for note in self._metrics)), list[DimensionValue]()
        while self._place < len(self._tokens):
            if not query.group_by and self._take("by"):
                if not (groups := self._listed(self._group)):
                    return None
                query = replace(query, group_by=tuple(groups))
            elif not query.start and (days := self._attempt(self._period)):
                query = replace(query, start=days[0], end=days[1])
            elif (value := self._attempt(self._value)) and all(value.dimension != v.dimension for v in values):
                values.append(value)
            else:
                return None
        dialect = self._catalog.schema.sql_dialect
        where = tuple(equality(each.dimension.name, each.spellings, dialect) for each in values)
        return MetricQuestion(replace(query, where=where), self._metrics, values)

    def _take(self, *phrases: str) -> str:
        for phrase in phrases:
            own = phrase.split()
            if [token.word for token in self._tokens[self._place : self._place + len(own)]] == own:
                self._place += len(own)
                return phrase
        return ""

    def _attempt(self, read: Callable[[], T | None]) -> T | None:
        start = self._place
        if (found := read()) is None:
            self._place = start
        return found

    def _listed(self, read: Callable[[], T | None]) -> list[T]:
        def after_a_separator() -> T | None:
            gap = self._question[self._tokens[self._place - 1].end :].lstrip()
            return read() if self._take("and") or gap.startswith(",") else None

        found: list[T] = []
        while (item := self._attempt(after_a_separator if found else read)) is not None:
            found.append(item)
        return found

    def _longest(self, find: Callable[[str], T | None]) -> T | None:
        """Takes the longest run of words that names something."""
        for stop in range(min(self._place + _LONGEST_NAME, len(self._tokens)), self._place, -1):
            if (
                found := find(self._question[self._tokens[self._place].start : self._tokens[stop - 1].end])
            ) is not None:
                self._place = stop
                return found
        return None

    def _metric(self) -> Note | None:
        found = self._longest(self._catalog.find)
        for leading in (("the", "our"), ("total",)):
            found = found or (self._longest(self._catalog.find) if self._take(*leading) else None)
        return found

    @cached_property
    def _dimensions(self) -> list[Dimension]:
        first, *others = map(self._catalog.dimensions, self._metrics)
        return [each for each in first if all(each in own for own in others)]

    def _group(self) -> str | None:
        def named(text: str) -> str | None:
            fitting = [each.name for each in self._dimensions if not each.is_time and _is_called(each, text)]
            nearest = [name for name in fitting if name.count("__") == min(each.count("__") for each in fitting)]
            fitting = nearest + [f"{METRIC_TIME}__{grain}" for grain in GRAINS if grain == text.lower()]
            return fitting[0] if len(fitting) == 1 else None

        return self._longest(named)

    def _period(self) -> tuple[str, str] | None:
        opening = self._take(*_PREPOSITIONS, "between", "since")
        if (first := self._one_period()) is None:
            return None
        if opening == "since":
            return first.first.isoformat(), ""
        last: Period | None = first
        if opening in ("from", "between"):  # Alone, "from 2025" may mean that year, or all since.
            last = self._one_period() if self._take("to" if opening == "from" else "and") else None
        return (first.first.isoformat(), last.last.isoformat()) if last and first.first <= last.last else None

    def _one_period(self) -> Period | None:
        if phrase := self._take(*_MOVING):
            unit, shift = _MOVING[phrase]
            return Period.holding(self._database.today(), unit).shifted(shift)
        if labelled := self._longest(read_period):
            return labelled
        period = self._tokens[self._place].period if self._place < len(self._tokens) else None
        self._place += bool(period)
        return period

    def _value(self) -> DimensionValue | None:
        """As in "in Germany", "for the north region", "for channel web" and "from delivered orders"."""
        self._take(*_PREPOSITIONS)
        self._take("the")
        found = holders = self._longest(self._holders) or []
        if not holders and (labelled := self._longest(self._labelled)):
            found = [each for each in self._longest(self._holders) or () if each.dimension in labelled]
        elif holders:
            found = (
                self._longest(lambda text: [v for v in holders if v.dimension in (self._labelled(text) or ())] or None)
                or found
            )
        return found[0] if found and len(found) == 1 else None

    def _labelled(self, text: str) -> list[Dimension] | None:
        """The dimensions that have this name, or are in a table that has."""
        said = _singular(text)
        return [
            d for d in self._dimensions if _is_called(d, text) or said == _singular(d.table.rpartition(".")[2])
        ] or None

    def _holders(self, text: str) -> list[DimensionValue] | None:
        # A small word that a value happens to be spelled like still means what it says.
        if STOP_WORDS.issuperset(words(text)) and (self._question.isupper() or not text.isupper()):
            return None
        key, found = " ".join(words(text)), []
        for dimension, sampled in self._sampled:
            alike = (value for value in sampled.values if _spelled(value) == _spelled(text))
            if key in sampled.by_words and (spellings := tuple(alike)):
                found.append(DimensionValue(dimension, spellings))
        return found or None

    @cached_property
    def _sampled(self) -> list[tuple[Dimension, ColumnProfile]]:
        tables = ((each, self._database.schema().table(each.table)) for each in self._dimensions)
        profiles = ((each, self._database.profile(table).columns.get(each.column)) for each, table in tables if table)
        return [(dimension, sampled) for dimension, sampled in profiles if sampled]


def has_moving_period(question: str) -> bool:
    return any(phrase in question.lower() for phrase in _MOVING)


@lru_cache(maxsize=20_000)
def _spelled(text: str) -> tuple[str, ...]:
    return tuple(part for token in tokenize(text) for part in token.word.split("_"))


def _is_called(dimension: Dimension, text: str) -> bool:
    """By its whole name, or without the steps that lead to it."""
    steps = dimension.name.split("__")
    return any(_singular(" ".join(steps[start:])) == _singular(text) for start in range(len(steps)))


def _singular(text: str) -> list[str]:
    """A sign stays, so that it cannot be passed over."""
    return [word.removesuffix("s") for token in tokenize(text) for word in name_words(token.text) or [token.text]]
