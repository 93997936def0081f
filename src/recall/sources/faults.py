"""The errors that every source raises in the same words."""

import re
from collections.abc import Iterable

from recall.core.errors import ErrorCode, RecallError, UnknownNameError
from recall.core.queries import Limits

_HINTS: dict[ErrorCode, str] = {
    "unknown_column": "`recall schema TABLE` lists a table's columns.",
    "unknown_table": "Check the table names and aliases. `recall schema` lists the tables.",
    "ambiguous_column": "Put the table's name or alias in front of the column.",
    "unknown_function": "Check the function's name and its arguments' types.",
    "type_mismatch": "Cast the value, or compare it with one of the column's own type.",
    "syntax_error": "Check the query at that place.",
    "permission_denied": "Ask the database's owner for SELECT on it, or use another login.",
    "refused": "Send one SELECT statement that reads your tables.",
    "query_failed": "Check the query against `recall schema`.",
}


def query_fault(code: ErrorCode, message: str, *, name: str = "", hint: str = "") -> RecallError:
    sentence = f"The database said: {message.rstrip('.')}."
    if name:
        return UnknownNameError(code, sentence, hint or _HINTS[code], name)
    return RecallError(code, sentence, hint or _HINTS[code])


def matched_fault(message: str, patterns: Iterable[tuple[str, ErrorCode]]) -> RecallError:
    """By the first pattern that the message has. Its group `name` is what the database could not find."""
    for pattern, code in patterns:
        if match := re.search(pattern, message):
            return query_fault(code, message, name=re.sub('["`]', "", match.groupdict().get("name") or ""))
    return query_fault("query_failed", message)


def timed_out(limits: Limits) -> RecallError:
    hint = "Filter or aggregate so that it reads less, or raise the timeout setting."
    return RecallError("timeout", f"The query was stopped after {limits.seconds:g} s.", hint)
