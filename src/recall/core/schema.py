"""What a database holds, as its catalog and a sample of its rows tell it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, Literal

from recall.core.dialect import Dialect
from recall.core.words import words

ColumnKind = Literal["text", "integer", "number", "time", "boolean", "other"]
TableKind = Literal["table", "view", "materialized view", "partitioned table", "foreign table"]

STORE_SCHEMA = "recall_memory"
"""Where a memory in PostgreSQL lives. No query may read it, whichever database it is found in."""

TENANT_SETTING = "app.current_tenant_id"
"""What row security compares with, on a PostgreSQL login that all tenants share."""

DEEPEST_PATH = 4


class Step(Enum):
    """A step into a nested value that is not a field's name."""

    ITEM = "[]"
    ANY_KEY = "*"


@dataclass(frozen=True)
class InnerPath:
    """A place inside a JSON or nested column, and what is found there."""

    steps: tuple[str | Step, ...]
    type: str
    values: tuple[str, ...] = ()
    """Only of a category. Never personal data."""


@dataclass(frozen=True)
class Column:
    name: str
    sql_name: str
    type: str
    kind: ColumnKind
    nullable: bool = True
    comment: str = ""
    choices: tuple[str, ...] = ()
    """The labels of an enum."""
    ignores_case: bool = field(default=False, repr=False)
    paths: tuple[InnerPath, ...] = field(default=(), repr=False, compare=False)
    """The fields that its type declares."""


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: str
    """The `sql_name` of the table referred to."""
    references: tuple[str, ...]
    is_inferred: bool = False
    """Whether it was told from names, in a table that declares no keys."""


@dataclass(frozen=True)
class Table:
    namespace: str
    """Its schema. In Trino, `catalog.schema`."""
    name: str
    sql_name: str
    """As SQL needs it: quoted and qualified only where it has to be."""
    kind: TableKind
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    comment: str = ""
    definition: str = field(default="", repr=False)
    """A view's query."""
    notices: tuple[str, ...] = ()
    """What was left out, changed or left undecided when it was read from a file."""
    examples: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Each value that those notices quote, after its column."""
    is_upstream: bool = field(default=False, repr=False)
    """Whether it is only a step on the way to the tables that are meant to be read, as a staging table is."""
    partitions: tuple[str, ...] = field(default=(), repr=False)
    """Their names. Queries cannot read them, but views may."""
    copied_from: tuple[ForeignKey, ...] = field(default=(), repr=False)
    """Its columns that are also another table's, as an inheriting table's are, or those of a full-text index."""
    search_columns: tuple[str, ...] = field(default=(), repr=False)
    """A full-text table's hidden columns, through which all the others can be searched and quoted."""
    unset_setting: str = field(default="", repr=False)
    """A session setting by which row security picks its rows, and which has no value."""

    def qualified_name(self, dialect: Dialect) -> str:
        places = self.namespace.split(".", 1) if dialect.third_name_part == "catalog" else [self.namespace]
        return ".".join(map(dialect.quote_name, (*places, self.name)))

    def column(self, name: str) -> Column | None:
        """Find a column by its exact name, or else in any letter case."""
        matches = [column for column in self.columns if column.name.lower() == name.lower()]
        return next((column for column in matches if column.name == name), matches[0] if matches else None)


@dataclass(frozen=True)
class TableFacts:
    """What a dbt project knows of a table, and a warehouse's catalog does not."""

    table: str
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    is_upstream: bool = False


@dataclass(frozen=True)
class Schema:
    sql_dialect: Dialect = field(repr=False)
    tables: tuple[Table, ...]
    search_path: tuple[str, ...]
    fingerprint: str = field(repr=False)
    """Changes whenever the catalog does."""
    functions: frozenset[str] = field(default=frozenset(), repr=False)
    """Every function that a query could call, on engines where `row.name` may be a call."""
    custom_functions: frozenset[str] = field(default=frozenset(), repr=False)
    """Those that the database's users wrote and that may have side effects."""
    pure_functions: frozenset[str] = field(default=frozenset(), repr=False)
    """Those of installed extensions that are declared to depend on their arguments alone."""
    warnings: tuple[str, ...] = field(default=(), repr=False)
    """For whoever runs Recall, and not for those who ask it."""

    @property
    def dialect(self) -> str:
        return self.sql_dialect.name

    json_extras = ("dialect",)

    @cached_property
    def _by_spelling(self) -> Mapping[str, Table]:
        spellings: dict[str, Table] = {}
        for table in sorted(self.tables, key=lambda table: table.namespace in self.search_path):
            spellings[table.name.lower()] = spellings[f"{table.namespace}.{table.name}".lower()] = table
        return spellings | {table.sql_name: table for table in self.tables}

    @cached_property
    def facts(self) -> dict[str, Any]:
        """What has been worked out about queries against this schema, by their SQL."""
        return {}

    @cached_property
    def namesakes(self) -> Mapping[str, list[Table]]:
        """The tables under each name, in lower case."""
        found: dict[str, list[Table]] = {}
        for table in self.tables:
            found.setdefault(table.name.lower(), []).append(table)
        return found

    def table(self, name: str) -> Table | None:
        """Find a table by its `sql_name`, or else as a person might write it: unquoted, in any letter case."""
        return self._by_spelling.get(name) or self._by_spelling.get(name.replace('"', "").replace("`", "").lower())


@dataclass(frozen=True)
class ColumnProfile:
    values: tuple[str, ...] = ()
    """Distinct short values from the sample, the most frequent first. Never personal data."""
    is_category: bool = False
    """Whether a few values repeat, so that listing them describes the column."""

    @cached_property
    def by_words(self) -> Mapping[str, str]:
        """Each value under its words alone: no case, accents or punctuation."""
        return {" ".join(words(value)): value for value in reversed(self.values)}


@dataclass(frozen=True)
class DateRange:
    earliest: str
    latest: str
    is_whole: bool
    """Whether it is the column's, and not only that of the first rows."""


@dataclass(frozen=True)
class ColumnOutline:
    """What the rows show of a nested column, or of one that holds dates or times."""

    paths: tuple[InnerPath, ...] = ()
    """The commonest first."""
    dates: DateRange | None = None
    example: str = ""


@dataclass(frozen=True)
class TableProfile:
    columns: Mapping[str, ColumnProfile]
    masked: frozenset[str]
    outline: Callable[[], Mapping[str, ColumnOutline]] = field(default=dict, repr=False, compare=False)
    """By column. The first call may read the database, so that only a prompt pays for it."""


@dataclass(frozen=True)
class NamedValue:
    """A stored value that a question mentions."""

    table: str
    column: str
    value: str


@dataclass(frozen=True, order=True)
class Dependency:
    """A table, or one of its columns, that a note is only true with."""

    table: str
    column: str = ""
    type: str = ""
