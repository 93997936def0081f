import hashlib

from recall.cli.main import main
from recall.demo.install import SAMPLES
from recall.demo.shop import shop_rows
from recall.importers.knowledge import read_knowledge


def test_shop_is_the_one_that_users_have_cached_under_its_file_name():
    digest = hashlib.sha256(repr(dict(shop_rows())).encode()).hexdigest()
    assert (SAMPLES["demo"].file_name, digest[:16]) == ("shop-1.sqlite", "33d06e9f5bd70028")


def test_shop_has_what_it_promises(open_recall):
    def one(sql):
        return open_recall("demo").query(sql).rows[0][0]

    assert one("SELECT count(DISTINCT tenant_id) FROM orders") == 2
    assert one("SELECT count(DISTINCT substr(created_at, 1, 7)) FROM orders") == 18
    assert one("SELECT count(*) FROM orders WHERE total_amount > 5 * (SELECT avg(total_amount) FROM orders)") in range(
        2, 9
    )
    assert one("SELECT email FROM customers") == "***"
    disagreements = """SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id
        WHERE c.tenant_id <> o.tenant_id OR c.created_at > o.created_at
           OR abs(total_amount - (SELECT sum(quantity * unit_price) FROM order_items WHERE order_id = o.id)) > 0.001
           OR status <> (SELECT to_status FROM order_status_history WHERE order_id = o.id ORDER BY changed_at DESC)"""
    assert one(disagreements) == 0


def test_shop_brings_its_knowledge(open_recall):
    assert "revenue" in [note.topic for note in open_recall("demo").context("Revenue by city").notes]


def test_shop_loads_into_an_empty_postgres_only_and_answers_the_same(postgres, open_recall, capsys):
    assert main(["demo", "load", "--db", postgres.url]) == 0
    assert main(["demo", "load", "--db", postgres.url]) == 1
    assert "not empty" in capsys.readouterr().err

    loaded, embedded = open_recall(postgres), open_recall("demo")
    assert "revenue" in [note.topic for note in loaded.context("Revenue by city").notes]
    for sql in [
        filed.note.sql for filed in read_knowledge(SAMPLES["demo"].folder / "knowledge").notes if filed.note.sql
    ]:
        assert [float(row[-1]) for row in loaded.query(sql).rows] == [row[-1] for row in embedded.query(sql).rows]
