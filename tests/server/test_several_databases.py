import json

import pytest

from tests.support.projects import write_files


@pytest.fixture
def api(open_api):
    write_files({"targets.csv": "status,goal\ndelivered,100\n"})
    return open_api({"shop": "demo", "plan": "targets.csv"})


def test_a_route_takes_a_databases_name(api):
    taught = {"question": "What is the goal?", "sql": "SELECT goal FROM targets"}
    api.workspace.teach(**taught)

    assert api.query(taught["sql"]).json()["database"] == "plan"
    assert api.ask(taught["question"])["rows"] == [[100]]
    assert api.ask(taught["question"], database="shop")["status"] == "needs_model"
    assert [each["name"] for each in api.get("/api/v1/schema?database=plan").json()["tables"]] == ["targets"]
    assert api.get("/api/v1/schema?database=hr").json()["error"]["code"] == "unknown_database"


def test_a_tool_takes_a_databases_name(api):
    assert json.loads(api.tool("execute_query", sql="SELECT goal FROM targets", database="plan"))["rows"] == [[100]]
    assert "unknown_table" in api.tool("execute_query", sql="SELECT goal FROM targets", database="shop")


def test_a_tenant_reads_no_database_that_is_not_held_to_its_rows(api):
    api.headers["Authorization"] = api.person("root", "admin").headers["Authorization"]
    tenant = api.person("ann", tenant="acme")
    for database in (None, "plan"):
        reply = tenant.post("/api/v1/query", json={"sql": "SELECT goal FROM targets", "database": database})
        assert reply.json()["error"]["code"] == "not_isolated"
