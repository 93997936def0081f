"""A note's check: a rule stated so that code can test it. It is data, and is never run as a program."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches

from recall.core.dialect import Dialect
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.schema import Dependency, Schema
from recall.sql.names import did_you_mean
from recall.sql.rules import (
    condition_columns,
    conditions_clash,
    keeps_condition,
    reads_table,
    same_table,
    with_condition_kept,
)

Check = Mapping[str, str]

_LONGEST_VALUE = 2000
_SHAPES = ({"table", "require"}, {"forbid_table"}, {"forbid_import"}, {"forbid_command"}, {"forbid_pattern"})
_HINT = (
    'Give {"table": T, "require": SQL_CONDITION}, or one of forbid_table, forbid_import, forbid_command and '
    "forbid_pattern with its value."
)


def valid_check(check: object) -> Check | None:
    """Raises `bad_note`."""
    if check is None or check == {}:
        return None
    if not isinstance(check, Mapping) or set(check) not in _SHAPES:
        raise RecallError("bad_note", "The check has no known form.", _HINT)
    if not all(isinstance(value, str) and 0 < len(value.strip()) <= _LONGEST_VALUE for value in check.values()):
        raise RecallError("bad_note", f"A check's values are text of 1 to {_LONGEST_VALUE:,} characters.", _HINT)
    if len(check.get("forbid_import", "").split()) > 1:
        raise RecallError("bad_note", "forbid_import takes one module's name.", 'Write {"forbid_import": "requests"}.')
    try:
        if "require" in check:
            condition_columns(check["require"])
        re.compile(check.get("forbid_pattern", ""))
    except RecallError as error:
        raise RecallError("bad_note", f"The check's condition cannot be used. {error.message}", _HINT) from error
    except (re.error, RecursionError, OverflowError) as error:
        raise RecallError("bad_note", f"The check's pattern is not a regular expression: {error}.", _HINT) from error
    return {key: check[key] if key == "forbid_pattern" else check[key].strip() for key in sorted(check)}


def check_dependencies(check: Check | None) -> list[Dependency]:
    if not check or "require" not in check:
        return []
    return [Dependency(check["table"], column) for column in ("", *condition_columns(check["require"]))]


def require_names_exist(check: Check | None, schema: Schema) -> None:
    """A check on a misspelt table would pass every query."""
    for dependency in check_dependencies(check):
        table = schema.table(dependency.table)
        if table is None:
            hint = did_you_mean(dependency.table, (each.sql_name for each in schema.tables))
            raise RecallError("unknown_table", f"The check's table {dependency.table} does not exist.", hint or _HINT)
        if dependency.column and not table.column(dependency.column):
            hint = did_you_mean(dependency.column, (column.name for column in table.columns))
            message = f"The check's column {dependency.column} is not in {table.sql_name}."
            raise RecallError("unknown_column", message, hint or "Put text in 'single quotes'.")


def require_no_misspelling(check: Check | None, schema: Schema) -> None:
    """A forbidden table need not exist. One that is a letter away from a real table would forbid nothing by mistake."""
    if (name := (check or {}).get("forbid_table")) and not schema.table(name):
        for close in get_close_matches(name.lower(), [table.name.lower() for table in schema.tables], 1, 0.85):
            if re.sub(r"\D", "", close) == re.sub(r"\D", "", name):
                hint = f"Did you mean {close}?"
                raise RecallError("unknown_table", f"The check's table {name} does not exist.", hint)


def breach(check: Check | None, sql: str, dialect: Dialect) -> str:
    """What the query must do and does not, or nothing."""
    if check and "forbid_table" in check and reads_table(sql, dialect, check["forbid_table"]):
        return f"it must not read {check['forbid_table']}"
    if check and "require" in check and not keeps_condition(sql, dialect, check["table"], check["require"]):
        return f"it must filter {check['table']} by {check['require']}"
    return ""


def violations(notes: Iterable[Note], sql: str, dialect: Dialect) -> list[str]:
    """A sentence for each rule that the query breaks. A disputed rule binds nobody."""
    broken = ((note, breach(note.check, sql, dialect)) for note in notes if not note.disputed_by)
    return [f'The query breaks the rule "{note.topic}": {reason}.' for note, reason in broken if reason]


def checks_clash(one: Check | None, other: Check | None) -> bool:
    if not one or not other or ("require" not in one and "require" not in other):
        return False
    tables = [check.get("table") or check.get("forbid_table") for check in (one, other)]
    if not tables[0] or not tables[1] or not same_table(tables[0], tables[1]):
        return False
    return "require" not in one or "require" not in other or conditions_clash(one["require"], other["require"])


def made_to_comply(sql: str, dialect: Dialect, check: Check | None, old: Check | None) -> str:
    """The query with the check's condition in the place of the old check's. Empty if that cannot be done."""
    with suppress(RecallError):
        if check and "require" in check and breach(check, sql, dialect):
            outdated = old["require"] if old and same_table(old.get("table", "?"), check["table"]) else ""
            return with_condition_kept(sql, dialect, check["table"], check["require"], outdated)
    return ""
