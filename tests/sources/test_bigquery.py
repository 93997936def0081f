"""BigQuery's own dangers and limits, through its real driver and on an emulator."""

import base64
import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.cases import SHOP
from tests.support.emulators.bigquery import PROJECT
from tests.support.errors import fails_with
from tests.support.loopback import Response

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def warehouse(bigquery_server):
    return bigquery_server.create().execute(SHOP)


@pytest.fixture
def shop(bigquery_server):
    return bigquery_server.create().execute(SHOP)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM EXTERNAL_QUERY('us.link', 'SELECT 1')",
        "SELECT * FROM ML.PREDICT(MODEL orders, TABLE customers)",
        "SELECT AI.GENERATE(email) FROM customers",
        "SELECT tools.lower(email) FROM customers",
        "SELECT `tools.lower`(email) FROM customers",
        "SELECT * FROM APPENDS(TABLE customers, NULL, NULL)",
        "SELECT * FROM INFORMATION_SCHEMA.JOBS",
        "SELECT * FROM `region-us`.INFORMATION_SCHEMA.JOBS",
        "SELECT * FROM {dataset}.__TABLES__",
        "SELECT * FROM customers FOR SYSTEM_TIME AS OF '2026-01-01'",
        "SELECT * FROM customers FOR SYSTEM TIME AS OF '2026-01-01'",
        "FROM customers |> SELECT email",
        "SELECT * FROM orders |> JOIN customers USING (id)",
        "SELECT * FROM orders AS {dataset}, `{dataset}.customers`",
        "SELECT * FROM orders AS hr, hr.salaries",
        "SELECT * FROM (SELECT 1) AS p, p.hr.salaries",
        "WITH RECURSIVE customers AS (SELECT * FROM customers) SELECT * FROM customers",
        "SELECT `e\\x6dail` FROM customers",
        "SELECT @@project_id",
        "SELECT SESSION_USER()",
        "EXPORT DATA OPTIONS (uri = 'x') AS SELECT 1",
        "SELECT id FROM customers WHERE email LIKE 'h%'",
    ],
)
def test_what_does_more_than_read_tables_is_refused(sql, warehouse, open_recall):
    with fails_with("refused", "The query was refused"):
        open_recall(warehouse).query(sql.format(dataset=warehouse.name))


@pytest.mark.parametrize("table", ["`other-1.{}.orders`", "hr.orders", "`{}.order*`", "Orders"])
def test_only_listed_tables_are_read(table, warehouse, open_recall):
    with fails_with("unknown_table"):
        open_recall(warehouse).query(f"SELECT * FROM {table.format(warehouse.name)}")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * EXCEPT (id) FROM customers",
        "SELECT TO_JSON_STRING(c) FROM customers c",
        "SELECT REVERSE(EMAIL) FROM `{project}.{dataset}.customers` # it's a comment",
        "SELECT REVERSE(email) FROM `{project}.{dataset}`.customers",
        "SELECT REVERSE(email) FROM `{project}`.{dataset}.customers",
        "SELECT REVERSE(email) FROM {project}.{dataset}.customers",
        "SELECT REVERSE(email) FROM `{dataset}.customers`",
        "SELECT 'it\\'s', REVERSE(email) FROM customers -- '",
        "SELECT '''a ' b''', REVERSE(email) FROM customers -- '",
        "WITH Customers AS (SELECT REVERSE(email) AS e FROM {dataset}.customers) SELECT * FROM Customers",
        "SELECT ARRAY(SELECT AS STRUCT id, email FROM customers)",
    ],
)
def test_a_masked_value_never_comes_out(sql, warehouse, open_recall):
    shown = str(open_recall(warehouse).query(sql.format(project=PROJECT, dataset=warehouse.name)).rows)
    assert ("***" in shown, "hidden" in shown, "neddih" in shown) == (True, False, False)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ('SELECT COUNTIF(status = "delivered"), SAFE_DIVIDE(1, 0) FROM orders', [(3, None)]),
        ("SELECT id FROM orders QUALIFY ROW_NUMBER() OVER (ORDER BY total_amount DESC) = 1", [(3,)]),
        ("SELECT SUM(n) FROM (SELECT [1, 2] AS ns) AS t, UNNEST(t.ns) AS n", [(3,)]),
        ("SELECT FORMAT_DATE('%Y', DATE(MIN(created_at))) FROM orders WHERE id IN UNNEST([1, 2])", [("2026",)]),
    ],
)
def test_its_own_sql_runs(sql, rows, warehouse, open_recall):
    assert open_recall(warehouse).query(sql).rows == rows


def test_a_column_with_its_tables_path_in_one_pair_of_quotes_is_refused_clearly(shop, open_recall):
    path = f"`{open_recall(shop).schema().tables[0].namespace}.customers`"
    with fails_with("refused", "alias"):
        open_recall(shop).query(f"SELECT {path}.full_name FROM {path}")


def test_every_query_has_a_dry_run_a_cap_and_a_label(shop, open_recall):
    open_recall(shop, time_zone="Europe/Paris").query("SELECT count(*) FROM orders WHERE status = 'lost'")

    run = [job for job in shop.jobs if not job.get("dryRun")]
    tried = {job["query"]["query"] for job in shop.jobs if job.get("dryRun")}
    assert all(job["query"]["query"] in tried and int(job["jobTimeoutMs"]) <= 60_000 for job in run)
    assert all(0 < int(job["query"]["maximumBytesBilled"]) <= 10**10 for job in run)
    assert all(job["labels"] == {"application": "recall"} for job in run)
    assert run[-1]["query"]["connectionProperties"] == [{"key": "time_zone", "value": "Europe/Paris"}]


def test_the_urls_cap_holds_too(shop, open_recall):
    shop.sizes["FROM orders"] = 2000
    with fails_with("too_expensive", "limit is 1,000"):
        open_recall(f"{shop.url}&maximum_bytes_billed=1000").query("SELECT id FROM orders")


@pytest.mark.parametrize(
    ("reason", "message", "code"),
    [
        ("bytesBilledLimitExceeded", "Query exceeded limit for bytes billed: 1000.", "too_expensive"),
        ("invalidQuery", "Cannot query over table 'orders' without a filter over column(s) 'day'", "too_expensive"),
        ("invalidQuery", "No matching signature for function LTRIM", "unknown_function"),
        ("invalidQuery", "No matching signature for operator = for argument types: INT64, STRING", "type_mismatch"),
        ("accessDenied", "Access Denied: Table shop-1:shop.orders", "permission_denied"),
        ("authError", "Invalid Credentials", "connection_failed"),
    ],
)
def test_the_services_errors_have_codes(reason, message, code, warehouse, open_recall, monkeypatch):
    recall = open_recall(warehouse)
    recall.schema()
    failure = Response({"error": {"message": message, "errors": [{"reason": reason, "message": message}]}}, 400)
    monkeypatch.setattr(
        warehouse, "forward", lambda request, usual=warehouse.forward: failure if request.body else usual(request)
    )
    with fails_with(code):
        recall.query("SELECT 1")


def test_the_model_is_told_of_partitions_comments_and_keys(shop, open_recall):
    from google.cloud import bigquery

    fields = [bigquery.SchemaField(*each) for each in [("day", "DATE"), ("kind", "STRING"), ("thing", "INT64")]]
    events = bigquery.Table(f"{PROJECT}.{shop.name}.events", fields)
    events.description, events.clustering_fields = "One row an event.", ["kind"]
    events.time_partitioning = bigquery.TimePartitioning(field="day")
    events._properties["timePartitioning"]["requirePartitionFilter"] = True
    shop.admin.create_table(events)
    shop.further_catalog = {
        "COLUMN_FIELD_PATHS": f"SELECT '{shop.name}' a, 'events' b, 'kind' c, 'What was done' d",
        "KEY_COLUMN_USAGE": f"""SELECT '{shop.name}' a, 'orders' b, 'orders.pk$' c, 1 d, 'id' e, NULL f
                                UNION ALL SELECT '{shop.name}', 'events', 'events.fk$1', 1, 'thing', 1""",
        "CONSTRAINT_COLUMN_USAGE": f"SELECT '{shop.name}' a, 'orders' b, '{shop.name}' c, 'events.fk$1' d",
    }

    schema = open_recall(shop).schema()
    table = schema.table("events")

    assert (
        table.comment
        == "It is partitioned by day: every query must filter on that. It is clustered by kind. One row an event."
    )
    assert (table.column("kind").comment, schema.table("orders").primary_key) == ("What was done", ("id",))
    assert [(key.columns, key.table, key.references) for key in table.foreign_keys] == [(("thing",), "orders", ("id",))]


def test_further_datasets_and_structs_are_read_and_masked(shop, bigquery_server, open_recall):
    other = bigquery_server.create()
    other.rows("CREATE TABLE people (id INT64, login STRUCT<password STRING, n INT64>)")
    other.rows("INSERT INTO people VALUES (1, STRUCT('tulip' AS password, 2 AS n))")

    recall = open_recall(f"{shop.url}&datasets={other.name}")

    assert recall.query(f"SELECT * FROM {other.name}.people JOIN (SELECT id FROM orders) USING (id)").rows == [
        (1, "***")
    ]


def test_a_key_file_is_used_and_never_quoted(open_recall, tmp_path, monkeypatch):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {
        "type": "service_account",
        "client_email": "r@x.test",
        "token_uri": "http://127.0.0.1/",
        "private_key": key.decode(),
    }

    def credentials(url):
        return open_recall(url)._wiring.database.source._address._credentials()

    with fails_with("connection_failed", "gcloud auth application-default login"):
        credentials("bigquery://shop-1/shop")
    (tmp_path / "key.json").write_text(json.dumps(account))
    (tmp_path / ".env").write_text("GOOGLE_APPLICATION_CREDENTIALS=key.json")
    assert credentials("bigquery://shop-1/shop").service_account_email == "r@x.test"
    broken = base64.b64encode(json.dumps(account | {"private_key": "s3cret"}).encode()).decode()
    with fails_with("connection_failed") as raised:
        credentials(f"bigquery://shop-1/shop?credentials_base64={broken}")
    assert "s3cret" not in str(raised.value)
    assert broken not in str(raised.value)
