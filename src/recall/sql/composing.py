"""Builds a query from others by splicing their text."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.errors import RecallError
from recall.core.schema import Column, Schema, Table
from recall.sql.names import find_cte, known_table_uses, resolve_column
from recall.sql.parse import Statement, parse

_AFTER_WHERE = ("group", "having", "window", "qualify", "order", "limit", "offset", "fetch")
# MySQL reads || as OR.
_LOOSER_THAN_AND = re.compile(r"\bx?or\b|\|\|", re.IGNORECASE)


def all_of(conditions: Sequence[str]) -> str:
    """The conditions joined by AND, with brackets around each that AND would otherwise cut into."""
    needs_brackets = (len(conditions) > 1 and _LOOSER_THAN_AND.search(each) for each in conditions)
    return " AND ".join(f"({each})" if needs else each for each, needs in zip(conditions, needs_brackets, strict=True))


def bare(sql: str, dialect: Dialect) -> str:
    """Without comments or a semicolon, so that it can stand inside brackets."""
    return parse(sql, dialect).text.strip()


def cte_with_columns(name: str, columns: Sequence[str], sql: str, dialect: Dialect) -> str:
    """An entry for a WITH clause, in which the query's columns have these names."""
    if dialect.cte_lists_columns:
        return f"{name}({', '.join(columns)}) AS ({sql})"
    heading = f"SELECT {', '.join(f'NULL AS {column}' for column in columns)} FROM (SELECT 1) WHERE FALSE"
    return f"{name} AS ({heading} UNION ALL ({sql}))"


def tables_read(sql: str, dialect: Dialect) -> set[str]:
    """Their bare names, in lower case. Empty for SQL that cannot be read."""
    try:
        tables = parse(sql, dialect).find_all(exp.Table)
    except RecallError:
        return set()
    return {node.name.lower() for node in tables if node.name and not find_cte(node, dialect)}


def reads_names(sql: str, names: Collection[str], schema: Schema) -> list[str]:
    """Those of the names that the query reads as tables, though the database has no such table."""
    read = tables_read(sql, schema.sql_dialect)
    return [name for name in names if name in read and not schema.table(name)]


def with_queries(sql: str, named: Mapping[str, str], dialect: Dialect) -> str:
    """The query with these others in its WITH clause."""
    if not named:
        return sql
    entries = ",\n".join(f"{name} AS ({bare(inner, dialect)})" for name, inner in named.items())
    opening = parse(sql, dialect).lexemes[:2]
    if opening[0].keyword != "with":
        return f"WITH {entries}\n{sql}"
    end = opening[opening[1].keyword == "recursive"].end
    return f"{sql[:end]} {entries},{sql[end:]}"


def with_condition(sql: str, condition: str, dialect: Dialect) -> str:
    """A plain SELECT with one more condition in its WHERE clause."""
    statement = parse(sql, dialect)
    outer = _outer_keywords(statement)
    start = next(end for word, _, end in outer if word == "from")
    stop = next(
        (begin for word, begin, _ in outer if word in _AFTER_WHERE and begin > start), statement.lexemes[-1].end
    )
    head, tail = statement.text[:stop].strip(), sql[stop:].strip().removesuffix(";")
    where = next((end for word, _, end in outer if word == "where"), None)
    if where is None:
        return f"{head}\nWHERE {condition}\n{tail}".strip()
    both = all_of([statement.text[where:stop].strip(), condition])
    return f"{statement.text[:where].strip()} {both}\n{tail}".strip()


@dataclass(frozen=True)
class OpenColumn:
    reference: str
    """As the query would name it."""
    table: Table
    column: Column
    is_used: bool
    is_filtered: bool


def open_columns(sql: str, schema: Schema) -> list[OpenColumn]:
    """The columns by which a plain SELECT could be narrowed.

    There are none for a query with subqueries, outer joins or windows, where one condition would not narrow it all.
    """
    statement = parse(sql, schema.sql_dialect)
    tree, uses = statement.tree, known_table_uses(statement, schema)
    is_plain = isinstance(tree, exp.Select) and len(list(tree.find_all(exp.Select))) == 1 and not tree.find(exp.Window)
    if not is_plain or any(join.side for join in tree.find_all(exp.Join)):
        return []
    named = [(node, resolve_column(node, uses, schema.sql_dialect)) for node in tree.find_all(exp.Column)]
    filtered = [found for node, found in named if node.find_ancestor(exp.Where)]
    used = [found for _, found in named]
    return [
        OpenColumn(
            f"{(use.node.args.get('alias') or use.node).this.sql(schema.dialect)}.{column.sql_name}",
            use.table,
            column,
            (use, column) in used,
            (use, column) in filtered,
        )
        for use in uses
        for column in use.table.columns
    ]


def _outer_keywords(statement: Statement) -> list[tuple[str, int, int]]:
    lexemes = statement.lexemes
    depths = accumulate((lexeme.text == "(") - (lexeme.text == ")") for lexeme in lexemes)
    return [
        (lexeme.keyword, lexeme.start, lexeme.end)
        for before, lexeme, depth in zip((lexemes[0], *lexemes), lexemes, depths, strict=False)
        if depth == 0 and before.text != "."
    ]
