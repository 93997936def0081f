import asyncio
import json
import threading

import httpx2
import pytest
from mcp import Client

from recall.cli.main import main
from recall.server import streaming
from tests.support.cases import ENDLESS
from tests.support.scripted import ScriptedModel
from tests.support.waiting import wait_until

STATUSES = "How many orders are there in each status?"


class SilentModel(ScriptedModel):
    def __init__(self):
        super().__init__()
        self.called, self.cancelled = threading.Event(), threading.Event()

    async def reply(self, prompt):
        self.called.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled.set()


def test_library_command_stream_and_mcp_give_one_answer(api, open_recall, capsys):
    async def over_mcp():
        async with Client(f"{api.base_url}/mcp") as client:
            return json.loads((await client.call_tool("ask", {"question": STATUSES})).content[0].text)

    expected = open_recall("demo").ask(STATUSES)
    assert main(["ask", "--db", "demo", "--json", STATUSES]) == 0
    printed = json.loads(capsys.readouterr().out)
    rows = [list(row) for row in expected.rows]
    assert ["delivered", 1295] in rows
    for answer in (printed, dict(api.events(STATUSES))["final_response"], api.ask(STATUSES)):
        result = answer["results"][0]
        assert (answer["text"], result["sql"], result["rows"]) == (expected.text, expected.sql, rows)
    reply = asyncio.run(over_mcp())
    assert (reply["text"], reply["sql"], reply["rows"]) == (expected.text, expected.sql, rows)


def test_sql_rows_and_chart_come_before_the_answer(api):
    names = [name for name, _ in api.events("Show monthly revenue as a line chart") if name != "status"]
    assert names == ["plan_ready", "execution_complete", "artifacts_ready", "final_response", "complete"]


def test_a_failure_is_an_event_in_a_stream_and_a_status_elsewhere(open_api, sqlite_shop):
    api = open_api(sqlite_shop, ScriptedModel("SELECT nothing_like_it FROM orders"))
    (name, error), ending = api.events("How many orders?")[-2:]
    assert (name, error["code"], ending[0], ending[1]["ok"]) == ("error", "unknown_column", "complete", False)
    reply = api.post("/api/v1/ask", json={"prompt": "How many orders?"})
    assert (reply.status_code, reply.json()["error"]["code"]) == (400, "unknown_column")


def test_a_waiting_client_gets_heartbeats_and_its_leaving_stops_the_model(open_api, sqlite_shop, monkeypatch):
    monkeypatch.setattr(streaming, "HEARTBEAT_SECONDS", 0.05)
    model = SilentModel()
    api = open_api(sqlite_shop, model)
    with api.stream("POST", "/api/v1/agent/stream", json={"prompt": "Any orders?", "session_id": "a"}) as reply:
        lines = reply.iter_lines()
        assert reply.headers["content-type"].startswith("text/event-stream")
        assert "event: status" in lines
        assert model.called.wait(20)
        assert ": heartbeat" in lines
        assert not model.cancelled.is_set()
    assert model.cancelled.wait(20)
    wait_until(lambda: api.get("/api/v1/sessions").json()["sessions"])
    assert api.get("/api/v1/sessions/a/history").json()["history"][0]["error"]["code"] == "cancelled"


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("agent/stream", {"prompt": "Count for ever"}),
        ("ask", {"prompt": "Count for ever"}),
        ("query", {"sql": ENDLESS}),
    ],
)
def test_leaving_cancels_the_query_in_the_database(open_api, postgres, route, body):
    def running():
        return postgres.rows(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' "
            "AND query LIKE 'DECLARE%'"
        )

    async def ask_and_leave():
        async with httpx2.AsyncClient(base_url=api.base_url, timeout=60, trust_env=False) as client:
            request = asyncio.create_task(client.post(f"/api/v1/{route}", json=body))
            await asyncio.to_thread(wait_until, running)
            request.cancel()

    api = open_api(postgres, ScriptedModel(ENDLESS), timeout=600)
    asyncio.run(ask_and_leave())
    wait_until(lambda: not running())


def test_a_query_passes_the_guard_and_the_masks(api):
    assert api.post("/api/v1/query", json={"sql": "SELECT email FROM customers LIMIT 1"}).json()["rows"] == [["***"]]
    refused = api.post("/api/v1/query", json={"sql": "DELETE FROM orders"})
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, "refused")


def test_the_schema_and_its_diagram(api):
    assert "orders" in [table["name"] for table in api.get("/api/v1/schema").json()["tables"]]
    assert api.get("/api/v1/schema/diagram").json()["mermaid"].startswith("erDiagram")


def test_a_conversation_is_followed_kept_renamed_and_deleted(api):
    api.ask("Show monthly revenue", session_id="a")
    narrowed = api.ask("only 2025", session_id="a")
    assert {row[0][:4] for row in narrowed["results"][0]["rows"]} == {"2025"}
    history = api.get("/api/v1/sessions/a/history").json()["history"]
    assert [each["prompt"] for each in history] == ["Show monthly revenue", "only 2025"]
    assert history[1]["answer"] == narrowed
    api.patch("/api/v1/sessions/a", json={"title": "Money"}).raise_for_status()
    assert [each["title"] for each in api.get("/api/v1/sessions").json()["sessions"]] == ["Money"]
    api.delete("/api/v1/sessions/a").raise_for_status()
    assert api.get("/api/v1/sessions/a/history").json()["error"]["code"] == "no_such_session"


def test_history_keeps_the_first_rows_and_no_personal_data(open_api, monkeypatch):
    monkeypatch.setattr("recall.agent.recording.KEPT_ROWS", 200)
    api = open_api(model=ScriptedModel("SELECT id FROM orders LIMIT 300"))
    assert len(api.ask("List order ids", session_id="a")["results"][0]["rows"]) == 300
    api.events("What did zoe@example.com order?", session_id="a")
    reply = api.get("/api/v1/sessions/a/history")
    kept = reply.json()["history"][0]["answer"]["results"][0]
    assert (len(kept["rows"]), kept["truncated"]) == (200, True)
    assert "zoe@example.com" not in reply.text + api.get("/api/v1/sessions").text
