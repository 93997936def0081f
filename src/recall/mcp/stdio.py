"""Serves over standard input and output. The SDK's loop hands each message to threads, which adds 8% to a query."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server

_STDIN, _STDOUT, _STDERR = 0, 1, 2


def serve_stdio(server: MCPServer) -> None:
    if not all(map(_is_its_own_pipe, (_STDIN, _STDOUT))):
        return server.run()
    # The SDK gives out the server that takes other streams only through its session manager, which this call makes.
    server.streamable_http_app()
    inner = server.session_manager.app

    async def run() -> None:
        # A child that reads, or a stray print, must not meet the messages.
        with Path(os.devnull).open() as nothing:
            pipes: Any = _lines(_taken(_STDIN, nothing.fileno())), _Output(_taken(_STDOUT, _STDERR))
        async with stdio_server(*pipes) as (reading, writing):
            await inner.run(reading, writing, inner.create_initialization_options())

    return asyncio.run(run())


def _is_its_own_pipe(descriptor: int) -> bool:
    """Whatever shared it would stop blocking too."""
    mode, others = os.fstat(descriptor).st_mode, {_STDIN, _STDOUT, _STDERR} - {descriptor}
    is_pipe = os.name == "posix" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
    return is_pipe and not any(os.path.sameopenfile(descriptor, other) for other in others)


def _taken(descriptor: int, stand_in: int) -> int:
    os.set_blocking(own := os.dup(descriptor), False)
    os.dup2(stand_in, descriptor)
    return own


async def _lines(descriptor: int) -> AsyncIterator[str]:
    reader = asyncio.StreamReader(sys.maxsize)
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(descriptor, "rb")
    )
    async for line in reader:
        yield line.decode(errors="replace")


class _Output:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    async def write(self, text: str) -> None:
        rest = memoryview(text.encode())
        while rest:
            try:
                rest = rest[os.write(self._descriptor, rest) :]
            except BlockingIOError:
                await anyio.wait_writable(self._descriptor)

    async def flush(self) -> None:
        """Nothing is held back."""
