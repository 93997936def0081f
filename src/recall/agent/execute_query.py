"""Step 6: rules, guard, cost check, run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from recall.agent.database import Database
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.queries import AnswerWarning, Cancellation, Result
from recall.core.threads import cancellable
from recall.core.words import counted
from recall.memory.checks import violations


@dataclass(frozen=True)
class Execution:
    result: Result

    def report(self) -> tuple[str, Mapping[str, Any]]:
        result = self.result
        message = counted(len(result.rows), "row") + (", cut off" if result.truncated else "")
        return message, {"row_count": len(result.rows), "truncated": result.truncated, "cost": result.cost}


async def execute_query(
    sql: str, database: Database, rules: Sequence[Note] = (), *, must_comply: bool = False
) -> Execution:
    """A query that breaks a rule is flagged, or, with `must_comply`, raises `rule_violated` before it runs."""

    def run(cancellation: Cancellation) -> Result:
        broken = violations(rules, sql, database.schema().dialect) if rules else []
        if broken and must_comply:
            raise RecallError("rule_violated", " ".join(broken), "Change the query, or correct the rule.")
        result = database.run(sql, cancellation)
        return replace(result, warnings=[*result.warnings, *(AnswerWarning("rule_violated", text) for text in broken)])

    return Execution(await cancellable(run))
