import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from recall.cli.main import main
from tests.support.cases import SHOP
from tests.support.databases import SQLiteDatabase
from tests.support.metrics import TOTAL, write_knowledge
from tests.support.scripted import ScriptedModel, fenced

TAKINGS, COUNT = "What are the takings?", "SELECT count(*) FROM orders"
DELIVERED = "Formula: sum(total_amount) Table: orders Filters: status = 'delivered' Time: created_at"
HOSTILE = "<script>alert(1)</script> <!channel> & *b*"


@pytest.fixture
def api(open_api, sqlite_shop):
    api = open_api(sqlite_shop)
    api.workspace.load(write_knowledge())
    return api


def pinned(api, *questions, title="Sales"):
    body = {"title": title, "answer_ids": [api.ask(each)["id"] for each in questions]}
    return f"/api/v1/dashboards/{api.post('/api/v1/dashboards', json=body).raise_for_status().json()['id']}"


def tiles(api, path):
    return api.get(path).raise_for_status().json()["tiles"]


def correct(api, text=DELIVERED, **more):
    api.post("/api/v1/memory/correct", json={"topic": "takings", "text": text, **more}).raise_for_status()


def test_tiles_are_fresh_call_no_model_and_fail_alone(open_api, shop):
    model = ScriptedModel(COUNT, "SELECT count(*) FROM order_items")
    api = open_api(shop, model)
    path, asked = pinned(api, "How many orders?", "How many lines?"), model.everything_shown
    shop.execute("DROP TABLE order_items; DELETE FROM orders WHERE id = 5")

    orders, lines = tiles(api, path)

    assert (orders["answer"]["rows"], orders["restated"], model.everything_shown) == ([[4]], None, asked)
    assert (lines["status"], lines["answer"], lines["error"]["code"]) == ("failed", None, "unknown_table")


def test_a_metric_tile_is_restated_with_who_changed_what_and_why(api, sqlite_shop):
    path, eli = pinned(api, TAKINGS), api.person("eli", "editor")
    correct(eli, reason="Finance counts on delivery.")
    sqlite_shop.execute("UPDATE orders SET total_amount = total_amount + 100 WHERE id = 1")

    (tile,) = tiles(eli, path)

    assert (tile["restated"]["before"][0]["rows"], tile["answer"]["rows"]) == ([[182.5]], [[175.25]])
    (change,) = tile["restated"]["changes"]
    assert (change["topic"], change["author"], change["reason"]) == ("takings", "eli", "Finance counts on delivery.")
    assert ("cancelled" in change["was"], "delivered" in change["text"]) == (True, True)
    eli.patch(f"{path}/tiles/{tile['id']}", json={"seen": True}).raise_for_status()
    assert tiles(eli, path)[0]["restated"] is None
    eli.post("/api/v1/memory/undo", json={"topic": "takings"})
    (back,) = tiles(eli, path)
    assert (back["restated"]["before"][0]["rows"], back["answer"]["rows"]) == ([[175.25]], [[182.5]])
    assert [each["reason"] for each in back["restated"]["changes"]] == ["A later change was undone."]


def test_an_undone_correction_leaves_no_restatement(api):
    path = pinned(api, TAKINGS)
    correct(api)
    api.post("/api/v1/memory/undo", json={"topic": "takings"})
    assert [(each["answer"]["rows"], each["restated"]) for each in tiles(api, path)] == [([[82.5]], None)]


def test_a_period_filters_metric_tiles_and_both_sides_of_a_restatement(api):
    api.workspace.teach("How many orders?", COUNT)
    path = pinned(api, TAKINGS, "How many orders?")
    february = f"{path}?start=2026-02-01&end=2026-02-28"
    before = api.workspace.metrics.query("takings", start="2026-02-01", end="2026-02-28").rows[0][0]
    correct(api)
    after = api.workspace.metrics.query("takings", start="2026-02-01", end="2026-02-28").rows[0][0]

    metric, taught = tiles(api, february)

    assert len({before, after, 82.5, 75.25}) == 4
    assert (metric["restated"]["before"][0]["rows"], metric["answer"]["rows"]) == ([[before]], [[after]])
    assert (metric["is_filtered"], taught["is_filtered"], taught["answer"]["rows"]) == (True, False, [[5]])
    for period in ("start=2026-13-01", "start=2026-02-01&end=2026-01-01"):
        assert api.get(f"{path}?{period}").json()["error"]["code"] == "bad_dashboard"


def test_a_tile_in_review_shows_no_number_until_its_query_is_settled(api):
    api.workspace.teach("How much did the till ring up?", TOTAL)
    path = pinned(api, "How much did the till ring up?")
    correct(api)

    (tile,) = tiles(api, path)

    assert (tile["status"], "review" in tile["answer"]["text"], "82.5" in json.dumps(tile)) == (
        "in_review",
        True,
        False,
    )
    api.workspace.memory.confirm("How much did the till ring up?", rewritten=True)
    (tile,) = tiles(api, path)
    assert (tile["restated"]["before"][0]["rows"], tile["answer"]["rows"]) == ([[82.5]], [[75.25]])
    assert [each["topic"] for each in tile["restated"]["changes"]] == ["takings", "How much did the till ring up?"]


@pytest.mark.parametrize("change", ["rule", "wrong", "prose", "forgotten"])
def test_no_kind_of_doubt_leaves_a_stale_number(change, api):
    api.workspace.wiring.model = ScriptedModel(fenced(f"-- show: rows\n-- notes: 1\n{COUNT}"))
    question = "How many orders?" if change in ("rule", "wrong") else TAKINGS
    path = pinned(api, question)
    if change == "rule":
        api.workspace.memory.remember("live", "Only live ones.", check={"table": "orders", "require": "id > 1"})
    elif change == "wrong":
        api.post("/api/v1/feedback", json={"verdict": "wrong", "answer_id": api.ask(question)["id"]})
    elif change == "prose":
        correct(api, "Takings are whatever finance says.")
    else:
        api.workspace.memory.forget("takings")

    assert [(each["status"], each["answer"]["rows"]) for each in tiles(api, path)] == [("in_review", [])]
    api.workspace.teach(question, f"{COUNT} WHERE id > 1")
    assert tiles(api, path)[0]["answer"]["rows"] == [[4]]


def test_tiles_are_arranged_renamed_and_removed(api):
    path = pinned(api, TAKINGS, "Takings by status as a bar chart")
    api.post(f"{path}/tiles", json={"answer_ids": [api.ask("Takings by month")["id"]]})
    first, second, third = tiles(api, path)

    api.patch(f"{path}/tiles/{third['id']}", json={"place": 0, "title": "Monthly", "is_wide": True})
    api.delete(f"{path}/tiles/{first['id']}")
    api.patch(path, json={"title": "Board"})

    left = tiles(api, path)
    assert [(each["title"], each["is_wide"]) for each in left] == [("Monthly", True), (second["title"], False)]
    assert len(left[1]["answer"]["charts"]) == 1
    assert [each["title"] for each in api.get("/api/v1/dashboards").json()["dashboards"]] == ["Board"]
    assert api.delete(f"{path}/tiles/{first['id']}").status_code == 404
    assert (api.delete(path).status_code, api.get(path).status_code) == (204, 404)
    assert api.post("/api/v1/dashboards", json={"title": "x", "answer_ids": ["none"]}).status_code == 404


def test_a_link_opens_under_the_viewers_own_role_and_tenant(open_api, sqlite_shop, tmp_path):
    small = SQLiteDatabase(tmp_path / "acme.sqlite").execute(f"{SHOP}; DELETE FROM orders WHERE id > 2")
    api = open_api(sqlite_shop, tenants={"acme": {"db": small.url}, "globex": {"db": sqlite_shop.url}})
    api.workspace.memory.remember("orders", "Count every order.")
    api.workspace.teach("How many orders?", COUNT)
    root, rae = api.person("root", "admin"), api.person("rae")
    ann, gil = api.person("ann", "editor", "acme"), api.person("gil", "admin", "globex")
    path = pinned(root, "How many orders?")

    assert [tiles(each, path)[0]["answer"]["rows"] for each in (rae, ann)] == [[[5]], [[2]]]
    assert [each.patch(path, json={"title": "Mine"}).status_code for each in (rae, ann)] == [403, 403]
    assert ann.get("/api/v1/dashboards").json()["dashboards"] == []
    ann.post("/api/v1/memory/teach", json={"question": "How many lines?", "sql": "SELECT count(*) FROM order_items"})
    assert gil.get(pinned(ann, "How many lines?")).status_code == 404
    assert rae.delete(pinned(rae, "How many orders?")).status_code == 204
    api.workspace.memory.correct("orders", "Count only paid orders.")
    assert [tiles(each, path)[0]["status"] for each in (rae, ann)] == ["in_review", "in_review"]


def test_a_purge_takes_its_tiles(api):
    api.workspace.teach("How is Project Xylophone?", COUNT)
    path = pinned(api, "How is Project Xylophone?", TAKINGS)
    api.workspace.memory.purge("How is Project Xylophone?")
    assert [each["title"] for each in tiles(api, path)] == [TAKINGS]


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/s3cret"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def digest(sqlite_shop):
    return lambda *words: main(["digest", "--db", sqlite_shop.url, *words])


def test_a_digest_is_one_file_in_which_text_stays_text(api, digest, webhook, monkeypatch):
    api.workspace.teach("What is said?", f"SELECT '{HOSTILE}' AS said")
    pinned(api, "What is said?", "Takings by status as a bar chart", TAKINGS, title=HOSTILE)
    correct(api, reason=HOSTILE)
    monkeypatch.setenv("HOOK", webhook.url)

    assert digest(HOSTILE, "--out", "d.html", "--webhook", "HOOK", "--format", "slack") == 0

    page, (message,) = Path("d.html").read_text(), webhook.posts
    assert ("<script" in page, "data:image/svg" in page, "Before: 82.5. Now: 75.25." in page) == (False, True, True)
    assert {block["text"]["type"] for block in message["blocks"]} == {"plain_text"}
    assert "<!channel>" not in message["text"]


def test_a_threshold_fires_once_for_each_crossing(api, digest, webhook, sqlite_shop, capsys):
    pinned(api, TAKINGS, "Takings by status")

    def posts_after(amount):
        sqlite_shop.execute(f"UPDATE orders SET total_amount = {amount} WHERE id = 1")
        digest("sales", "--webhook", webhook.url, "--when", f"{TAKINGS} > 1000")
        return len(webhook.posts)

    assert [posts_after(amount) for amount in (1, 2000, 3000, 1)] == [0, 1, 1, 1]
    webhook.status = 500
    assert posts_after(2000) == 2
    webhook.status = 200
    assert posts_after(2000) == 3
    assert "above 1,000" in webhook.posts[-1]["causes"][0]
    assert "s3cret" not in "".join(capsys.readouterr())


def test_a_restatement_is_told_once(api, digest, webhook):
    pinned(api, TAKINGS)

    def posts():
        assert digest("Sales", "--webhook", webhook.url, "--when-restated") == 0
        return len(webhook.posts)

    assert posts() == 0
    correct(api)
    assert [posts(), posts()] == [1, 1]
    correct(api, DELIVERED.replace("'delivered'", "'shipped'"))
    assert posts() == 2


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["Sails"], "There are: Sales"),
        (["Sales", "--when", "Profit>1"], TAKINGS),
        (["Sales", "--when", "lots"], "Revenue>1000"),
        (["Sales", "--webhook", "file:///x"], "not a URL"),
    ],
)
def test_a_bad_digest_says_what_to_do(words, said, api, digest, capsys):
    pinned(api, TAKINGS)
    assert digest(*words) == 1
    assert said in capsys.readouterr().err


def test_an_edited_query_is_never_swapped_for_its_questions_metric(api):
    edit = {"answer_id": api.ask(TAKINGS)["id"], "sql": f"{TOTAL} AND total_amount > 10"}
    edited = api.post("/api/v1/ask", json={"prompt": TAKINGS, "edit": edit}).raise_for_status().json()
    made = api.post("/api/v1/dashboards", json={"title": "Large", "answer_ids": [edited["id"]]}).json()
    correct(api)
    assert [each["status"] for each in tiles(api, f"/api/v1/dashboards/{made['id']}")] == ["in_review"]


def test_a_period_is_the_same_however_it_is_written_and_the_tile_names_it(api):
    path = pinned(api, TAKINGS)
    plain, compact = (tiles(api, f"{path}?start={day}")[0]["answer"] for day in ("2026-02-01", "20260201"))
    assert plain["rows"] == compact["rows"] != [[82.5]]
    assert "from 2026-02-01" in compact["warnings"][-1]["message"]


def test_a_key_with_the_local_owners_name_does_not_own_their_dashboards(api):
    path = pinned(api, TAKINGS)
    assert api.person(api.workspace.wiring.caller.name).delete(path).status_code == 403


def test_a_threshold_watches_every_row_of_a_table_that_is_no_trend(api, digest, capsys):
    pinned(api, "Takings by status")
    for name in ("monday", "tuesday"):
        digest("Sales", "--when", ">70", "--out", f"{name}.html")
    assert ("has 75.25" in capsys.readouterr().out, Path("tuesday.html").exists()) == (True, False)


def test_a_readers_verdict_stays_on_the_list_until_an_editor_acts(api):
    eli, rae = api.person("eli", "editor"), api.person("rae")
    verdict = {"verdict": "wrong", "answer_id": rae.ask(TAKINGS)["id"]}
    for _ in range(2):
        rae.post("/api/v1/feedback", json=verdict).raise_for_status()
    rae.ask(TAKINGS)
    usage = eli.get("/api/v1/usage").json()
    assert (usage["total"]["marked_wrong"], [each["need"] for each in usage["teach_next"]]) == (1, ["marked_wrong"])
    correct(eli)
    assert eli.get("/api/v1/usage").json()["teach_next"] == []
