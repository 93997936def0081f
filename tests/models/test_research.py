import asyncio
from contextlib import ExitStack

import pytest
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent

from tests.support.loopback import Response
from tests.support.scripted import ScriptedModel
from tests.support.servers import serving

QUESTION = "What is the churn of Ada Brook's 2026 orders?"
PAGES = "Title: Churn\nURL: https://example.com/churn\nPublished: N/A\nAuthor: N/A\nHighlights:\nChurn is loss.\n\n---\n\nTitle: B\nURL: https://example.com/b\nText: More."


@pytest.fixture
def search_server():
    with ExitStack() as stack:

        def start(text=PAGES, *, seconds=0, **reply):
            server, calls = MCPServer("search", log_level="CRITICAL"), []

            @server.tool()
            async def web_search_exa(query: str, objective: str, numResults: int = 10) -> CallToolResult:  # noqa: N803
                calls.append((query, objective, numResults))
                await asyncio.sleep(seconds)
                return CallToolResult(content=[TextContent(type="text", text=text)], **reply)

            return stack.enter_context(serving(server.streamable_http_app())) + "/mcp", calls

        yield start


def test_only_search_terms_are_sent_and_the_pages_are_cited(search_server, sqlite_shop, open_recall):
    url, calls = search_server()
    model = ScriptedModel("SELECT nope FROM orders", "SELECT count(*) FROM orders")
    recall = open_recall(sqlite_shop, model, research=url)
    answer = recall.ask(QUESTION)
    assert [(page.title, page.url) for page in answer.sources] == [
        ("Churn", "https://example.com/churn"),
        ("B", "https://example.com/b"),
    ]
    assert "Churn is loss." in model.sql_prompts[0]
    recall.teach(QUESTION, answer.sql)
    recall.ask(QUESTION)
    assert calls == [("churn orders", "churn orders", 3)]


@pytest.mark.parametrize(
    "failure", [{"is_error": True}, {"_meta": {"ai.exa/rateLimited": True}}, {"seconds": 30}, "429"]
)
def test_failure_is_a_warning(failure, search_server, serve, sqlite_shop, open_recall, monkeypatch):
    monkeypatch.setattr("recall.models.research.SECONDS", 1.5)
    limited = Response(
        {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": "slow down"}}, 429, {"Retry-After": 60}
    )
    url = serve(lambda _: limited).url if failure == "429" else search_server(**failure)[0]
    answer = open_recall(
        sqlite_shop, ScriptedModel("SELECT count(*) FROM orders"), research=f"{url}?exaApiKey=hunter2"
    ).ask(QUESTION)
    assert (answer.rows, answer.sources, [warning.code for warning in answer.warnings]) == (
        [(5,)],
        [],
        ["research_failed"],
    )
    assert "hunter2" not in answer.warnings[0].message


def test_it_is_off_unless_switched_on(open_recall, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "key")
    assert open_recall()._wiring.researcher is None
