"""Whether a query agrees with the definitions, told from the files alone, and how it is rewritten."""

import pytest

from tests.support.metrics import DELIVERED, METRICS, PLACED, TAKINGS, TOTAL, YIELD, in_review, plain, write_knowledge

KEPT = "status <> 'cancelled'"
BUILT_ON_TAKINGS = {
    "How much came in?": (TOTAL, [(75.25,)]),
    "Money in, spelled otherwise": (
        "SELECT round(sum(o.total_amount * 100) / 100.0, 2) AS m FROM orders o WHERE o.status NOT IN ('cancelled')",
        [(75.25,)],
    ),
    "Money in cents": (f"SELECT sum(total_amount * 100) FROM orders WHERE {KEPT}", [(7525,)]),
    "Money, never NULL": (f"SELECT total(total_amount) FROM orders WHERE {KEPT}", [(75.25,)]),
    "Money for each order": (
        f"SELECT sum(CASE WHEN {KEPT} THEN total_amount ELSE 0 END) / count(*) FROM orders",
        [(15.05,)],
    ),
    "The same by subqueries": (f"SELECT ({TOTAL}) / (SELECT count(*) FROM orders) AS r", [(15.05,)]),
    "Best customer": (
        f"SELECT c.full_name FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.{KEPT} AND c.id > 1 "
        "GROUP BY 1 ORDER BY sum(total_amount) LIMIT 1",
        [("Ben Cole",)],
    ),
    "Best month": (
        f"WITH m AS (SELECT substr(created_at, 1, 7) AS month, sum(total_amount) FILTER (WHERE {KEPT}) AS t "
        "FROM orders GROUP BY 1) SELECT max(t) FROM m",
        [(40,)],
    ),
    "Takings in units of stock": (
        f"SELECT sum(quantity) FROM order_items JOIN orders ON orders.id = order_id WHERE {KEPT}",
        [(10,)],
    ),
    "Through a WITH entry": (
        f"WITH kept AS (SELECT total_amount AS amount FROM orders WHERE {KEPT}) SELECT sum(amount) FROM kept",
        None,
    ),
}
BYSTANDERS = {
    "How many orders are there?": "SELECT count(*) FROM orders",
    "How many orders are open?": f"SELECT count(*) FROM orders WHERE {KEPT}",
    "What is the largest order?": "SELECT max(total_amount) FROM orders",
    "What is the mean order?": "SELECT avg(total_amount) FROM orders",
    "Value of orders in each status": "SELECT status, sum(total_amount) FROM orders GROUP BY status",
    "Value of cancelled orders": "SELECT sum(total_amount) FROM orders WHERE status = 'cancelled'",
    "Value of delivered orders": "SELECT sum(total_amount) FROM orders WHERE status = 'delivered'",
    "Units sold": "SELECT sum(quantity) FROM order_items",
    "Gross value": "SELECT sum(total_amount) -- differs from: takings\nFROM orders",
}
QUERIES = {question: sql for question, (sql, _) in BUILT_ON_TAKINGS.items()} | BYSTANDERS


def test_a_fresh_clone_holds_the_same_queries_as_a_memory_that_saw_the_change(loaded):
    seasoned = loaded(METRICS, QUERIES)
    assert in_review(seasoned) == set()

    seasoned.load(write_knowledge(DELIVERED, QUERIES))
    fresh = loaded(DELIVERED, QUERIES, home="clone")

    assert in_review(seasoned) == in_review(fresh) == set(BUILT_ON_TAKINGS)
    for recall in (seasoned, fresh):
        proposed = {
            note.topic: note.proposed_sql and plain(recall.query(note.proposed_sql)) for note in recall.memory.review()
        }
        assert proposed == {question: rows for question, (_, rows) in BUILT_ON_TAKINGS.items()}


@pytest.mark.parametrize(
    ("keys", "question", "sql", "rows"),
    [
        ({"filters": []}, "Takings", TOTAL, [(108,)]),
        ({"filters": [KEPT, "tenant_id = 1"]}, "How much came in?", TOTAL, [(58,)]),
        ({"filters": [KEPT, "customer__full_name <> 'Ben Cole'"]}, "How much came in?", TOTAL, None),
        ({"formula": "sum(total_amount - tenant_id)"}, "Takings from our shop", TOTAL, [(76.5,)]),
        ({"formula": "sum(total_amount) * 0.8"}, "Takings", TOTAL, None),
        ({"time": "date(created_at)", "changes": [{"from": "2026-02-01", "filters": []}]}, "Takings", TOTAL, None),
    ],
)
def test_each_kind_of_change_is_seen_with_and_without_the_history(loaded, keys, question, sql, rows):
    seasoned, changed = loaded(METRICS, {question: sql}), [TAKINGS | keys, PLACED, YIELD]

    seasoned.load(write_knowledge(changed, {question: sql}))

    assert in_review(seasoned) == in_review(loaded(changed, {question: sql}, home="clone")) == {question}
    (held,) = seasoned.memory.review()
    assert rows is None or plain(seasoned.query(held.proposed_sql)) == rows


def test_a_query_by_another_time_column_disagrees(loaded, sqlite_shop):
    sqlite_shop.execute("ALTER TABLE orders ADD COLUMN paid_at timestamp")
    queries = {"Takings in 2026": f"{TOTAL} AND created_at >= '2026-01-01'", "All the takings": TOTAL}
    seasoned, changed = loaded(METRICS, queries), [TAKINGS | {"time": "paid_at"}]

    seasoned.load(write_knowledge(changed, queries))

    assert in_review(seasoned) == in_review(loaded(changed, queries, home="clone")) == {"Takings in 2026"}


def test_two_metrics_with_one_formula_keep_their_own_queries(loaded):
    gross = {"name": "gross takings", "table": "orders", "formula": "sum(total_amount)"}
    recall = loaded(
        [TAKINGS, gross], {"What came in?": TOTAL, "What was ordered?": "SELECT sum(total_amount) FROM orders"}
    )

    recall.memory.correct("gross takings", "Filters: tenant_id = 1")

    assert in_review(recall) == {"What was ordered?"}


def test_a_query_that_asks_for_other_rows_disagrees_with_no_metric(loaded):
    own = {"name": "own sales", "table": "orders", "formula": "sum(total_amount)", "filters": ["tenant_id = 1"]}
    lost = {"Lost on cancelled orders": "SELECT sum(total_amount) FROM orders WHERE status = 'cancelled'"}

    assert in_review(loaded([TAKINGS, own], lost)) == set()


def test_a_query_in_another_unit_falls_with_the_formula(loaded):
    recall = loaded(METRICS, {"Money in cents": f"SELECT sum(total_amount * 100) FROM orders WHERE {KEPT}"})

    recall.memory.correct("takings", "Formula: sum(total_amount * 0.8)")

    assert in_review(recall) == {"Money in cents"}


def test_a_count_falls_with_the_metric_that_it_computed(loaded):
    recall = loaded(
        METRICS, {"How many orders?": "SELECT count(id) FROM orders", "Items?": "SELECT count(*) FROM order_items"}
    )

    recall.memory.correct("placed", f"Filters: {KEPT}")

    assert in_review(recall) == {"How many orders?"}


def test_a_person_may_vouch_for_a_query_that_disagrees_and_its_answer_says_so(loaded):
    recall = loaded()
    recall.teach("What are the takings?", "SELECT sum(total_amount) FROM orders")

    answer = recall.ask("What are the takings?")

    assert (answer.origin, [warning.code for warning in answer.warnings]) == ("verified", ["metric_differs"])
