"""The one bridge between callers and the event loop that runs questions.

The loop has a thread of its own. So blocking calls work inside a notebook's running loop, and a model's connections
stay with one loop whichever loop the caller uses.
"""

import asyncio
import threading
from collections.abc import AsyncGenerator, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_CLOSE_SECONDS = 5
WORKERS = 32
"""The default goes by the cores, but these threads mostly wait for a database."""


class Bridge:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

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
