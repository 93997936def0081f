"""Runs the server until it is told to stop."""

import asyncio
import gc
import logging
import math
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import uvicorn
from sse_starlette.sse import AppStatus
from starlette.types import ASGIApp

# For an answer that has been stopped to say so.
_LAST_WORDS_SECONDS = 3
_OPEN_FILES = 10_000


class _Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, grace: float, stop_answering: Callable[[], None]) -> None:
        longest = math.ceil(grace) + _LAST_WORDS_SECONDS
        config = uvicorn.Config(app, log_config=None, log_level="warning", access_log=False, ws="none")
        config.timeout_graceful_shutdown = longest
        super().__init__(config)
        self._grace = grace
        self._stop_answering = stop_answering

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """SIGTERM lets running answers finish. Whoever presses Ctrl-C does not want to wait, or to hear of them."""
        if sig == signal.SIGINT:
            self._grace, self.config.timeout_graceful_shutdown = 0, 1
            logging.getLogger("uvicorn.error").addFilter(_is_news)
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(self._grace, self._stop_answering)
        await super().shutdown(sockets)


def _is_news(record: logging.LogRecord) -> bool:
    return not isinstance(record.exc_info[1], asyncio.CancelledError) if record.exc_info else False


def run(app: ASGIApp, listener: socket.socket, grace: float, stop_answering: Callable[[], None]) -> None:
    # uvicorn raises the signal again once it has stopped. That must not end the process before its traces are sent.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # MCP's replies are streams of this library, which would cut them at the signal.
    AppStatus.enable_automatic_graceful_drain = False
    _allow_open_files()
    gc.freeze()  # What is loaded by now stays, and need not be looked through at each collection.
    with suppress(KeyboardInterrupt):
        _Server(app, grace, stop_answering).run([listener])


def _allow_open_files() -> None:
    """Each stream has a socket to its client and one to the model, and the usual limit is 1,024 or less."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            if 0 <= soft < _OPEN_FILES:
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(_OPEN_FILES, hard) if hard > 0 else _OPEN_FILES, hard))
