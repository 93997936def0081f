"""Snowflake's own dangers and limits, through its real driver and on an emulator."""

import os

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.cases import SHOP
from tests.support.errors import fails_with
from tests.support.loopback import Response

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def warehouse(snowflake_server):
    return snowflake_server.create().execute(SHOP)


@pytest.fixture
def shop(snowflake_server):
    return snowflake_server.create().execute(SHOP)


def login_of(database):
    return [each.body["data"] for each in database.requests if "login-request" in each.path][-1]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1 ->> DELETE FROM orders",
        "SELECT 1 ->> SELECT email FROM customers",
        "SELECT * FROM IDENTIFIER('customers')",
        "SELECT IDENTIFIER('email') FROM customers",
        "SELECT * FROM TABLE('customers')",
        "SELECT * FROM TABLE($$customers$$)",
        "SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))",
        "SELECT * FROM TABLE(TO_QUERY('SELECT email FROM customers'))",
        "SELECT * FROM TABLE(lower('CUSTOMERS'))",
        "SELECT * FROM {database}..customers",
        "SELECT $4 FROM customers",
        "SELECT * FROM @stage",
        "SELECT * FROM '@stage/file.csv'",
        "SELECT ids.nextval",
        "SELECT SYSTEM$WAIT(10)",
        "SELECT SNOWFLAKE.CORTEX.COMPLETE('m', 'hello')",
        "SELECT GET_DDL('table', 'orders')",
        "SELECT * FROM snowflake.account_usage.query_history",
        "SELECT * FROM information_schema.tables",
        "SELECT * FROM customers AT(OFFSET => -60)",
        "SELECT * FROM customers BEFORE(STATEMENT => 'x')",
        "WITH p AS PROCEDURE () RETURNS int LANGUAGE SQL AS $$1$$ CALL p()",
        "WITH RECURSIVE customers AS (SELECT * FROM customers) SELECT * FROM customers",
        "SELECT id FROM orders FOR UPDATE",
        "SELECT id FROM customers WHERE \"EMAIL\" LIKE 'h%'",
        "SELECT v:password FROM (SELECT PARSE_JSON('1') AS v)",
        "SELECT v['password'] FROM (SELECT PARSE_JSON('1') AS v)",
        "SELECT GET(v, 'password') FROM (SELECT PARSE_JSON('1') AS v)",
    ],
)
def test_what_does_more_than_read_tables_is_refused(sql, warehouse, open_recall):
    with pytest.raises(Exception, match=r"The query was refused|There is no table @"):
        open_recall(warehouse).query(sql.format(database=warehouse.name))


@pytest.mark.parametrize("table", ["other.public.orders", "hr.orders", '"orders"'])
def test_only_listed_tables_are_read(table, warehouse, open_recall):
    with fails_with("unknown_table"):
        open_recall(warehouse).query(f"SELECT * FROM {table}")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * EXCLUDE (id) FROM customers",
        'SELECT reverse("EMAIL") FROM "CUSTOMERS" // it\'s a comment',
        "SELECT reverse(Email) FROM {database}.Public.Customers",
        "SELECT 'it\\'s', reverse(email) FROM customers -- '",
        "SELECT $$ ' $$, reverse(email) FROM customers -- '",
        "WITH \"customers\" AS (SELECT 'a' AS email) SELECT reverse(email) FROM customers",
        "WITH customers AS (SELECT reverse(email) AS e FROM customers) SELECT * FROM customers",
    ],
)
def test_a_masked_value_never_comes_out(sql, warehouse, open_recall):
    shown = str(open_recall(warehouse).query(sql.format(database=warehouse.name)).rows)
    assert ("***" in shown, "hidden" in shown, "neddih" in shown) == (True, False, False)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT count_if(status = 'delivered'), iff(max(id) > 1, 'a', 'b') FROM orders", [(3, "a")]),
        ("SELECT id FROM orders QUALIFY row_number() OVER (ORDER BY total_amount DESC) = 1", [(3,)]),
        ("SELECT count(*) FROM TABLE(FLATTEN(input => PARSE_JSON('[1, 2]')))", [(2,)]),
        ('SELECT v:a.b::int FROM (SELECT PARSE_JSON(\'{"a": {"b": 7}}\') AS v)', [(7,)]),
    ],
)
def test_its_own_sql_runs(sql, rows, warehouse, open_recall):
    assert open_recall(warehouse).query(sql).rows == rows


def test_queries_are_tagged_and_timed_and_no_telemetry_is_sent(shop, open_recall):
    with open_recall(shop, timeout=7, time_zone="Europe/Paris") as recall:
        recall.query("SELECT count(*) FROM orders")

    sent = [each.body for each in shop.requests if "query-request" in each.path][-1]["parameters"]
    assert (int(sent["STATEMENT_TIMEOUT_IN_SECONDS"]), sent["TIMEZONE"]) == (7, "Europe/Paris")
    assert login_of(shop)["SESSION_PARAMETERS"]["QUERY_TAG"] == "recall"
    assert [each.path for each in shop.requests if "telemetry" in each.path] == []


def test_the_driver_is_told_not_to_probe_for_a_cloud(open_recall, monkeypatch):
    def connect(**_):
        raise OSError(f"detection is off: {os.environ.get('SNOWFLAKE_DISABLE_PLATFORM_DETECTION')}")

    monkeypatch.setattr("snowflake.connector.connect", connect)
    monkeypatch.delenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION")
    with fails_with("connection_failed", "detection is off: true"):
        open_recall("snowflake://ann@127.0.0.1:1/shop").schema()


def test_a_few_rows_of_a_large_table_can_be_seen(shop, open_recall):
    shop.sizes["FROM orders"] = 10**12
    assert len(open_recall(shop).query("SELECT id FROM orders LIMIT 2").rows) == 2


@pytest.mark.parametrize("rest", ["LIMIT 10000000000", "JOIN (SELECT 'zz' AS s) v ON status = v.s LIMIT 1"])
def test_a_limit_that_may_not_end_the_reading_is_held_to_the_cap(rest, shop, open_recall):
    shop.sizes["FROM orders"] = 10**12
    with fails_with("too_expensive"):
        open_recall(shop).query(f"SELECT id FROM orders {rest}")


def test_the_model_is_told_of_clustering_comments_and_keys(shop, open_recall):
    shop.execute('CREATE TABLE events (day date, thing int, "Mixed" text); CREATE SCHEMA hr')
    shop.execute("CREATE TABLE hr.staff (id int, name text); INSERT INTO hr.staff VALUES (1, 'Ada')")
    shop.further_catalog |= {
        r"information_schema\.tables": """SELECT 'PUBLIC' table_schema, 'EVENTS' table_name, 'BASE TABLE' table_type,
            'One row an event.' AS comment, 'LINEAR(day)' clustering_key""",
        "IMPORTED KEYS": f"""SELECT upper('{shop.name}') pk_database_name, 'HR' pk_schema_name, 'STAFF' pk_table_name,
            'ID' pk_column_name, 'PUBLIC' fk_schema_name, 'EVENTS' fk_table_name, 'THING' fk_column_name,
            1 key_sequence, 'K' fk_name""",
    }

    events = open_recall(shop).schema().table("events")

    assert events.comment == "It is clustered by (day): a filter on that reads less. One row an event."
    assert [column.sql_name for column in events.columns] == ["day", "thing", '"Mixed"']
    assert [(key.columns, key.table) for key in events.foreign_keys] == [(("THING",), "hr.staff")]


def test_a_view_in_another_schema_passes_on_its_neighbours_mask(shop, open_recall):
    shop.execute("CREATE SCHEMA hr; USE SCHEMA hr; CREATE TABLE staff (pay int); INSERT INTO staff VALUES (5)")
    shop.execute("USE SCHEMA hr; CREATE VIEW sums AS SELECT pay AS amount FROM staff")
    assert open_recall(shop, mask_columns=["staff.pay"]).query("SELECT amount FROM hr.sums").rows == [("***",)]


def test_a_key_pair_signs_in(shop, open_recall, tmp_path, monkeypatch):
    locked = serialization.BestAvailableEncryption(b"s3cret")
    key = rsa.generate_private_key(65537, 2048)
    (tmp_path / "key.p8").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    )
    (tmp_path / "key.p8").chmod(0o600)
    url = f"{shop.url.replace(':s3cret', '')}&private_key_file=key.p8"
    with fails_with("connection_failed"):
        open_recall(url).schema()

    monkeypatch.setenv("PRIVATE_KEY_PASSPHRASE", "s3cret")

    assert open_recall(url).query("SELECT count(*) FROM orders").rows == [(5,)]
    assert login_of(shop)["AUTHENTICATOR"] == "SNOWFLAKE_JWT"


@pytest.mark.parametrize(("url", "name"), [("snowflake://", "default"), ("snowflake://?connection_name=work", "work")])
def test_connections_toml_signs_in(url, name, shop, open_recall, tmp_path):
    lines = [f"[{name}]", 'account = "acme"', 'user = "bo"', 'password = "s3cret"', f'database = "{shop.name}"']
    lines += ['schema = "public"', 'host = "127.0.0.1"', f"port = {shop.port}", 'protocol = "http"']
    (file := tmp_path / "connections.toml").write_text("\n".join(lines))
    file.chmod(0o600)

    assert open_recall(url).query("SELECT count(*) FROM orders").rows == [(5,)]
    assert login_of(shop)["LOGIN_NAME"] == "bo"

    file.write_text("\n".join(lines).replace('"s3cret"', "s3cret"))
    with pytest.raises(Exception, match="Check") as raised:
        open_recall(url).schema()
    assert "s3cret" not in str(raised.value)


def test_a_rejected_login_shows_no_password(serve, open_recall, caplog):
    server = serve(lambda _: Response({"success": False, "code": "390100", "message": "Incorrect password s3cret."}))
    with caplog.at_level("INFO"), fails_with("connection_failed", "Incorrect password") as raised:
        open_recall(f"snowflake://ann:s3cret@{server.url[7:]}/shop?account=acme&protocol=http").schema()
    assert "s3cret" not in str(raised.value)
