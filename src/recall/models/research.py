"""Web search through an MCP server: Exa's, or any other that has a search tool."""

import asyncio
import re
from collections.abc import Iterator, Mapping
from typing import Any

from recall.core.errors import RecallError
from recall.core.findings import WebPage

EXA_URL = "https://mcp.exa.ai/mcp"
SECONDS = 8.0
_MOST_PAGES, _LONGEST_TEXT = 3, 1200
_COUNT_ARGUMENTS = ("numResults", "count", "limit", "max_results", "num_results")
_URL = re.compile(r"""https?://[^\s"'<>)\]]+""")
_HINT = "Check the research setting, or leave it out."


class McpResearcher:
    def __init__(self, setting: str, tool: str | None, environment: Mapping[str, str]) -> None:
        if setting != "exa" and not re.match("https?://", setting):
            raise RecallError("bad_settings", "The setting research must be exa, or an MCP server's URL.", _HINT)
        key = environment.get("EXA_API_KEY") if setting == "exa" else None
        self._url = EXA_URL if setting == "exa" else setting
        self._headers = {"x-api-key": key} if key else {}
        self._tool = tool

    async def search(self, words: str) -> list[WebPage]:
        # Loading the SDK takes a second, which is not the server's to answer for.
        await asyncio.to_thread(__import__, "mcp")
        try:
            async with asyncio.timeout(SECONDS):
                text = await self._call(words)
        except TimeoutError:
            raise _failed(f"The search took more than {SECONDS:g} s") from None
        except Exception as error:  # The SDK's failures come in groups, of any type, and may quote a key in the URL.
            raise _failed("The search server could not be reached, or refused the request") from error
        if isinstance(text, RecallError):
            raise text
        return list(_pages(text))[:_MOST_PAGES]

    async def _call(self, words: str) -> str | RecallError:
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client
        from mcp.types import TextContent

        async with (
            httpx2.AsyncClient(headers=self._headers, timeout=SECONDS) as http,
            Client(streamable_http_client(self._url, http_client=http, terminate_on_close=False)) as client,
        ):
            offered = (await client.list_tools()).tools
            fitting = [tool for tool in offered if (tool.name == self._tool if self._tool else "search" in tool.name)]
            if not fitting:
                return _failed(f"The search server has no tool {self._tool or 'for searching'}")
            tool = min(fitting, key=lambda each: "web_search" not in each.name)
            reply = await client.call_tool(tool.name, _arguments(tool.input_schema, words))
        if (reply.meta or {}).get("ai.exa/rateLimited"):
            return _failed("The search server's rate limit was reached")
        if reply.is_error:
            return _failed("The search server reported an error")
        return "\n\n---\n\n".join(part.text for part in reply.content if isinstance(part, TextContent))


def _failed(reason: str) -> RecallError:
    return RecallError("research_failed", f"{reason}.", _HINT)


def _arguments(schema: Mapping[str, Any], words: str) -> dict[str, Any]:
    """Every text that the tool requires gets the words, since servers differ in what they call it."""
    known = schema.get("properties", {})
    texts = [name for name in schema.get("required", ()) if known.get(name, {}).get("type") == "string"]
    counts = {name: _MOST_PAGES for name in _COUNT_ARGUMENTS if name in known}
    return dict.fromkeys([*texts, *(["query"] if "query" in known else [])], words) | counts


def _pages(text: str) -> Iterator[WebPage]:
    """Only what has an address can be cited, and so only that is used."""
    for record in re.split(r"\n\n---\n\n|\n+(?=Title:)", text[:200_000]):
        named = re.search(r"^URL: *(\S+)", record, re.MULTILINE)
        if url := _URL.search(named[1] if named else record):
            title = re.search(r"^Title: *(.+)", record, re.MULTILINE)
            body = re.sub(r"(?m)^(?:(?:Title|URL|Published|Author):.*|Highlights:|Text:)", "", record)
            yield WebPage((title[1] if title else url[0])[:200], url[0][:500], " ".join(body.split())[:_LONGEST_TEXT])
