"""All that differs between engines' SQL. Each engine's answers are in `sql/dialects/`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from recall.core.metrics import Grain

_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r"})


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dialect:
    """No field has a default, so a dialect that leaves out a fact fails the type check."""

    name: str
    """Its module's name, which is also sqlglot's name for it."""
    title: str

    # Reading and writing text
    lexemes: re.Pattern[str]
    nests_comments: bool
    name_quote: str
    escapes_with_backslash: bool
    doubles_quotes: bool
    """Whether two quotes in a string stand for one."""
    text_type: str
    as_json: str
    """The JSON or nested value {} as JSON text."""
    number_type: str
    float_one: str
    date_literal: str
    date_parts: Literal["strftime", "extract", "functions"]
    period_starts: Mapping[Grain, str]
    """The start of the period that the time {0} is in. A week starts on Monday."""

    # Finding names
    bare_names: Literal["any case", "lower", "upper"]
    """The quoted names that a name without quotes matches."""
    tables_keep_case: bool
    """Whether tables and their schemas are an exception to that, and must be spelled exactly."""
    longest_name: int | None
    """In bytes. The rest of a name is dropped."""
    third_name_part: Literal["database", "catalog"] | None
    """What may stand before a schema. A catalog is part of a table's namespace."""
    system_names: str
    searches_system_first: bool
    dummy_table: str | None
    cte_sees_itself: bool
    """Even without RECURSIVE."""
    cte_may_keep_case: bool
    cte_lists_columns: bool
    """Whether one can write WITH name(a, b) AS."""
    recursive_cte_may_be_table: bool
    """Whether a recursive entry that has a table's name might read that table."""
    session_values: tuple[str, ...]
    """Bare words that give a fact about the session, and that a table or a column is often called too."""

    # What the guard must stop
    functions: frozenset[str]
    builtin_namespace: str | None
    forbidden_clauses: str
    """A pattern for what does more than read, and sqlglot may pass over or take for an alias."""
    quoted_call_may_be_custom: bool
    unknown_name_is_text: bool
    reads_files_as_tables: bool
    reads_table_in_list: bool
    """Whether `x IN (name)` reads the table of that name."""
    has_pivot_statement: bool

    # Masks
    keyed_hash: str
    """Of the column {0} with the key {1}. Empty text stays empty, like NULL."""
    hashed_once: str
    """Wraps the masking query {} for a join, where the engine would else hash again for every pair of rows."""
    reads_unnamed_columns: bool
    rows_are_values: bool
    row_ids: tuple[str, ...]
    """Hidden columns that a subquery gives as NULL, without complaint."""
    groups_by_key_alone: bool
    lists_using_columns_first: bool

    # What a query means
    rounds_integer_division: bool
    sums_as_decimal: tuple[str, ...]
    allows_ungrouped_columns: bool
    keeps_dates_as_text: bool

    def quote_name(self, name: str) -> str:
        return self.name_quote + name.replace(self.name_quote, self.name_quote * 2) + self.name_quote

    def quoted(self, text: str) -> str:
        """A string literal. Each source sets its session to read backslashes as its dialect says."""
        if not self.doubles_quotes:
            return f"'{text.translate(_ESCAPES)}'"
        return quoted(text.replace("\\", "\\\\") if self.escapes_with_backslash else text)

    def as_text(self, expression: str) -> str:
        return f"CAST({expression} AS {self.text_type})"


def quote_name(name: str) -> str:
    """As standard SQL does."""
    return '"' + name.replace('"', '""') + '"'


def quoted(text: str) -> str:
    """As standard SQL does."""
    return "'" + text.replace("'", "''") + "'"
