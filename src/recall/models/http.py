"""The HTTP client that reaches a model. It is slow to import."""

from collections.abc import AsyncIterator

import httpx2

from recall.core.chat import reply_too_long

# Thinking and its signatures take far more than a reply's text does.
_MOST_BYTES = 4_000_000


def model_client(name: str, timeout: httpx2.Timeout) -> httpx2.AsyncClient:
    async def limit(response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream, name)

    # The server's max_requests bounds the connections. The usual pool of 100 would queue the rest behind a slow model.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    return httpx2.AsyncClient(timeout=timeout, limits=limits, event_hooks={"response": [limit]})


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, name: str) -> None:
        self._stream = stream
        self._name = name

    async def __aiter__(self) -> AsyncIterator[bytes]:
        total = 0
        async for chunk in self._stream:
            if (total := total + len(chunk)) > _MOST_BYTES:
                raise reply_too_long(self._name)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
