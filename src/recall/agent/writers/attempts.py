"""A try that failed, and what the model is told about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from recall.core.errors import (
    QUOTE_NO_DATA,
    LintCode,
    MaskedFilterError,
    RecallError,
    UnknownNameError,
    sendable_message,
)
from recall.core.grounding import Grounding
from recall.core.schema import Schema, Table
from recall.core.words import terms
from recall.prompts.schema import one_line
from recall.prompts.sql import Rejection
from recall.sql.lessons import suspect_tables
from recall.sql.lints.base import Lint
from recall.sql.lints.run import fixed

MAX_REPAIRS = 3

_REPAIRABLE = QUOTE_NO_DATA - {"bad_note"} | {"type_mismatch", "query_failed"}

_ADVICE = {
    "too_expensive": "Give every join a condition, and filter or aggregate early.",
    "timeout": "Make it read less.",
    "model_cut_off": "Reply with a short query and nothing else.",
    "model_empty": "Reply with the query.",
    "ambiguous_column": "Put the table's name in front of the column.",
}
_MOST_COLUMNS = 60


def is_repairable(error: RecallError) -> bool:
    # Any query that got round a filter on a masked column would answer some other question.
    return error.code in _REPAIRABLE and not isinstance(error, MaskedFilterError)


@dataclass(frozen=True)
class FailedAttempt:
    sql: str
    """Empty when the reply held no whole query."""
    error: RecallError
    fixed_sql: str = ""
    """The repair, where code could make it."""
    page: Grounding | None = None
    """What it was run against, where that may not be the request's own database."""

    @classmethod
    def misleading(cls, sql: str, lints: Sequence[Lint]) -> "FailedAttempt":
        message = " ".join(dict.fromkeys(lint.message for lint in lints))
        error = RecallError(lints[0].code, message, " ".join(dict.fromkeys(lint.advice for lint in lints)))
        return cls(sql, error, fixed(sql, lints) if any(lint.fix for lint in lints) else "")

    def rejection(self, grounding: Grounding, *, send_values: bool) -> Rejection:
        error, grounding = self.error, self.page or grounding
        if error.code in get_args(LintCode):
            said = one_line(error.message, 800) if send_values else ""
            return Rejection(self.sql, " ".join(f"That ran, but misleads ({error.code}). {said} {error.hint}".split()))
        said = sendable_message(error, send_values)
        if isinstance(error, UnknownNameError) and error.code == "unknown_column":
            advice = _where_columns_are(error.name, self.sql, grounding)
        elif error.code == "unknown_table":
            advice = f"Tables: {', '.join(table.sql_name for table in grounding.tables)}."
        else:
            advice = _ADVICE.get(error.code, error.hint if error.code in ("refused", "unknown_database") else "")
        return Rejection(self.sql, f"That failed ({error.code}). {one_line(said, 400)} {advice}".strip())


def _where_columns_are(name: str, sql: str, grounding: Grounding) -> str:
    missing = name.rpartition(".")[2]
    suspects = suspect_tables(name, sql, grounding.schema)
    owners = [table for table in dict.fromkeys((*grounding.tables, *grounding.schema.tables)) if table.column(missing)]
    lines = [_columns(table) for table in suspects[:3]]
    lines += [f"{each.sql_name} has the column {own.sql_name}." for each in owners[:3] if (own := each.column(missing))]
    return " ".join(lines)


def _columns(table: Table) -> str:
    return f"{table.sql_name} has: {', '.join(column.sql_name for column in table.columns[:_MOST_COLUMNS])}."


def absent_subjects(attempts: Sequence[FailedAttempt], question: str, schema: Schema) -> list[str]:
    """For each try that reached for one: a name that the question asks about and that the database has nowhere."""
    absent = terms(question) - schema_terms(schema)
    names = [each.error.name.rpartition(".")[2] for each in attempts if isinstance(each.error, UnknownNameError)]
    return [name for name in names if terms(name) & absent]


def schema_terms(schema: Schema) -> frozenset[str]:
    return terms(" ".join(name for table in schema.tables for name in (table.name, *(c.name for c in table.columns))))
