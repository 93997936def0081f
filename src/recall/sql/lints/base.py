"""What every lint works with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sqlglot import exp

from recall.core.errors import LintCode
from recall.core.schema import Column, Schema, Table
from recall.sql.names import TableUse, resolve_column
from recall.sql.parse import Edit, Statement


class Probe(Protocol):
    """Looks at the data, since most of these faults are only faults on some of it."""

    def sample(self, table: Table, column: Column) -> Sequence[str] | None:
        """Some of a text column's distinct values. None if it is masked."""

    def values(self, sql: str) -> Sequence[object] | None:
        """The first column of a query's rows. None if it could not be run cheaply."""


@dataclass(frozen=True)
class Lint:
    code: LintCode
    message: str
    advice: str
    """What to do about it, without any stored value."""
    fix: tuple[Edit, ...] = ()
    """Edits that put it right, where there is only one way."""


@dataclass(frozen=True)
class Linted:
    statement: Statement
    schema: Schema
    uses: Sequence[TableUse]
    probe: Probe

    def column(self, node: exp.Expr | None) -> tuple[TableUse, Column] | None:
        node = node.unnest() if isinstance(node, exp.Paren) else node
        return resolve_column(node, self.uses, self.schema.sql_dialect) if isinstance(node, exp.Column) else None

    def text(self, node: exp.Expr) -> str:
        return node.sql(self.schema.dialect)


def span(column: exp.Column) -> tuple[int, int]:
    return column.parts[0].meta["start"], column.this.meta["end"] + 1
