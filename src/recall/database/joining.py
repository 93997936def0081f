"""What must hold of results before they are joined outside their databases."""

from collections.abc import Mapping
from dataclasses import replace

from recall.core.errors import MaskedFilterError, RecallError
from recall.core.pii.text import MASK
from recall.core.queries import Cancellation, Result
from recall.core.schema import Schema, Table
from recall.database.guarded import Database
from recall.sql.lineage import Taint, trace_outputs
from recall.sql.names import known_table_uses
from recall.sql.parse import parse

MOST_JOINED_ROWS = 100_000


def whole(result: Result, database: Database, stop: Cancellation) -> Result:
    """With all its rows, or not at all: a join with some of them would give a wrong number and no sign of it."""
    if result.truncated:
        result = replace(database.run(result.sql, stop, rows=MOST_JOINED_ROWS), title=result.title)
    if result.truncated:
        message = f'"{result.title}" was cut off at {MOST_JOINED_ROWS:,} rows, which is the most that can be joined.'
        hint = "Ask for something that each database can first sum up, or join the databases through Trino."
        raise RecallError("unsuitable_rows", message, hint)
    return result


def check_masks(sql: str, schema: Schema, results: Mapping[str, Result]) -> None:
    """Out of its database every masked value looks the same, so it can only be shown."""
    statement = parse(sql, schema.sql_dialect)
    uses = known_table_uses(statement, schema)
    masked = {use.table.name: _masked_columns(use.table, results[use.table.name]) for use in uses}
    try:
        if any(masked.values()):
            trace_outputs(
                statement, uses, lambda table: masked[table.name], refuse_misuse=True, taint=Taint.TRANSFORMED
            )
    except MaskedFilterError as error:
        hint = "Between databases a masked column can only be shown. Join by an id, or list it in unmask_columns."
        raise MaskedFilterError(error.code, error.message, hint) from None


def _masked_columns(table: Table, result: Result) -> list[str]:
    rows = result.rows if any(warning.code == "masked" for warning in result.warnings) else []
    return [each.name for place, each in enumerate(table.columns) if any(MASK in str(row[place]) for row in rows)]
