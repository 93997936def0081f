"""What every source does."""

import threading

import pytest

from recall import RecallError
from recall.core.queries import Cancellation, CheckedQuery, Limits
from tests.support.cases import read_cases
from tests.support.errors import fails_with

NUMBERS = f"CREATE TABLE numbers (i integer); INSERT INTO numbers VALUES {', '.join(f'({n})' for n in range(3000))}"
ENDLESS = "SELECT max(a.i + b.i * c.i - d.i) FROM numbers a, numbers b, numbers c, numbers d"


def known_gap(request, database, engines, reason):
    request.applymarker(pytest.mark.xfail(database.engine in engines, reason=reason, strict=True))


def bare(database, name):
    """What the engine makes of a name without quotes."""
    return name.upper() if database.engine == "snowflake" else name


def test_schema_has_columns_keys_views_and_awkward_names(shop, open_recall, request):
    known_gap(request, shop, ["bigquery"], "Its emulator has no spaces in names, and no keys")
    shop.execute(
        """CREATE TABLE "order notes" ("order" integer, "line no" integer, PRIMARY KEY ("order", "line no"));
           CREATE VIEW open_orders AS SELECT id FROM orders WHERE status = 'shipped'"""
    )
    recall = open_recall(shop)
    schema = recall.schema()
    assert schema.table("Order Notes").primary_key == (
        () if shop.engine in ("trino", "clickhouse") else ("order", "line no")
    )
    (key,) = schema.table("order_items").foreign_keys
    assert (key.columns, key.table, key.references) == ((bare(shop, "order_id"),), "orders", (bare(shop, "id"),))
    assert schema.table("open_orders").kind == "view"
    assert [column.kind for column in schema.table("orders").columns][2:] == ["integer", "text", "number", "time"]
    for table in (table for table in schema.tables if table.namespace in schema.search_path):
        names = ", ".join(column.sql_name for column in table.columns)
        assert recall.query(f"SELECT {names} FROM {table.sql_name}").columns == [
            column.name for column in table.columns
        ]


def test_change_is_seen_at_the_next_query(shop, open_recall):
    recall = open_recall(shop)
    assert recall.schema() is recall.schema()
    shop.execute("ALTER TABLE order_items RENAME TO items")
    assert recall.query("SELECT count(*) FROM items").rows == [(5,)]
    shop.execute(
        "DROP TABLE items; CREATE TABLE items (id integer, password text); INSERT INTO items VALUES (1, 'tulip')"
    )
    assert recall.query("SELECT * FROM items").rows == [(1, "***")]


def test_masks_keep_equality_and_follow_a_view(shop, open_recall):
    shop.execute(
        "INSERT INTO customers (id, full_name) VALUES (5, 'Ada Brook'); CREATE VIEW people AS SELECT full_name AS who FROM customers"
    )
    recall = open_recall(shop, mask_columns=["customers.full_name"])
    assert recall.query("SELECT count(DISTINCT full_name), count(email) FROM customers").rows == [(4, 3)]
    assert recall.query("SELECT who FROM people LIMIT 1").rows == [("***",)]
    with fails_with("refused"):
        recall.query("SELECT id FROM customers WHERE email LIKE 'h%'")


def test_taught_question_binds_any_value_and_cut_off_rows_are_analysed(shop, open_recall):
    shop.execute("INSERT INTO order_items (id, sku, quantity) VALUES (9, 'x\\'' OR 1=1 #y', 100)")
    recall = open_recall(shop, max_rows=2)
    recall.teach("Quantity of pen", "SELECT sum(quantity) FROM order_items WHERE sku = 'pen'")
    assert recall.ask("Quantity of x\\' OR 1=1 #y").rows == [(100,)]
    recall.teach("Show orders", "SELECT id, status, created_at, total_amount FROM orders")
    answer = recall.ask(
        "Analyse the orders, find outliers, check the data quality, and plot it as a line chart and a histogram"
    )
    assert (answer.status, float(answer.findings[0].values["total"]), answer.findings[0].values["median"]) == (
        "answered",
        108,
        18,
    )


@pytest.mark.parametrize("case", read_cases("lints.jsonl")[:7], ids=lambda case: case["warning"])
def test_lints(case, shop, open_recall):
    assert {warning.code for warning in open_recall(shop).query(case["sql"]).warnings} == {case["warning"]} - {None}


def test_values_come_back_exact(database, open_recall, request):
    known_gap(request, database, ["clickhouse", "bigquery"], "Each lets a name stand for only one column")
    result = open_recall(database).query("SELECT 9007199254740993 AS n, 'Zoë 東京 100%s' AS n, NULL AS gap")
    assert result.rows == [(9007199254740993, "Zoë 東京 100%s", None)]
    assert result.columns == [bare(database, name) for name in ("n", "n", "gap")]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM orders",
        "-- all of them\nSELECT id FROM orders LIMIT 100;",
        "WITH o AS (SELECT id FROM orders) SELECT * FROM o",
        "SELECT id FROM orders UNION ALL SELECT id FROM orders",
    ],
)
def test_row_cap_is_applied_and_disclosed(sql, shop, open_recall):
    result = open_recall(shop, max_rows=3).query(sql)
    assert (len(result.rows), result.truncated, [w.code for w in result.warnings]) == (3, True, ["truncated"])


def test_result_that_just_fits_is_not_called_truncated(shop, open_recall):
    assert not open_recall(shop, max_rows=5).query("SELECT id FROM orders").truncated


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("SELECT nope FROM orders", "unknown_column"),
        ("SELECT o.nope FROM orders o", "unknown_column"),
        ("SELECT * FROM ordres", "unknown_table"),
        ("SELECT id FROM orders JOIN order_items ON order_id = orders.id", "ambiguous_column"),
        ("SELECT ltrim(status, 'a', 'b') FROM orders", "unknown_function"),
    ],
)
def test_driver_error_becomes_a_code(sql, code, shop, open_recall, request):
    if code == "unknown_function":
        known_gap(request, shop, ["bigquery", "snowflake"], "Their emulators drop an argument too many")
    recall = open_recall(shop)
    with fails_with(code):
        recall.query(sql)
    assert recall.query("SELECT 1").rows == [(1,)]


def test_cost_check_stops_a_cross_join_but_not_its_keyed_twin(database, open_recall, request):
    if database.engine in ("bigquery", "snowflake"):
        pytest.skip("It estimates bytes alone, and its emulator would run the join")
    known_gap(
        request, database, ["clickhouse"], "ClickHouse estimates the rows that it reads, not those that a join makes"
    )
    recall = open_recall(database.execute(NUMBERS))
    with fails_with("too_expensive"):
        recall.query("SELECT count(*) FROM numbers a, numbers b, numbers c")
    keyed = recall.query("SELECT count(*) FROM numbers a JOIN numbers b ON b.i = a.i JOIN numbers c ON c.i = b.i")
    assert keyed.rows == [(3000,)]
    assert keyed.cost > 0
    assert len(recall.query("SELECT * FROM numbers a, numbers b, numbers c LIMIT 2").rows) == 2


def test_slow_query_times_out(database, open_recall):
    with fails_with("timeout"):
        open_recall(database.execute(NUMBERS), timeout=0.5, max_cost=1e30).query(ENDLESS)


def test_query_can_be_cancelled(database, open_recall):
    cancellation, recall = Cancellation(), open_recall(database.execute(NUMBERS), timeout=600, max_cost=1e30)
    threading.Timer(1, cancellation.request).start()
    with fails_with("cancelled"):
        recall._wiring.database.run(ENDLESS, cancellation)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM order_items RETURNING id",
        "SELECT 1; COMMIT; DELETE FROM order_items",
        "VACUUM INTO 'copy.db'",
        "INSERT INTO order_items (id) VALUES (9)",
        "DROP TABLE order_items",
        "COPY orders TO 'copy.db'",
    ],
)
def test_write_that_slipped_past_the_guard_hits_a_second_wall(sql, shop, open_recall, tmp_path):
    source = open_recall(shop)._wiring.database.source
    source.schema()
    with pytest.raises(RecallError):
        source.run(CheckedQuery(sql, sql), Limits(10, 5, 1e9), Cancellation())
    assert shop.rows("SELECT count(*) FROM order_items") == [(5,)]
    assert not (tmp_path / "copy.db").exists()
