"""Whether a query that was right under some definitions is right under today's."""

from dataclasses import dataclass
from functools import lru_cache

from recall.core.metrics import Meaning
from recall.core.notes import topic_key
from recall.semantic.agreement import Comparison, Verdict
from recall.semantic.arithmetic import bindings
from recall.semantic.catalog import Catalog
from recall.semantic.rewriting import rewritten
from recall.semantic.totals import read_totals
from recall.sql.logic import implies


@dataclass(frozen=True)
class Standing:
    basis: tuple[Meaning, ...]
    """Today's meanings of the metrics that it has to do with."""
    faults: tuple[str, ...]
    """A sentence for each definition that it disagrees with, whether or not a person has accepted that."""
    stale: tuple[str, ...]
    """A sentence for each reason why it must not be served."""


@lru_cache(maxsize=2048)
def standing(question: str, sql: str, basis: tuple[Meaning, ...], catalog: Catalog) -> Standing:
    comparison = Comparison(question, sql, catalog)
    verdicts = {verdict.metric.key: verdict for verdict in comparison.verdicts}
    known = {topic_key(old.metric): old for old in basis}
    faults = {
        key: f'It disagrees with "{each.metric.topic}": {each.fault}.' for key, each in verdicts.items() if each.fault
    }
    stale = [text for key, text in faults.items() if key not in known]
    for key, old in known.items():
        if key in comparison.exempt:
            continue
        if (now := catalog.meaning(old.metric)) is None:
            gone = "is now only prose" if catalog.find(old.metric) else "is no longer in use"
            stale.append(f'It computes "{old.metric}", which {gone}.')
        elif now != old and not _has_followed(comparison, verdicts.get(key), old, now):
            stale.append(f'It computes "{old.metric}" as it was defined before. {faults.get(key, "")}'.strip())
    meanings = (catalog.meaning(verdict.metric.topic) for verdict in verdicts.values())
    return Standing(tuple(filter(None, meanings)), tuple(faults.values()), tuple(stale))


def _has_followed(query: Comparison, verdict: Verdict | None, old: Meaning, now: Meaning) -> bool:
    if query.columns.intersection(set(old.timing) - set(now.timing)):
        return False
    if old.sql == now.sql:
        return True
    if verdict is None or verdict.fault or not verdict.binding:
        return False
    before, after = (read_totals(each.sql, query.catalog.schema) for each in (old, now))
    # With a new formula, it must be seen to compute that, and not the old one of which that is a part.
    is_new_formula = not bindings(after, before, whole=True)
    if is_new_formula and (not bindings(query.reading, after) or bindings(query.reading, before)):
        return False
    dropped = [each for total in before.totals for each in total.conditions]
    extras = (extra for pair in verdict.binding for extra in query.extras(*pair))
    return not any(implies(dropped, extra) for extra in extras if dropped)


def brought_up_to_date(question: str, sql: str, basis: tuple[Meaning, ...], catalog: Catalog) -> str:
    """The query, rewritten to follow today's definitions. Empty unless that is mechanical, and can be seen to work."""
    known = {topic_key(old.metric): old for old in basis}
    differing = [each.metric.topic for each in Comparison(question, sql, catalog).verdicts if each.fault]
    changed = [old.metric for old in basis if catalog.meaning(old.metric) != old]
    new = sql
    for name in dict.fromkeys([*changed, *(name for name in differing if topic_key(name) not in known)]):
        if (now := catalog.meaning(name)) is None:
            return ""
        new = rewritten(Comparison(question, new, catalog), known.get(topic_key(name)), now) or new
    return "" if new == sql or standing(question, new, basis, catalog).stale else new
