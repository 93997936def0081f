"""The one bridge between callers and the event loop that runs questions.

The loop has a thread of its own. So blocking calls work inside a notebook's running loop, and a model's connections
stay with one loop whichever loop the caller uses.
"""

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import aclosing, asynccontextmanager
from typing import Any, Generic, TypeVar

from recall.core.errors import RecallError

T = TypeVar("T")

_CLOSE_SECONDS = 5
WORKERS = 64
"""The default goes by the cores, but these threads mostly wait for a database."""


class Bridge:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._runs: set[asyncio.Timeout] = set()

    @asynccontextmanager
    async def on_this_loop(self) -> AsyncIterator[bool]:
        """A server lends its own loop, which spares each event a change of threads. Gives whether it was taken."""
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(WORKERS))
        with self._lock:
            self._loop = self._loop or loop
        try:
            yield self._loop is loop
        finally:
            with self._lock:
                self._loop = None if self._loop is loop else self._loop

    @asynccontextmanager
    async def stoppable(self) -> AsyncIterator[None]:
        """Raises `shutting_down` if `stop_runs` is called meanwhile."""
        try:
            async with asyncio.timeout(None) as run:
                self._runs.add(run)
                yield
        except TimeoutError:
            if not run.expired():
                raise
            hint = "Ask again. Another replica, or this one once it is back, will answer."
            raise RecallError("shutting_down", "The server stopped before the answer was ready.", hint) from None
        finally:
            self._runs.discard(run)

    def stop_runs(self) -> None:
        async def stop() -> None:
            for run in (run for run in self._runs if not run.expired()):
                run.reschedule(0)

        self.submit(stop())

    @property
    def is_running(self) -> bool:
        return self._loop is not None

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(WORKERS))
                threading.Thread(target=_serve, args=[self._loop], name="recall", daemon=True).start()
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        """Wait for the work. Ctrl-C cancels it, and lets it clean up first."""

        async def once() -> AsyncGenerator[T, None]:
            yield await work

        (result,) = self.iterate(once())
        return result

    def iterate(self, items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
        pump = _Pump(items)
        try:
            while batch := self.submit(pump.next()).result():
                yield batch[0]
        finally:
            if self.is_running:
                wait([self.submit(pump.close())], _CLOSE_SECONDS)

    async def aiterate(self, items: AsyncGenerator[T, None]) -> AsyncGenerator[T, None]:
        if self._loop is asyncio.get_running_loop():
            async with aclosing(items):
                async for item in items:
                    yield item
            return
        pump = _Pump(items)
        try:
            while batch := await asyncio.wrap_future(self.submit(pump.next())):
                yield batch[0]
        finally:
            if self.is_running:
                await asyncio.shield(asyncio.wrap_future(self.submit(pump.close())))

    def close(self) -> None:
        """Cancel whatever is still running. The bridge starts again if it is used again."""
        if self.is_running:
            wait([self.submit(_cancel_others())], _CLOSE_SECONDS)
        with self._lock:
            if self._loop:
                self._loop.call_soon_threadsafe(self._loop.stop)
            self._loop = None


class _Pump(Generic[T]):
    """Draws from a generator that cannot be closed while it is running, so a pending draw is cancelled first."""

    def __init__(self, items: AsyncGenerator[T, None]) -> None:
        self._items = items
        self._drawing: asyncio.Task[Any] | None = None

    async def next(self) -> list[T]:
        self._drawing = asyncio.current_task()
        try:
            return [await anext(self._items)]
        except StopAsyncIteration:
            return []

    async def close(self) -> None:
        if self._drawing:
            if not self._drawing.cancelling():
                self._drawing.cancel()
            await asyncio.wait([self._drawing])
        await self._items.aclose()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
