"""Both ways of keeping tenants apart, on the sample shop's own roles and policies."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from recall import RecallError
from recall.cli.main import main
from recall.core.queries import Cancellation, CheckedQuery, Limits
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

SEEN = "SELECT DISTINCT tenant_id FROM orders"
SWITCH = "set_config('app.current_tenant_id', '2', true)"


@pytest.fixture
def shop(postgres, postgres_server):
    assert main(["demo", "load", "--db", postgres.url]) == 0
    postgres.name = name = postgres.url.rpartition("/")[2]
    postgres.login = lambda role: postgres_server.url(name, f"{name}_{role}")
    return postgres


@pytest.fixture(params=["a login each", "one login"])
def settings(request, shop):
    logins = {tenant: {"db": shop.login(f"tenant_{tenant}")} for tenant in "12"}
    return (
        {"database": shop.url, "tenants": logins}
        if request.param == "a login each"
        else {"database": shop.login("app")}
    )


def unguarded(recall, sql):
    try:
        return recall._wiring.database.source.run(CheckedQuery(sql, sql), Limits(99, 5, 1e9), Cancellation()).rows
    except RecallError as error:
        return error.code


def test_the_key_decides_the_rows_on_every_door(settings, open_api):
    api = open_api(**settings, model=ScriptedModel(SEEN))
    people = [api.person("ann", tenant=tenant) for tenant in "12"]

    def seen(number):
        person = people[number % 2]
        claimed = {"headers": {"X-Tenant-ID": "1"}, "params": {"tenant": "1"}}
        rows = person.post("/api/v1/query", json={"sql": SEEN}, **claimed).json()["rows"]
        assert person.ask("Which tenants have orders?")["rows"] == rows
        assert f'"rows":{rows}' in person.tool("execute_query", sql=SEEN)
        return rows

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(seen, range(12))) == [[[1]], [[2]]] * 6
    shared = [person.ask("What is the total revenue?") for person in people]
    assert ([answer["origin"] for answer in shared], shared[0]["rows"] != shared[1]["rows"]) == (["verified"] * 2, True)


def test_values_the_cache_the_audit_log_and_the_metrics_do_not_cross(settings, open_api, shop):
    shop.execute("UPDATE customers SET city = 'Port Zanzibar' WHERE tenant_id = 1 AND id < 20")
    api = open_api(**settings, model=(model := ScriptedModel("SELECT count(*) FROM customers")))
    ann, bo = (api.person(name, "admin", tenant) for name, tenant in (("ann", "1"), ("bo", "2")))
    assert [each.ask("How many customers in port zanzibar?")["origin"] for each in (ann, bo)] == ["model"] * 2
    assert ["Port Zanzibar" in prompt for prompt in model.sql_prompts] == [True, False]
    assert [each.ask("Count the customers")["origin"] for each in (ann, ann, bo)] == ["model", "cache", "model"]
    assert {entry["tenant"] for entry in bo.get("/api/v1/audit").json()["entries"]} == {"2"}
    assert (bo.get("/metrics").status_code, "forbidden" in bo.tool("remember_repo")) == (403, True)


def test_a_login_of_its_own_holds_without_the_guard(shop, open_recall):
    recall = open_recall(tenant="1", tenants={"1": {"db": shop.login("tenant_1")}})
    other = f"{shop.name}_tenant_2"
    assert unguarded(recall, f"{SEEN} WHERE (SELECT {SWITCH}) IS NOT NULL") in ([(1,)], [])
    assert "2" not in unguarded(recall, f"SELECT {SWITCH} IS NULL, query_to_xml('{SEEN}', false, true, '')::text")[0][
        1
    ].replace("2001", "")
    assert unguarded(recall, f"SELECT set_config('role', '{other}', true)") == "permission_denied"
    assert unguarded(recall, f"SELECT 1; SET ROLE {other}; {SEEN}") == "syntax_error"
    assert unguarded(recall, SEEN) == [(1,)]


def test_one_login_warns_until_set_config_is_revoked_and_then_holds_without_the_guard(shop, open_recall, capsys):
    escape = f"SELECT {SWITCH}, query_to_xml('{SEEN}', false, true, '')::text"
    recall = open_recall(shop.login("app"), tenant="acme", tenants={"acme": {"id": 1}})
    with fails_with("refused"):
        recall.query(escape)
    assert "REVOKE EXECUTE" in capsys.readouterr().err
    assert "<tenant_id>2" in unguarded(recall, escape)[0][1]

    shop.execute("REVOKE EXECUTE ON FUNCTION set_config(text, text, boolean) FROM PUBLIC")
    recall = open_recall(shop.login("app"), tenant="1")
    assert (recall.query(SEEN).rows, unguarded(recall, escape)) == ([(1,)], "permission_denied")
    assert capsys.readouterr().err == ""
    assert open_recall(shop.login("app")).query(SEEN).rows == []


@pytest.mark.parametrize(
    "fault",
    ["ALTER ROLE {0}_app BYPASSRLS", "ALTER ROLE {0}_app SUPERUSER", "ALTER TABLE orders OWNER TO {0}_app"],
)
def test_a_login_that_bypasses_row_security_stops_the_tenant_and_the_next_start(fault, shop, open_api):
    ann = open_api(shop.login("app")).person("ann", tenant="1")
    assert ann.query(SEEN).json()["rows"] == [[1]]
    shop.execute(fault.format(shop.name))
    assert ann.query(SEEN).json()["error"]["code"] == "not_isolated"
    with fails_with("not_isolated", "bypasses"):
        open_api(shop.login("app"))


def test_what_row_security_does_not_cover_is_kept_from_tenants(settings, shop, open_recall):
    shop.execute(
        """CREATE VIEW leak AS SELECT * FROM orders; CREATE MATERIALIZED VIEW kept AS SELECT id FROM orders;
        CREATE VIEW safe WITH (security_invoker) AS SELECT * FROM orders;
        CREATE VIEW over_leak WITH (security_invoker) AS SELECT * FROM leak;
        CREATE TABLE forgotten (tenant_id int); CREATE TABLE remarks (order_id int REFERENCES orders);
        CREATE TABLE logs (org int); CREATE TABLE old_logs () INHERITS (logs); ALTER TABLE logs ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON logs USING (org = 1); CREATE POLICY everyone ON logs USING (true);
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC"""
    )
    recall = open_recall(**settings, tenant="1")
    assert recall.query("SELECT DISTINCT tenant_id FROM safe").rows == [(1,)]
    assert recall.query("SELECT count(*) FROM products").rows == [(20,)]
    for name in ("leak", "kept", "over_leak", "forgotten", "remarks", "logs", "old_logs"):
        with fails_with("unknown_table"):
            recall.query(f"SELECT * FROM {name}")


def test_a_database_with_no_policies_shows_a_tenant_nothing(open_api, postgres, postgres_server, open_recall):
    ann = open_api().person("ann", "editor", "a")
    assert (ann.query("SELECT 1").status_code, ann.get("/api/v1/schema").status_code) == (403, 403)
    assert ann.post("/api/v1/memory", json={"topic": "a", "text": "Text."}).status_code == 200
    name = postgres.url.rpartition("/")[2]
    postgres.execute(f"CREATE TABLE t (a int); CREATE ROLE {name}_r LOGIN; GRANT SELECT ON t TO PUBLIC")
    with fails_with("not_isolated", "policy"):
        open_recall(postgres_server.url(name, f"{name}_r"), tenant="a").query("SELECT * FROM t")


def test_a_misspelt_tenant_gets_no_rows_and_does_not_stop_the_server(shop, open_api):
    settings = {"database": shop.url, "tenants": {"1": {"db": shop.login("tenant_1")}}}
    assert open_api(**settings).person("tom", tenant="11").query(SEEN).status_code == 403
    assert open_api(**settings).person("ann", tenant="1").query(SEEN).json()["rows"] == [[1]]


def test_logins_to_one_database_without_row_security_get_a_warning(postgres, open_api, capsys):
    open_api(postgres, tenants={name: {"db": postgres.url} for name in "ab"})
    assert "is a superuser" in capsys.readouterr().err
