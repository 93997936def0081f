"""Keeps a search of a SQLite full-text table away from its masked columns.

Such a table is always read through the masking subquery, which has no hidden columns. This adds the refusals.
"""

from collections.abc import Collection
from itertools import pairwise

from sqlglot import exp

from recall.core.errors import MaskedFilterError
from recall.sql.names import TableUse
from recall.sql.parse import Statement

# These read the row under the table's cursor, whatever the query selects from it.
_ROW_READERS = ("highlight", "snippet", "bm25", "offsets", "matchinfo")


def check_search(statement: Statement, use: TableUse, masked: Collection[str]) -> None:
    """Only a MATCH on one unmasked column may run."""
    lexemes, hidden = statement.lexemes, {name.lower() for name in use.table.search_columns}
    called = {name.name.lower() for name, after in pairwise(lexemes) if after.text == "("}
    own_names = {output.alias.lower() for output in statement.find_all(exp.Alias)}
    named = {column.name.lower() for column in statement.find_all(exp.Column)} - own_names
    # A colon in the pattern names the column to search.
    plain = [m for m in statement.find_all(exp.Match) if m.expression.is_string and ":" not in m.expression.name]
    searches = sum(lexeme.name.lower() == "match" and lexeme.kind != "string" for lexeme in lexemes)
    if isinstance(use.node.this, exp.Func) or called & set(_ROW_READERS) or named & hidden or searches > len(plain):
        name, columns = use.table.sql_name, ", ".join(sorted(masked))
        raise MaskedFilterError(
            "refused",
            f"The query was refused: it searches or quotes whole rows of {name}, in which {columns} is masked.",
            "Search one unmasked column, as in body MATCH 'word', and select columns by name.",
        )
