"""Which of a metric's dimensions its change can be split by."""

from recall.core.metrics import Dimension
from recall.core.words import name_words
from recall.database.guarded import Database
from recall.semantic.catalog import Catalog
from recall.semantic.totals import column_names, read_totals

_ID_WORDS = ("id", "uuid", "guid")


def segment_dimensions(metric: str, catalog: Catalog, database: Database) -> list[str]:
    """The nearest first. Times, amounts, ids and masked columns are left out, and so is what the metric adds up."""
    note, meaning = catalog.require(metric), catalog.meaning(metric)
    totals = read_totals(meaning.sql, catalog.schema).totals if meaning else []
    measured = column_names(*(total.value for total in totals))
    # A rate of cancellations is explained by the status only in name.
    tested = [column_names(*total.conditions) for total in totals]
    measured |= set.union(*tested) - set.intersection(*tested) if tested else set()
    usable = (each for each in catalog.dimensions(note) if f"{each.table}.{each.column}" not in measured)
    return [each.name for each in usable if _has_segments(each, catalog, database)]


def _has_segments(dimension: Dimension, catalog: Catalog, database: Database) -> bool:
    own_name = dimension.column or dimension.name.rpartition("__")[2]
    if dimension.is_time or any(word in _ID_WORDS for word in name_words(own_name)):
        return False
    if not (table := catalog.schema.table(dimension.table)) or not (column := table.column(dimension.column)):
        return True
    # A key that is text, such as a country's code, is a label too.
    is_reference = column.kind != "text" and any(column.name in key.columns for key in table.foreign_keys)
    is_key = is_reference or table.primary_key == (column.name,)
    return (
        column.kind in ("text", "integer", "boolean")
        and not is_key
        and column.name not in database.masked_columns(table)
    )
