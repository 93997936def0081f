"""What every source does."""

import threading

import pytest

from recall import RecallError
from recall.core.queries import Cancellation, CheckedQuery, Limits
from recall.core.schema import ForeignKey
from tests.support.errors import fails_with

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
NUMBERS = """CREATE TABLE numbers AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) SELECT i FROM n; ANALYZE"""


def test_schema_has_columns_keys_views_and_awkward_names(shop, open_recall):
    shop.execute(
        """CREATE TABLE "Order Notes" ("order" integer REFERENCES orders, "Line" integer, PRIMARY KEY ("order", "Line"));
           CREATE VIEW open_orders AS SELECT id FROM orders WHERE status = 'shipped'"""
    )
    recall = open_recall(shop)
    notes = recall.schema().table("order notes")
    assert (notes.sql_name, notes.primary_key) == ('"Order Notes"', ("order", "Line"))
    assert notes.foreign_keys == (ForeignKey(("order",), "orders", ("id",)),)
    assert recall.schema().table("open_orders").kind == "view"
    assert [column.kind for column in recall.schema().table("orders").columns][2:] == [
        "integer",
        "text",
        "number",
        "time",
    ]
    for table in recall.schema().tables:
        names = ", ".join(column.sql_name for column in table.columns)
        assert recall.query(f"SELECT {names} FROM {table.sql_name}").columns == [
            column.name for column in table.columns
        ]


def test_change_is_seen_at_the_next_query(shop, open_recall):
    recall = open_recall(shop)
    assert recall.schema() is recall.schema()
    shop.execute("ALTER TABLE orders RENAME COLUMN status TO state; ALTER TABLE order_items RENAME TO lines")
    assert recall.schema().table("orders").column("state")
    assert recall.query("SELECT count(*) FROM lines").rows == [(5,)]
    shop.execute("ALTER TABLE lines ADD COLUMN password text; UPDATE lines SET password = 'tulip'")
    assert recall.query("SELECT * FROM lines").rows[0][-1] == "***"


def test_values_come_back_exact(database, open_recall):
    result = open_recall(database).query("SELECT 9007199254740993 AS n, 'Zoë 東京 100%s' AS n, NULL AS gap")
    assert result.rows == [(9007199254740993, "Zoë 東京 100%s", None)]
    assert result.columns == ["n", "n", "gap"]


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
def test_driver_error_becomes_a_code(sql, code, shop, open_recall):
    recall = open_recall(shop)
    with fails_with(code):
        recall.query(sql)
    assert recall.query("SELECT 1").rows == [(1,)]


def test_cost_check_stops_a_cross_join_but_not_its_keyed_twin(database, open_recall):
    recall = open_recall(database.execute(NUMBERS))
    with fails_with("too_expensive"):
        recall.query("SELECT count(*) FROM numbers a, numbers b, numbers c")
    keyed = recall.query("SELECT count(*) FROM numbers a JOIN numbers b ON b.i = a.i JOIN numbers c ON c.i = b.i")
    assert keyed.rows == [(3000,)]
    assert keyed.cost > 0
    assert len(recall.query("SELECT * FROM numbers a, numbers b, numbers c LIMIT 2").rows) == 2


def test_slow_query_times_out(database, open_recall):
    with fails_with("timeout"):
        open_recall(database, timeout=0.2).query(ENDLESS)


def test_query_can_be_cancelled(database, open_recall):
    cancellation = Cancellation()
    threading.Timer(0.3, cancellation.request).start()
    with fails_with("cancelled"):
        open_recall(database, timeout=60)._wiring.database.run(ENDLESS, cancellation)


@pytest.mark.parametrize(
    "sql",
    ["DELETE FROM order_items RETURNING id", "SELECT 1; COMMIT; DELETE FROM order_items", "VACUUM INTO 'copy.db'"],
)
def test_write_that_slipped_past_the_guard_hits_a_second_wall(sql, shop, open_recall, tmp_path):
    source = open_recall(shop)._wiring.database.source
    with pytest.raises(RecallError):
        source.run(CheckedQuery(sql, sql), Limits(10, 5, 1e9), Cancellation())
    assert shop.rows("SELECT count(*) FROM order_items") == [(5,)]
    assert not (tmp_path / "copy.db").exists()
