"""Recall's own metrics: what they compile to, and which definitions are turned away."""

from datetime import date

import pytest

from recall import RecallError
from tests.sources.conftest import database  # noqa: F401  (Every engine.)
from tests.support.metrics import METRICS, PLACED, TAKINGS, YIELD, plain, write_knowledge

UNITS = {"name": "units", "table": "order_items", "formula": "sum(quantity)", "time": "order__created_at"}
FURTHER = [
    UNITS,
    {"name": "buyers", "table": "orders", "formula": "count(DISTINCT customer_id)", "time": "created_at"},
    {"name": "mean", "table": "orders", "formula": "avg(total_amount)"},
    {"name": "units per order", "formula": "units / placed"},
    TAKINGS
    | {"name": "dated", "synonyms": [], "changes": [{"from": "2026-02-01", "filters": ["status = 'delivered'"]}]},
]


def test_metrics_give_the_same_numbers_on_every_engine(shop, open_recall):
    recall = open_recall(shop)
    assert recall.load(write_knowledge([*METRICS, *FURTHER])).warnings == []

    def rows(*names, **options):
        return sorted(plain(recall.metrics.query(names, **options)), key=str)

    assert rows("takings", "placed", "yield", "buyers", "mean") == [(82.5, 5, 16.5, 3, 21.6)]
    assert rows("takings", "placed", group_by="metric_time__month") == [
        ("2026-01-01", 18, 2),
        ("2026-02-01", 47.25, 2),
        ("2026-03-01", 17.25, 1),
    ]
    assert rows("placed", group_by="metric_time__week", start="2026-02-03", end=date(2026, 3, 1)) == [
        ("2026-02-02", 1),
        ("2026-02-09", 1),
        ("2026-02-23", 1),
    ]
    assert rows("placed", group_by=["metric_time__quarter", "metric_time__year"]) == [("2026-01-01", "2026-01-01", 5)]
    # Two tables side by side: no order counts once for each of its items, and the one with no customer stays.
    assert rows("takings", "units", "units per order", group_by="customer__full_name") == [
        ("Ada Brook", 18, 6, 3),
        ("Ben Cole", 40, 6, 6),
        ("Cleo Dunn", 7.25, None, None),
        (None, 17.25, None, None),
    ]
    assert rows("units", where={"order__customer__full_name": "Ada Brook"}, end="2026-01-05") == [(4,)]
    assert rows("yield", where="status = 'lost'") == [(None,)]
    assert rows("dated") == [(75.25,)]


def test_a_result_has_the_groups_and_then_the_metrics_in_the_order_asked(loaded):
    result = loaded().metrics.query(["Yield", "cash collected"], group_by=["status", "metric_time__day"])

    assert result.columns == ["status", "metric_time__day", "yield", "takings"]


def test_the_list_has_the_dimensions_that_cannot_repeat_a_row(loaded):
    (takings,) = [metric for metric in loaded().metrics.list() if metric.name == "takings"]

    assert {"metric_time", "status", "customer__full_name"} <= set(takings.dimensions)
    assert not any("sku" in name for name in takings.dimensions)
    assert (takings.version, takings.problem) == (1, "")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"names": "takins"}, "unknown_metric"),
        ({"names": []}, "bad_metric"),
        ({"group_by": "sku"}, "unknown_column"),
        ({"group_by": "status__month"}, "bad_metric"),
        ({"start": "January"}, "bad_metric"),
        ({"start": "2026-02-01", "end": "2026-01-01"}, "bad_metric"),
        ({"where": "1 = 1; DROP TABLE orders"}, "bad_metric"),
        ({"where": "1 = 1) UNION SELECT (1"}, "bad_metric"),
        ({"where": "customer__email LIKE 'h%'"}, "refused"),
        ({"where": {"status": {"a": 1}}}, "bad_metric"),
    ],
)
def test_a_bad_request_gets_an_error_with_a_next_step(loaded, options, code):
    with pytest.raises(RecallError) as raised:
        loaded().metrics.query(**{"names": "takings"} | options)

    assert (raised.value.code, bool(raised.value.hint)) == (code, True)


def test_a_value_stays_text_and_a_mask_holds(loaded):
    metrics = loaded().metrics

    assert metrics.query("placed", where={"status": "x' OR '1' = '1"}).rows == [(0,)]
    assert metrics.query("placed", where="status = 'shipped' OR status = 'cancelled'", end="2026-01-31").rows == [(1,)]
    assert {row[0] for row in metrics.query("placed", group_by="customer__email").rows} == {"***", None}


def test_a_key_that_refers_to_several_rows_is_refused(sqlite, open_recall):
    sqlite.execute(
        """CREATE TABLE regions (code text, name text);
           CREATE TABLE sales (id integer PRIMARY KEY, region_code text REFERENCES regions (code), amount integer);
           INSERT INTO regions VALUES ('n', 'North'), ('n', 'Northern');
           INSERT INTO sales VALUES (1, 'n', 10);"""
    )
    recall = open_recall(sqlite)
    recall.load(write_knowledge([{"name": "sold", "table": "sales", "formula": "sum(amount)"}]))

    with pytest.raises(RecallError, match="count rows twice"):
        recall.metrics.query("sold", group_by="region__name")
    assert recall.metrics.query("sold").rows == [(10,)]


def test_times_that_sqlite_cannot_read_are_refused(loaded, sqlite_shop):
    sqlite_shop.execute("UPDATE orders SET created_at = '05/01/2026' WHERE id = 1")

    with pytest.raises(RecallError, match="not written as 2026-01-31"):
        loaded().metrics.query("takings", start="2026-01-01")


def test_an_answer_that_spans_a_dated_change_says_so(loaded):
    recall = loaded(
        [TAKINGS | {"changes": [{"from": "2026-02-01", "filters": ["status = 'cancelled'"]}]}, PLACED, YIELD]
    )

    whole, before = recall.ask("Yield"), recall.ask("Takings in January 2026")

    assert (whole.rows, before.rows, before.warnings) == ([(3.6,)], [(18,)], [])
    assert "changed on 2026-02-01" in whole.warnings[0].message


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"formula": "the sum of all amounts"}, "SQL"),
        ({"formula": "sum(amount)"}, "amount is not a column of orders"),
        ({"formula": "total_amount"}, "outside any aggregate"),
        ({"formula": "sum(wibble(total_amount))"}, "wibble"),
        ({"table": "ordres"}, "Did you mean orders?"),
        ({"formula": "sum(customers.tenant_id)"}, "once for each row of orders"),
        ({"filters": ["only paid ones"]}, "SQL"),
    ],
)
def test_a_formula_that_does_not_compile_stays_prose_and_says_why(sqlite_shop, open_recall, keys, why):
    recall = open_recall(sqlite_shop)

    warnings = recall.load(write_knowledge([TAKINGS | keys, PLACED])).warnings

    assert any("stays prose" in text and why in text for text in warnings), warnings
    assert [bool(metric.problem) for metric in recall.metrics.list()] == [False, True]
    assert recall.ask("Takings").status == "needs_model"


@pytest.mark.parametrize(
    ("metrics", "said"),
    [
        ([TAKINGS, YIELD], "names placed, and there is no such metric"),
        ([{"name": "a", "formula": "b + 1"}, {"name": "b", "formula": "a * 2"}], "cycle: a -> b -> a"),
        ([TAKINGS | {"changes": [{"from": "soon"}]}], "not a date"),
    ],
)
def test_a_cycle_or_an_unknown_name_loads_nothing(sqlite_shop, open_recall, metrics, said):
    recall = open_recall(sqlite_shop)

    with pytest.raises(RecallError, match=said):
        recall.load(write_knowledge(metrics))
    assert recall.memory.list() == []


def test_a_correction_cannot_make_a_cycle(loaded):
    recall = loaded()

    with pytest.raises(RecallError, match="cycle"):
        recall.memory.correct("takings", "Formula: yield * placed")
    assert recall.ask("Takings").rows == [(82.5,)]


def test_an_export_keeps_the_whole_definition(loaded, sqlite_shop, open_recall):
    loaded([TAKINGS | {"changes": [{"from": "2026-01-10", "filters": []}]}]).memory.export("export")
    other = open_recall(sqlite_shop, home="other")

    other.memory.import_("export")

    assert other.metrics.query("takings").rows == [(108,)]
