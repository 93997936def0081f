"""Where each block of a reply is to run."""

from collections.abc import Sequence
from dataclasses import replace

from recall.agent.tools.toolboxes import Toolboxes
from recall.agent.writers.plans import table_name
from recall.core.parts import JOINED
from recall.prompts.replies import Block
from recall.sql.composing import tables_read
from recall.sql.dialects import duckdb


def with_databases(blocks: Sequence[Block], mended: Block | None, toolboxes: Toolboxes) -> list[Block]:
    """Each with its database's own name, or `JOINED`. A lone block may be the repair of `mended`."""
    deps = toolboxes.home.deps
    names = {each.name.lower(): each.name for each in deps.every}
    placed: list[Block] = []
    for block in blocks:
        earlier = {table_name(each.title): each.database for each in placed}
        read, named = tables_read(block.sql, duckdb.DIALECT), names.get(block.database.lower(), "")
        box, inputs = toolboxes.by_name.get(named), read & earlier.keys()
        foreign = [name for name in inputs if earlier[name] != named and not (box and box.grounding.schema.table(name))]
        joins = foreign and read == inputs if named else inputs or (earlier and not read and not block.database)
        if not deps.others:
            database = deps.name
        elif joins:
            database = JOINED
        elif not named and mended and not blocks[1:] and (not block.database or mended.database == JOINED):
            database = mended.database
        else:
            # One that is down keeps its name, so that only its own query is missed.
            database = named or toolboxes.for_sql(block.sql, block.database).deps.name
        placed.append(replace(block, database=database))
    return placed
