"""Gets a plan's query ready for where it runs: in one of the databases, or on the rows of earlier queries."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from recall.agent.deps import Deps
from recall.agent.retrieval.grounding import ground
from recall.agent.writers.order import Writers
from recall.agent.writers.plans import Plan
from recall.core.grounding import Grounding
from recall.core.parts import JOINED
from recall.core.queries import Cancellation, Result
from recall.core.threads import cancellable
from recall.database.joining import check_masks, whole
from recall.sql.composing import reads_names, tables_read, with_queries
from recall.sql.dialects import duckdb

Inputs = Mapping[str, tuple[Deps, Result]]
"""The earlier queries that one may read, by the names that it calls them."""


def names_read(plan: Plan, earlier: Collection[str], deps: Deps) -> list[str]:
    if plan.database != JOINED:
        return reads_names(plan.sql, earlier, deps.at(plan.database).database.schema())
    return [name for name in earlier if name in tables_read(plan.sql, duckdb.DIALECT)]


async def placed(plan: Plan, grounding: Grounding, inputs: Inputs, writers: Writers) -> tuple[Plan, Deps, Grounding]:
    """The plan as it will run, with the deps and the grounding of its database."""
    if plan.database == JOINED:
        return plan, *await cancellable(partial(_joining, plan, plan.page or grounding, inputs, writers.deps))
    deps, page = writers.deps.at(plan.database), plan.page or grounding
    if page.database != deps.name:
        page = await asyncio.to_thread(ground, grounding.intent, deps, writers.budget)
    # Within one database no rows need to travel: the earlier queries become a WITH clause.
    near = {name: result.sql for name, (own, result) in inputs.items() if own.name == deps.name}
    read = reads_names(plan.sql, near, page.schema) if near else []
    sql = with_queries(plan.sql, {name: near[name] for name in read}, page.schema.sql_dialect)
    return replace(plan, sql=sql), deps, page


def _joining(plan: Plan, page: Grounding, inputs: Inputs, deps: Deps, stop: Cancellation) -> tuple[Deps, Grounding]:
    read = names_read(plan, inputs, deps)
    # The others are there for an error to name.
    results = {name: whole(rows, own.database, stop) if name in read else rows for name, (own, rows) in inputs.items()}
    database = deps.join(results)
    check_masks(plan.sql, schema := database.schema(), results)
    page = replace(page, schema=schema, tables=list(schema.tables), profiles={}, values=[], rules=[], examples=[])
    return replace(deps, database=database, others=()), page
