"""The one door to a database: SQL from anyone is checked and masked here before it runs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sqlglot import exp

from recall.core.errors import UnknownNameError
from recall.core.queries import CheckedQuery
from recall.core.schema import STORE_SCHEMA, Schema, Table
from recall.sql.calls import check_calls
from recall.sql.full_text import check_search
from recall.sql.lexer import refusal
from recall.sql.lineage import Taint, trace_outputs
from recall.sql.masking import check_json_keys, mask_tables, reaches
from recall.sql.names import TableUse, known_table_uses, table_uses
from recall.sql.parse import Edit, Statement, parse, splice

_FORBIDDEN: tuple[tuple[type | tuple[type, ...], str], ...] = (
    ((exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Set, exp.NextValueFor), "it changes data or settings"),
    (exp.Into, "SELECT INTO creates a table"),
    (exp.Lock, "it locks rows"),
    ((exp.Describe, exp.Summarize, exp.Show), "it reads the system catalog"),
    (exp.ObjectIdentifier, "it looks up a name in the system catalog"),
)


@dataclass(frozen=True)
class Policy:
    """The owner's settings. Table and column entries are patterns such as `sales.*` or `*.salary`."""

    allow_functions: Collection[str] = ()
    allow_tables: Collection[str] = ()
    deny_tables: Collection[str] = ()
    mask: bool = True
    mask_columns: Collection[str] = ()
    unmask_columns: Collection[str] = ()

    def allows(self, table: Table) -> bool:
        if table.namespace.rpartition(".")[2] == STORE_SCHEMA:
            return False
        if not self.allow_tables and not self.deny_tables:
            return True
        names = [f"{place}{table.name}" for place in _places(table)]
        return (not self.allow_tables or _matches(names, self.allow_tables)) and not _matches(names, self.deny_tables)

    def always_masked(self, table: Table) -> frozenset[str]:
        return _matching_columns(table, self.mask_columns)

    def never_masked(self, table: Table) -> frozenset[str]:
        return _matching_columns(table, self.unmask_columns)

    def unmatched(self, schema: Schema) -> list[str]:
        masks = [p for p in self.mask_columns if not any(_matching_columns(table, [p]) for table in schema.tables)]
        denials = [p for p in self.deny_tables if all(map(Policy(deny_tables=[p]).allows, schema.tables))]
        idle = [*(("mask_columns", each) for each in masks), *(("deny_tables", each) for each in denials)]
        return [f"{pattern!r}, in the {name} setting, matches nothing in this database." for name, pattern in idle]


def check_query(sql: str, schema: Schema, policy: Policy, masked: Callable[[Table], Collection[str]]) -> CheckedQuery:
    """Admit one read-only query over allowed tables and functions, with `masked` columns hidden at their table.

    Raises `refused`, `unknown_table` or `unknown_column`.
    """
    statement = _with_names_quoted(parse(sql, schema.sql_dialect), schema)
    _check_read_only(statement)
    uses = table_uses(statement, schema)
    for use in uses:
        if not policy.allows(use.table):
            raise refusal(f"{use.table.sql_name} is not allowed", "See the allow_tables and deny_tables settings.")
    check_calls(statement, schema, uses, policy.allow_functions)
    if schema.sql_dialect.recursive_cte_may_be_table:
        _check_recursive_names(statement, schema)
    if schema.sql_dialect.unknown_name_is_text:
        _check_double_quotes(statement, uses)

    if policy.mask and not any(policy.never_masked(use.table) for use in uses):
        check_json_keys(statement, uses)
    hidden = {use: columns for use in uses if reaches(statement, use, columns := masked(use.table))}
    for use, columns in hidden.items():
        if use.table.search_columns:
            check_search(statement, use, columns)
    taints = trace_outputs(statement, uses, masked, refuse_misuse=True) if hidden else []
    exempt = trace_outputs(statement, uses, policy.never_masked) if policy.unmask_columns else []
    return CheckedQuery(
        sql=sql.strip(),
        executable=mask_tables(statement, uses, hidden),
        tables=tuple((use.alias, use.table) for use in uses),
        stops_after=_early_limit(statement.tree),
        combines_rows=bool(statement.find_all(exp.Join, exp.SetOperation, exp.Pivot, exp.TableSample)),
        masked_outputs={index: taint is Taint.TRANSFORMED for index, taint in enumerate(taints) if taint},
        exempt_outputs=frozenset(index for index, taint in enumerate(exempt) if taint),
    )


def _matches(names: Sequence[str], patterns: Collection[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.replace('"', "").lower()) for name in names for pattern in patterns)


def _places(table: Table) -> tuple[str, ...]:
    """What may stand before its name: nothing, its schema, or in Trino its catalog and schema."""
    return "", f"{table.namespace}.", f"{table.namespace.rpartition('.')[2]}."


def _matching_columns(table: Table, patterns: Collection[str]) -> frozenset[str]:
    prefixes = ["", *(f"{place}{table.name}." for place in _places(table))] if patterns else []
    return frozenset(c.name for c in table.columns if _matches([prefix + c.name for prefix in prefixes], patterns))


def _with_names_quoted(statement: Statement, schema: Schema) -> Statement:
    """PostgreSQL reads a bare `user` as the login's name, even where a table or a column is called that."""
    dialect = statement.dialect
    if not (bare := [lexeme for lexeme in statement.lexemes if lexeme.keyword in dialect.session_values]):
        return statement
    tables = [use.table for use in known_table_uses(statement, schema)]
    names = {table.name for table in tables} | {column.name for table in tables for column in table.columns}
    names |= {lexeme.name for lexeme in statement.lexemes if lexeme.kind == "quoted"}
    edits = [Edit(each.start, each.end, dialect.quote_name(each.keyword)) for each in bare if each.keyword in names]
    return parse(splice(statement.text, edits), dialect)


def _check_read_only(statement: Statement) -> None:
    for node in statement.nodes:
        for kinds, reason in _FORBIDDEN:
            if isinstance(node, kinds):
                raise refusal(reason)
        if isinstance(node, exp.CTE) and not (node.args.get("scalar") or isinstance(node.this, exp.Query | exp.Values)):
            raise refusal("a WITH clause holds something other than a SELECT")
        # ClickHouse's `in(x, name)` reads a table, and the tree shows it as a column with two aliases.
        if isinstance(node, exp.Column) and node.sql().lower() == "in":
            raise refusal("IN is used as a function", "Write x IN (...).")
        # SQLite's `x IN name` reads a table that the tree shows as a column.
        if isinstance(node, exp.In) and (node.args.get("field") or _may_list_a_table(node, statement)):
            raise refusal("IN is followed by a bare name", "Write IN (SELECT ... FROM ...).")


def _check_recursive_names(statement: Statement, schema: Schema) -> None:
    for entry in (entry for clause in statement.find_all(exp.With) if clause.recursive for entry in clause.expressions):
        if entry.alias.lower() in schema.namesakes:
            raise refusal(f"{entry.alias} is both a table and an entry of WITH RECURSIVE", "Rename the entry.")


def _may_list_a_table(test: exp.In, statement: Statement) -> bool:
    items = [test.args["query"]] if test.args.get("query") else test.expressions
    if not statement.dialect.reads_table_in_list or len(items) != 1:
        return False
    item = items[0]
    while isinstance(item, exp.Paren | exp.Alias | exp.Subquery):
        item = item.this
    return isinstance(item, exp.Column | exp.Dot | exp.Table | exp.Identifier)


def _check_double_quotes(statement: Statement, uses: Sequence[TableUse]) -> None:
    """SQLite reads an unknown "name" as a string, which would turn a wrong column into a wrong answer."""
    known = {column.name.lower() for use in uses for column in use.table.columns}
    known |= {node.name.lower() for node in statement.find_all(exp.Identifier) if not node.find_ancestor(exp.Column)}
    reads_derived_names = any(
        not isinstance(source.this, exp.Table) or not isinstance(source.this.this, exp.Identifier)
        for source in statement.find_all(exp.From, exp.Join)
    )
    for column in statement.find_all(exp.Column):
        if column.table or not column.this.args.get("quoted") or column.name.lower() in known or reads_derived_names:
            continue
        is_compared_value = isinstance(column.parent, exp.Predicate) and column.arg_key != "this"
        is_name_like = column.name[:1].isalpha() or column.name[:1] == "_"
        if is_name_like and not is_compared_value and column.arg_key not in ("true", "false", "default"):
            hint = "Check the name, or put text in 'single quotes'."
            raise UnknownNameError("unknown_column", f"There is no column {column.name}.", hint, column.name)


def _early_limit(tree: exp.Expr) -> int | None:
    limit = tree.args.get("limit")
    if not isinstance(limit, exp.Limit) or not limit.expression.is_int:
        return None
    if tree.find(exp.AggFunc, exp.Anonymous, exp.Group, exp.Order, exp.Distinct, exp.Window, exp.Where, exp.Offset):
        return None
    return count if (count := int(limit.expression.to_py())) >= 0 else None
