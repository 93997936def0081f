"""Reports each step as it starts and ends, and turns a run into a stream of events."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeVar

from recall.core.answers import Answer, Usage
from recall.core.errors import RecallError
from recall.core.events import Complete, Event, Failure, FinalResponse, Phase, Status

_DOING: Mapping[Phase, str] = {
    "parse_query": "Reading the question",
    "search_knowledge": "Searching knowledge",
    "search_learnings": "Searching learnings",
    "introspect_schema": "Reading the schema",
    "generate_sql": "Writing SQL",
    "execute_query": "Running the query",
    "format_insight": "Writing the answer",
}


class Reportable(Protocol):
    def report(self) -> tuple[str, Mapping[str, Any]]:
        """A line for people, and the data behind it."""


T = TypeVar("T", bound=Reportable)


class Trace:
    def __init__(self, emit: Callable[[Event], None], spend: Callable[[Usage], None] = lambda _: None) -> None:
        self.emit = emit
        self.spend = spend
        """Hears of each model call."""

    async def step(self, phase: Phase, work: Awaitable[T]) -> T:
        with self._reporting(phase) as finished:
            return finished(await work)

    def blocking_step(self, phase: Phase, work: Callable[..., T], *arguments: Any) -> T:
        with self._reporting(phase) as finished:
            return finished(work(*arguments))

    def from_a_thread(self) -> "Trace":
        """The same trace, for a worker that takes several steps in a row."""
        loop = asyncio.get_running_loop()

        def emit(event: Event) -> None:
            with suppress(RuntimeError):  # The run was cancelled, and its loop has closed.
                loop.call_soon_threadsafe(self.emit, event)

        return Trace(emit, self.spend)

    @contextmanager
    def _reporting(self, phase: Phase) -> Iterator[Callable[[T], T]]:
        self.emit(Status(phase, "started", _DOING[phase]))
        start = time.perf_counter()

        def finished(outcome: T) -> T:
            self.emit(Status(phase, "finished", *outcome.report(), time.perf_counter() - start))
            return outcome

        try:
            yield finished
        except RecallError as error:
            self.emit(Status(phase, "failed", error.message, {"code": error.code}, time.perf_counter() - start))
            raise


SILENT = Trace(lambda _: None)


async def events_of(run: Callable[[Trace], Coroutine[Any, Any, Answer]]) -> AsyncGenerator[Event, None]:
    """The run's events, ending with the answer or the error, then `complete`. Closing this cancels the run."""
    queue: asyncio.Queue[Event | None] = asyncio.Queue()
    task = asyncio.create_task(run(Trace(queue.put_nowait)))
    task.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while (event := await queue.get()) is not None:
            yield event
        try:
            ending: Event = FinalResponse(task.result())
        except RecallError as error:
            ending = Failure(error.code, error.message, error.hint)
        yield ending
        yield Complete(ok=isinstance(ending, FinalResponse))
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
