"""Tries each metric of a load before any is kept."""

from collections.abc import Sequence
from dataclasses import replace

from recall.core.errors import RecallError
from recall.core.metrics import METRIC_TIME, MetricQuery
from recall.core.notes import Note
from recall.core.payloads import MetricPayload
from recall.core.queries import Cancellation
from recall.database.guarded import Database
from recall.importers.knowledge import FiledNote
from recall.importers.text import bad_file
from recall.semantic.catalog import CATALOG_KINDS, Catalog
from recall.semantic.dbt import require_metricflow
from recall.semantic.formulas import BrokenReferenceError

# These say that the engine cannot read the SQL. Other failures are about this caller, or this moment.
_UNREADABLE = (
    "refused",
    "unknown_column",
    "ambiguous_column",
    "unknown_function",
    "type_mismatch",
    "syntax_error",
    "query_failed",
)


def proven_metrics(
    filed: Sequence[FiledNote], others: Sequence[Note], database: Database, warnings: list[str]
) -> list[FiledNote]:
    """A metric that cannot run stays prose, with a warning. Raises for a cycle, an unknown name or a missing extra."""
    metrics = [each for each in filed if each.note.definition]
    own = [each.note for each in filed if each.note.kind in CATALOG_KINDS]
    taken = {(note.kind, note.key) for note in own}
    catalog = Catalog([*(note for note in others if (note.kind, note.key) not in taken), *own], database.schema())
    definitions = [each.note.definition for each in metrics if each.note.definition]
    if any(each.dbt for each in definitions):
        try:
            require_metricflow(catalog.schema)
        except RecallError as error:
            if error.code == "missing_package":
                raise
            warnings.append(f"{error.message} They stay prose. {error.hint}")
            return list(filed)
    # Files from before formulas ran have neither key, and any formula in them may have been meant as prose.
    is_meant_to_run = any(each.time or each.changes for each in definitions)
    unreadable = set()
    for each in metrics:
        total = catalog.total(each.note)
        if isinstance(total, BrokenReferenceError) and (total.is_certain or is_meant_to_run):
            raise bad_file(each.path, each.line, total.message, total.hint)
        if failure := total if isinstance(total, RecallError) else _failure(total.sql, database):
            warnings.append(f'{each.place}: "{each.note.topic}" stays prose. {failure.message} {failure.hint}'.strip())
            unreadable |= {each.note.id} if failure is not total else set()
        elif problem := _problem_with_time(each.note, catalog):
            warnings.append(f'{each.place}: "{each.note.topic}" has no periods. {problem}')
    return [replace(each, note=_as_prose(each.note)) if each.note.id in unreadable else each for each in filed]


def _failure(sql: str, database: Database) -> RecallError | None:
    try:
        database.run(f"SELECT * FROM (\n{sql}\n) AS metric LIMIT 0", Cancellation(), unasked=True)
    except RecallError as error:
        if error.code == "connection_failed":
            raise
        return error if error.code in _UNREADABLE else None
    return None


def _problem_with_time(note: Note, catalog: Catalog) -> str:
    try:
        if note.definition and note.definition.time and not note.definition.dbt:
            catalog.compile(MetricQuery((note.topic,), (METRIC_TIME,)))
    except RecallError as error:
        return f"{error.message} {error.hint}"
    return ""


def _as_prose(note: Note) -> Note:
    return replace(note, payload=replace(note.payload_as(MetricPayload), definition=None))
