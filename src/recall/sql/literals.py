"""A query's literals and the part that each plays, so that some can be swapped for other values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal as OneOf

from sqlglot import exp

from recall.core.schema import Column, Schema, Table
from recall.core.words import name_words
from recall.sql.names import TableUse, ancestors, known_table_uses, resolve_column
from recall.sql.parse import Edit, parse, splice

Role = OneOf["equal", "pattern", "range", "limit", "span", "setting", "other"]

_COMPARISONS: Mapping[type, Role] = {
    **dict.fromkeys((exp.EQ, exp.NEQ, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ), "equal"),
    **dict.fromkeys((exp.Like, exp.ILike), "pattern"),
    **dict.fromkeys((exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between), "range"),
}
_WRAPPERS = (exp.Paren, exp.Cast, exp.Lower, exp.Upper, exp.Trim, exp.Collate, exp.Date, exp.TsOrDsToDate)
_SETTINGS = (exp.Round, exp.Substring, exp.DataTypeParam, exp.Group, exp.Ordered, exp.Count, exp.Nullif, exp.Coalesce)
_SPAN = re.compile(r"[-+]?\d+ [a-zA-Z]+")


@dataclass(frozen=True)
class Literal:
    start: int
    end: int
    value: str
    is_string: bool
    role: Role
    """`span` is a length of time, such as '30 days'. `setting` is no data, such as the digits to round to."""
    subject: str = ""
    """What it is compared with, in lower case."""
    column: tuple[Table, Column] | None = None
    """The real column that it is compared with, if the comparison is direct."""
    folds: OneOf["lower", "upper", ""] = ""


@dataclass(frozen=True)
class Outline:
    literals: tuple[Literal, ...]
    real_names: tuple[str, ...]
    numeric_names: tuple[str, ...]
    aliases: tuple[str, ...]
    is_one_total: bool
    """Whether it gives a single sum or count."""


def outline(sql: str, schema: Schema) -> Outline:
    statement = parse(sql, schema.sql_dialect)
    tree, uses = statement.tree, known_table_uses(statement, schema)
    nodes = {node.meta.get("start"): node for node in tree.find_all(exp.Literal)}
    literals = []
    for lexeme in statement.lexemes:
        is_string = lexeme.kind == "string"
        if lexeme.kind == "number" or (is_string and lexeme.text[0] == "'"):
            node = nodes.get(lexeme.start)
            role, other = _role(node) if node else ("other", None)
            role = "span" if is_string and _SPAN.fullmatch(lexeme.name) and other is None else role
            subject = other.sql(schema.dialect).lower() if other else ""
            folds: OneOf["lower", "upper", ""] = ""
            if other and (wrapper := other.find(exp.Lower, exp.Upper)):
                folds = "lower" if isinstance(wrapper, exp.Lower) else "upper"
            column = _column(other, uses, schema)
            literals.append(Literal(lexeme.start, lexeme.end, lexeme.name, is_string, role, subject, column, folds))
    real = {name for use in uses for name in (use.table.name, *(column.name for column in use.table.columns))}
    is_one_total = (
        isinstance(tree, exp.Select)
        and len(tree.selects) == 1
        and not tree.args.get("group")
        and [total.key for total in tree.selects[0].find_all(exp.AggFunc)] in (["sum"], ["count"])
    )
    aliases = {alias.alias for alias in tree.find_all(exp.Alias) if alias.alias.lower() not in map(str.lower, real)}
    written = {identifier.name.lower() for identifier in tree.find_all(exp.Identifier)}
    numeric = {c.name for use in uses for c in use.table.columns if c.kind in ("integer", "number")}
    return Outline(
        literals=tuple(literals),
        real_names=tuple(sorted(name for name in real if name.lower() in written)),
        numeric_names=tuple(
            sorted(name for name in numeric if name.lower() in written and "id" not in name_words(name))
        ),
        aliases=tuple(sorted(aliases)),
        is_one_total=is_one_total,
    )


def _role(node: exp.Expr) -> tuple[Role, exp.Expr | None]:
    while isinstance(node.parent, _WRAPPERS) and node.arg_key == "this":
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.Limit | exp.Fetch):
        return "limit", None
    if parent and (role := _COMPARISONS.get(type(parent))):
        return role, parent.expression if node.arg_key == "this" and isinstance(parent, exp.Binary) else parent.this
    is_flag = isinstance(parent, exp.If | exp.Case) or any(isinstance(step, exp.Exists) for step in ancestors(node))
    return "setting" if node.is_number and (isinstance(parent, _SETTINGS) or is_flag) else "other", None


def _column(node: exp.Expr | None, uses: Sequence[TableUse], schema: Schema) -> tuple[Table, Column] | None:
    while isinstance(node, _WRAPPERS):
        node = node.this
    if not isinstance(node, exp.Column):
        return None
    if found := resolve_column(node, uses, schema.sql_dialect):
        return found[0].table, found[1]
    # Passed up through a WITH clause or a subquery.
    namesakes = {(use.table, column) for use in uses if (column := use.table.column(node.name))}
    return namesakes.pop() if len(namesakes) == 1 else None


def rebind(sql: str, schema: Schema, values: Mapping[Literal, str], aliases: Mapping[str, str]) -> str:
    """The query with these literals replaced and these aliases renamed."""
    quoted = schema.sql_dialect.quoted
    edits = [Edit(old.start, old.end, quoted(new) if old.is_string else new) for old, new in values.items()]
    return splice(sql, [*edits, *_renames(sql, schema, aliases)])


def _renames(sql: str, schema: Schema, aliases: Mapping[str, str]) -> Iterator[Edit]:
    wanted = {old.lower(): new for old, new in aliases.items()}
    for lexeme in parse(sql, schema.sql_dialect).lexemes:
        if lexeme.kind in ("word", "quoted") and (new := wanted.get(lexeme.name.lower())):
            is_plain = re.fullmatch(r"[a-z]\w*_\w+", new, re.ASCII)  # No keyword that matters has an underscore.
            written = new if is_plain and lexeme.kind == "word" else schema.sql_dialect.quote_name(new)
            yield Edit(lexeme.start, lexeme.end, written)
