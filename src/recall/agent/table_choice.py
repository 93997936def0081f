"""Ranks tables for a question, and completes the join paths between those that it needs."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from recall.core.notes import Hit
from recall.core.ports import Embedder
from recall.core.schema import NamedValue, Schema, Table
from recall.core.words import name_words, terms

# What one of the question's words is worth to a table, by where the table has it.
_IN_NAME, _IN_VALUE, _IN_COLUMN, _IN_COMMENT = 3.0, 2.0, 1.5, 0.7
_MEANING, _NOTE, _USAGE = 3.0, 3.0, 0.1
_WORTH_A_TABLE = 0.7
_LONGEST_JOIN_PATH = 4

Evidence = Mapping[str, float]
"""For one table, the worth of each of the question's words that it accounts for."""


@dataclass(frozen=True)
class Choice:
    ranked: list[Table]
    needed: int
    """How many at the front account for the question's words, or join those that do."""


def word_evidence(text: str, schema: Schema) -> dict[str, dict[str, float]]:
    wanted = terms(text)
    evidence = {table.sql_name: _evidence(table, wanted) for table in schema.tables}
    # A word that most tables have, such as "id" or "name", tells little.
    spread = Counter(term for found in evidence.values() for term, worth in found.items() if worth <= _IN_COLUMN)
    return {
        name: {term: worth if worth > _IN_COLUMN else worth / math.sqrt(spread[term]) for term, worth in found.items()}
        for name, found in evidence.items()
    }


def _evidence(table: Table, wanted: frozenset[str]) -> dict[str, float]:
    found = dict.fromkeys(wanted & terms(" ".join([table.comment, *(c.comment for c in table.columns)])), _IN_COMMENT)
    for name, worth in [*((column.name, _IN_COLUMN) for column in table.columns), (table.name, _IN_NAME)]:
        own = terms(" ".join(name_words(name)))
        shared = wanted & (own | terms(name))
        for term in shared:
            found[term] = max(found.get(term, 0), worth * min(1, 0.4 + 0.6 * len(shared) / max(len(own), 1)))
    return found


def closeness(text: str, tables: Sequence[Table], embedder: Embedder | None) -> dict[str, float]:
    """Each table's cosine with the question. Empty without an embedder."""
    sketches = [
        " ".join([*name_words(t.name), t.comment, ":", ", ".join(" ".join(name_words(c.name)) for c in t.columns[:40])])
        for t in tables
    ]
    vectors = embedder.embed([text, *sketches]) if embedder and tables else None
    if vectors is None:
        return {}
    return {table.sql_name: float(cosine) for table, cosine in zip(tables, vectors[1:] @ vectors[0], strict=True)}


def prior_scores(
    schema: Schema, cosines: Mapping[str, float], hits: Sequence[Hit], usage: Mapping[str, int]
) -> dict[str, float]:
    """What speaks for each table apart from its own words: meaning, relevant notes and past use."""
    noted: dict[str, float] = defaultdict(float)
    for hit in hits:
        for name in hit.note.tables:
            noted[name] = max(noted[name], hit.score)
    return {
        (name := table.sql_name): _MEANING * cosines.get(name, 0)
        + _NOTE * noted[name]
        + _USAGE * math.log1p(usage.get(name, 0))
        for table in schema.tables
    }


def choose_tables(
    schema: Schema,
    evidence: Mapping[str, Evidence],
    values: Sequence[NamedValue],
    priors: Mapping[str, float],
    required: Collection[str],
) -> Choice:
    """Take `required`, then whichever table explains most of what is left of the question, until none adds much."""
    worths = {name: dict(found) for name, found in evidence.items()}
    for value in values:
        worths[value.table][f"={value.value.lower()}"] = _IN_VALUE
    scores = {name: sum(found.values()) + priors[name] for name, found in worths.items()}
    links = _links(schema)

    chosen: list[str] = []
    explained: dict[str, float] = defaultdict(float)

    def gain(name: str) -> float:
        return sum(max(0, worth - explained[term]) for term, worth in worths[name].items())

    waiting = sorted((name for name in required if name in scores), key=lambda name: -scores[name])
    while candidates := waiting[:1] or [
        n for n in scores if n not in chosen and (not chosen or gain(n) >= _WORTH_A_TABLE)
    ]:
        best = max(
            candidates, key=lambda name: gain(name) + priors[name] + 0.5 * bool(links[name].intersection(chosen))
        )
        chosen += [name for name in (best, *_join_path(best, chosen, links, scores)) if name not in chosen]
        waiting = [name for name in waiting if name not in chosen]
        for name in chosen:
            for term, worth in worths[name].items():
                explained[term] = max(explained[term], worth)

    rest = sorted(scores.keys() - set(chosen), key=lambda n: (-scores[n] - bool(links[n].intersection(chosen)), n))
    by_name = {table.sql_name: table for table in schema.tables}
    return Choice([by_name[name] for name in (*chosen, *rest)], len(chosen))


def _links(schema: Schema) -> Mapping[str, set[str]]:
    links: dict[str, set[str]] = defaultdict(set)
    known = {table.sql_name for table in schema.tables}
    for table in schema.tables:
        for key in table.foreign_keys:
            if key.table in known:
                links[table.sql_name].add(key.table)
                links[key.table].add(table.sql_name)
    return links


def _join_path(
    start: str, goals: Collection[str], links: Mapping[str, set[str]], scores: Mapping[str, float]
) -> list[str]:
    """The tables between `start` and the nearest of `goals`."""
    paths = deque([[start]])
    seen = {start}
    while paths and goals:
        path = paths.popleft()
        if path[-1] in goals:
            return path[1:-1]
        if len(path) <= _LONGEST_JOIN_PATH:
            onward = sorted(links[path[-1]] - seen, key=lambda name: (-scores[name], name))
            seen.update(onward)
            paths.extend([*path, name] for name in onward)
    return []
