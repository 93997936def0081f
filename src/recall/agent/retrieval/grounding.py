"""Step 4: the live tables that the question needs, the values that it names, and the notes that still hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.agent.deps import Deps
from recall.agent.intent.reading import Intent
from recall.agent.retrieval.notes import choose_examples, choose_notes, current_hits
from recall.agent.retrieval.search import SearchResult
from recall.agent.retrieval.tables import Choice, Priors, choose_tables, likeliest
from recall.agent.retrieval.values import asks_about_values, named_values, telling
from recall.core.grounding import Grounding
from recall.core.schema import NamedValue, Schema, Table
from recall.memory.subjects import is_named
from recall.sql.facts import query_facts

_MOST_PROFILED = 40
_MOST_VALUES = 8
_SMALL_MODEL_COLUMNS, _WHOLE_SCHEMA_COLUMNS = 24, 60
_SMALL_MODEL_TABLES = 6
_ON_TOPIC_COSINE = 0.2


@dataclass(frozen=True)
class Introspection:
    grounding: Grounding

    def report(self) -> tuple[str, Mapping[str, Any]]:
        tables = [table.sql_name for table in self.grounding.tables]
        named = "".join(f"; {value.value!r} is in {value.table}.{value.column}" for value in self.grounding.values[:2])
        return f"{', '.join(tables) or 'No tables'}{named}", {"tables": tables, "values": self.grounding.values}


def introspect_schema(intent: Intent, searches: Sequence[SearchResult], deps: Deps) -> Introspection:
    schema, text, small = deps.database.schema(), intent.standalone, deps.has_small_model
    hits = current_hits(searches, schema)
    examples = choose_examples(hits, small=small)

    evidence, cosines = deps.database.index.word_evidence(text), deps.database.index.closeness(text, deps.embedder)
    priors = Priors(deps.database.index, cosines, hits, deps.store.usage(deps.source))
    profiles = deps.database.profiles.for_question(text, likeliest(evidence, priors)[:_MOST_PROFILED], schema)
    values = named_values(text, profiles)

    definitions = [hit.note for hit in hits if hit.note.kind in ("metric", "rule") and is_named(hit.note, text)]
    required = {table for note in definitions for table in note.tables}
    required |= {table for past in intent.history[-1:] for table in query_facts(past.sql, schema).tables}
    choice = choose_tables(evidence, values, priors, required)
    tables = (_few_tables(choice, schema, deps.max_tables) if small else choice.ranked)[: deps.max_tables]
    names = [table.sql_name for table in tables]

    is_on_topic = (
        bool(definitions or examples)
        or any(evidence.values())
        or next(iter(cosines.values()), 0) >= _ON_TOPIC_COSINE
        or asks_about_values(text, values, schema, deps.embedder)
    )
    return Introspection(
        Grounding(
            question=intent.standalone,
            request=intent.request,
            schema=schema,
            tables=tables,
            profiles=deps.database.profiles.within_budget(tables),
            values=_in_tables(telling(values, profiles) if small else values, names, once=small),
            notes=choose_notes(text, hits, searches, schema, names, small=small),
            examples=examples,
            rules=deps.notes.rules(),
            history=intent.history,
            earlier=intent.earlier,
            read_at=intent.asked_at,
            is_on_topic=is_on_topic,
        )
    )


def _few_tables(choice: Choice, schema: Schema, most: int) -> list[Table]:
    """What the question needs, and further tables only while the prompt stays short.

    A small schema is shown whole: it is then the same for every question, and the model reads it only once.
    """
    if len(schema.tables) <= most and sum(len(table.columns) for table in schema.tables) <= _WHOLE_SCHEMA_COLUMNS:
        return list({table.sql_name: table for table in (*choice.ranked, *schema.tables)}.values())
    tables = choice.ranked[: min(choice.needed, _SMALL_MODEL_TABLES)]
    for table in choice.ranked[len(tables) :]:
        if sum(len(each.columns) for each in (*tables, table)) > _SMALL_MODEL_COLUMNS:
            break
        tables.append(table)
    return tables


def _in_tables(values: Sequence[NamedValue], tables: list[str], *, once: bool) -> list[NamedValue]:
    """Values in the shown tables, the best table's first. A small model would use every place that it is told of."""
    shown = sorted((value for value in values if value.table in tables), key=lambda value: tables.index(value.table))
    if once:
        shown = list({value.value.lower(): value for value in reversed(shown)}.values())[::-1]
    return shown[:_MOST_VALUES]
