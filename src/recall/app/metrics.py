"""`recall.metrics`: the library's door to the metrics."""

import asyncio
import builtins
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from recall.agent.deps import Deps
from recall.app.bridge import Bridge
from recall.app.choosing import with_metrics
from recall.app.observing import audited
from recall.app.wiring import Wiring
from recall.core.metrics import Metric
from recall.core.queries import Result
from recall.core.threads import cancellable
from recall.database.metrics import run_compiled
from recall.semantic.compiled import Compiled
from recall.semantic.requests import Names, Where, metric_query


class Metrics:
    """A metric may be named by any of its synonyms, in any letter case."""

    def __init__(self, wiring: Wiring, bridge: Bridge) -> None:
        self._wiring = wiring
        self._bridge = bridge

    def list(self, *, database: str | None = None) -> builtins.list[Metric]:
        """Each metric in use, with the dimensions that it can be grouped by."""
        catalogs = {each.name: each.catalog() for each in self._wiring.at(database).deps().reachable}
        return [
            replace(catalog.describe(note), database=name)
            for name, catalog in catalogs.items()
            for note in sorted(catalog.metrics, key=lambda note: note.key)
        ]

    def query(
        self,
        names: str | Sequence[str],
        group_by: str | Sequence[str] = (),
        start: str | date | None = None,
        end: str | date | None = None,
        where: str | Sequence[str] | Mapping[str, object] | None = None,
        *,
        database: str | None = None,
    ) -> Result:
        """The group columns, then the metrics. `end` is the last day that counts.

        `where` is SQL conditions on dimensions, or a mapping from dimensions to the values that they must have.
        """
        return self._bridge.call(run_metrics(self._wiring.at(database), names, group_by, start, end, where))


async def run_metrics(
    wiring: Wiring, names: Names, group_by: Names, start: str | date | None, end: str | date | None, where: Where | None
) -> Result:
    def compile_query() -> tuple[Deps, Compiled]:
        catalog = (deps := with_metrics(names, wiring).deps()).catalog()
        return deps, catalog.compile(metric_query(names, group_by, start, end, where, catalog.schema.sql_dialect))

    deps, compiled = await asyncio.to_thread(compile_query)
    running = cancellable(lambda stop: run_compiled(compiled, deps.database, deps.notes.rules(), stop).result)
    return await audited(compiled.sql, running, wiring, lambda result: result)
