"""Step 6: rules, guard, cost check, run, lints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.queries import AnswerWarning, Cancellation, Priority, Result
from recall.core.scanning import counting_scans
from recall.core.threads import cancellable
from recall.core.words import counted
from recall.database.guarded import Database
from recall.database.probing import DatabaseProbe
from recall.memory.checks import violations
from recall.sql.lints.base import Lint
from recall.sql.lints.run import lint


@dataclass(frozen=True)
class Execution:
    result: Result
    lints: list[Lint]

    def report(self) -> tuple[str, Mapping[str, Any]]:
        result = self.result
        message = counted(len(result.rows), "row") + (", cut off" if result.truncated else "")
        return message, {"row_count": len(result.rows), "truncated": result.truncated, "cost": result.cost}


async def execute_query(sql: str, database: Database, rules: Sequence[Note] = ()) -> Execution:
    return await cancellable(partial(run_checked, sql, database, rules))


def run_checked(
    sql: str,
    database: Database,
    rules: Sequence[Note],
    cancellation: Cancellation,
    *,
    must_comply: bool = False,
    priority: Priority = Priority.ANY,
) -> Execution:
    """A query that breaks a rule is flagged, or, with `must_comply`, raises `rule_violated` before it runs."""
    schema = database.schema()
    broken = violations(rules, sql, schema.sql_dialect) if rules else []
    if broken and must_comply:
        raise RecallError("rule_violated", " ".join(broken), "Change the query, or correct the rule.")
    with counting_scans():
        result = database.run(sql, cancellation, priority=priority)
        lints = lint(sql, schema, DatabaseProbe(database, cancellation), is_joined=database.is_joined)
    broken += violations(rules, sql, schema.sql_dialect, warning=True)
    warnings = [AnswerWarning("rule_violated", text) for text in broken]
    warnings += dict.fromkeys(AnswerWarning(found.code, found.message) for found in lints)
    return Execution(replace(result, warnings=[*result.warnings, *warnings]), lints)
