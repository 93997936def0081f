import json


def test_metrics_are_offered_over_http_and_mcp(api):
    reader = api.person("rae")
    asked = {"names": ["revenue"], "group_by": ["metric_time__year"], "start": "2026-01-01"}

    listed = {metric["name"]: metric for metric in reader.get("/api/v1/metrics").json()["metrics"]}
    result = reader.post("/api/v1/metrics/query", json=asked).json()

    assert "customer__country" in listed["revenue per buyer"]["dimensions"]
    assert (result["columns"], result["rows"][0][0]) == (["metric_time__year", "revenue"], "2026-01-01")
    assert json.loads(reader.tool("query_metrics", **asked))["rows"] == result["rows"]
    assert len(json.loads(reader.tool("list_metrics"))["metrics"]) == len(listed)
    assert reader.post("/api/v1/metrics/query", json={"names": ["nothing"]}).status_code == 404


def test_undoing_a_correction_that_came_as_feedback_leaves_the_answer_valid(api):
    answer = api.ask("What is the total revenue?", session_id="s")
    said = {"answer_id": answer["id"], "verdict": "wrong", "correction": "Revenue counts only delivered orders"}

    def is_retired():
        return api.get("/api/v1/sessions/s/history").json()["history"][0]["retired"]

    api.post("/api/v1/feedback", json=said).raise_for_status()
    assert is_retired()
    api.post("/api/v1/memory/undo", json={"topic": "revenue"}).raise_for_status()

    assert (is_retired(), api.ask("What is the total revenue?")["origin"], api.notes("/review")) == (
        False,
        "verified",
        [],
    )
