"""Answers from a verified or a cached query that means the same, so that no model is needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from recall.agent.deps import Deps
from recall.agent.intent.parts import read_parts, shaping_words
from recall.agent.retrieval.citations import notes_bearing_on
from recall.agent.retrieval.templates import fit_to, templates_of
from recall.agent.writers.plans import Plan
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.notes import Kind, Note, sql_key, topic_key
from recall.core.parts import Part, questions_of
from recall.core.payloads import CachePayload
from recall.core.queries import Cancellation
from recall.core.words import terms
from recall.memory.checks import violations
from recall.memory.dependencies import drift
from recall.memory.retirement import overruled
from recall.memory.reuse.matching import Accepts, Match, points_back, stands_alone
from recall.memory.reuse.templates import Template
from recall.sql.facts import query_facts

_CANDIDATES = 60


class VerifiedWriter:
    """For one request, in which a question may be looked up twice."""

    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self._found: dict[tuple[str, tuple[Part, ...]], Plan | None] = {}

    def __call__(self, grounding: Grounding, deps: Deps, stop: Cancellation) -> Plan | None:
        return self.find(grounding.intent, stop)

    def find(self, intent: Intent, stop: Cancellation) -> Plan | None:
        if (asked := (intent.standalone, intent.parts)) not in self._found:
            self._found[asked] = _verified(intent, self._deps, stop)
        return self._found[asked]


def _verified(intent: Intent, deps: Deps, stop: Cancellation) -> Plan | None:
    # The query of "Find outliers in X" does not answer "Show X", and comes first where outliers are asked for.
    asked, candidates = shaping_words(intent.parts), _candidates("query", intent.standalone, deps)
    taught = [note for note in candidates if _shape_of(note.text) <= asked]
    for_this = [note for note in taught if _shape_of(note.text)]
    if not (match := _match(for_this, intent, deps, stop) or _match(taught, intent, deps, stop)):
        return None
    if any(wrong.created_at > match.note.changed_at for wrong in deps.notes.rejections(intent.standalone, match.sql)):
        return None
    changes = _changes(match)
    reasons = [f'A person verified this query for "{match.note.text}".', *changes]
    return Plan(
        match.sql, "verified", 0.95 - 0.04 * len(changes), reasons, match=match, analyses=_shape_of(match.note.text)
    )


def cached(grounding: Grounding, deps: Deps, stop: Cancellation, *, small_will_do: bool) -> Plan | None:
    intent = grounding.intent
    if intent.follows or grounding.is_personal:
        return None
    asked, candidates = shaping_words(intent.parts), _candidates("example", intent.standalone, deps)
    current = {note.id: note for note in candidates}

    def is_usable(template: Template) -> bool:
        # "How many were sold there?" means something else in each chat.
        is_whole = stands_alone(template) if intent.may_follow else not points_back(template)
        return is_whole and _is_fresh(current[template.note.id], grounding, asked, small_will_do)

    match = _match(candidates, intent, deps, stop, is_usable)
    if match is None or violations(grounding.rules, match.sql, grounding.schema.sql_dialect):
        return None
    if any(sql_key(note.sql or "") == sql_key(match.sql) for note in deps.notes.select(["example"], ["forgotten"])):
        return None
    tables = query_facts(match.sql, grounding.schema).tables
    # It may have been written when the database was named, and another that has these tables may be meant now.
    if any(all(map(schema.table, tables)) for each in deps.others if (schema := each.database.known_schema)):
        return None
    kept, earlier = match.note.payload_as(CachePayload), match.note.text
    reasons = [f'It is the query written earlier for "{earlier}", run afresh.', *_changes(match), *kept.reasons]
    return Plan(match.sql, "cache", kept.confidence, reasons, match.note.author, match=match)


@lru_cache(maxsize=10_000)
def _shape_of(question: str) -> frozenset[str]:
    return shaping_words(read_parts(question)[0])


def _candidates(kind: Kind, question: str, deps: Deps) -> list[Note]:
    store = deps.store
    notes = store.get(store.match_words(sorted(terms(question)), deps.source, [kind], _CANDIDATES))
    notes += store.notes(deps.source, kinds=[kind], key=topic_key(question))
    return list({note.id: note for note in notes if note.status == "active"}.values())


def _is_fresh(note: Note, grounding: Grounding, asked: frozenset[str], small_will_do: bool) -> bool:
    """Whether the model, asked again, would have nothing new to go on."""
    kept = note.payload_as(CachePayload)
    is_dated = kept.good_on not in ("", grounding.today.isoformat())
    if is_dated or (kept.small_model and not small_will_do) or not asked.issuperset(kept.shaped_for):
        return False
    return not any(
        other.authority != "learned" and other.id not in note.cites and other.changed_at > note.created_at
        for other in notes_bearing_on(grounding, note.sql or "")
        if other.kind != "query"
    )


def _match(
    notes: Sequence[Note], intent: Intent, deps: Deps, stop: Cancellation, is_usable: Accepts = lambda _: True
) -> Match | None:
    if not (current := {note.id: note for note in notes}):
        return None

    def accepts(template: Template) -> bool:
        note = current[template.note.id]
        return not drift(note, deps.database.schema()) and not overruled(deps.notes, [note]) and is_usable(template)

    templates, wordings = templates_of(notes, deps.database), (intent.standalone, questions_of(intent.parts))
    fits = (fit_to(each, templates, deps.database, stop, accepts) for each in dict.fromkeys(wordings))
    match = next(filter(None, fits), None)
    return match and replace(match, note=current[match.note.id])


def _changes(match: Match) -> list[str]:
    changes = [f"New values were put in: {', '.join(match.new_values)}."] if match.new_values else []
    return [*changes, "This question is worded differently."] if match.is_reworded else changes
