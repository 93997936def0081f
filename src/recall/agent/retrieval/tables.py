"""Ranks tables for a question, and completes the join paths between those that it needs."""

import math
from collections import defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from recall.core.notes import Hit
from recall.core.schema import NamedValue, Table
from recall.database.table_index import Evidence, TableIndex

_IN_VALUE = 2.0
_MEANING, _NOTE, _USAGE, _AT_HOME, _LINKED = 10.0, 6.0, 0.2, 5.0, 1.0
_AREA = 1.0
_SEEDS = 10
_WORTH_A_TABLE = 0.7
_LONGEST_JOIN_PATH = 4
_MOST_CLOSE = 40


@dataclass(frozen=True)
class Choice:
    ranked: list[Table]
    needed: int
    """How many at the front account for the question's words, or join those that do."""


@dataclass(frozen=True)
class Priors:
    """What speaks for a table apart from its own words: meaning, relevant notes, past use, and the search path."""

    index: TableIndex
    cosines: Mapping[str, float]
    hits: Sequence[Hit]
    usage: Mapping[str, int]

    def of(self, name: str) -> float:
        noted, is_shadowed = self._best_notes.get(name, 0), name in self.index.shadowed
        used = math.log1p(self.usage.get(name, 0))
        return _MEANING * self.cosines.get(name, 0) + _NOTE * noted + _USAGE * used - _AT_HOME * is_shadowed

    def candidates(self) -> list[str]:
        noted = (name for hit in self.hits for name in hit.note.tables)
        named = (*islice(self.cosines or self.index.tables, _MOST_CLOSE), *noted, *islice(self.usage, _MOST_CLOSE))
        return [name for name in dict.fromkeys(named) if name in self.index.tables]

    @cached_property
    def _best_notes(self) -> Mapping[str, float]:
        return {name: hit.score for hit in sorted(self.hits, key=lambda hit: hit.score) for name in hit.note.tables}


def likeliest(evidence: Mapping[str, Evidence], priors: Priors) -> list[Table]:
    names = dict.fromkeys([*evidence, *priors.candidates()])
    ranked = sorted(names, key=lambda name: -sum(evidence.get(name, {}).values()) - priors.of(name))
    return [priors.index.tables[name] for name in ranked]


def choose_tables(
    evidence: Mapping[str, Evidence], values: Sequence[NamedValue], priors: Priors, required: Collection[str]
) -> Choice:
    """Take `required`, then whichever table explains most of what is left of the question, until none adds much."""
    index, links = priors.index, priors.index.links
    worths: dict[str, dict[str, float]] = defaultdict(dict, {name: dict(found) for name, found in evidence.items()})
    for value in values:
        worths[value.table][f"={value.value.lower()}"] = _IN_VALUE
    waiting = sorted(name for name in required if name in index.tables)
    prior = {name: priors.of(name) for name in (*worths, *priors.candidates(), *waiting)}
    prior |= {near: priors.of(near) for name in _best(prior, worths) for near in _around(name, links)}
    prior = _with_areas(prior, worths, links)
    chosen: list[str] = []
    explained: dict[str, float] = defaultdict(float)

    def gain(name: str) -> float:
        return sum(max(0, worth - explained[term]) for term, worth in worths[name].items())

    def score(name: str) -> float:
        return sum(worths[name].values()) + prior.get(name, 0)

    while candidates := waiting or [n for n in prior if n not in chosen and (not chosen or gain(n) >= _WORTH_A_TABLE)]:
        best = max(
            candidates, key=lambda name: gain(name) + prior[name] + _LINKED * (not links[name].isdisjoint(chosen))
        )
        chosen += [name for name in (best, *_join_path(best, chosen, links, prior)) if name not in chosen]
        waiting = [name for name in waiting if name not in chosen]
        for name in chosen:
            for term, worth in worths[name].items():
                explained[term] = max(explained[term], worth)

    near = {other for name in chosen for other in islice(sorted(links[name]), _MOST_CLOSE)}
    rest = sorted((prior.keys() | near) - set(chosen), key=lambda name: (-score(name) - _LINKED * (name in near), name))
    return Choice([index.tables[name] for name in (*chosen, *rest)], len(chosen))


def _best(prior: Mapping[str, float], worths: Mapping[str, Evidence]) -> list[str]:
    return sorted(prior, key=lambda name: -prior[name] - sum(worths[name].values()))[:_SEEDS]


def _around(name: str, links: Mapping[str, set[str]]) -> set[str]:
    """Within two joins, but not through a table that nearly everything refers to."""
    near = links[name] if len(links[name]) <= _MOST_CLOSE else set()
    return {name, *near, *(far for each in near if len(links[each]) <= _MOST_CLOSE for far in links[each])}


def _with_areas(
    prior: Mapping[str, float], worths: Mapping[str, Evidence], links: Mapping[str, set[str]]
) -> dict[str, float]:
    """A question's tables are joined to each other, so a table gains by how well those around it fit the question."""
    raised = {}
    for name in prior:
        around = [other for other in _around(name, links) if other in prior]
        explained: dict[str, float] = defaultdict(float)
        for term, worth in (pair for other in around for pair in worths[other].items()):
            explained[term] = max(explained[term], worth)
        raised[name] = prior[name] + _AREA * (sum(explained.values()) + max(prior[other] for other in around))
    return raised


def _join_path(
    start: str, goals: Collection[str], links: Mapping[str, set[str]], prior: Mapping[str, float]
) -> list[str]:
    """The tables between `start` and the nearest of `goals`."""
    paths = deque([[start]])
    seen = {start}
    while paths and goals:
        path = paths.popleft()
        if path[-1] in goals:
            return path[1:-1]
        if len(path) <= _LONGEST_JOIN_PATH:
            onward = sorted(links[path[-1]] - seen, key=lambda name: (-prior.get(name, 0), name))
            seen.update(onward)
            paths.extend([*path, name] for name in onward)
    return []
