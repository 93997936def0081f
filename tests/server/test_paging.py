import pytest

LISTS = {
    "/memory": "notes",
    "/memory/history?topic=rain": "notes",
    "/memory/forgotten": "notes",
    "/sessions": "sessions",
    "/sessions/s0/history": "history",
    "/dashboards": "dashboards",
    "/metrics": "metrics",
    "/keys": "keys",
    "/schema": "tables",
}


def test_a_page_is_a_slice_of_the_whole_list(api):
    admin = api.person("ada", "admin")
    admin.post("/api/v1/memory", json={"topic": "rain", "text": "None."})
    for number in range(4):
        api.person(f"p{number}")
        for session in ("s0", f"s{number}"):
            answer = admin.ask("How many orders are delivered?", session_id=session)
        admin.post("/api/v1/dashboards", json={"title": f"d{number}", "answer_ids": [answer["id"]]})
        admin.post("/api/v1/memory/correct", json={"topic": "rain", "text": f"{number} mm."})
        admin.post("/api/v1/memory", json={"topic": f"snow {number}", "text": "None."})
        admin.post("/api/v1/memory/forget", json={"topic": f"snow {number}"})
    found = [admin.get(f"/api/v1/memory?q=orders{page}") for page in ("", "&limit=2&offset=1")]
    assert (found[0].json()["notes"][1:3], found[1].headers.get("X-Total-Count")) == (found[1].json()["notes"], None)
    entries = [admin.get(f"/api/v1/audit{page}").json()["entries"] for page in ("", "?limit=2&offset=1")]
    assert entries[0][1:3] == entries[1]
    for path, name in LISTS.items():
        whole = admin.get(f"/api/v1{path}")
        items, joiner = whole.json()[name], "&" if "?" in path else "?"
        page = admin.get(f"/api/v1{path}{joiner}limit=2&offset=1").json()[name]
        assert (len(items) > 3, page, whole.headers["X-Total-Count"]) == (True, items[1:3], str(len(items))), path


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "offset=-1", "limit=many"])
def test_a_page_that_cannot_be_is_refused(api, query):
    reply = api.get(f"/api/v1/memory?{query}")
    assert (reply.status_code, query.split("=")[0] in reply.json()["error"]["message"]) == (422, True)
