"""Runs the server until it is told to stop."""

import asyncio
import logging
import signal
import socket
from contextlib import suppress
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

GRACE_SECONDS = 30


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """SIGTERM lets running answers finish. Whoever presses Ctrl-C does not want to wait, or to hear of them."""
        if sig == signal.SIGINT:
            self.config.timeout_graceful_shutdown = 1
            logging.getLogger("uvicorn.error").addFilter(_is_news)
        super().handle_exit(sig, frame)


def _is_news(record: logging.LogRecord) -> bool:
    return not isinstance(record.exc_info[1], asyncio.CancelledError) if record.exc_info else False


def run(app: ASGIApp, listener: socket.socket) -> None:
    # uvicorn raises the signal again once it has stopped. That must not end the process before its traces are sent.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        config = uvicorn.Config(
            app, log_config=None, log_level="warning", ws="none", timeout_graceful_shutdown=GRACE_SECONDS
        )
        _Server(config).run([listener])
