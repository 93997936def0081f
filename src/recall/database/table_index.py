"""What choosing tables needs to know of a schema, worked out once, so that a question's cost does not grow with it."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from recall.core.ports import Embedder, Vectors
from recall.core.schema import Schema, Table
from recall.core.words import name_words, search_terms, terms

# What one of the question's words is worth to a table, by where the table has it.
_IN_NAME, _IN_SCHEMA, _IN_COLUMN, _IN_COMMENT = 3.0, 2.0, 1.5, 0.7
_MOST_FOUND, _SHORTEST_INSIDE = 40, 5

Evidence = Mapping[str, float]
"""For one table, the worth of each of the question's words that it accounts for."""
_Place = tuple[str, float, frozenset[str]]
"""A table's name, what a word is worth there, and all the words of the name that it is part of."""


class TableIndex:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._vectors: dict[str, Vectors | None] = {}

    @cached_property
    def tables(self) -> Mapping[str, Table]:
        return {table.sql_name: table for table in self.schema.tables}

    @cached_property
    def links(self) -> Mapping[str, set[str]]:
        links: dict[str, set[str]] = {name: set() for name in self.tables}
        for table in self.schema.tables:
            for key in (key for key in table.foreign_keys if key.table in links):
                links[table.sql_name].add(key.table)
                links[key.table].add(table.sql_name)
        return links

    @cached_property
    def shadowed(self) -> frozenset[str]:
        """Tables for which another is likelier meant: one that their bare name would find, or a mart built on them."""
        path = self.schema.search_path
        groups = (tables for tables in self.schema.namesakes.values() if any(t.namespace in path for t in tables))
        hidden = (table for tables in groups for table in tables if table.namespace not in path)
        return frozenset(table.sql_name for table in (*hidden, *(t for t in self.schema.tables if t.is_upstream)))

    def word_evidence(self, text: str) -> dict[str, dict[str, float]]:
        """For the tables that have most of the question's words."""
        wanted = search_terms(text)
        evidence: dict[str, dict[str, float]] = defaultdict(dict)
        for term in wanted:
            for name, worth, own in self._places.get(term) or self._inside_names(term):
                worth *= min(1, 0.4 + 0.6 * max(len(wanted & own), 1) / max(len(own), 1))
                evidence[name][term] = max(evidence[name].get(term, 0), worth)
        best = heapq.nlargest(_MOST_FOUND, evidence, key=lambda name: sum(evidence[name].values()))
        return {name: evidence[name] for name in best}

    def _inside_names(self, term: str) -> list[_Place]:
        """PostgreSQL folds `OrderDate` to `orderdate`, in which no word can be told from the next."""
        longer = (word for word in self._places if term in word and len(word) > len(term) + 1)
        places = (place for word in longer for place in self._places[word]) if len(term) >= _SHORTEST_INSIDE else ()
        return [(name, worth / 2, own) for name, worth, own in places if own]

    def closeness(self, text: str, embedder: Embedder | None) -> Mapping[str, float]:
        """Each table's cosine with the question, the closest first. Empty without an embedder."""
        if embedder is None or not self.tables:
            return {}
        if self._vectors.get(embedder.name) is None:
            self._vectors[embedder.name] = embedder.embed(
                [_sketch(table) for table in self.schema.tables], lasting=True
            )
        vectors, asked = self._vectors[embedder.name], embedder.embed([text], is_query=True)
        if vectors is None or asked is None or vectors.shape[1] != asked.shape[1]:
            return {}
        cosines, tables = vectors @ asked[0], self.schema.tables
        order = (-cosines).argsort()
        return dict(zip((tables[place].sql_name for place in order.tolist()), cosines[order].tolist(), strict=True))

    @cached_property
    def _places(self) -> Mapping[str, list[_Place]]:
        places: dict[str, list[_Place]] = defaultdict(list)
        for table in self.schema.tables:
            is_shadowed = table.sql_name in self.shadowed
            for term, worth, own in _words_of(table, self.schema):
                places[term].append((table.sql_name, worth * (0.6 if is_shadowed else 1), own))
        for term, found in places.items():
            # A word that most tables have, such as "id" or "name", tells little.
            spread = math.sqrt(len({name for name, worth, _ in found if worth <= _IN_COLUMN}) or 1)
            weighed = ((name, worth if worth > _IN_COLUMN else worth / spread, own) for name, worth, own in found)
            places[term] = sorted(weighed, key=lambda place: -place[1])[: _MOST_FOUND * 5]
        return dict(places)


def _words_of(table: Table, schema: Schema) -> Iterator[tuple[str, float, frozenset[str]]]:
    if table.namespace not in schema.search_path:
        yield from ((term, _IN_SCHEMA, terms(table.namespace)) for term in terms(table.namespace))
    for term in search_terms(" ".join([table.comment, *(column.comment for column in table.columns)])):
        yield term, _IN_COMMENT, frozenset()
    for name, worth in [*((column.name, _IN_COLUMN) for column in table.columns), (table.name, _IN_NAME)]:
        own = terms(" ".join(name_words(name))) if name.isascii() else search_terms(name)
        yield from ((term, worth, own) for term in own | search_terms(name))


def _sketch(table: Table) -> str:
    columns = ", ".join(" ".join(name_words(column.name)) for column in table.columns[:40])
    place = [] if table.namespace in ("main", "public") else name_words(table.namespace)
    return " ".join([*place, *name_words(table.name), table.comment, ":", columns])
