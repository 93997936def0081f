import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.sql.dialects import dialect_named
from recall.sql.rules import keeps_condition
from tests.memory.test_cascade import CHECK, GROSS, NET, NEW_RULE
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel


def keeps(sql, condition=CHECK["require"]):
    return keeps_condition(sql, dialect_named("postgres"), "orders", condition)


@pytest.mark.parametrize(
    "rest",
    [
        "orders WHERE status != 'cancelled'",
        "public.Orders o WHERE 'cancelled' <> o.\"status\" AND id > 1",
        "orders WHERE NOT (status = 'cancelled')",
        "orders WHERE status NOT IN ('cancelled', 'lost')",
        "orders WHERE status IN ('shipped', 'delivered')",
        "orders WHERE status = 'delivered' OR (status = 'shipped' AND id > 1)",
        "orders WHERE status IS DISTINCT FROM 'cancelled'",
        "orders WHERE lower(status::text) <> 'cancelled'",
        "orders WHERE coalesce(status, '') <> 'cancelled'",
        "orders WHERE status NOT LIKE 'cancel%'",
        "orders WHERE status <> ALL (ARRAY['cancelled'])",
        "orders WHERE status = ANY (ARRAY['shipped'])",
        "customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.status <> 'cancelled'",
        "(SELECT status AS s, id FROM orders) o WHERE s <> 'cancelled'",
        "customers",
    ],
)
def test_equivalent_or_stricter_filter_passes(rest):
    assert keeps(f"SELECT count(*) FROM {rest}")


@pytest.mark.parametrize(
    "sql",
    [
        "WITH a AS (SELECT * FROM orders) SELECT 1 FROM a WHERE a.status <> 'cancelled'",
        "WITH orders AS (SELECT 1) SELECT * FROM orders",
        "SELECT sum(total_amount) FILTER (WHERE status <> 'cancelled') FROM orders",
        "SELECT sum(CASE WHEN status = 'cancelled' THEN 0 ELSE total_amount END) FROM orders",
        "SELECT status, count(*) FROM orders GROUP BY status HAVING status <> 'cancelled'",
    ],
)
def test_filter_may_stand_elsewhere(sql):
    assert keeps(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1 FROM orders -- WHERE status <> 'cancelled'",
        "SELECT 1 FROM orders WHERE status = 'cancelled'",
        "SELECT 1 FROM orders WHERE status <> 'Cancelled'",
        "SELECT 1 FROM orders WHERE status <> 'cancelled' OR id > 1",
        "SELECT 1 FROM orders WHERE upper(status) <> 'cancelled'",
        "SELECT status <> 'cancelled' FROM orders",
        "SELECT 1 FROM orders o JOIN payments p ON p.id = o.id WHERE p.status <> 'cancelled'",
        "SELECT 1 FROM orders o LEFT JOIN customers c ON o.status <> 'cancelled'",
        "SELECT 1 FROM orders a JOIN orders b USING (id) WHERE a.status <> 'cancelled'",
        "SELECT 1 FROM orders WHERE status <> 'cancelled' UNION SELECT 1 FROM orders",
        "SELECT 1 FROM orders WHERE id IN (SELECT id FROM payments WHERE status <> 'cancelled')",
        "SELECT 1 FROM (SELECT * FROM orders LIMIT 3) o WHERE status <> 'cancelled'",
        "SELECT count(*), count(*) FILTER (WHERE status <> 'cancelled') FROM orders",
        "SELECT count(CASE WHEN status <> 'cancelled' THEN 1 ELSE 0 END) FROM orders",
    ],
)
def test_filter_that_lets_rows_through_fails(sql):
    assert not keeps(sql)


@pytest.mark.parametrize(
    ("required", "written", "expected"),
    [
        ("is_test = false", "NOT is_test", True),
        ("NOT is_test", "o.is_test IS NOT TRUE", True),
        ("deleted_at IS NULL", "NOT (deleted_at IS NOT NULL)", True),
        ("deleted_at IS NULL", "deleted_at IS NOT NULL", False),
        ("amount > 0", "amount BETWEEN 1 AND 9", True),
        ("amount > 0", "amount >= 0", False),
        ("amount >= 10", "amount > 9.5", False),
        ("day >= '2020-01-01'", "day >= DATE '2024-01-01'", True),
        ("day >= '2020-01-01'", "day < '2024-01-01'", False),
        ("day < now()", "o.day < NOW()", True),
        ("day < now()", "id = 1", False),
        ("id NOT IN (SELECT id FROM tests)", "NOT o.id IN (SELECT t.id FROM tests t)", True),
        ("a = 1 AND b = 2", "b = 2 AND a = 1", True),
        ("a = 1 AND b = 2", "a = 1", False),
    ],
)
def test_other_conditions(required, written, expected):
    assert keeps(f"SELECT 1 FROM orders o WHERE {written}", required) == expected


_TESTS = st.builds("{} {} {}".format, st.sampled_from("ab"), st.sampled_from(["=", "<>", "<", ">="]), st.integers(0, 3))
_CONDITIONS = st.recursive(
    _TESTS | st.sampled_from(["a IS NULL", "b IN (1, 2)"]),
    lambda inner: (
        st.builds("NOT ({})".format, inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from(["AND", "OR"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(required=_CONDITIONS, written=_CONDITIONS)
def test_query_that_passes_returns_no_row_that_breaks_the_rule(required, written):
    values = "(SELECT column1 AS {} FROM (VALUES (NULL), (-1), (0), (1), (2), (3), (4)))"
    with closing(sqlite3.connect(":memory:")) as engine:
        sql = f"SELECT 1 FROM {values.format('a')}, {values.format('b')} WHERE {written} AND NOT ({required})"
        breaks = engine.execute(sql).fetchall()
    assert not (breaks and keeps(f"SELECT 1 FROM orders WHERE {written}", required))
    assert keeps(f"SELECT 1 FROM orders WHERE {written} AND {required}", required)


def codes(result):
    return [warning.code for warning in result.warnings]


def test_models_query_is_repaired_and_anyone_elses_is_flagged(shop, open_recall):
    recall = open_recall(shop, model := ScriptedModel(GROSS, NET))
    recall.memory.remember("revenue", NEW_RULE, check=CHECK)
    answer = recall.ask("Total of the orders?")
    assert (answer.sql, codes(answer), "rule_violated" in model.sql_prompts[1]) == (NET, [], True)
    assert (codes(recall.query(GROSS)), codes(recall.query(NET))) == (["rule_violated"], [])
    recall.teach("Gross takings?", GROSS)
    assert codes(recall.ask("Gross takings?")) == ["rule_violated"]


def test_model_that_will_not_comply_is_flagged_and_not_cached(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(GROSS))
    recall.memory.remember("source", "Orders is a legacy table.", check={"forbid_table": "orders"})
    answer = recall.ask("Total of the orders?")
    assert (codes(answer), answer.confidence < 0.3, recall.memory.list(kind="example")) == (["rule_violated"], True, [])


@pytest.mark.parametrize(
    ("check", "code"),
    [
        ({"run": "rm -rf /"}, "bad_note"),
        ({"table": "orders"}, "bad_note"),
        ({"forbid_table": 5}, "bad_note"),
        ({"forbid_pattern": "("}, "bad_note"),
        ({"table": "orders", "require": "1 = 1; DROP TABLE orders"}, "bad_note"),
        ({"table": "orders", "require": "id > 1 ORDER BY 1"}, "bad_note"),
        ({"table": "ordres", "require": "id > 1"}, "unknown_table"),
        ({"table": "orders", "require": "stats <> 'x'"}, "unknown_column"),
    ],
)
def test_check_that_could_not_work_is_refused(check, code, sqlite_shop, open_recall):
    with fails_with(code):
        open_recall(sqlite_shop).memory.remember("rule", "Text.", check=check)


@pytest.mark.parametrize(
    ("sql", "is_kept"),
    [
        ("SELECT sum(iif(status <> 'cancelled', total_amount, 0)) FROM orders", True),
        ("SELECT status, sum(total_amount) FROM orders GROUP BY customer_id HAVING status <> 'cancelled'", False),
    ],
)
def test_sqlite_spellings(sql, is_kept):
    assert keeps_condition(sql, dialect_named("sqlite"), "orders", "status <> 'cancelled'") is is_kept
