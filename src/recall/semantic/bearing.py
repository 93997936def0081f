"""Which metrics can bear on a stored query, told without parsing it. A change of any other leaves it as it stood."""

import hashlib
import re
from dataclasses import dataclass
from functools import lru_cache

from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.payloads import QueryPayload
from recall.core.words import terms
from recall.semantic.agreement import names_of
from recall.semantic.catalog import Catalog
from recall.semantic.totals import Total, column_names, read_totals


@dataclass(frozen=True)
class _Signs:
    """A query that agrees or disagrees with a metric has one of its names, or reads what each of its totals does."""

    metric: Note
    names: list[frozenset[str]]
    totals: list[tuple[frozenset[str], set[str]]]
    """For each, the tables of which the query must read one, and likewise the columns, if any."""

    def are_in(self, said: frozenset[str], tables: frozenset[str], sql: str) -> bool:
        has_every_column = "*" in sql.replace("count(*)", "")
        has_tables = not tables or all(own & tables for own, _ in self.totals)
        has_columns = has_every_column or all(not own or any(name in sql for name in own) for _, own in self.totals)
        is_computed = bool(self.totals) and has_tables and has_columns
        return is_computed or any(name <= said for name in self.names)


def fingerprint_for(query: Note, catalog: Catalog) -> str:
    """Changes with anything that could change whether this query agrees with the definitions. Empty if none can."""
    if not catalog.fingerprint:
        return ""
    stored = query.payload_as(QueryPayload)
    said = terms(query.text).union(terms(query.sql or ""), *map(terms, stored.aliases))
    tables, sql = query.tables, (query.sql or "").lower()
    near = tuple(signs.metric.topic for signs in _signs(catalog) if signs.are_in(said, tables, sql))
    return _fingerprint(near, catalog) if near or stored.basis else ""


@lru_cache(maxsize=4096)
def _fingerprint(topics: tuple[str, ...], catalog: Catalog) -> str:
    metrics = [(note.key, note.synonyms, note.definition) for note in catalog.metrics if note.topic in topics]
    times = sorted({note.definition.time.lower() for note in catalog.metrics if note.definition} - {""})
    meanings = [catalog.meaning(key) for key, _, definition in metrics if definition and not definition.dbt]
    # A dbt metric is slow to compile, so it stands for every definition.
    everything = catalog.fingerprint * any(definition and definition.dbt for *_, definition in metrics)
    said = repr((sorted(map(repr, (*metrics, *meanings))), times, everything, catalog.schema.fingerprint))
    return hashlib.sha256(said.encode()).hexdigest()[:12]


@lru_cache(maxsize=32)
def _signs(catalog: Catalog) -> list[_Signs]:
    return [_Signs(note, names_of(note), _totals(note, catalog)) for note in catalog.metrics]


def _totals(metric: Note, catalog: Catalog) -> list[tuple[frozenset[str], set[str]]]:
    if metric.definition and metric.definition.dbt:
        return [(metric.tables, set())]
    if not metric.definition or isinstance(compiled := catalog.total(metric), RecallError):
        return []
    return [(each.tables | {each.table}, _columns(each)) for each in read_totals(compiled.sql, catalog.schema).totals]


def _columns(total: Total) -> set[str]:
    """The longest word of each one's name, which any way of quoting it leaves whole. Any column can count rows."""
    names = () if total.function == "count" else column_names(total.value)
    return {max(re.findall(r"\w*", name.rpartition(".")[2].lower()), key=len) for name in names}
