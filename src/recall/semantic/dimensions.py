"""The columns that a table's rows can be grouped by: its own, and those that many-to-one keys lead to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from recall.core.errors import RecallError
from recall.core.metrics import Dimension
from recall.core.schema import Column, ForeignKey, Schema, Table
from recall.core.words import name_words, stem
from recall.sql.names import did_you_mean

MOST_JOINS = 3
_MOST_PATHS = 200
_KEY_ENDINGS = ("id", "key", "code", "fk")


@dataclass(frozen=True, eq=False)
class Path:
    """The way from a metric's table to another. Each step finds one row at most, so no row is counted twice."""

    table: Table
    names: tuple[str, ...] = ()
    key: ForeignKey | None = None
    before: "Path | None" = None

    @property
    def steps(self) -> list["Path"]:
        return [*self.before.steps, self] if self.before else [self]

    @property
    def alias(self) -> str:
        joined = "__".join(self.names)
        return f"{joined}_" if joined == self.steps[0].table.name.lower() else joined

    def name_of(self, column: Column) -> str:
        return "__".join([*self.names, column.name])

    def ends_with(self, prefixes: Sequence[str]) -> bool:
        """A step is known by its key's name or by its table's."""
        steps = self.steps[::-1]
        known = ({_stems(name) for name in (*step.names[-1:], step.table.name, step.table.namespace)} for step in steps)
        return len(prefixes) <= len(steps) and all(
            _stems(prefix) in names for prefix, names in zip(reversed(prefixes), known, strict=False)
        )


class Reach:
    def __init__(self, table: Table, schema: Schema) -> None:
        self.home = Path(table)
        self._schema = schema

    @cached_property
    def paths(self) -> list[Path]:
        """The shortest first."""
        paths = [self.home]
        for path in paths:
            if len(path.names) < MOST_JOINS and len(paths) < _MOST_PATHS:
                paths += self._next(path)
        return paths

    def _next(self, path: Path) -> Iterator[Path]:
        taken = set()
        for key in path.table.foreign_keys:
            target = self._schema.table(key.table)
            if target and len(key.references) == len(key.columns) and all(step.key is not key for step in path.steps):
                name = _step_name(key, target)
                name = "_".join(key.columns).lower() if name in taken else name
                taken.add(name)
                yield Path(target, (*path.names, name), key, path)

    def dimensions(self) -> list[Dimension]:
        return [
            Dimension(path.name_of(column), column.kind == "time", path.table.sql_name, column.name)
            for path in self.paths
            for column in path.table.columns
            if column.kind != "other"
        ]

    def has(self, dimension: Dimension) -> bool:
        """Whether the name leads to the same column from here."""
        try:
            path, column = self.find(dimension.name)
        except RecallError:
            return False
        return (path.table.sql_name, column.name) == (dimension.table, dimension.column)

    def find(self, name: str) -> tuple[Path, Column]:
        """By its full name, as `customer__country`, or by any ending that leaves no doubt. Raises `unknown_column`."""
        if own := self.home.table.column(name):
            return self.home, own
        *prefixes, last = re.split(r"__|\.", name.removeprefix(f"{self.home.table.namespace}.").lower())
        found = [(path, column) for path in self.paths if (column := path.table.column(last))]
        exact = [pair for pair in found if list(pair[0].names) == prefixes]
        found = exact or [pair for pair in found if pair[0].ends_with(prefixes)]
        nearest = [pair for pair in found if len(pair[0].names) == len(found[0][0].names)]
        table = self.home.table.sql_name
        if len(nearest) > 1:
            names = " or ".join(path.name_of(column) for path, column in nearest[:5])
            raise RecallError("ambiguous_column", f"From {table}, {name} may be {names}.", "Use one of those names.")
        if not nearest:
            hint = did_you_mean(name, (each.name for each in self.dimensions()))
            message = f"{name[:200]} is not a column of {table}, nor of a table that its many-to-one keys lead to."
            raise RecallError(
                "unknown_column", message, hint or "`recall metrics --describe` lists a metric's dimensions."
            )
        return nearest[0]


def _step_name(key: ForeignKey, target: Table) -> str:
    """`customer_id` leads to a customer."""
    words = name_words(key.columns[0]) if len(key.columns) == 1 else []
    return "_".join(words[:-1] if words and words[-1] in _KEY_ENDINGS else words) or target.name.lower()


def _stems(name: str) -> tuple[str, ...]:
    return tuple(map(stem, name_words(name)))
