"""Step 4: the live tables that the question needs, the values that it names, and the notes that still hold."""

from collections.abc import Sequence

from recall.agent.deps import Deps
from recall.agent.retrieval.budget import Budget
from recall.agent.retrieval.notes import choose_notes, current_hits
from recall.agent.retrieval.search import SearchResult, search_knowledge, search_learnings
from recall.agent.retrieval.tables import Priors, choose_tables, likeliest
from recall.agent.retrieval.values import asks_about_values, named_values
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.memory.subjects import is_named
from recall.sql.facts import query_facts

_BEST_TABLES, _MOST_PROFILED = 10, 40
_MOST_VALUES = 8
_ON_TOPIC_COSINE = 0.2


def introspect_schema(intent: Intent, searches: Sequence[SearchResult], deps: Deps, budget: Budget) -> Grounding:
    schema, text = deps.database.schema(), intent.standalone
    hits = current_hits(searches, schema)
    examples = [hit.note for hit in hits if hit.note.kind == "query" and hit.score >= budget.least_note_score]

    evidence, cosines = deps.database.index.word_evidence(text), deps.database.index.closeness(text, deps.embedder)
    priors = Priors(deps.database.index, cosines, hits, deps.store.usage(deps.source))
    profiles = deps.database.profiles.for_question(text, likeliest(evidence, priors)[:_MOST_PROFILED], schema)
    values = named_values(text, profiles)

    definitions = [hit.note for hit in hits if hit.note.kind in ("metric", "rule") and is_named(hit.note, text)]
    required = {table for note in definitions for table in note.tables}
    required |= {*query_facts(intent.follows.sql, schema).tables} if intent.follows else set()
    choice = choose_tables(evidence, values, priors, required)
    tables = budget.tables(choice, schema, deps.max_tables or _BEST_TABLES)
    names = [table.sql_name for table in tables]

    is_on_topic = (
        bool(definitions or examples)
        or any(evidence.values())
        or next(iter(cosines.values()), 0) >= _ON_TOPIC_COSINE
        or asks_about_values(text, values, schema, deps.embedder)
    )
    shown = sorted((value for value in values if value.table in names), key=lambda value: names.index(value.table))
    return Grounding(
        intent=intent,
        database=deps.name,
        schema=schema,
        tables=tables,
        profiles=deps.database.profiles.within_budget(tables),
        values=budget.values(shown, profiles)[:_MOST_VALUES],
        notes=choose_notes(text, hits, searches, names, budget),
        examples=examples,
        rules=deps.notes.rules(),
        is_on_topic=is_on_topic,
        today=deps.database.today(),
    )


def ground_stored(intent: Intent, sql: str, found: SearchResult, deps: Deps) -> Grounding:
    """Step 4 for a question whose query is in hand. No model is asked, so nothing need be chosen for one."""
    schema = deps.database.schema()
    tables = list(filter(None, map(schema.table, query_facts(sql, schema).tables)))
    profiles = {table.sql_name: deps.database.profile(table) for table in tables}
    return Grounding(
        intent=intent,
        database=deps.name,
        schema=schema,
        tables=tables,
        profiles=profiles,
        values=named_values(intent.standalone, profiles)[:_MOST_VALUES],
        notes=[hit.note for hit in found.hits if hit.note.kind != "query"],
        examples=[],
        rules=deps.notes.rules(),
        is_on_topic=True,
        today=deps.database.today(),
        is_brief=True,
    )


def ground(intent: Intent, deps: Deps, budget: Budget) -> Grounding:
    """Steps 2 to 4, where nobody is watching them."""
    searches = search_knowledge(intent.standalone, deps), search_learnings(intent.standalone, deps)
    return introspect_schema(intent, searches, deps, budget)
