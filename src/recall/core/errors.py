"""The one exception that Recall raises on purpose."""

from collections.abc import Sequence
from typing import Literal

LintCode = Literal["fan_out", "unknown_value", "text_order", "null_not_in", "integer_division", "unmatched_keys"]

ErrorCode = Literal[
    # Input
    "bad_question", "bad_settings", "bad_file", "bad_note", "bad_change", "outside_project",
    # Database
    "no_database", "unknown_database", "bad_database", "connection_failed", "not_empty",
    # Query
    "refused", "too_expensive", "timeout", "cancelled", "unknown_table", "unknown_column", "ambiguous_column",
    "unknown_function", "type_mismatch", "syntax_error", "permission_denied", "query_failed", "rule_violated", LintCode,
    # Metric
    "unknown_metric", "bad_metric",
    # Insight
    "unsuitable_rows", "missing_package", "research_failed",
    # Model
    "model_auth", "model_not_found", "model_rate_limited", "model_unavailable", "model_blocked", "model_empty",
    "model_cut_off", "model_no_answer", "model_context", "download_declined", "download_failed",
    # Server
    "cannot_listen", "unauthorized", "forbidden", "rate_limited", "busy", "shutting_down",
    "bad_key", "not_isolated",
    # Memory
    "topic_exists", "no_such_topic", "ambiguous_topic", "no_answer", "no_such_session", "store_failed", "store_too_new",
    # Dashboard
    "no_such_dashboard", "bad_dashboard", "webhook_failed",
]  # fmt: skip


# Errors with these codes speak only of what was written. The others may quote a stored value.
QUOTE_NO_DATA = frozenset(
    {"refused", "too_expensive", "timeout", "unknown_table", "unknown_column", "ambiguous_column", "unknown_function"}
    | {"syntax_error", "permission_denied", "model_cut_off", "model_empty", "rule_violated", "bad_note"}
    | {"unknown_database"}
)


class RecallError(Exception):
    """An expected failure: `code` is for programs, `message` and `hint` for people. It never holds a password."""

    def __init__(self, code: ErrorCode, message: str, hint: str) -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}"


class UnknownNameError(RecallError):
    """A query named a table or column that is not there. `name` is as it was written, qualifier included."""

    def __init__(self, code: ErrorCode, message: str, hint: str, name: str = "") -> None:
        super().__init__(code, message, hint)
        self.name = name


class MaskedFilterError(RecallError):
    """A query needs to look into values that are masked."""


class TooManyBytesError(RecallError):
    """A warehouse could read the query, which would take more bytes than it may."""


class QueryMemoryError(RecallError):
    """A query needs more memory than it was given."""


class TableChangedError(RecallError):
    """A source found, just before it ran a query, that the query was checked against an older form of a table."""


def unknown_database(problem: str, names: Sequence[str]) -> RecallError:
    hint = f"Name one of: {', '.join(names)}." if any(names) else "Leave the name out: the one database has none."
    return RecallError("unknown_database", problem, hint)


def sendable_message(error: RecallError, send_values: bool) -> str:
    """What a model may be told of it."""
    return error.message if send_values or error.code in QUOTE_NO_DATA else "The database rejected a value or a type."
