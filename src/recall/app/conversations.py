"""Conversations that are kept as they were shown, and verdicts on their answers."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing
from functools import partial
from typing import Any

from recall.agent.previews import draft_correction
from recall.agent.trace import events_of
from recall.app.bridge import Bridge
from recall.app.choosing import last_asked, with_source
from recall.app.observing import audit, audited
from recall.app.wiring import Wiring
from recall.core.answers import Answer
from recall.core.errors import RecallError
from recall.core.events import Event
from recall.core.queries import Cancellation
from recall.core.threads import cancellable
from recall.core.turns import Correction, Edit, Feedback, Session, Turn
from recall.curation import teaching
from recall.curation.feedback import Amendment, apply_feedback
from recall.curation.proposals import propose_feedback

_MOST_SESSIONS, _MOST_TURNS = 500, 200


class Conversations:
    def __init__(self, wiring: Wiring, bridge: Bridge, answer: Callable[..., Coroutine[Any, Any, Answer]]) -> None:
        self._wiring = wiring
        self._bridge = bridge
        self._answer = answer
        self._sources = [each.source for each in wiring.each()]

    async def stream(
        self,
        prompt: str,
        session: str | None,
        *,
        fresh: bool = False,
        database: str | None = None,
        edit: Edit | None = None,
        retry: bool = False,
    ) -> AsyncGenerator[Event, None]:
        """`astream`, with what is shown stored before the answer is given. A retry takes the last turn's place."""
        if retry and session:
            await asyncio.to_thread(self._wiring.store.drop_last_turn, self._sources, session, prompt)
        run = partial(self._answer, prompt, session, fresh, database, keeps_what_was_shown=True, edit=edit)
        async with aclosing(self._bridge.aiterate(events_of(run))) as events:
            async for event in events:
                yield event

    def sessions(self) -> list[Session]:
        """Those from before there were keys go to the first admin who looks."""
        if self._wiring.caller.role == "admin" and self._wiring.caller.person:
            self._wiring.store.adopt_sessions()
        return self._wiring.store.sessions(self._sources, _MOST_SESSIONS)

    def history(self, session: str) -> list[Turn]:
        read = partial(self._wiring.store.conversation, self._sources, session, _MOST_TURNS)
        if not (turns := read()):
            _require(session in [each.id for each in self.sessions()])
        return turns or read()

    def retired(self, session: str) -> list[str]:
        """The ids of its answers that no longer stand."""
        turns = self._wiring.deps(catch_up=False).recent_turns(session, _MOST_TURNS)
        return [turn.id for turn in turns if self.is_retired(turn)]

    def is_retired(self, turn: Turn) -> bool:
        """Whether its answer has been marked wrong, or rests on a note that has changed since."""
        return bool(turn.sql) and self._wiring.deps(catch_up=False).is_retired(turn)

    def rename(self, session: str, title: str) -> None:
        _require(self._wiring.store.rename_session(self._sources, session, title))

    def delete(self, session: str) -> None:
        _require(self._wiring.store.delete_session(self._sources, session))

    def answer(self, answer_id: str | None, session: str | None) -> Turn:
        """By its id, or else the session's last. Raises `no_answer`."""
        if not answer_id:
            return teaching.last_answer(last_asked(session or "", self._wiring).notes, session or "")
        past = self._wiring.store.turn(answer_id)
        if past is None or past.source not in self._sources:
            hint = "Ask the question again, and use that answer's id."
            raise RecallError("no_answer", "There is no such answer.", hint)
        return past

    async def draft(self, past: Turn, words: str, topic: str | None) -> Correction | None:
        deps = await asyncio.to_thread(self._wiring.deps)
        drafting = draft_correction(past, words, topic, deps.at(deps.of_source(past.source).name))
        return await asyncio.wrap_future(self._bridge.submit(drafting))

    async def judge(self, past: Turn, feedback: Feedback, *, dry_run: bool) -> Amendment:
        """A reader's verdict goes to the review queue. Anyone else's takes effect."""
        act = propose_feedback if self._wiring.caller.role == "reader" else apply_feedback

        def judge(stop: Cancellation) -> Amendment:
            deps = self._judged_in(past, feedback).deps()
            return act(past, feedback, deps.notes, deps.database, stop, dry_run=dry_run)

        acting = cancellable(judge)
        done = await (audited(feedback.sql, acting, self._wiring, lambda done: done.result) if feedback.sql else acting)
        if not dry_run:
            verdict = "right" if feedback.is_right else "wrong"
            await audit(
                self._wiring, "feedback", question=past.standalone, sql=[past.sql], status=verdict, answer=past.id
            )
        return done

    def _judged_in(self, past: Turn, feedback: Feedback) -> Wiring:
        """An answer from several databases may be wrong by a note of any of them."""
        about = feedback.draft.replaces if feedback.draft else feedback.topic
        notes = self._wiring.store.get([about or "", *past.cites])
        named = (note.source for note in notes if note.source and about in (note.id, note.topic))
        return with_source(next(named, past.source), self._wiring) or self._wiring


def _require(exists: bool) -> None:
    if not exists:
        raise RecallError("no_such_session", "There is no such conversation.", "List them at /api/v1/sessions.")
