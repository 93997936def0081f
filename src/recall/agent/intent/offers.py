"""With no model to tell which note a message corrects, the person picks it from those that the answer used."""

from collections.abc import Sequence
from dataclasses import replace

from recall.agent.deps import Deps
from recall.core.answers import Answer
from recall.core.intent import Chat
from recall.core.notes import RULE_KINDS, Note, topic_key

_MOST_OFFERED = 8


def notes_behind(chat: Chat, deps: Deps) -> list[Note]:
    """The rules, metrics and preferences that the last answer used, and that are still in use."""
    used = deps.store.get(chat.answered[-1].cites) if chat.answered else []
    current = (note for note in used if note.kind in RULE_KINDS and note.status == "active")
    return sorted(current, key=lambda note: (note.key, note.id))[:_MOST_OFFERED]


def with_offer(answer: Answer, notes: Sequence[Note]) -> Answer:
    if not notes:
        return answer
    listed = "".join(f"\n{number}. {note.topic}" for number, note in enumerate(notes, 1))
    text = f"{answer.text}\nIf you are correcting a note that the last answer used, say its number:{listed}"
    return replace(answer, text=text, suggestions=[*answer.suggestions, *map(_choice, notes)], notes_used=[*notes])


def picked(message: str, offered: Sequence[Note]) -> Note | None:
    ways = ((note, (str(number), note.topic, _choice(note))) for number, note in enumerate(offered, 1))
    return next((note for note, names in ways if topic_key(message) in map(topic_key, names)), None)


def _choice(note: Note) -> str:
    return f'Correct "{note.topic}"'
