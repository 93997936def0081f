"""Stores a grid as a typed table. A large one is read once, on the assumption that its start is typical."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import duckdb

from recall.core.dialect import quote_name
from recall.sources.duckdb import Connection
from recall.sources.files.cell_sql import trimmed
from recall.sources.files.columns import MISFIT, Decision, decide
from recall.sources.files.grids import Grid
from recall.sources.files.names import names_from
from recall.sources.files.options import FileOptions
from recall.sources.files.surveys import Survey, survey

SAMPLED_ROWS = 5000


def store(connection: Connection, grid: Grid, table: str, options: FileOptions) -> dict[str, Decision]:
    """Returns what was decided of each column, by its name."""
    names = names_from(grid.headers, "column")
    places = set(range(len(names))) - grid.nested
    connection.execute(f"CREATE OR REPLACE TEMP TABLE head AS SELECT * FROM {grid.relation} LIMIT {SAMPLED_ROWS}")
    is_whole = connection.execute("SELECT count(*) FROM head").fetchall()[0][0] < SAMPLED_ROWS
    surveys = survey(connection, replace(grid, relation="head"), places)
    assumed = set() if is_whole else places

    def decided_after_surveying(doubtful: set[int]) -> list[Decision]:
        surveys.update(survey(connection, grid, doubtful))
        assumed.difference_update(doubtful)
        decisions = decide(names, surveys, options, grid)
        # What one column turns out to hold may change how another is read.
        unsafe = {place for place in assumed if decisions[place].assumption is None}
        return decided_after_surveying(unsafe) if unsafe else decisions

    def create(decisions: Sequence[Decision]) -> None:
        outputs = ", ".join(_outputs(grid, names, decisions, surveys, assumed))
        strict = min((p for p in assumed if decisions[p].assumption != decisions[p].expression), default=None)
        connection.execute(f"CREATE OR REPLACE TABLE {table} AS SELECT {outputs} FROM {_filled_rows(grid, strict)}")

    decisions = decided_after_surveying(set())
    try:
        create(decisions)
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        if isinstance(error, duckdb.InvalidInputException) and MISFIT not in str(error):
            raise
        # Text can hold anything, so the misfit is in one of the other columns.
        decisions = decided_after_surveying({p for p in assumed if decisions[p].assumption != decisions[p].expression})
        create(decisions)
    return dict(zip(names, decisions, strict=True))


def without_rows(grid: Grid, rows: Collection[int]) -> Grid:
    """`rows` are places in the table that was stored from it."""
    numbered = f"SELECT *, row_number() OVER () - 1 AS stored_at FROM {_filled_rows(grid)}"
    kept = f"stored_at NOT IN (SELECT unnest({list(rows)}))"
    return replace(grid, relation=f"(SELECT * EXCLUDE stored_at FROM ({numbered}) WHERE {kept} ORDER BY stored_at)")


def _outputs(
    grid: Grid, names: Sequence[str], decisions: Sequence[Decision], surveys: Mapping[int, Survey], assumed: set[int]
) -> list[str]:
    outputs = []
    for place, (header, name, decision) in enumerate(zip(grid.headers, names, decisions, strict=True)):
        if place in grid.nested:
            value = f"cells.c{place}"
        elif not header.strip() and place not in surveys:
            continue  # A column with neither a header nor a value is only a margin.
        elif place in assumed and decision.assumption:
            value = decision.assumption
        else:
            value = decision.expression
        outputs.append(f"{value} AS {quote_name(name)}")
    return outputs


def _filled_rows(grid: Grid, strict: int | None = None) -> str:
    """`strict` is a column that fails on mere spaces, so that anything in it saves trimming the whole row."""
    cells = (f"cells.c{p}" if p in grid.nested else trimmed(f"cells.c{p}") for p in range(len(grid.headers)))
    test = " OR ".join(f"{cell} IS NOT NULL" for cell in cells)
    return f"{grid.relation} AS cells WHERE {test if strict is None else f'if(cells.c{strict} IS NULL, {test}, true)'}"
