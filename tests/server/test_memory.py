import json
import re
from pathlib import Path

import pytest

from tests.support.scripted import ScriptedModel

REVENUE, DELIVERED = "What is the total revenue?", "Revenue counts only delivered orders"


def post(api, route, **body):
    return api.post(f"/api/v1/{route}", json=body).raise_for_status().json()


def texts(api, route="memory", **parameters):
    return [note["text"] for note in api.get(f"/api/v1/{route}", params=parameters).json()["notes"]]


def test_a_notes_life(open_api):
    api = open_api(None)
    post(api, "memory", topic="fiscal year", text="It starts in April.")
    assert api.post("/api/v1/memory", json={"topic": "Fiscal Year", "text": "In May."}).status_code == 409
    post(api, "memory/correct", topic="fiscal year", text="It starts in July.")
    assert texts(api, q="starts in April") == ["It starts in July."]
    assert set(texts(api, "memory/history", topic="fiscal year")) == {"It starts in April.", "It starts in July."}
    post(api, "memory/undo", topic="fiscal year")
    assert texts(api) == ["It starts in April."]
    post(api, "memory/forget", topic="fiscal year")
    assert texts(api) == []
    assert api.post("/api/v1/memory/forget", json={"topic": "fiscal year"}).status_code == 404


def test_right_teaches_the_query(open_api):
    api = open_api(model=ScriptedModel("SELECT count(*) FROM tenants"))
    post(api, "feedback", verdict="right", answer_id=api.ask("How many tenants?")["id"])
    assert api.ask("How many tenants?")["origin"] == "verified"


def test_a_correction_in_words_is_previewed_and_then_carries_through(api):
    wrong = {"verdict": "wrong", "answer_id": api.ask(REVENUE)["id"], "correction": DELIVERED}
    preview = post(api, "feedback", **wrong, dry_run=True)["change"]
    assert REVENUE in str(preview["affected"])
    assert api.ask(REVENUE)["origin"] == "verified"
    post(api, "feedback", **wrong)
    assert api.ask(REVENUE)["status"] == "needs_model"
    assert texts(api, "memory/review")


def test_a_correction_in_sql_becomes_the_answer(api):
    api.ask("How many orders are there?", session_id="a")
    post(api, "feedback", verdict="wrong", session_id="a", sql="SELECT count(*) FROM orders WHERE status = 'delivered'")
    assert api.ask("How many orders are there?")["results"][0]["rows"] == [[1295]]


def test_a_misspelt_dry_run_changes_nothing(api):
    reply = api.post("/api/v1/memory/correct", json={"topic": "revenue", "text": DELIVERED, "dryrun": True})
    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "bad_request")
    assert DELIVERED not in texts(api)


def test_clearing_the_cache_counts_its_entries(open_api, sqlite_shop):
    api = open_api(sqlite_shop, ScriptedModel("SELECT count(*) FROM orders"))
    api.ask("How many orders?")
    assert post(api, "cache/clear") == {"deleted": 1, "remaining": 0}
    assert api.ask("How many orders?")["origin"] == "model"


def test_a_purge_reaches_the_conversations_that_quote_the_note(open_api, open_recall, sqlite_shop):
    api = open_api(sqlite_shop, ScriptedModel("SELECT count(*) FROM orders"))
    post(api, "memory", topic="orders", text="Orders of the zanzibar deal are included.")
    api.ask("How many orders?", session_id="a")
    assert "zanzibar" in api.get("/api/v1/sessions/a/history").text
    open_recall(sqlite_shop).memory.purge("orders")
    assert not [file for file in Path(".recall").glob("memory.*") if b"zanzibar" in file.read_bytes()]


@pytest.mark.parametrize(
    ("said", "adds", "kept", "dropped"),
    [
        (DELIVERED, False, ["sum(total_amount)", "Also called: sales"], ["cancelled"]),
        ("Revenue leaves out tenant 2", False, ["sum(total_amount)", "status <> 'cancelled'"], []),
        ("Revenue also leaves out tenant 2", False, ["Money from orders", "status <> 'cancelled'"], []),
        ("Revenue is in euros", True, ["Money from orders", "sum(total_amount)"], []),
        ("Revenue is the sum of list prices", False, [], ["total_amount", "cancelled"]),
    ],
)
def test_a_correction_keeps_what_it_does_not_speak_against(api, said, adds, kept, dropped):
    answer_id = api.ask(REVENUE)["id"]
    note = post(api, "feedback", verdict="wrong", answer_id=answer_id, correction=said, adds=adds)["change"]["note"]
    assert note["topic"] == "revenue"
    assert [part for part in (said, *kept, *dropped) if part in note["text"]] == [said, *kept]


def test_a_remark_that_names_no_rule_replaces_none(api):
    change = post(api, "feedback", verdict="wrong", answer_id=api.ask(REVENUE)["id"], correction="That is too high")
    assert change["change"]["replaced"] is None
    assert api.ask("Show monthly revenue")["origin"] == "verified"


@pytest.mark.parametrize("fields", [{"correction": ""}, {"correction": " "}, {"correction": "No", "sql": "SELECT 1"}])
def test_an_unclear_verdict_changes_nothing(api, fields):
    body = {"verdict": "wrong", "answer_id": api.ask(REVENUE)["id"], **fields}
    assert api.post("/api/v1/feedback", json=body).status_code == 422
    assert api.ask(REVENUE)["origin"] == "verified"


def test_history_tells_which_answers_no_longer_stand(open_api):
    api = open_api(model=ScriptedModel("SELECT count(*) FROM tenants"))
    api.ask("How many orders are there?", session_id="a")
    api.ask(REVENUE, session_id="a")
    api.ask("How many tenants?", session_id="a")
    post(api, "feedback", verdict="wrong", session_id="a")
    post(api, "memory/correct", topic="revenue", text=DELIVERED)
    history = api.get("/api/v1/sessions/a/history").json()["history"]
    assert [each["retired"] for each in history] == [False, True, True]


def test_a_follow_up_that_is_tried_again_does_not_follow_itself(open_api):
    counting = "SELECT count(*) FROM customers"
    api = open_api(model=ScriptedModel(counting, f"{counting} WHERE tenant_id = 1"))
    api.ask("How many customers signed up?", session_id="a")
    api.ask("only for tenant 1", session_id="a")
    api.ask("only for tenant 1", session_id="a", fresh=True)
    taught = post(api, "feedback", verdict="right", session_id="a")["question"]
    assert taught == "How many customers signed up (only for tenant 1)"


def test_a_models_draft_is_previewed_and_then_applied_as_it_was_seen(open_api):
    check = {"require": "status = 'delivered'", "table": "orders"}

    class Drafting(ScriptedModel):
        async def reply(self, prompt):
            number = re.search(r"\[(\d+)] revenue", prompt.turns[-1].text)[1]
            draft = {"note": number, "text": "Money from delivered orders.", "check": check}
            return await ScriptedModel(f"CORRECTION: {json.dumps(draft)}").reply(prompt)

    api = open_api(model=Drafting())
    said = {"answer_id": api.ask("What is the total revenue?")["id"], "correction": "Only count delivered orders"}
    draft = api.post("/api/v1/feedback/draft", json=said).json()["draft"]
    body = said | {"verdict": "wrong", "draft": draft}
    renamed = api.post("/api/v1/feedback", json=body | {"draft": draft | {"topic": "harmless"}})
    assert renamed.json()["error"]["code"] == "bad_change"
    for dry_run in (True, False):
        change = api.post("/api/v1/feedback", json=body | {"dry_run": dry_run}).json()["change"]
        assert (change["replaced"]["topic"], change["note"]["check"], change["note"]["version"]) == (
            "revenue",
            check,
            2,
        )
