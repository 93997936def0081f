import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from recall.core.notes import Note
from recall.server.app import described_app
from tests.support.scripted import ScriptedModel
from tests.support.waiting import wait_until

REVENUE = "What is the total revenue?"
ROUTES = [(method, path) for path, item in described_app().openapi()["paths"].items() for method in item]
CHANGES = {
    "keys": {"name": "spy"},
    "connections": {"name": "x", "url": "demo"},
    "connections/test": {"url": "demo"},
    "memory": {"topic": "churn", "text": "Text."},
    "memory/correct": {"topic": "revenue", "text": "Text."},
    "memory/resolve": {"topic": "revenue", "keep": "both"},
    "memory/teach": {"question": "One?", "sql": "SELECT 1"},
    "cache/clear": None,
    "setup": {"provider": "local"},
} | {f"memory/{verb}": {"topic": "revenue"} for verb in ("forget", "undo", "confirm", "share")}


def test_once_there_is_a_key_all_but_the_page_the_docs_and_liveness_need_one(api):
    assert api.get("/api/v1/schema").status_code == 200
    secret, _ = api.workspace.keys.create("ann", "reader", "")
    guarded = [*ROUTES, ("post", "/mcp"), ("get", "/mcp/"), ("get", "/metrics"), ("get", "/assets")]
    for headers in ({}, {"X-API-Key": secret[:-1]}, {"Authorization": f"Basic {secret}"}):
        let_in = [path for method, path in guarded if api.request(method, path, headers=headers).status_code != 401]
        assert let_in == ["/health"]
    assert [api.get(path).status_code for path in ("/", "/docs", "/openapi.json")] == [200] * 3
    for headers in ({"X-API-Key": secret}, {"Authorization": f"bearer {secret}"}):
        assert api.get("/api/v1/schema", headers=headers).status_code == 200
    assert all(secret[3:].encode() not in file.read_bytes() for file in Path(".recall").iterdir())


def test_a_revoked_key_ends_at_once_and_the_server_stays_shut(api):
    ann = api.person("ann")
    assert ann.get("/api/v1/schema").status_code == 200
    api.workspace.keys.revoke("ann", "")
    assert [each.get("/api/v1/schema").status_code for each in (ann, api)] == [401, 401]


def test_the_variable_is_an_admins_key(open_api, monkeypatch):
    monkeypatch.setenv("APP_API_KEY", key := "k" * 32)
    api = open_api()
    assert [api.get("/api/v1/audit", headers={"X-API-Key": each}).status_code for each in ("", "k", key)] == [
        401,
        401,
        200,
    ]


def test_a_reader_changes_nothing_by_any_route_or_tool(api):
    reader = api.person("rae")
    before = reader.notes()
    others = {path.removeprefix("/api/v1/") for method, path in ROUTES if method == "post"} - CHANGES.keys()
    own = {"dashboards", "dashboards/{dashboard_id}/tiles"}
    assert others == {"agent/stream", "ask", "query", "feedback", "feedback/draft", "metrics/query", *own}
    assert {reader.post(f"/api/v1/{path}", json=body).status_code for path, body in CHANGES.items()} == {403}
    tools = {
        "remember_convention": {"topic": "a", "rule": "Text."},
        "correct_convention": {"topic": "revenue", "new_rule": "Text."},
        "forget_convention": {"topic": "revenue"},
        "save_validated_query": {"question": "One?", "sql": "SELECT 1"},
        "remember_repo": {},
    }
    assert all("forbidden" in reader.tool(name, **arguments) for name, arguments in tools.items())
    assert reader.get("/api/v1/audit").status_code == 403
    assert reader.notes() == before


@pytest.mark.parametrize(
    ("said", "origin", "rows"),
    [
        ({"verdict": "wrong"}, None, []),
        ({"verdict": "wrong", "correction": "Revenue counts only delivered orders"}, None, []),
        ({"verdict": "wrong", "sql": "SELECT count(*) FROM tenants"}, "verified", [[2]]),
    ],
)
def test_a_readers_feedback_waits_until_an_editor_accepts_it(said, origin, rows, api):
    reader, editor = api.person("rae"), api.person("eli", "editor")
    first = reader.ask(REVENUE, session_id="s")
    for _ in range(2):
        reader.post("/api/v1/feedback", json={"answer_id": first["id"], **said}).raise_for_status()
    assert reader.ask(REVENUE)["rows"] == first["rows"]
    reader.delete("/api/v1/sessions/s")
    (waiting,) = editor.notes("/review")
    assert (waiting["kind"], waiting["author"]) == ("feedback", "rae")
    editor.post("/api/v1/memory/confirm", json={"topic": waiting["id"]}).raise_for_status()
    after = reader.ask(REVENUE)
    assert (after["origin"], after["rows"]) == (origin, rows)
    assert "feedback" not in [note["kind"] for note in editor.notes("/review")]


def test_a_readers_approval_and_correction_in_chat_wait_too(open_api):
    api = open_api(model=ScriptedModel("SELECT count(*) FROM tenants"))
    reader, editor = api.person("rae"), api.person("eli", "editor")
    reader.post("/api/v1/feedback", json={"answer_id": reader.ask("How many tenants?")["id"], "verdict": "right"})
    reader.ask("No, revenue counts only delivered orders", session_id="s")
    assert "editor" in reader.ask("yes", session_id="s")["text"]
    assert [reader.ask(question)["origin"] for question in ("How many tenants?", REVENUE)] == ["cache", "verified"]
    approval, correction = editor.notes("/review")
    editor.post("/api/v1/memory/confirm", json={"topic": approval["id"]}).raise_for_status()
    editor.post("/api/v1/memory/forget", json={"topic": correction["id"]}).raise_for_status()
    assert [reader.ask(question)["origin"] for question in ("How many tenants?", REVENUE)] == ["verified"] * 2
    assert editor.notes("/review") == []


def test_conversations_answers_results_and_preferences_are_a_persons_own(api):
    ann, admin = api.person("ann"), api.person("ada", "admin")
    answer = ann.ask(REVENUE, session_id="s")
    result_id = re.search(r'"result_id":"(\w+)"', ann.tool("execute_query", sql="SELECT 7 AS n"))[1]
    ann.post("/api/v1/memory", json={"topic": "units", "text": "Show pence.", "kind": "preference"}).raise_for_status()
    assert admin.get("/api/v1/sessions").json() == {"sessions": []}
    tries = [
        admin.get("/api/v1/sessions/s/history"),
        admin.patch("/api/v1/sessions/s", json={"title": "Mine"}),
        admin.delete("/api/v1/sessions/s"),
        admin.post("/api/v1/feedback", json={"answer_id": answer["id"], "verdict": "wrong"}),
        admin.post("/api/v1/memory/forget", json={"topic": "units"}),
    ]
    assert {reply.status_code for reply in tries} == {404}
    assert ["no_answer" in each.tool("analyze_data", result_id=result_id) for each in (ann, admin)] == [False, True]
    assert ["pence" in str(each.notes()) for each in (ann, admin)] == [True, False]
    assert len(ann.get("/api/v1/sessions/s/history").json()["history"]) == 1


def test_the_audit_log_has_who_asked_what_ran_and_who_changed_which_note(api):
    rae, eli, admin = api.person("rae"), api.person("eli", "editor"), api.person("ada", "admin")
    sql = rae.ask(REVENUE)["sql"]
    rae.query("DELETE FROM customers WHERE email = 'kim@example.com'")
    rae.tool("execute_query", sql="SELECT 1")
    correction = {"topic": "revenue", "text": "Net."}
    eli.post("/api/v1/memory/correct", json=correction | {"dry_run": True})
    change = eli.post("/api/v1/memory/correct", json=correction).json()

    def entries(who):
        return admin.get("/api/v1/audit", params={"who": who}).json()["entries"][::-1]

    asked, refused, ran = (entry["detail"] for entry in entries("rae"))
    assert (asked["question"], asked["sql"], asked["rows"], ran["sql"]) == (REVENUE, [sql], 1, ["SELECT 1"])
    assert (refused["status"], "kim@" in refused["sql"][0]) == ("refused", False)
    changes = [(entry["action"], entry["subject"]) for entry in entries("eli")]
    assert changes[:2] == [("note_superseded", change["replaced"]["id"]), ("note_added", change["note"]["id"])]
    assert len(changes) == len(set(changes))


def test_the_rate_is_limited_for_each_address_and_then_for_each_key(open_api):
    api = open_api(rate_limit=2)
    assert [api.get("/api/v1/sessions").status_code for _ in range(3)] == [200, 200, 429]
    for person in (api.person("ann"), api.person("bo")):
        *allowed, refused = (person.get("/api/v1/sessions") for _ in range(3))
        assert [reply.status_code for reply in (*allowed, refused)] == [200, 200, 429]
        assert 0 < int(refused.headers["Retry-After"]) <= 60
    assert api.get("/health").status_code == 200


def test_a_server_that_is_full_of_waiting_questions_still_answers_what_needs_no_model(open_api):
    class Held(ScriptedModel):
        is_held, waiting = True, 0

        async def reply(self, prompt):
            self.waiting += 1
            while self.is_held:
                await asyncio.sleep(0.01)
            return await super().reply(prompt)

    api = open_api(model=(model := Held("SELECT count(*) FROM tenants")), max_requests=2)
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(api.ask, "How many tenants?") for _ in range(2)]
        wait_until(lambda: model.waiting == 2)
        refused, metrics = api.post("/api/v1/ask", json={"prompt": "How many products?"}), api.get("/metrics")
        assert (api.query("SELECT 1").status_code, api.ask(REVENUE)["status"]) == (200, "answered")
        health = api.get("/api/v1/health").json()
        assert (health["status"], health["checks"]["model"]["status"]) == ("degraded", "degraded")
        model.is_held = False
    assert (refused.status_code, refused.headers["Retry-After"], metrics.status_code) == (503, "1", 200)
    assert ([each.result()["rows"] for each in running], api.query("SELECT 1").status_code) == ([[[2]]] * 2, 200)


def test_feedback_cannot_be_swapped_after_an_editor_has_read_it(api):
    reader, admin = api.person("rae"), api.person("ada", "admin")
    verdict = {"answer_id": reader.ask(REVENUE)["id"], "verdict": "wrong"}
    reader.post("/api/v1/feedback", json=verdict | {"sql": "SELECT 1"})
    (read,) = admin.notes("/review")
    reader.post("/api/v1/feedback", json=verdict | {"correction": "It is zero", "topic": "revenue"})
    assert admin.post("/api/v1/memory/confirm", json={"topic": read["id"]}).status_code == 404
    assert 'replace "revenue"' in admin.notes("/review")[0]["text"]
    assert ["SELECT 1"] in [entry["detail"].get("sql") for entry in admin.get("/api/v1/audit").json()["entries"]]


def test_a_preference_gives_a_reader_no_hold_on_a_learning_of_that_topic(api):
    learning = Note(kind="learning", topic="totals", text="Use total_amount.", authority="learned", source="demo")
    api.workspace.wiring.store.put(learning)
    reader = api.person("rae")
    reader.post("/api/v1/memory", json={"topic": "totals", "text": "In pence.", "kind": "preference"})
    assert [reader.post("/api/v1/memory/undo", json={"topic": "totals"}).status_code for _ in range(2)] == [403, 403]
    assert "rae" not in [entry.who for entry in api.workspace.wiring.store.audit(99) if "totals" in str(entry)]


def test_a_leavers_own_things_can_be_erased(api):
    first = api.person("ann")
    first.ask(REVENUE, session_id="s")
    first.post("/api/v1/memory", json={"topic": "units", "text": "Show pence.", "kind": "preference"})
    api.workspace.keys.revoke("ann", "", erase=True)
    second = api.person("ann")
    assert (second.get("/api/v1/sessions").json()["sessions"], "pence" in str(second.notes())) == ([], False)


def test_the_metrics_key_opens_nothing_else(open_api, monkeypatch):
    monkeypatch.setenv("METRICS_KEY", key := "m" * 32)
    (api := open_api()).person("ann")
    assert [api.get(path, headers={"X-API-Key": key}).status_code for path in ("/metrics", "/api/v1/schema")] == [
        200,
        401,
    ]
