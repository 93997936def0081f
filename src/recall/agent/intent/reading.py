"""Step 1: hands a message, and the chat so far, to the reader."""

import asyncio
from dataclasses import replace
from itertools import dropwhile

from recall.agent.deps import Deps
from recall.agent.intent.offers import notes_behind
from recall.core.errors import RecallError
from recall.core.intent import Chat, Intent
from recall.core.notes import Note, topic_key

_RECENT_TURNS, _ANSWERED_TURNS = 20, 3


async def parse_query(message: str, session: str, deps: Deps, *, fresh: bool = False) -> Intent:
    def chat_so_far() -> Chat:
        _refuse_personal_data(message, deps)
        recent = deps.recent_turns(session, _RECENT_TURNS) if session else []
        if fresh:  # A follow-up that is tried again follows on from what it followed before, and not from itself.
            recent = list(dropwhile(lambda turn: turn.follow_up and turn.question == message, recent))
        answered = reversed([turn for turn in recent if turn.sql][:_ANSWERED_TURNS])
        current = (replace(turn, sql="") if deps.is_retired(turn) else turn for turn in answered)
        asked = next((turn for turn in recent if turn.sql or turn.origin == "unanswered"), None)
        chat = Chat(next(iter(recent), None), tuple(current), asked if asked and not asked.sql else None)
        return replace(chat, offered=_offered(chat, deps))

    intent = await deps.reader.read(message, await asyncio.to_thread(chat_so_far), deps.database.schema())
    if intent.route == "correction" and await asyncio.to_thread(_is_taught, message, deps):
        return replace(intent, route="data", correction=None)
    return intent


def _offered(chat: Chat, deps: Deps) -> tuple[Note, ...]:
    """They are known by their numbers, so the offer holds only while all of them do."""
    if not (last := chat.last) or last.sql or not last.cites or (last.proposal and last.proposal.replaces):
        return ()
    notes = notes_behind(chat, deps)
    return tuple(notes) if last.cites == tuple(note.id for note in notes) else ()


def _is_taught(message: str, deps: Deps) -> bool:
    return bool(deps.store.notes(deps.source, kinds=["query"], key=topic_key(message)))


def _refuse_personal_data(message: str, deps: Deps) -> None:
    if all(each.database.hides_part_of(message) for each in deps.reachable):
        raise RecallError(
            "refused",
            "The question holds personal data or a secret. That is masked, so it cannot be searched for.",
            "Ask by name or id instead, or list the column in the unmask_columns setting.",
        )
