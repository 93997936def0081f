"""Conversations that are kept as they were shown, and verdicts on their answers."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from recall.app.observing import audited
from recall.app.recall import Recall
from recall.app.wiring import Wiring
from recall.core.answers import Answer
from recall.core.conversations import Exchange, Session
from recall.core.errors import RecallError
from recall.core.events import Event, Failure, FinalResponse, PlanReady, ReflectionRetry, Status
from recall.core.jsonable import jsonable
from recall.core.notes import PastAnswer
from recall.core.pii import scrub
from recall.core.threads import cancellable
from recall.curation import teaching
from recall.curation.feedback import Amendment, Feedback, apply_feedback
from recall.curation.proposals import propose_feedback
from recall.memory.cascade import is_outdated

KEPT_ROWS = 200
_MOST_SESSIONS, _MOST_EXCHANGES = 500, 200
_STOPPED = Failure("cancelled", "It was stopped.", "Ask again.")


class Conversations:
    def __init__(self, wiring: Wiring, recall: Recall) -> None:
        self._wiring = wiring
        self._recall = recall

    async def stream(self, prompt: str, session: str | None, *, fresh: bool = False) -> AsyncGenerator[Event, None]:
        """`astream`, with the exchange stored before its answer is given."""
        steps: list[Any] = []
        is_kept = False
        try:
            async with aclosing(self._recall.astream(prompt, session=session, fresh=fresh)) as events:
                async for event in events:
                    if _is_a_step(event):
                        steps.append(jsonable(event))
                    elif isinstance(event, FinalResponse | Failure):
                        is_kept = True
                        await asyncio.to_thread(self._keep, session, prompt, steps, event)
                    yield event
        finally:
            if not is_kept:
                await asyncio.to_thread(self._keep, session, prompt, steps, _STOPPED)

    def sessions(self) -> list[Session]:
        return self._wiring.store.sessions(self._wiring.source, _MOST_SESSIONS)

    def history(self, session: str) -> list[Exchange]:
        exchanges = self._wiring.store.exchanges(self._wiring.source, session, _MOST_EXCHANGES)
        _require(bool(exchanges) or session in [each.id for each in self.sessions()])
        return exchanges

    def is_retired(self, exchange: Exchange) -> bool:
        """Whether its answer has been marked wrong, or rests on a note that has changed since."""
        past = self._wiring.store.answer(exchange.answer["id"]) if exchange.answer else None
        notes = self._wiring.notes
        return past is not None and (is_outdated(notes, past) or teaching.was_rejected(notes, past))

    def rename(self, session: str, title: str) -> None:
        _require(self._wiring.store.rename_session(self._wiring.source, session, title))

    def delete(self, session: str) -> None:
        _require(self._wiring.store.delete_session(self._wiring.source, session))

    def answer(self, answer_id: str | None, session: str | None) -> PastAnswer:
        """By its id, or else the session's last. Raises `no_answer`."""
        if not answer_id:
            return teaching.last_answer(self._wiring.notes, session or "")
        past = self._wiring.store.answer(answer_id)
        if past is None or past.source != self._wiring.source:
            raise RecallError(
                "no_answer", "There is no such answer.", "Ask the question again, and use that answer's id."
            )
        return past

    async def judge(self, past: PastAnswer, feedback: Feedback, *, dry_run: bool) -> Amendment:
        """A reader's verdict goes to the review queue. Anyone else's takes effect."""
        act = propose_feedback if self._wiring.caller.role == "reader" else apply_feedback
        acting = cancellable(lambda stop: act(past, feedback, self._wiring.deps(), stop, dry_run=dry_run))
        return await (audited(feedback.sql, acting, self._wiring, lambda done: done.result) if feedback.sql else acting)

    def _keep(self, session: str | None, prompt: str, steps: list[Any], ending: FinalResponse | Failure) -> None:
        if not (session and steps):
            return
        answer = jsonable(_shortened(ending.answer)) if isinstance(ending, FinalResponse) else None
        said = scrub(prompt) if self._wiring.configuration.settings.mask else prompt
        exchange = Exchange(said, steps, answer, None if answer else jsonable(ending))
        with suppress(RecallError):  # The answer matters more than its record.
            self._wiring.store.add_exchange(self._wiring.source, session, exchange)


def _is_a_step(event: Event) -> bool:
    return isinstance(event, PlanReady | ReflectionRetry) or (isinstance(event, Status) and event.state != "started")


def _shortened(answer: Answer) -> Answer:
    results = [
        replace(result, rows=result.rows[:KEPT_ROWS], truncated=result.truncated or len(result.rows) > KEPT_ROWS)
        for result in answer.results
    ]
    return replace(answer, results=results)


def _require(exists: bool) -> None:
    if not exists:
        raise RecallError("no_such_session", "There is no such conversation.", "List them at /api/v1/sessions.")
