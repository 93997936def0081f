"""Works out which real tables and columns a statement's names refer to, by the engine's own rules."""

import difflib
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.errors import RecallError, UnknownNameError
from recall.core.schema import Column, Schema, Table
from recall.sql.lexer import refusal
from recall.sql.parse import Statement

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_ASCII_SWAPPED = str.maketrans(string.ascii_letters, string.ascii_letters.swapcase())
_FILE = re.compile(r"[/\\*]|\.(?:csv|tsv|txt|jsonl?|ndjson|parquet|xlsx|db|duckdb|gz)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class TableUse:
    node: exp.Table
    table: Table
    alias: str
    """Folded."""


@lru_cache(maxsize=20_000)
def fold_name(name: str, dialect: Dialect, *, quoted: bool = True) -> str:
    """A form that two names share if the engine takes them for one. That of a bare name is in lower case."""
    cut = name.encode()[: dialect.longest_name].decode(errors="ignore") if dialect.longest_name else name
    if not quoted or dialect.bare_names == "any case":
        return cut.translate(_ASCII_LOWER)
    return cut.translate(_ASCII_SWAPPED) if dialect.bare_names == "upper" else cut


def folded(identifier: exp.Expr | None, dialect: Dialect) -> str:
    if identifier is None:
        return ""
    return fold_name(identifier.name, dialect, quoted=bool(identifier.args.get("quoted")))


def alias_of(node: exp.Expr, dialect: Dialect) -> str:
    """The name by which the rest of the query knows something in FROM or WITH."""
    alias = node.args.get("alias")
    if isinstance(alias, exp.TableAlias) and alias.this:
        return folded(alias.this, dialect)
    return folded(node.this, dialect) if isinstance(node, exp.Table) else ""


def column_of(table: Table, name: str, dialect: Dialect) -> Column | None:
    return next((column for column in table.columns if fold_name(column.name, dialect) == name), None)


def ancestors(node: exp.Expr) -> Iterator[exp.Expr]:
    while node.parent is not None:
        node = node.parent
        yield node


def find_cte(node: exp.Table, dialect: Dialect) -> exp.CTE | None:
    """The WITH entry that a table name refers to, if one is in scope there."""
    if node.args.get("db") or not isinstance(node.this, exp.Identifier):
        return None
    name = folded(node.this, dialect)
    path = list(ancestors(node))
    for ancestor in path:
        clause = ancestor.args.get("with_")
        for cte in clause.expressions if clause else ():
            # Without RECURSIVE, most engines hide an entry from itself and from those before it.
            if not dialect.cte_sees_itself and clause and not clause.recursive and any(cte is step for step in path):
                break
            if cte.args.get("scalar"):  # ClickHouse's WITH 1 AS name hides no table.
                continue
            # MySQL may tell Users from users, and would then read the real table.
            if alias_of(cte, dialect) == name and (not dialect.cte_may_keep_case or cte.alias == node.name):
                return cte  # type: ignore[no-any-return]
    return None


def table_uses(statement: Statement, schema: Schema) -> list[TableUse]:
    """Every reading of a real table. Raises `refused` for a system catalog and `unknown_table` for the rest."""
    uses = []
    for node in _table_names(statement, schema):
        table = _find_table(node, schema)
        if table is None:
            raise _missing(node, schema)
        uses.append(TableUse(node, table, alias_of(node, schema.sql_dialect)))
    return uses


def known_table_uses(statement: Statement, schema: Schema) -> list[TableUse]:
    """Like `table_uses`, but passes over names that are not there."""
    found = ((node, _find_table(node, schema)) for node in _table_names(statement, schema))
    return [TableUse(node, table, alias_of(node, schema.sql_dialect)) for node, table in found if table]


def resolve_column(node: exp.Column, uses: Sequence[TableUse], dialect: Dialect) -> tuple[TableUse, Column] | None:
    """The real column behind a reference, looking outwards from its own SELECT. None for derived columns."""
    name, qualifier = folded(node.this, dialect), folded(node.args.get("table"), dialect)
    for select in ancestors(node):
        for use in uses:
            in_scope = use.node.parent_select is select and qualifier in ("", use.alias)
            if in_scope and (column := column_of(use.table, name, dialect)):
                return use, column
    return None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    by_spelling = {candidate.replace('"', "").lower(): candidate for candidate in known}
    wanted = name.lower()
    close = [spelling for spelling in by_spelling if spelling.rpartition(".")[2] == wanted]
    close = close or difflib.get_close_matches(wanted, by_spelling, n=3)
    return f"Did you mean {' or '.join(by_spelling[spelling] for spelling in close[:3])}?" if close else ""


def _table_names(statement: Statement, schema: Schema) -> Iterator[exp.Table]:
    for node in statement.find_all(exp.Table):
        # A full-text table is searched as if it were a function.
        if isinstance(node.this, exp.Anonymous) and (table := _find_table(node, schema)) and table.search_columns:
            yield node
        is_name = node.this is not None and not isinstance(node.this, exp.Func) and node.arg_key != "indexed"
        is_dummy = statement.dialect.dummy_table and node.sql().upper() == statement.dialect.dummy_table
        if is_name and not is_dummy and not find_cte(node, statement.dialect):
            yield node


def _find_table(node: exp.Table, schema: Schema) -> Table | None:
    dialect = schema.sql_dialect
    name, namespace, catalog = (folded(node.args.get(part), dialect) for part in ("this", "db", "catalog"))
    is_shadowed = dialect.searches_system_first and not namespace and _is_catalog(name, dialect)
    is_named = isinstance(node.this, exp.Identifier | exp.Anonymous)
    if not is_named or is_shadowed or (catalog and not dialect.third_name_part):
        return None
    places = [fold_name(place, dialect) for place in schema.search_path]
    if dialect.third_name_part == "catalog" and namespace:
        namespace = f"{catalog or next(iter(places), '').partition('.')[0]}.{namespace}"
    namesakes = [table for table in schema.namesakes.get(name.lower(), ()) if fold_name(table.name, dialect) == name]
    if dialect.tables_keep_case:
        namesakes = [t for t in namesakes if t.name == node.name and node.db in ("", t.namespace.rpartition(".")[2])]
    for place in (namespace,) if namespace else places:
        if there := [table for table in namesakes if fold_name(table.namespace, dialect) == place]:
            return max(there, key=lambda table: (table.namespace == node.db, table.name == node.name))
    return None


def _is_catalog(name: str, dialect: Dialect) -> bool:
    return re.fullmatch(dialect.system_names, name.lower()) is not None


def _missing(node: exp.Table, schema: Schema) -> RecallError:
    written = ".".join(part.name for part in node.parts)
    if any(_is_catalog(part.name, schema.sql_dialect) for part in node.parts):
        return refusal(f"{written} is a system catalog", "`recall schema` shows the tables and their columns.")
    hint = did_you_mean(node.name, (table.sql_name for table in schema.tables)) or "`recall schema` lists the tables."
    if schema.sql_dialect.reads_files_as_tables and _FILE.search(written):
        return refusal(f"{written} is a file, and a query may only read tables", hint)
    return UnknownNameError("unknown_table", f"There is no table {written}.", hint, written)
