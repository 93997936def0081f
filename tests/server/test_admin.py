from pathlib import Path

import pytest

from tests.support.databases import free_port
from tests.support.scripted import ScriptedModel

BATCH, COUNT = "a1b2c3d4", "SELECT count(*) FROM orders"
SALES = "region,sold_on,amount,email\n" + "".join(
    f"{region},2026-0{month}-15,10,{region}{month}@example.com\n"
    for region in ("north", "south")
    for month in range(1, 7)
)


def upload(api, name="sales.csv", content=SALES):
    return api.put(f"/api/v1/uploads/{BATCH}/{name}", content=content)


def connect(api, name="sales", **body):
    return api.post("/api/v1/connections", json={"name": name, **(body or {"upload": BATCH})})


def test_files_are_uploaded_looked_at_connected_and_asked_with_no_model(open_api):
    api = open_api(None)
    upload(api).raise_for_status()
    upload(api, "broken.xlsx", "no workbook").raise_for_status()

    read = api.post("/api/v1/connections/test", json={"upload": BATCH}).json()

    assert [each["name"] for each in read["tables"][0]["columns"] if each["is_masked"]] == ["email"]
    assert "broken.xlsx" in " ".join(read["notices"])
    assert api.get("/api/v1/setup").json()["database"] is None
    connect(api).raise_for_status()
    answers = [api.ask(each) for each in api.get("/api/v1/setup").json()["suggestions"]]
    assert [(each["status"], len(each["charts"])) for each in answers[:3]] == [
        ("answered", 1),
        ("answered", 1),
        ("answered", 0),
    ]
    assert (sorted(answers[0]["rows"]), answers[2]["rows"]) == ([["north", 6], ["south", 6]], [[12]])
    connect(api, "more", url="demo").raise_for_status()
    assert open_api(None).query("SELECT sum(amount) FROM sales").json()["rows"] == [[120]]


def test_a_database_joins_the_one_that_is_set_and_can_be_removed(api, shop):
    api.ask("How many orders are there?", session_id="before")
    settings = {"mask_columns": ["status"]}

    connect(api, "small", url=shop.url, settings=settings).raise_for_status()

    assert api.get("/api/v1/setup").json()["databases"] == ["demo", "small"]
    reply = api.post("/api/v1/query", json={"sql": "SELECT status FROM orders LIMIT 1", "database": "small"})
    assert reply.json()["rows"] == [["***"]]
    assert api.ask("How many orders are there?")["rows"] == [[1500]]
    assert len(api.get("/api/v1/sessions/before/history").json()["history"]) == 1
    assert Path(".recall/uploads/.connections.json").stat().st_mode & 0o077 == 0
    assert "already" in connect(api, "Small", url=shop.url).json()["error"]["message"]
    assert [api.delete(f"/api/v1/connections/{name}").status_code for name in ("demo", "small")] == [400, 204]
    assert api.get("/api/v1/setup").json()["databases"] == []


def test_what_cannot_be_connected_changes_nothing(api):
    reply = connect(api, url=f"postgresql://ann:s3cret@127.0.0.1:{free_port()}/x")
    assert (reply.json()["error"]["code"], "s3cret" in reply.text) == ("connection_failed", False)
    upload(api)
    assert connect(api, "../up").json()["error"]["code"] == "bad_settings"
    assert connect(api, upload="nothinghere").json()["error"]["code"] == "bad_file"
    assert [each["name"] for each in api.get("/api/v1/connections").json()["connections"]] == [""]


@pytest.mark.parametrize("name", ["run.exe", ".env.csv", "..%5Cx.csv", "a" * 250 + ".csv"])
def test_a_files_name_is_checked(name, api):
    assert upload(api, name).json()["error"]["code"] == "bad_file"


def test_an_upload_has_a_limit_of_its_own(api, monkeypatch):
    assert upload(api, content="n\n" + "1\n" * 600_000).json() == {"bytes": 1_200_002}
    monkeypatch.setattr("recall.app.uploads.MOST_FILE_BYTES", 5)
    assert "larger than" in upload(api, "more.csv", iter([b"n\n1\n", b"2\n3\n"])).json()["error"]["message"]
    assert [each.name for each in Path(".recall/uploads").rglob("*.csv")] == ["sales.csv"]


def test_only_an_admin_with_no_tenant_connects_and_not_by_a_path(api, sqlite_shop):
    root = api.person("root", "admin")
    for person in (api.person("eli", "editor"), api.person("ann", "admin", "acme")):
        assert {upload(person).status_code, connect(person).status_code} == {403}
    for url in (sqlite_shop.url, f"sqlite:///{sqlite_shop.url}", "dbt://shop"):
        assert connect(root, url=url).status_code == 403


def test_keys_are_made_and_revoked_within_an_admins_reach(api):
    assert api.post("/api/v1/keys", json={"name": "rae"}).json()["error"]["code"] == "bad_key"
    api.headers["X-API-Key"] = api.post("/api/v1/keys", json={"name": "root", "role": "admin"}).json()["key"]
    ann, eli = api.person("ann", "admin", "acme"), api.person("eli", "editor")

    ann.post("/api/v1/keys", json={"name": "bob"}).raise_for_status()

    assert [(each["name"], each["tenant"]) for each in ann.get("/api/v1/keys").json()["keys"]] == [
        ("ann", "acme"),
        ("bob", "acme"),
    ]
    assert ann.post("/api/v1/keys", json={"name": "spy", "tenant": "globex"}).status_code == 403
    assert [each.delete("/api/v1/keys/root").status_code for each in (ann, api, eli)] == [400, 400, 403]
    assert [api.delete(f"/api/v1/keys/eli?erase={erase}").status_code for erase in ("false", "true")] == [204, 204]
    assert eli.get("/api/v1/setup").status_code == 401


def test_refused_requests_are_audited_but_cannot_fill_the_log(api):
    root, rae = api.person("root", "admin"), api.person("rae")
    rae.post("/api/v1/memory/forget", json={"topic": "revenue"})
    rae.tool("save_validated_query", question="x", sql=COUNT)
    for _ in range(70):
        api.get("/api/v1/sessions", headers={"X-API-Key": "rk_wrong"})

    refused = [each for each in root.get("/api/v1/audit?limit=1000").json()["entries"] if each["action"] == "refused"]

    assert [(each["who"], each["detail"]["what"]) for each in refused[-3:]] == [
        ("", "GET /api/v1/sessions"),
        ("rae", "tool save_validated_query"),
        ("rae", "POST /api/v1/memory/forget"),
    ]
    assert (len(refused) < 65, "rk_wrong" in str(refused)) == (True, False)


def test_usage_counts_by_day_and_person_and_says_what_to_teach(open_api, sqlite_shop):
    api = open_api(sqlite_shop, ScriptedModel(COUNT, "SELECT max(id) FROM orders", "UNANSWERABLE: no such data"))
    api.workspace.teach("How many lines?", "SELECT count(*) FROM order_items")
    root, eli, rae = api.person("root", "admin"), api.person("eli", "editor"), api.person("rae")
    for question in ("How many orders?", "How many orders?", "How many lines?"):
        rae.ask(question)
    eli.post("/api/v1/feedback", json={"verdict": "wrong", "answer_id": eli.ask("Which order is last?")["id"]})
    eli.ask("What is the weather?")

    usage = root.get("/api/v1/usage").json()

    (day,) = usage["days"]
    assert [day[each] for each in ("questions", "answered", "without_model", "marked_wrong")] == [5, 4, 2, 1]
    assert day["origins"] == {"model": 2, "cache": 1, "verified": 1}
    assert day["prompt_tokens"] == sum(each["prompt_tokens"] for each in usage["people"]) > 0
    assert [(each["person"], each["questions"]) for each in usage["people"]] == [("rae", 3), ("eli", 2)]
    assert [(each["need"], each["question"], each["sql"]) for each in usage["teach_next"]] == [
        ("marked_wrong", "Which order is last?", "SELECT max(id) FROM orders"),
        ("failed", "What is the weather?", ""),
        ("frequent", "How many orders?", COUNT),
    ]
    api.workspace.teach("How many orders?", COUNT)
    seen = eli.get("/api/v1/usage").json()
    assert (len(seen["teach_next"]), seen["people"], rae.get("/api/v1/usage").status_code) == (2, [], 403)
    assert api.person("ann", "admin", "acme").get("/api/v1/usage").json()["total"]["questions"] == 0


def test_newer_files_under_an_old_name_keep_its_masks(open_api):
    api = open_api(None)
    for settings in ({"mask_columns": ["sales.amount"]}, {}):
        api.delete("/api/v1/connections/sales")
        upload(api).raise_for_status()
        connect(api, upload=BATCH, settings=settings).raise_for_status()
        assert api.query("SELECT amount FROM sales LIMIT 1").json()["rows"] == [["***"]]
