"""Hides columns where their table is read, so that no expression, whole row or error message can carry them out.

A hidden value becomes a keyed hash inside the database. Equal values stay equal, which keeps joins, GROUP BY and
count(DISTINCT ...) right. The hashes become `***` on the way out.
"""

import re
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.errors import MaskedFilterError
from recall.core.pii.names import is_personal_key
from recall.core.pii.text import MASK, scrub
from recall.core.queries import AnswerWarning, CheckedQuery, Result
from recall.core.schema import Column
from recall.sql.lexer import refusal
from recall.sql.names import TableUse, column_of, fold_name, folded, resolve_column
from recall.sql.parse import Edit, Statement, splice

_KEY = secrets.token_hex(16)
_NO_TEXT = {type(None), bool, int, float, Decimal, date, datetime}
_HASH = re.compile(r"\*\*\*[0-9a-f]{32}", re.IGNORECASE)
_JSON_PATHS = (
    exp.JSONExtract,
    exp.JSONExtractScalar,
    exp.JSONBExtract,
    exp.JSONBExtractScalar,
    exp.GetExtract,
    exp.Bracket,
)


def reaches(statement: Statement, use: TableUse, columns: Collection[str]) -> bool:
    """Whether the statement might read one of these columns of the table. Errs towards yes."""
    if not columns:
        return False
    dialect = statement.dialect
    # Engines fold accented names by rules of their own.
    texts = (each.text for each in statement.lexemes if each.kind != "string")
    if dialect.reads_unnamed_columns or use.table.search_columns or not all(map(str.isascii, texts)):
        return True
    names = {fold_name(name, dialect).lower() for name in columns}
    if any(fold_name(lexeme.name, dialect).lower() in names for lexeme in statement.lexemes):
        return True
    if use.node.alias_column_names or isinstance(use.node.parent, exp.Subquery) or use.node.find_ancestor(exp.Table):
        return True  # Renamed by position, or part of a bracketed join that has a name of its own.
    for node in statement.nodes:
        if isinstance(node, exp.Join) and node.method:
            return True
        if isinstance(node, exp.Star) and _star_covers(node, use, dialect):
            return True
        if isinstance(node, exp.Column) and _may_be_whole_row(node, use, dialect):
            return True
    return False


def _star_covers(star: exp.Star, use: TableUse, dialect: Dialect) -> bool:
    if isinstance(star.parent, exp.Column):
        return star.parent.table.lower() == use.alias.lower()
    return not isinstance(star.parent, exp.Count) and star.parent_select is use.node.parent_select


def _may_be_whole_row(column: exp.Column, use: TableUse, dialect: Dialect) -> bool:
    name = folded(column.this, dialect)
    # `c.to_json` passes the row to a function.
    is_of_this_table = folded(column.args.get("table"), dialect) == use.alias
    is_attribute_call = is_of_this_table and not column_of(use.table, name, dialect)
    return dialect.rows_are_values and (name == use.alias or is_attribute_call)


def mask_tables(statement: Statement, uses: Sequence[TableUse], hidden: Mapping[TableUse, Collection[str]]) -> str:
    """The statement's text, with each `hidden` table replaced by a subquery that hides the given columns."""
    edits: list[Edit] = []
    is_joined = len(hidden) > 1 and _may_join_on_masks(statement, uses, hidden)
    # Two hashes match only if both were made in the same letter case.
    all_caseless = is_joined and any(
        c.ignores_case and c.name in hidden[use] for use in hidden for c in use.table.columns
    )
    for use, columns in hidden.items():
        outputs = (
            _output(c, statement.dialect, is_hidden=c.name in columns, caseless=all_caseless) for c in use.table.columns
        )
        edits.append(_replace_table(statement, use, ", ".join(outputs), is_joined=is_joined))
        edits.extend(_drop_final(statement, use))
        edits.extend(_widen_group_by(statement, use))
        edits.extend(_drop_schema_prefixes(statement, use))
    return splice(statement.text, edits)


def _may_join_on_masks(
    statement: Statement, uses: Sequence[TableUse], hidden: Mapping[TableUse, Collection[str]]
) -> bool:
    """Whether two columns are matched, of which neither is plainly unmasked. Secrecy does not rest on this."""
    masked = {name.lower() for names in hidden.values() for name in names}
    clear = {column.name.lower() for use in uses for column in use.table.columns} - masked
    for node in statement.nodes:
        if isinstance(node, exp.Join):
            if node.method or any(name.name.lower() not in clear for name in node.args.get("using") or ()):
                return True
        elif isinstance(node, exp.EQ | exp.NullSafeEQ | exp.Is | exp.In):
            sides = [{c.name.lower() for c in side.find_all(exp.Column)} for side in node.iter_expressions()]
            if sum(bool(names - clear) for names in sides) > 1:
                return True
    return False


def _replace_table(statement: Statement, use: TableUse, outputs: str, *, is_joined: bool) -> Edit:
    start, end = _start_of(use.node, statement), use.node.this.meta["end"] + 1
    quote = statement.dialect.quote_name
    outputs += _row_ids(statement, use)
    if use.node.args.get("sample") or use.node.args.get("indexed") or use.node.args.get("hints"):
        raise refusal("it samples a table, or names its index, and reads a masked column", "Leave one of the two out.")
    if (outer := use.node.parent_select) and outer.args.get("prewhere"):
        raise refusal("it has PREWHERE on a table with masked columns", "Write WHERE in its place.")
    before = next(lexeme for lexeme in reversed(statement.lexemes) if lexeme.end <= start)
    only = "ONLY " if before.keyword == "only" else ""
    select = f"SELECT {outputs} FROM {only}{use.table.qualified_name(statement.dialect)}"
    select += " FINAL" * isinstance(use.node.parent, exp.Final)
    subquery = f" ({statement.dialect.hashed_once.format(select) if is_joined else select}) "
    if not use.node.alias:
        subquery += f"AS {quote(use.table.name)} "
    if before.keyword == "table":
        return Edit(before.start, end, f"SELECT * FROM {subquery}")
    return Edit(before.start if only else start, end, subquery)


def _drop_final(statement: Statement, use: TableUse) -> Iterator[Edit]:
    """ClickHouse's FINAL holds only for a table, so it moves into the subquery."""
    if isinstance(use.node.parent, exp.Final):
        end = max(name.meta.get("end", 0) for name in (use.node.this, use.node.args.get("alias", use.node).this))
        final = next(lexeme for lexeme in statement.lexemes if lexeme.start > end and lexeme.keyword == "final")
        yield Edit(final.start, final.end, "")


def _start_of(table: exp.Table, statement: Statement) -> int:
    """The tree misplaces the first part of BigQuery's `project.dataset`.table."""
    start: int = table.parts[0].meta["start"]
    before = [lexeme for lexeme in statement.lexemes if lexeme.end <= start]
    return before[-2].start if before[-1].text == "." else start


def _row_ids(statement: Statement, use: TableUse) -> str:
    named = {column.name.lower() for column in statement.find_all(exp.Column)}
    needed = [name for name in statement.dialect.row_ids if name in named and not use.table.column(name)]
    if needed and any(_star_covers(star, use, statement.dialect) for star in statement.find_all(exp.Star)):
        raise refusal(
            f"it has both * and {needed[0]} on a table with masked columns", "Name the columns that you want."
        )
    return "".join(f", {name} AS {name}" for name in needed)


def _output(column: Column, dialect: Dialect, *, is_hidden: bool, caseless: bool) -> str:
    name = dialect.quote_name(column.name)
    value = f"lower({name})" if column.ignores_case or (caseless and column.kind == "text") else name
    return f"{dialect.keyed_hash.format(value, _KEY)} AS {name}" if is_hidden else name


def _widen_group_by(statement: Statement, use: TableUse) -> Iterator[Edit]:
    """PostgreSQL lets GROUP BY name a table's key alone. A subquery has no key, so name the other columns too."""
    select = use.node.parent_select
    group = select.args.get("group") if select else None
    if not statement.dialect.groups_by_key_alone or not select or not group or not use.table.primary_key:
        return

    def own_columns(node: exp.Expr) -> set[str]:
        resolved = (resolve_column(column, [use], statement.dialect) for column in node.find_all(exp.Column))
        return {found[1].name for found in resolved if found}

    entries = (
        part for entry in group.expressions for part in (entry.expressions if isinstance(entry, exp.Tuple) else [entry])
    )
    keys = [_grouped_expression(entry.unnest(), select) for entry in entries]
    grouped = {name for key in keys if isinstance(key, exp.Column) for name in own_columns(key)}
    if not grouped.issuperset(use.table.primary_key):
        return
    has_star = any(_star_covers(star, use, statement.dialect) for star in select.find_all(exp.Star))
    needed = {column.name for column in use.table.columns} if has_star else own_columns(select)
    first = min(node.meta["start"] for node in group.walk() if "start" in node.meta)
    by = next(lexeme for lexeme in reversed(statement.lexemes) if lexeme.end <= first and lexeme.keyword == "by")
    quote = statement.dialect.quote_name
    yield Edit(by.end, by.end, "".join(f" {quote(use.alias)}.{quote(name)}," for name in sorted(needed)))


def _grouped_expression(key: exp.Expr, select: exp.Select) -> exp.Expr:
    """What a GROUP BY entry stands for, when it is a position or an output's name."""
    if key.is_int and 0 < int(key.name or 0) <= len(select.selects):
        return select.selects[int(key.name) - 1].unalias()
    named = (output.unalias() for output in select.selects if output.alias and output.alias == key.name)
    return next(named, key) if isinstance(key, exp.Column) and not key.table else key


def _drop_schema_prefixes(statement: Statement, use: TableUse) -> Iterator[Edit]:
    for column in statement.find_all(exp.Column):
        if column.db and folded(column.args["table"], statement.dialect) == use.alias:
            if "start" not in column.args["table"].meta:
                raise refusal("a column has its table's whole path in one pair of quotes", "Give the table an alias.")
            yield Edit(column.parts[0].meta["start"], column.args["table"].meta["start"], "")


def scrub_text(text: str) -> str:
    return scrub(_HASH.sub(MASK, text).replace(_KEY, MASK))


def mask_result(result: Result, query: CheckedQuery) -> Result:
    """Turn hashes into `***`, hide personal data inside other text, and say so if anything was hidden."""
    touched: set[int] = set()

    def shown(index: int, cell: Any) -> Any:
        hidden = _scrub_value(cell, by_shape=index not in query.exempt_outputs)
        if hidden is not cell and hidden != cell:
            touched.add(index)
            return hidden
        # A length or an encoding of a hash means nothing, and must not pass for a fact.
        if query.masked_outputs.get(index) and cell not in (None, ""):
            touched.add(index)
            return MASK
        return cell

    columns = [
        [shown(index, cell) for cell in cells] if query.masked_outputs.get(index) or _may_hold_any(cells) else cells
        for index, cells in enumerate(zip(*result.rows, strict=True))
    ]
    # A pivot makes columns of values.
    result = replace(result, columns=[_HASH.sub(MASK, name) for name in result.columns])
    if not touched:
        return result
    names = ", ".join(result.columns[index] for index in sorted(touched))
    warning = AnswerWarning("masked", f"Personal data is shown as {MASK} in: {names}.")
    return replace(result, rows=list(zip(*columns, strict=True)), warnings=[*result.warnings, warning])


def _may_hold_any(cells: Sequence[Any]) -> bool:
    """Most columns hold only numbers or a few words, and are passed over whole."""
    kinds = set(map(type, cells)) - _NO_TEXT
    return bool(kinds) and (
        kinds != {str} or any(scrub_text(text) != text for text in set(cells) if text and type(text) is str)
    )


def _scrub_value(value: Any, *, by_shape: bool) -> Any:
    match value:
        case str():
            return scrub_text(value) if by_shape else _HASH.sub(MASK, value)
        case bytes():
            text = value.decode("latin-1")
            return value if _scrub_value(text, by_shape=by_shape) == text else MASK
        case list() | tuple():
            return type(value)(_scrub_value(item, by_shape=by_shape) for item in value)
        case dict():
            pairs = (_scrub_value(pair, by_shape=by_shape) for pair in value.items())
            return {k: MASK if by_shape and is_personal_key(str(k)) and _is_filled(v) else v for k, v in pairs}
    return value


def _is_filled(value: Any) -> bool:
    return bool(value) and value is not True


def check_json_keys(statement: Statement, uses: Sequence[TableUse]) -> None:
    """A personal key's value is hidden by its key, which taking it out of its JSON would leave behind."""
    for key in filter(is_personal_key, _json_keys(statement, uses)):
        message = f"The query was refused: it takes {key!r}, which is personal data, out of a JSON value."
        raise MaskedFilterError("refused", message, "Select the whole value, or list its column in unmask_columns.")


def _json_keys(statement: Statement, uses: Sequence[TableUse]) -> Iterator[str]:
    """The last key of each path."""
    for node in statement.find_all(*_JSON_PATHS):
        parts = (node.args.get("expression"), *node.expressions)
        written = (part.sql() for part in parts if part and (part.is_string or not isinstance(node, exp.Bracket)))
        yield from re.findall(r"[\w-]+", " ".join(written))[-1:]
    dotted = [column for column in statement.find_all(exp.Column) if column.table]
    documents = (
        {c.name.lower() for use in uses for c in use.table.columns if c.type.lower() == "json"} if dotted else ()
    )
    for column in dotted:
        if any(part.name.lower() in documents for part in column.parts[:-1]):
            yield column.name
