"""A note's check: a rule stated so that code can test it. It is data, and is never run as a program."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches

from recall.core.checks import Check, Checks, each_check, only_warns, table_checks, table_of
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

_LONGEST_VALUE, _MOST_CHECKS = 2000, 50
_SHAPES = (
    {"table", "require"}, {"forbid_table"}, {"forbid_import"}, {"forbid_command"}, {"forbid_edit"},
    {"forbid_pattern"}, {"forbid_pattern", "in"},
)  # fmt: skip
_CHOICES = {"in": ("code", "commit"), "level": ("error", "warn")}
_HINT = (
    'Give {"table": T, "require": SQL_CONDITION}, or one of forbid_table, forbid_import, forbid_command, forbid_edit '
    "and forbid_pattern with its value, or a list of such checks."
)


def valid_check(given: object) -> Checks | None:
    """Raises `bad_note`."""
    if given is None or given in ({}, [], ()):
        return None
    if not isinstance(given, list | tuple):
        return _valid(given)
    if len(given) > _MOST_CHECKS:
        raise RecallError("bad_note", f"A note may have up to {_MOST_CHECKS} checks.", "Split it into several notes.")
    return list(map(_valid, given))


def _valid(check: object) -> Check:
    if not isinstance(check, Mapping) or set(check) - {"level"} not in _SHAPES:
        raise RecallError("bad_note", "The check has no known form.", _HINT)
    if not all(isinstance(value, str) and 0 < len(value.strip()) <= _LONGEST_VALUE for value in check.values()):
        raise RecallError("bad_note", f"A check's values are text of 1 to {_LONGEST_VALUE:,} characters.", _HINT)
    for key, choices in _CHOICES.items():
        if check.get(key, choices[0]).strip() not in choices:
            hint = f"Give {' or '.join(choices)}, or leave it out."
            raise RecallError("bad_note", f"The check's `{key}` cannot be {check[key][:40]!r}.", hint)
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


def check_dependencies(checks: Checks | None) -> list[Dependency]:
    requiring = (check for check in each_check(checks) if "require" in check)
    return [Dependency(c["table"], column) for c in requiring for column in ("", *condition_columns(c["require"]))]


def require_names_exist(checks: Checks | None, schema: Schema) -> None:
    """A check on a misspelt table would pass every query."""
    for dependency in check_dependencies(checks):
        table = schema.table(dependency.table)
        if table is None:
            hint = did_you_mean(dependency.table, (each.sql_name for each in schema.tables))
            raise RecallError("unknown_table", f"The check's table {dependency.table} does not exist.", hint or _HINT)
        if dependency.column and not table.column(dependency.column):
            hint = did_you_mean(dependency.column, (column.name for column in table.columns))
            message = f"The check's column {dependency.column} is not in {table.sql_name}."
            raise RecallError("unknown_column", message, hint or "Put text in 'single quotes'.")


def require_no_misspelling(checks: Checks | None, schema: Schema) -> None:
    """A forbidden table need not exist. One that is a letter away from a real table would forbid nothing by mistake."""
    for check in each_check(checks):
        if (name := check.get("forbid_table")) and not schema.table(name):
            for close in get_close_matches(name.lower(), [table.name.lower() for table in schema.tables], 1, 0.85):
                if re.sub(r"\D", "", close) == re.sub(r"\D", "", name):
                    hint = f"Did you mean {close}?"
                    raise RecallError("unknown_table", f"The check's table {name} does not exist.", hint)


def breach(checks: Checks | None, sql: str, dialect: Dialect, *, warning: bool = False) -> str:
    """What the query must do and does not, or nothing. With `warning`, by the checks that only warn."""
    found = (_breach(check, sql, dialect) for check in each_check(checks) if only_warns(check) == warning)
    return " and ".join(filter(None, found))


def _breach(check: Check, sql: str, dialect: Dialect) -> str:
    if (table := table_of(check)).isidentifier() and table.lower() not in sql.lower():
        return ""  # Far quicker than reading the query, for each of thousands of rules.
    if "forbid_table" in check and reads_table(sql, dialect, check["forbid_table"]):
        return f"it must not read {check['forbid_table']}"
    if "require" in check and not keeps_condition(sql, dialect, check["table"], check["require"]):
        return f"it must filter {check['table']} by {check['require']}"
    return ""


def violations(notes: Iterable[Note], sql: str, dialect: Dialect, *, warning: bool = False) -> list[str]:
    """A sentence for each rule that the query breaks. A disputed rule binds nobody."""
    broken = ((note, breach(note.check, sql, dialect, warning=warning)) for note in notes if not note.disputed_by)
    return [f'The query breaks the rule "{note.topic}": {reason}.' for note, reason in broken if reason]


def checks_clash(one: Checks | None, other: Checks | None) -> bool:
    return any(_clash(first, second) for first in table_checks(one) for second in table_checks(other))


def _clash(one: Check, other: Check) -> bool:
    if ("require" not in one and "require" not in other) or not same_table(table_of(one), table_of(other)):
        return False
    return "require" not in one or "require" not in other or conditions_clash(one["require"], other["require"])


def made_to_comply(sql: str, dialect: Dialect, checks: Checks | None, old: Checks | None) -> str:
    """The query with each check's condition in the place of the old check's. Empty if that cannot be done."""
    changed, dropped = sql, [check for check in each_check(old) if check not in each_check(checks)]
    with suppress(RecallError):
        for check in each_check(checks):
            if "require" in check and breach(check, changed, dialect):
                outdated = (each["require"] for each in dropped if same_table(each.get("table", "?"), check["table"]))
                changed = with_condition_kept(changed, dialect, check["table"], check["require"], next(outdated, ""))
        return changed if changed != sql else ""
    return ""
