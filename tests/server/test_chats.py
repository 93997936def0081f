"""A chat's turns, and the verdicts on them, as the page uses them."""

import json

import pytest

from tests.support.databases import SQLiteDatabase
from tests.support.scripted import ScriptedModel

COUNT, LATER = "SELECT count(*) FROM orders", "SELECT count(*) FROM orders WHERE id > 1"
ASKED = "How many orders are there?"


@pytest.fixture
def api(open_api, sqlite_shop):
    api = open_api(sqlite_shop)
    api.workspace.teach(ASKED, COUNT)
    return api


def history(api, session="s"):
    return api.get(f"/api/v1/sessions/{session}/history").raise_for_status().json()["history"]


def judge(api, answer, verdict="wrong", **more):
    return api.post("/api/v1/feedback", json={"verdict": verdict, "answer_id": answer["id"], **more})


def test_an_edit_is_a_new_stored_answer_that_follow_ups_build_on(api):
    question, by_status = (
        "Show orders by status as a bar chart",
        "SELECT status, count(*) AS n FROM orders {} GROUP BY 1",
    )
    api.workspace.teach("Show orders by status", by_status.format(""))
    first = api.ask(question, session_id="s")

    edit = {"sql": by_status.format("WHERE status <> 'delivered'"), "answer_id": first["id"]}
    edited = api.ask(question, session_id="s", edit=edit)

    assert (edited["origin"], len(edited["charts"]), "delivered" in edited["text"]) == ("edited", 1, False)
    assert [each["answer"]["sql"] for each in history(api)] == [first["sql"], edit["sql"]]
    assert api.ask("Show that as a pie chart", session_id="s")["sql"] == edit["sql"]
    assert api.ask(question)["sql"] == first["sql"]
    judge(api, edited, "right").raise_for_status()
    assert api.ask(question)["sql"] == edit["sql"]
    assert api.post("/api/v1/ask", json={"prompt": ASKED, "edit": {"sql": "DROP TABLE orders"}}).status_code == 400


def test_a_long_answer_is_kept_whole(open_api):
    api = open_api()
    api.workspace.teach("List the orders", "SELECT id FROM orders LIMIT 900")
    api.ask("List the orders", session_id="s")
    assert len(history(api)[0]["answer"]["results"][0]["rows"]) == 900


def test_a_retry_takes_the_last_turns_place(api):
    for retry in (False, False, True):
        api.ask(ASKED, session_id="s", retry=retry)
    api.ask("What tables are there?", session_id="s", retry=True)
    assert [each["prompt"] for each in history(api)] == [ASKED, ASKED, "What tables are there?"]


def test_a_chat_can_be_renamed_and_deleted_while_it_is_answered(open_api, sqlite_shop):
    class Interrupted(ScriptedModel):
        async def reply(self, prompt):
            api.workspace.conversations.rename("s", "Mine")
            api.workspace.conversations.delete("s")
            self.reply = super().reply
            return await super().reply(prompt)

    api = open_api(sqlite_shop, Interrupted(COUNT))
    assert api.ask(ASKED, session_id="s")["rows"] == [[5]]
    assert (api.get("/api/v1/sessions").json()["sessions"], api.workspace.wiring.store.turns(None)) == ([], [])


def test_chats_from_before_the_first_key_go_to_the_first_admin(api):
    answer = api.ask(ASKED, session_id="s")
    rae, root, other = api.person("rae"), api.person("root", "admin"), api.person("other", "admin")
    assert [len(each.get("/api/v1/sessions").json()["sessions"]) for each in (rae, root, other)] == [0, 1, 0]
    assert (len(history(root)), judge(root, answer, "right").status_code) == (1, 200)


@pytest.mark.parametrize("is_taught", [True, False])
def test_an_answer_that_is_corrected_with_sql_is_wrong_and_cannot_overwrite_the_fix(is_taught, open_api, sqlite_shop):
    api = open_api(sqlite_shop, ScriptedModel(COUNT))
    if is_taught:
        api.workspace.teach(ASKED, COUNT)
    answer = api.ask(ASKED, session_id="s")

    judge(api, answer, sql=LATER).raise_for_status()

    assert api.get("/api/v1/sessions/s/retired").json()["answer_ids"] == [answer["id"]]
    assert judge(api, answer, "right").status_code == 404
    assert api.ask(ASKED)["rows"] == [[4]]
    api.workspace.memory.undo(ASKED)
    assert history(api)[0]["retired"] is False


def test_right_ties_a_query_to_no_unrelated_rule(open_api, sqlite_shop):
    api = open_api(sqlite_shop, ScriptedModel(COUNT))
    api.workspace.memory.remember("fiscal year", "The fiscal year starts in February.")
    api.workspace.memory.remember("loyal customer", "A loyal customer has three orders.")
    judge(api, api.ask(ASKED), "right")
    for topic in ("fiscal year", "loyal customer"):
        api.workspace.memory.correct(topic, "It is otherwise.")
    assert api.ask(ASKED)["origin"] == "verified"


@pytest.mark.parametrize("twin", [("What is the number of orders?", COUNT), ("How many orders?", f"{COUNT} AS o")])
def test_a_wrong_answer_is_not_given_again_by_a_taught_twin(twin, api):
    api.workspace.teach(*twin)
    for _ in range(1 if twin[1] == COUNT else 2):
        judge(api, api.ask(ASKED))
    assert api.ask(ASKED)["status"] == "needs_model"


@pytest.mark.parametrize(("keep", "kept"), [("both", ["refunds", "cancelled"]), ("newer", ["cancelled"])])
def test_a_readers_second_correction_asks_what_becomes_of_the_first(keep, kept, api):
    rae, eli = api.person("rae"), api.person("eli", "editor")
    answer = rae.ask(ASKED)
    for word in ("refunds", "cancelled"):
        judge(rae, answer, correction=f"Volume leaves out {word}", topic="volume")
    first, second = eli.notes("/review")
    eli.post("/api/v1/memory/confirm", json={"topic": first["id"]}).raise_for_status()

    refused = eli.post("/api/v1/memory/confirm", json={"topic": second["id"]})

    assert "leaves out refunds" in refused.json()["error"]["message"]
    assert "refunds" in eli.get("/api/v1/memory/review").json()["rivals"][second["id"]][0]["text"]
    text = eli.post("/api/v1/memory/confirm", json={"topic": second["id"], "keep": keep}).json()["note"]["text"]
    assert [word for word in ("refunds", "cancelled") if word in text] == kept


def test_a_reader_takes_back_their_own_feedback_and_changes_nothing_learned(open_api, sqlite_shop):
    api = open_api(sqlite_shop, ScriptedModel("SELECT max(amount) FROM orders", "SELECT max(total_amount) FROM orders"))
    rae, bob = api.person("rae"), api.person("bob")
    own = judge(rae, rae.ask("What is the largest order?")).json()["change"]["note"]["id"]
    learned = [note for note in rae.notes() if note["authority"] == "learned"]

    for note in learned:
        for verb, more in [("forget", {}), ("undo", {}), ("confirm", {}), ("correct", {"text": "No."})]:
            assert rae.post(f"/api/v1/memory/{verb}", json={"topic": note["id"], **more}).status_code == 403

    assert (len(learned), [note for note in rae.notes() if note["authority"] == "learned"]) == (2, learned)
    assert [each.post("/api/v1/memory/forget", json={"topic": own}).status_code for each in (bob, rae)] == [403, 200]


def test_any_reply_but_a_yes_discards_a_proposal_and_says_so(api):
    api.ask("No, volume leaves out refunds", session_id="s")
    assert "discarded" in api.ask("Discard", session_id="s")["text"]
    api.ask("Yes", session_id="s")
    assert api.workspace.memory.list(kind="rule") == []


def test_a_simpler_explanation_is_of_the_diagram_before_it(api):
    for message in (ASKED, "Draw the ER diagram", "Explain that more simply", "Explain that more simply"):
        answer = api.ask(message, session_id="s")
    assert (answer["results"], "Each row of orders belongs to a row of customers." in answer["text"]) == ([], True)


def test_a_tenant_is_not_told_where_the_main_database_is(open_api, sqlite_shop, tmp_path):
    own = SQLiteDatabase(tmp_path / "acme.sqlite").execute("CREATE TABLE orders (id int)")
    ann = open_api(sqlite_shop, tenants={"acme": {"db": own.url}}).person("ann", "admin", "acme")
    ann.post("/api/v1/memory/teach", json={"question": ASKED, "sql": COUNT})
    seen = [json.dumps(ann.events(ASKED, session_id="s")), ann.tool("ask", question=ASKED)]
    paths = ("setup", "health", "schema", "memory", "sessions/s/history", "audit", "usage", "memory/graph")
    seen += [ann.get(f"/api/v1/{path}").raise_for_status().text for path in paths]
    assert [each for each in seen if "shop.sqlite" in each] == []


def test_a_blank_name_is_refused_in_words(api):
    error = api.patch("/api/v1/sessions/s", json={"title": "  "}).json()["error"]
    assert error["message"] == "title: It must not be blank."


def test_the_memory_is_searched_by_prefix_and_shows_what_was_forgotten_and_a_lineage(open_api):
    api = open_api()
    assert api.notes("?q=reven")[0]["topic"] == "revenue"
    lineage = api.get("/api/v1/memory/lineage?topic=revenue").json()
    assert {"metric", "query"} <= {each["kind"] for each in lineage["used_by"]}
    assert "orders.total_amount" in lineage["tables"]
    api.post("/api/v1/memory/forget", json={"topic": "revenue"})
    (gone,) = api.notes("/forgotten")
    api.post("/api/v1/memory/undo", json={"topic": gone["id"]})
    assert api.notes("/forgotten") == []


@pytest.mark.parametrize("name", ["all", "заказы", "注文"])
def test_any_table_can_be_drawn_and_explained(name, open_api, tmp_path):
    tables = f'CREATE TABLE "{name}" ("имя" text); CREATE TABLE other (a int); CREATE TABLE the (a int)'
    api = open_api(SQLiteDatabase(tmp_path / "odd.sqlite").execute(tables))
    (sql_name,) = [each["sql_name"] for each in api.get("/api/v1/schema").json()["tables"] if each["name"] == name]
    drawn = api.get("/api/v1/schema/diagram", params={"table": sql_name}).json()["mermaid"]
    assert ("text имя" in drawn, "other" in drawn) == (True, False)
    assert "имя" in api.ask(f"Explain the {sql_name} table")["text"]
