"""Which of several databases a message is about.

Code settles it where a chat, a taught query or a metric does. Otherwise it only ranks them, as it ranks tables: a
capable model is shown them all, and names the one that each of its queries is for.
"""

import asyncio
from dataclasses import replace
from functools import partial

from recall.agent.deps import Deps
from recall.agent.intent.reading import parse_query
from recall.agent.trace import SILENT
from recall.agent.usage import UsageMeter
from recall.agent.writers.order import choose_writers
from recall.agent.writers.plans import NoPlan
from recall.core.intent import Intent
from recall.core.notes import RULE_KINDS, Kind, topic_key
from recall.core.queries import Cancellation
from recall.core.threads import cancellable
from recall.core.words import search_terms
from recall.curation.corrections import corrected_by
from recall.memory.subjects import is_named

# Beside what a word of the question is worth in a table's name, which is 3.
_OWN_NAME, _IN_DESCRIPTION, _NAMED_NOTE = 6, 1.5, 3


async def read_and_route(message: str, session: str, deps: Deps, *, fresh: bool = False) -> Intent:
    if not deps.others:
        return await parse_query(message, session, deps, fresh=fresh)
    named = next((each.name for each in deps.every if topic_key(each.name) == topic_key(message)), "")
    last = await asyncio.to_thread(deps.recent_turns, session, 1) if named and session else []
    if last and last[0].origin == "clarify":
        intent = await parse_query(last[0].question, "", deps.at(named))
        return replace(intent, databases=(named,))
    intent = await parse_query(message, session, deps, fresh=fresh)
    names = await cancellable(partial(databases_for, intent, deps))
    if names[0] != deps.name:  # How a message is read depends on the tables.
        intent = await parse_query(message, session, deps.at(names[0]), fresh=fresh)
    return replace(intent, databases=names)


def databases_for(intent: Intent, deps: Deps, stop: Cancellation) -> tuple[str, ...]:
    """One, unless several have a stored answer of their own."""
    chat, said = intent.chat, intent.correction or intent.guess
    if intent.follows:
        return (deps.of_source(intent.follows.source).name,)
    if chat.last and said and (intent.route in ("consent", "refusal") or said.replaces):
        return (deps.of_source(chat.last.source).name,)
    before = deps.of_source(chat.answered[-1].source).name if chat.answered else None
    if claims := [each.name for each in deps.every if _knows(intent, each, stop)]:
        return (before,) if before in claims else tuple(claims)
    holders = [each for each in deps.reachable if said and (old := corrected_by(said, each.notes)) and old.source]
    is_cached = partial(_has_stored, intent, "example")
    likely = holders or list(filter(is_cached, deps.reachable)) or deps.reachable
    scores = {each.name: _evidence(intent.standalone, each) for each in likely}
    best = [each for each in likely if scores[each.name] == max(scores.values())]
    if before in [each.name for each in best]:
        return (before,)
    return (max(best, key=partial(_closeness, intent.standalone)).name if best[1:] else best[0].name,)


def which_database(names: tuple[str, ...]) -> NoPlan:
    text = f"This question has an answer in each of {', '.join(names)}. Which database do you mean?"
    return NoPlan("clarify", text, suggestions=names)


def _knows(intent: Intent, deps: Deps, stop: Cancellation) -> bool:
    """One that is down still claims what it was taught, so that another does not answer in its place."""
    if deps.failure:
        return _has_stored(intent, "query", deps)
    return choose_writers(deps, UsageMeter(SILENT.spend), SILENT).known(intent, stop) is not None


def _has_stored(intent: Intent, kind: Kind, deps: Deps) -> bool:
    return bool(deps.store.notes(deps.source, kinds=[kind], key=topic_key(intent.standalone)))


def _evidence(text: str, deps: Deps) -> float:
    """Each of the question's words counts once, for the best place in which the database has it."""
    asked, worth = search_terms(text), dict[str, float]()
    for found in deps.database.index.word_evidence(text).values():
        worth |= {term: max(each, worth.get(term, 0)) for term, each in found.items()}
    worth = dict.fromkeys(asked & search_terms(deps.description), _IN_DESCRIPTION) | worth
    worth |= dict.fromkeys(own, _OWN_NAME) if (own := search_terms(deps.name)) <= asked else {}
    named = sum(is_named(note, text) for note in deps.notes.select(RULE_KINDS) if note.source)
    return sum(worth.values()) + _NAMED_NOTE * named


def _closeness(text: str, deps: Deps) -> float:
    return next(iter(deps.database.index.closeness(text, deps.embedder).values()), 0)
