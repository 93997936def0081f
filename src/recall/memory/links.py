"""Whether a stored query or a learning was built on a rule."""

from recall.core.errors import RecallError
from recall.core.notes import (
    ADVICE_KINDS,
    OPEN,
    PROJECT_KINDS,
    Note,
    topic_key,
)
from recall.core.payloads import QueryPayload
from recall.memory.checks import breach
from recall.memory.repository import NoteRepository
from recall.memory.subjects import is_named
from recall.semantic.catalog import CATALOG_KINDS, catalog_of
from recall.semantic.prose import sharing_a_part
from recall.semantic.text import without_synonyms
from recall.sql.dialects import dialect_named


def link_to(note: Note, old: Note | None, old_ids: set[str], new: Note | None) -> str:
    """The verb for how the note is tied to the old rule or the new one. Empty if it is not."""
    if old_ids.intersection(note.cites):
        return "cites"
    query = note.payload_as(QueryPayload)
    if computes(note, old):
        return "computes"
    is_data_rule = old is not None and old.kind in ADVICE_KINDS and old.kind not in PROJECT_KINDS
    # A query names a rule in its question, or in what it calls its results.
    if old and is_data_rule and is_named(old, " ".join([note.gist, *query.aliases])):
        return "names"
    return "breaks the check of" if new and note.sql and breaks(new, note.sql, query.dialect) else ""


def computes(note: Note, metric: Note | None) -> bool:
    return any(metric and topic_key(each.metric) == metric.key for each in note.payload_as(QueryPayload).basis)


def breaks(rule: Note, sql: str, dialect: str) -> bool:
    try:
        return bool(rule.check and breach(rule.check, sql, dialect_named(dialect)))
    except RecallError:
        return True


def same_words(old: Note, new: Note) -> bool:
    """Whether a metric only got other synonyms."""
    return old.kind == "metric" and (old.key, without_synonyms(old.text)) == (new.key, without_synonyms(new.text))


def compiles(notes: NoteRepository, metric: Note) -> bool:
    if not (metric.definition and notes.schema):
        return False
    others = [note for note in notes.select(CATALOG_KINDS) if note.key != metric.key]
    return not catalog_of([*others, metric], notes.schema).problem(metric)


def sharing_its_sql(notes: NoteRepository, old: Note, old_ids: set[str]) -> set[str]:
    """Ids of the queries that compute, under another name, what those that are built on a prose rule do."""
    if old.kind not in ("rule", "metric") or notes.schema is None:
        return set()
    queries = [note for note in notes.select(("query", "example"), OPEN) if note.sql]
    built = [note for note in queries if link_to(note, old, old_ids, None)]
    return {note.id for note in sharing_a_part(old, built, queries, notes.schema)}
