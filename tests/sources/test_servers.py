"""What is particular to MySQL and to Trino."""

import sys
from decimal import Decimal

import pytest

from tests.support.cases import public_data
from tests.support.databases import free_port
from tests.support.errors import fails_with


@pytest.mark.heavy
def test_chinook_on_mysql(mysql_server, open_recall):
    database = mysql_server.create().execute(public_data("chinook/Chinook_MySql.sql").read_text("utf-8-sig"))
    recall = open_recall(database.url.replace("mysql", "mysql+pymysql"))
    assert recall.query("SELECT SUM(Total) FROM Invoice").rows == [(Decimal("2328.60"),)]
    assert recall.query("SELECT FirstName, Email FROM Customer WHERE CustomerId = 1").rows == [("Luís", "***")]
    assert "Invoice.CustomerId = Customer.CustomerId" in recall.ask("How are invoices and customers related?").text
    assert recall.query("SELECT * FROM Track a, Genre b LIMIT 50000").truncated
    assert recall.query(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) SELECT count(*) FROM n"
    ).rows == [(5000,)]


@pytest.mark.heavy
def test_tpch_is_computed_on_the_server_and_its_schemas_are_seen(trino_server, open_recall):
    recall = open_recall(trino_server.tpch)
    assert {"orders", "tpch.sf1.orders"} <= {table.sql_name for table in recall.schema().tables}
    assert recall.query("SELECT count(*) FROM sf1.supplier").rows == [(10_000,)]
    assert {"customer", "nation"} <= set(recall.context("Which nation has the most customers?").tables[:3])
    assert recall.query("SELECT * FROM tpch.sf100.orders LIMIT 5000").truncated
    with fails_with("too_expensive"):
        recall.query("SELECT sum(l.quantity * o.totalprice) FROM sf1.lineitem l, sf1.orders o")
    with fails_with("timeout"):  # The catalog has no statistics at this scale, and so there is no estimate.
        open_recall(trino_server.tpch, timeout=5).query("SELECT sum(quantity) FROM sf100000.lineitem")
    with fails_with("connection_failed", "no catalog nope"):
        open_recall(trino_server.tpch.replace("/tpch/", "/nope/")).schema()


@pytest.mark.parametrize("engine", ["mysql", "trino"])
def test_bad_address_shows_no_password(engine, open_recall):
    for url, code in (
        (f"me:hunter2@127.0.0.1:{free_port()}/a", "connection_failed"),
        ("me:hunter2/x@127.0.0.1/a", "bad_database"),
    ):
        with fails_with(code) as caught:
            open_recall(f"{engine}://{url}").schema()
        assert "hunter2" not in str(caught.value)


def test_missing_driver_names_its_install_command(open_recall, monkeypatch):
    monkeypatch.setitem(sys.modules, "trino", None)
    monkeypatch.delitem(sys.modules, "recall.sources.trino", raising=False)
    with fails_with("missing_package", "pip install trino"):
        open_recall("trino://127.0.0.1/a")


@pytest.mark.heavy
def test_a_mysql_login_with_only_select_reads_a_view_and_its_masks_hold(mysql_server, open_recall):
    database = mysql_server.create().execute(
        """CREATE TABLE staff (id int, wage int); INSERT INTO staff VALUES (1, 4711); CREATE VIEW paid AS SELECT * FROM staff;
        CREATE USER viewer@localhost; GRANT SELECT ON * TO viewer@localhost"""
    )
    recall = open_recall(database.url.replace("root", "viewer"), mask_columns=["staff.wage"])
    assert recall.query("SELECT id FROM paid").rows == [(1,)]
    assert recall.query("SELECT wage FROM paid").rows == [("***",)]


@pytest.mark.heavy
def test_mysql_bits_are_numbers(mysql_server, open_recall):
    database = mysql_server.create().execute(
        "CREATE TABLE t (a bit(1), b bit(12)); INSERT INTO t VALUES (1, 49), (0, 300)"
    )
    recall = open_recall(database)
    assert recall.query("SELECT a, b FROM t ORDER BY b").rows == [(1, 49), (0, 300)]
    assert recall.query("SELECT max(a), min(b), sum(a) FROM t").rows == [(1, 49, 1)]
    assert recall.query("SELECT a, count(*) FROM t GROUP BY a ORDER BY a").rows == [(0, 1), (1, 1)]
    assert recall.query("SELECT coalesce(a, a), (SELECT min(a) FROM t) FROM t WHERE b = 49").rows == [(1, 0)]
    assert recall.query("SELECT b FROM t UNION SELECT b FROM t ORDER BY 1").rows == [(49,), (300,)]
