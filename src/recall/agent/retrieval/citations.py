"""Which of the notes in a prompt an answer rests on."""

from recall.core.grounding import Grounding
from recall.core.notes import Note
from recall.core.words import terms
from recall.memory.subjects import is_named
from recall.sql.facts import query_facts


def cited_notes(grounding: Grounding, sql: str) -> list[Note]:
    """A standing rule is in every prompt, so being shown is not enough: it must touch the question or the query."""
    facts = query_facts(sql, grounding.schema)
    said = " ".join([grounding.question, *facts.names, *facts.strings])
    distinctive = terms(said) - terms(" ".join([*facts.tables, "id"]))

    def is_used(note: Note) -> bool:
        if note.disputed_by:
            return False
        if note.check and note.tables.intersection(facts.tables):
            return True
        if note.kind == "query":
            return bool(distinctive & note.terms) and bool(note.tables.intersection(facts.tables))
        if note.kind in ("table", "quirk", "learning") and note.tables:
            return bool(note.tables.intersection(facts.tables))
        return is_named(note, said) or bool(distinctive & note.terms)

    return [note for note in (*grounding.notes, *grounding.examples) if is_used(note)]
