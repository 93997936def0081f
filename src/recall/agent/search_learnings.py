"""Step 3: what Recall has learned. Fixes from repairs, and people's preferences."""

from recall.agent.found import Found
from recall.agent.toolkit import Toolkit
from recall.core.notes import LEARNING_KINDS, Note

_LEAST_SCORE = 0.25
_PLACES = 5


def search_learnings(text: str, tools: Toolkit) -> Found:
    def may_be_sent(note: Note) -> bool:
        return tools.send_rows or not note.details.get("quotes_values")

    hits = tools.book.search(text, LEARNING_KINDS, _PLACES)
    standing = tools.book.notes(LEARNING_KINDS)
    return Found(
        [hit for hit in hits if hit.score >= _LEAST_SCORE and may_be_sent(hit.note)],
        [note for note in standing if may_be_sent(note)],
    )
