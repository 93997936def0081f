"""Tells the telemetry and the audit log what became of each question and query."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

from recall.agent.trace import Trace
from recall.app.wiring import Wiring
from recall.core.answers import Answer
from recall.core.errors import RecallError
from recall.core.events import Event, PlanReady, ToolCalled
from recall.core.pii.text import scrub
from recall.core.queries import Result
from recall.telemetry.runs import REQUEST, Run

T = TypeVar("T")
_LONGEST_AUDITED = 20_000


async def observed(question: str, answer: Callable[[Trace], Awaitable[Answer]], trace: Trace, wiring: Wiring) -> Answer:
    if not wiring.observers:
        return await answer(trace)
    run = Run(question, wiring.model.name if wiring.model else "none")

    def emit(event: Event) -> None:
        run.events.append((time.time_ns(), event))
        trace.emit(event)

    try:
        run.answer = await answer(Trace(emit, run.model_calls.append))
        return run.answer
    except BaseException as error:
        run.error = _code(error)
        raise
    finally:
        run.ended_ns = time.time_ns()
        for observer in wiring.observers:
            observer(run)
        await audit(
            wiring,
            "ask",
            question=question,
            sql=[sql for _, event in run.events if (sql := _sql_in(event))],
            status=run.error or run.status,
            rows=sum(len(result.rows) for result in run.answer.results) if run.answer else 0,
            notes=[note.id for note in run.answer.notes_used] if run.answer else [],
            origin=run.answer.origin if run.answer else None,
            model_calls=run.usage.model_calls,
            tokens=[run.usage.prompt_tokens, run.usage.completion_tokens],
            asked=await _asked_of_the_data(run, wiring),
        )


async def _asked_of_the_data(run: Run, wiring: Wiring) -> str:
    """The question as it could be taught. Empty for a message that is none, such as a yes."""
    if run.answer and run.answer.origin == "model":  # It may have put a follow-up in full.
        with suppress(RecallError):
            if turn := await asyncio.shield(asyncio.to_thread(wiring.store.turn, run.answer.id)):
                return turn.standalone
    read = next((step.data for _, step in run.ended_steps() if step.phase == "parse_query"), {})
    return str(read["question"]) if read.get("route") in ("data", "follow_up") else ""


async def audited(sql: str, running: Awaitable[T], wiring: Wiring, result_of: Callable[[T], Result | None]) -> T:
    status, rows = "answered", 0
    try:
        outcome = await running
        rows = len(result.rows) if (result := result_of(outcome)) else 0
        return outcome
    except BaseException as error:
        status = _code(error)
        raise
    finally:
        await audit(wiring, "query", sql=[sql], status=status, rows=rows)


def _sql_in(event: Event) -> str:
    if isinstance(event, ToolCalled) and event.tool == "run_query":
        return event.input
    return event.sql if isinstance(event, PlanReady) else ""


def _code(error: BaseException) -> str:
    if isinstance(error, RecallError):
        return error.code
    return "cancelled" if isinstance(error, asyncio.CancelledError) else "internal_error"


async def audit(wiring: Wiring, action: str, **detail: Any) -> None:
    """Only what comes through the server: whoever runs Recall themselves could as well skip the log."""
    if (request := REQUEST.get()) is None:
        return

    def tidy(value: Any) -> Any:
        if isinstance(value, str):
            text = value[:_LONGEST_AUDITED].encode(errors="replace").decode()
            return scrub(text) if wiring.configuration.settings.mask else text
        return [tidy(item) for item in value] if isinstance(value, list) else value

    def write() -> None:
        try:
            wiring.store.record(action, request.id, {name: tidy(value) for name, value in detail.items()})
        except RecallError as error:
            logging.getLogger("recall").error(
                "An entry waits, as the audit log could not be written. %s", error.message
            )

    await asyncio.shield(asyncio.to_thread(write))
