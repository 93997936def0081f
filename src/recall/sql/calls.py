"""Finds every function that a statement could call, and refuses those that are not allowed."""

from collections.abc import Collection, Sequence

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.schema import Schema
from recall.core.words import word_set
from recall.sql.lexer import Lexeme, refusal
from recall.sql.names import TableUse, alias_of, column_of, find_cte, fold_name, folded
from recall.sql.parse import Statement

_SYNTAX = word_set(
    """all and any array as asymmetric bernoulli between both by case cast cube distinct else escape except exists
    filter first for from group groups grouping having ilike in intersect is join lateral leading like limit
    materialized next not offset on or over overlaps placing range repeatable rollup row rows select sets some
    symmetric system then to trailing union using values variadic when where zone
    bit char character dec decimal float int integer interval nchar numeric nvarchar second time timestamp timestamptz
    timetz varbit varchar varying"""
)
"""Keywords and type names that a bracket may follow."""


def check_calls(statement: Statement, schema: Schema, uses: Sequence[TableUse], extra: Collection[str]) -> None:
    """`extra` holds the owner's additions, each as `name` or `schema.name`."""
    allowed = (schema.sql_dialect.functions - schema.custom_functions) | {name.lower() for name in extra}
    allowed |= schema.pure_functions
    _check_bracketed_calls(statement, schema, uses, allowed, extra)
    _check_attribute_calls(statement, schema, uses, allowed)
    _check_table_macros(statement)


def _not_allowed(name: str) -> RecallError:
    return refusal(
        f"the function {name} is not on the allow-list",
        f"Use a standard function of this database, or add {name} to the allow_functions setting if it is safe.",
    )


def _check_bracketed_calls(
    statement: Statement, schema: Schema, uses: Sequence[TableUse], allowed: Collection[str], extra: Collection[str]
) -> None:
    # Read from the text, because the tree renames functions and drops some.
    lexemes = statement.lexemes
    aliases = {alias.this.meta.get("start") for alias in statement.find_all(exp.TableAlias) if alias.this}
    searched = {use.node.this.meta["start"] for use in uses if use.table.search_columns}
    for index, lexeme in enumerate(lexemes[:-1]):
        if lexeme.kind not in ("word", "quoted") or lexemes[index + 1].text != "(" or lexeme.start in searched:
            continue
        name = _name(lexeme, schema)
        before = lexemes[index - 1].text if index else ""
        # The parser takes a search of a table called `log` for a logarithm, and the table would go unchecked.
        if any(table.search_columns for table in schema.namesakes.get(name, ())) and lexeme.start not in aliases:
            raise refusal(f"{name} may be a function or a full-text table", f"Write WHERE {name} MATCH 'word'.")
        if before == ".":
            namespace = _name(lexemes[index - 2], schema)
            is_built_in = namespace == schema.sql_dialect.builtin_namespace and name in allowed
            if not (is_built_in or name in extra or f"{namespace}.{name}" in allowed):
                raise _not_allowed(f"{namespace}.{name}")
            continue
        is_syntax = lexeme.keyword in _SYNTAX and name not in schema.custom_functions
        is_alias = lexeme.start in aliases and name not in schema.functions
        if lexeme.kind == "quoted" and schema.sql_dialect.quoted_call_may_be_custom and not is_alias:
            raise _not_allowed(lexeme.text)
        if not (name in allowed or is_syntax or is_alias or before == "::"):
            raise _not_allowed(name)


def _check_table_macros(statement: Statement) -> None:
    """In FROM, DuckDB's `histogram` is a macro that reads a table by its name, and so past the masks."""
    for call in (each for each in statement.find_all(exp.Anonymous) if each.name.lower() == "histogram"):
        holder = call.find_ancestor(exp.Select, exp.From, exp.Join, exp.Lateral, exp.Pivot)
        if not isinstance(holder, exp.Select):
            raise refusal("histogram is given a table", "Write SELECT histogram(column) FROM table.")


def _name(lexeme: Lexeme, schema: Schema) -> str:
    return fold_name(lexeme.name, schema.sql_dialect, quoted=lexeme.kind == "quoted")


def _check_attribute_calls(
    statement: Statement, schema: Schema, uses: Sequence[TableUse], allowed: Collection[str]
) -> None:
    """PostgreSQL reads `x.f` as `f(x)` when x has no column f, so such a name must be shown to be a column."""
    suspects = {
        lexeme.start: name
        for before, lexeme, after in zip(statement.lexemes, statement.lexemes[1:], (*statement.lexemes[2:], None))  # noqa: B905
        if before.text.endswith(".") and lexeme.kind in ("word", "quoted") and (after is None or after.text != "(")
        if (name := _name(lexeme, schema)) in schema.functions and name not in allowed
    }
    if not suspects:
        return
    for use in uses:
        suspects.pop(use.node.this.meta.get("start"), None)
    for column in statement.find_all(exp.Column):
        start = column.this.meta.get("start")
        qualifier = folded(column.args.get("table"), schema.sql_dialect)
        sources = [node for node in statement.nodes if start in suspects and _is_named(node, qualifier, schema)]
        if sources and all(_has_column(source, suspects[start], uses, schema) for source in sources):
            del suspects[start]
    if suspects:
        raise _not_allowed(next(iter(suspects.values())))


def _is_named(node: exp.Expr, name: str, schema: Schema) -> bool:
    # A function in FROM that has no alias goes by its own name, which the tree does not keep.
    is_bare_function = isinstance(node, exp.Unnest) or (
        isinstance(node, exp.Table | exp.Lateral) and not isinstance(node.this, exp.Identifier | exp.Subquery)
    )
    if is_bare_function and not node.alias:
        return name in schema.functions
    return bool(name) and alias_of(node, schema.sql_dialect) == name


def _has_column(source: exp.Expr, name: str, uses: Sequence[TableUse], schema: Schema) -> bool:
    dialect = schema.sql_dialect
    alias = source.args.get("alias")
    if alias and alias.columns:
        return any(folded(column, dialect) == name for column in alias.columns)
    if isinstance(source, exp.Table):
        if cte := find_cte(source, dialect):
            return _has_column(cte, name, uses, schema)
        return any(use.node is source and column_of(use.table, name, dialect) for use in uses)
    outputs = source.this.selects if isinstance(source.this, exp.Query) else []
    named = (output for output in outputs if isinstance(output, exp.Alias | exp.Column))
    return any(folded(output.args.get("alias") or output.this, dialect) == name for output in named)
