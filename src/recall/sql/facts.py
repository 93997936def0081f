"""What a query reads, for the memory to index and count."""

import re
from dataclasses import dataclass
from typing import cast

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.notes import sql_key
from recall.core.schema import Dependency, Schema
from recall.sql.names import known_table_uses, resolve_column
from recall.sql.parse import parse

_MOST_KEPT = 10_000


@dataclass(frozen=True)
class QueryFacts:
    tables: tuple[str, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    joins: tuple[str, ...] = ()
    """Each as `a.x = b.y`, the same however the query spelled it."""
    strings: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    """Every table, column and alias, as written."""
    aliases: tuple[str, ...] = ()
    """What it calls its results."""


def query_facts(sql: str, schema: Schema) -> QueryFacts:
    """Empty for SQL that cannot be read; names that the schema lacks are passed over."""
    if (facts := schema.facts.get(sql)) is None:
        if len(schema.facts) > _MOST_KEPT:
            schema.facts.clear()
        schema.facts[sql] = facts = _read(sql, schema)
    return cast(QueryFacts, facts)


def _read(sql: str, schema: Schema) -> QueryFacts:
    try:
        statement = parse(sql, schema.sql_dialect)
    except RecallError:
        return QueryFacts()
    uses = known_table_uses(statement, schema)
    columns = ((node, resolve_column(node, uses, schema.sql_dialect)) for node in statement.find_all(exp.Column))
    resolved = {id(node): found for node, found in columns if found}
    dependencies = {Dependency(use.table.sql_name) for use in uses}
    dependencies |= {Dependency(use.table.sql_name, column.name, column.type) for use, column in resolved.values()}
    joins = set()
    for equality in statement.find_all(exp.EQ):
        left, right = resolved.get(id(equality.this)), resolved.get(id(equality.expression))
        if left and right and left[0] is not right[0]:
            joins.add(" = ".join(sorted(f"{use.table.sql_name}.{column.sql_name}" for use, column in (left, right))))
    return QueryFacts(
        tables=tuple(dict.fromkeys(use.table.sql_name for use in uses)),
        dependencies=tuple(sorted(dependencies)),
        joins=tuple(sorted(joins)),
        strings=tuple(lexeme.name for lexeme in statement.lexemes if lexeme.kind == "string"),
        names=tuple(identifier.name for identifier in statement.find_all(exp.Identifier)),
        aliases=tuple(alias.alias for alias in statement.find_all(exp.Alias, exp.CTE)),
    )


def query_shape(sql: str) -> str:
    """What is left of a query without its layout and its values."""
    return re.sub(r"(?:'[^']*' ?)+|\b\d+\b", "?", sql_key(sql))


def follows_keys(sql: str, schema: Schema) -> bool:
    """Whether it has no subquery and no window, and joins its tables by their foreign keys alone."""
    statement, facts = parse(sql, schema.sql_dialect), query_facts(sql, schema)
    keys = {
        " = ".join(sorted([f"{table.sql_name}.{own.sql_name}", f"{target.sql_name}.{theirs.sql_name}"]))
        for table in filter(None, map(schema.table, facts.tables))
        for key in table.foreign_keys
        if (target := schema.table(key.table))
        for names in zip(key.columns, key.references, strict=False)
        if (own := table.column(names[0])) and (theirs := target.column(names[1]))
    }
    is_plain = len(list(statement.find_all(exp.Select, exp.Window))) == 1 and bool(facts.tables)
    return is_plain and keys.issuperset(facts.joins) and len(facts.joins) >= len(list(statement.find_all(exp.Join)))
