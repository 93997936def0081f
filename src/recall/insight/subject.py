"""A result, with all that is known of it, ready to be analysed or drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Protocol

from recall.core.errors import RecallError
from recall.core.periods import Period
from recall.core.queries import Result
from recall.core.words import clipped
from recall.insight.cells import is_number, spoken_name, spoken_text
from recall.insight.figures import Figures
from recall.insight.formats import formatted
from recall.insight.shape import Shape


class Coverage(Protocol):
    """Looks behind a result that is grouped by period. A span is a first and a last day."""

    def days(self, first: Period, last: Period) -> list[list[date]]:
        """For each table that the periods come from, the days in and next to them on which it has rows."""

    def only_on(self, spans: Sequence[tuple[date, date]]) -> Result | None:
        """The same query's result, had there been rows only in these spans."""


@dataclass(frozen=True)
class Subject:
    result: Result
    shape: Shape
    figures: Figures
    question: str
    today: date
    coverage: Coverage | None = None

    @property
    def measure(self) -> int | None:
        return self.shape.measure(self.question)

    @property
    def label(self) -> int | None:
        return self.shape.label(self.question)

    @property
    def crossed(self) -> list[int]:
        """The labels that it takes to tell the rows apart, periods first. Empty if all of them do not."""
        kept = [*self.shape.of("time"), *self.shape.of("category"), *self.shape.of("identifier")]
        if not self._tell_apart(kept):
            return []
        for column in reversed(kept.copy()):
            if len(kept) > 1 and self._tell_apart(others := [each for each in kept if each != column]):
                kept = others
        return kept

    @property
    def is_cohort_table(self) -> bool:
        """Whether it crosses a period with another, or with a number of periods since."""
        crossed, roles = self.crossed, self.shape.roles
        if len(crossed) != 2 or roles[crossed[0]] != "time" or roles[crossed[1]] == "identifier":
            return False
        cells = {row[crossed[1]] for row in self.result.rows} - {None}
        is_offset = 0 in cells or not self.shape.layout.outputs[crossed[1]].stored_as
        return roles[crossed[1]] == "time" or (is_offset and len(cells) > 2 and all(map(is_number, cells)))

    def name(self, column: int | None) -> str:
        return "number of rows" if column is None else spoken_name(self.result.columns[column]) or "value"

    def format(self, column: int | None) -> str:
        return ",.0f" if column is None else self.shape.formats[column]

    def said(self, column: int | None, cell: Any) -> str:
        """A cell, or a figure in a column's unit, for a sentence."""
        if cell is None or not (form := self.format(column)):
            return spoken_text(cell, "id")
        return clipped(formatted(cell, form), 80)

    def _tell_apart(self, columns: Sequence[int]) -> bool:
        return len({tuple(row[column] for column in columns) for row in self.result.rows}) == len(self.result.rows)


def unsuitable(reason: str, hint: str = "Ask for rows that have it.") -> RecallError:
    return RecallError("unsuitable_rows", reason, hint)
