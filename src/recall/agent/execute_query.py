"""Step 6: guard, cost check, run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recall.agent.database import Database
from recall.core.queries import Result
from recall.core.threads import cancellable
from recall.core.words import counted


@dataclass(frozen=True)
class Execution:
    result: Result

    def report(self) -> tuple[str, Mapping[str, Any]]:
        result = self.result
        message = counted(len(result.rows), "row") + (", cut off" if result.truncated else "")
        return message, {"row_count": len(result.rows), "truncated": result.truncated, "cost": result.cost}


async def execute_query(sql: str, database: Database) -> Execution:
    return Execution(await cancellable(lambda cancellation: database.run(sql, cancellation)))
