"""ClickHouse's own dangers and limits, on the embedded engine."""

from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest

from tests.support.cases import SHOP
from tests.support.clickhouse import HttpFront
from tests.support.errors import fails_with

pytestmark = pytest.mark.heavy
EVENTS = """
    CREATE TABLE events (day Date, kind Enum8('buy' = 1, 'see' = 2) COMMENT 'What was done', n UInt64, tags Array(String))
    ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY day COMMENT 'One row an event.';
    INSERT INTO events SELECT toDate('2026-01-01') + number % 59, 'see', number, ['a'] FROM numbers(200000)
"""


@pytest.fixture(scope="module")
def warehouse(clickhouse_server):
    return clickhouse_server.create().execute(SHOP).execute_own(f"{EVENTS}; CREATE VIEW seen AS SELECT n FROM events")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM file('shop.csv')",
        "SELECT file('shop.csv')",
        "SELECT * FROM merge('cust.*')",
        "SELECT * FROM view(SELECT email FROM customers)",
        "SELECT * FROM system.tables",
        "SELECT dictGet('d', 'a', 1)",
        "SELECT sleep(1)",
        "SELECT id FROM orders SETTINGS max_bytes_to_read = 0",
        "SELECT * FROM (SELECT id FROM orders SETTINGS join_use_nulls)",
        "SELECT id FROM orders INTO OUTFILE 'copy.csv'",
        "SELECT * APPLY sleep FROM (SELECT 1)",
        "SELECT * EXCEPT id APPLY sleep FROM (SELECT 1 AS id, 1 AS n)",
        "SELECT arrayMap(sleep, [1])",
        "SELECT arrayMap((sleep), [1])",
        "SELECT 1 IN customers",
        "SELECT 1 IN (customers)",
        "SELECT 1 NOT IN ((customers))",
        "SELECT 1 GLOBAL IN (system.one)",
        "WITH RECURSIVE customers AS (SELECT * FROM customers) SELECT * FROM customers",
        "WITH email AS said SELECT count() FROM customers WHERE said = 'a'",
        "SELECT in(1, customers)",
        "WITH 1 AS a SELECT in(a, customers)",
        "WITH 1 AS a SELECT 1 WHERE NOT in(a, customers)",
        "WITH 1 AS a SELECT toString(in(a, customers))",
        "SELECT ‘'’, email FROM customers --'",
        "SELECT $a$'$a$, email FROM customers --'",
        'SELECT "e\\x6dail" FROM customers',
        "SELECT {name:Identifier} FROM customers",
    ],
)
def test_what_does_more_than_read_tables_is_refused(sql, warehouse, open_recall):
    with fails_with("refused", "The query was refused"):
        open_recall(warehouse).query(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM customers",
        "SELECT COLUMNS('ai') FROM customers",
        "SELECT toJSONString(tuple(*)) FROM customers",
        "SELECT hex(email), reverse(email) FROM customers // it's a comment",
        "WITH (SELECT 1) AS customers SELECT reverse(email) FROM customers",
        "WITH 1 AS customers SELECT reverse(email) FROM customers",
        "WITH customers AS (SELECT reverse(email) FROM customers) SELECT * FROM customers",
        "WITH customers AS (SELECT 'a' AS email) SELECT '' UNION ALL SELECT reverse(email) FROM customers",
        "(WITH customers AS (SELECT 'a' AS email) SELECT '') UNION ALL SELECT reverse(email) FROM customers",
        "SELECT '' UNION ALL WITH customers AS (SELECT 'a' AS email) SELECT '' UNION ALL SELECT reverse(email) FROM customers",
        "SELECT (SELECT groupArray(email) FROM customers)",
    ],
)
def test_a_masked_value_never_comes_out(sql, warehouse, open_recall):
    shown = str(open_recall(warehouse).query(sql).rows)
    assert [each for each in ("hidden", "neddih", "68696464") if each in shown] == []


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT o.id, c.full_name FROM orders o LEFT JOIN customers c ON c.id = o.customer_id WHERE o.id = 5", [(5, None)]),
        ("SELECT countIf(status = 'delivered'), uniqExact(status), quantileExact(0.5)(id) FROM orders", [(3, 3, 3)]),
        ("SELECT toStartOfMonth(created_at) AS m, sum(total_amount) FROM orders GROUP BY m ORDER BY m LIMIT 1", [(date(2026, 1, 1), Decimal("43.5"))]),
        ("SELECT arrayMap((x, y) -> x + y, [1], [2]), arraySum([1, 2]), arraySort(tags) FROM events LIMIT 1", [([3], 3, ["a"])]),
        ("SELECT tag, count() FROM events ARRAY JOIN tags AS tag GROUP BY tag", [("a", 200_000)]),
        ("SELECT toUInt64(18446744073709551615), id FROM orders WHERE id IN (1)", [(2**64 - 1, 1)]),
        # The row limit must not reach into what is counted.
        ("SELECT count() FROM (SELECT n FROM events ORDER BY n LIMIT 50)", [(50,)]),
        ("WITH e AS (SELECT n FROM events UNION ALL SELECT n FROM seen) SELECT count() FROM e", [(400_000,)]),
        ("SELECT count() FROM seen WHERE n IN (SELECT n FROM events)", [(200_000,)]),
    ],
)  # fmt: skip
def test_its_own_sql_runs(sql, rows, warehouse, open_recall):
    assert open_recall(warehouse, max_rows=2).query(sql).rows == rows


def test_final_holds_for_a_table_with_a_masked_column(clickhouse_server, open_recall):
    people = clickhouse_server.create().execute_own(
        """CREATE TABLE people (id Int8, email String) ENGINE = ReplacingMergeTree ORDER BY id;
        INSERT INTO people VALUES (1, 'a@example.com'); INSERT INTO people VALUES (1, 'b@example.com')"""
    )
    recall = open_recall(people)
    assert recall.query("SELECT p.id, email FROM people AS p FINAL").rows == [(1, "***")]
    assert recall.query("SELECT hex(toString(tuple(*))) FROM people FINAL").rows == [("***",)]


def test_an_empty_result_has_its_columns(warehouse, open_recall):
    assert open_recall(warehouse).query("SELECT id, status FROM orders WHERE id < 0").columns == ["id", "status"]
    assert open_recall(warehouse).query("SELECT id FROM orders LIMIT 0").columns == ["id"]


def test_the_model_is_told_of_comments_labels_and_partitions(warehouse, open_recall):
    events = open_recall(warehouse).schema().table("events")
    assert events.comment.startswith("One row an event. It is partitioned by toYYYYMM(day)")
    assert (events.column("kind").choices, events.column("kind").comment) == (("buy", "see"), "What was done")


def test_bytes_are_capped(warehouse, open_recall):
    total = "SELECT sum(n) FROM events"
    assert open_recall(warehouse).query(total).rows == [(sum(range(200_000)),)]
    recall = open_recall(warehouse, max_bytes_billed=1_200_000)
    assert recall.query(f"{total} WHERE day = '2026-01-01'").rows == [(sum(range(0, 200_000, 59)),)]
    with fails_with("too_expensive", "1,200,000 bytes"):
        recall.query(total)


def test_an_error_does_not_quote_the_masking_query(warehouse, open_recall):
    with pytest.raises(Exception, match="nope") as raised:
        open_recall(warehouse).query("SELECT nope, email FROM customers")
    assert "sipHash" not in str(raised.value)


def test_a_server_is_reached_over_http_with_the_limits_and_a_tag(warehouse, clickhouse_server, open_recall):
    with closing(HttpFront(clickhouse_server)) as front:
        recall = open_recall(f"clickhouse://ann:s3cret@127.0.0.1:{front.port}/{warehouse.name}", timeout=7)
        assert recall.query("SELECT sum(n) FROM events").bytes_scanned >= 1_600_000
        sent = front.settings[-1]
        assert (sent["readonly"], sent["max_bytes_to_read"], float(sent["max_execution_time"])) == ("1", str(10**10), 7)
        assert sent["log_comment"].startswith("recall ")
        with fails_with("unknown_column"):
            recall.query("SELECT nope FROM events")
    with fails_with("connection_failed") as raised:
        recall.query("SELECT 1")
    assert "s3cret" not in str(raised.value)
