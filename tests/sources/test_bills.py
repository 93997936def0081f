"""Recall must never run up a bill. The sizes are made up by the emulators' fronts."""

import pytest

from tests.support.cases import SHOP
from tests.support.errors import fails_with
from tests.support.metrics import write_knowledge
from tests.support.scripted import ScriptedModel

pytestmark = pytest.mark.heavy
GB = 10**9


@pytest.fixture(params=["bigquery", "snowflake"])
def shop(request):
    return request.getfixturevalue(f"{request.param}_server").create().execute(SHOP)


def billed(database):
    """The queries that the service would charge for."""
    if database.engine == "bigquery":
        return [job["query"]["query"] for job in database.jobs if not job.get("dryRun")]
    return [sql for sql in database.statements if not sql.startswith(("SHOW", "EXPLAIN"))]


def test_a_query_over_the_cap_is_not_run(shop, open_recall):
    shop.sizes["FROM orders"] = 11 * GB
    with fails_with("too_expensive", "11,000,000,000 bytes"):
        open_recall(shop).query("SELECT sum(id) FROM orders")
    assert "SELECT sum(id) FROM orders" not in billed(shop)
    assert open_recall(shop, max_bytes_billed=11 * GB).query("SELECT sum(id) FROM orders").bytes_scanned == 11 * GB


def test_a_large_table_is_read_only_for_what_was_asked(shop, open_recall):
    shop.execute("CREATE VIEW late AS SELECT status FROM orders")
    shop.sizes = dict.fromkeys(["FROM orders", "`late`", '"LATE"'], GB // 2)
    sql = "SELECT sum(total_amount) FROM orders WHERE status = 'lost'"
    recall = open_recall(shop, ScriptedModel(sql))
    recall.load(write_knowledge(None, {"How many orders are there?": "SELECT count(*) FROM orders"}))

    answer = recall.ask("What did lost orders bring in?")

    assert [each for each in billed(shop) if shop.bytes_of(each)] == [sql]
    assert answer.bytes_scanned == answer.results[0].bytes_scanned == GB // 2
    assert recall.ask("How many orders are there?").origin == "verified"


def test_one_questions_queries_share_the_cap(shop, open_recall):
    shop.sizes["FROM orders"] = 4 * GB
    blocks = [f"```sql\n-- title: {name}\nSELECT {name}(id) FROM orders\n```" for name in ("min", "max", "sum")]
    recall = open_recall(shop, ScriptedModel("\n".join(blocks), blocks[2]))

    answer = recall.ask("Tell me about the ids of orders")

    assert (answer.status, answer.bytes_scanned) == ("partial", 8 * GB)
    assert recall.query("SELECT sum(id) FROM orders").rows == [(15,)]


def test_an_idle_recall_costs_nothing_and_a_new_column_is_still_masked(shop, open_recall):
    recall = open_recall(shop)
    recall.query("SELECT * FROM order_items")
    paid = billed(shop)
    recall.schema()
    assert billed(shop) == paid

    if shop.engine == "bigquery":
        table = shop.admin.get_table(f"{shop.name}.order_items")
        table.schema = [*table.schema, {"name": "password", "type": "STRING"}]
        shop.admin.update_table(table, ["schema"])
    shop.execute(
        "ALTER TABLE order_items ADD COLUMN IF NOT EXISTS password text; UPDATE order_items SET password = 'tulip' WHERE true"
    )

    assert recall.query("SELECT * FROM order_items").rows[0][-1] == "***"


def test_five_thousand_tables_take_a_handful_of_requests(shop, open_recall, monkeypatch):
    if shop.engine == "bigquery":
        numbers = "UNNEST(GENERATE_ARRAY(1, 5000)) AS n"
        columns = f"SELECT '{shop.name}' a, CONCAT('t', n) b, 1 c, 'id' d, 'INT64' e, 'YES' f, 'NO' g, 'NO' h, NULL i"
        shop.further_catalog = {r"\.COLUMNS ": f"{columns} FROM {numbers}"}
        forward, place = shop.forward, {"projectId": "shop-1", "datasetId": shop.name}

        def listing(request):
            response = forward(request)
            if "/tables?" in request.path:
                response.body["tables"] = [{"tableReference": place | {"tableId": f"t{n}"}} for n in range(1, 5001)]
            return response

        monkeypatch.setattr(shop, "forward", listing)
    else:
        shop.further_catalog[r"information_schema\.columns"] = """SELECT 'PUBLIC' table_schema,
            'T' || row_number() OVER () table_name, 1 ordinal_position, 'ID' column_name, 'TEXT' data_type,
            'YES' is_nullable, '' AS comment FROM range(5000)"""

    assert len(open_recall(shop).schema().tables) == 5000
    assert len(shop.requests) < 30
