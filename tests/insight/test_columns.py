"""What is said of a result follows from its SQL, and not from what its columns are called."""

import sqlite3
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.agent.answer.analyzer import ResultAnalyzer
from recall.insight.charts import kind_of
from recall.insight.formats import row_texts
from tests.support.databases import SQLiteDatabase
from tests.support.engines import DuckDatabase
from tests.support.errors import fails_with
from tests.support.metrics import write_knowledge
from tests.support.scripted import ScriptedModel, labelled

ITEMS = "FROM orders o JOIN order_items i ON i.order_id = o.id GROUP BY 1"
MONTH = "strftime('%Y-%m', sold_on)"
WEEKS = {"sqlite": "date(sold_on, '-6 days', 'weekday 1')", "postgres": "date_trunc('week', sold_on)"}


def answered(recall, sql, question="How did it go?"):
    recall.teach(question, sql)
    return recall.ask(question)


def by_kind(answer):
    return {finding.kind: finding for finding in answer.findings}


def create_sales(database, first, last, amount=lambda day: 10, has_rows=lambda day: True):
    days = filter(has_rows, (first + timedelta(count) for count in range((last - first).days + 1)))
    rows = ", ".join(f"('{day}', {amount(day)}, {day.day % 5})" for day in days)
    return database.execute(
        f"CREATE TABLE sales (sold_on date, amount integer, buyer integer); INSERT INTO sales VALUES {rows}"
    )


@pytest.mark.parametrize(
    ("sql", "adds"),
    [
        ("SELECT status, sum(total_amount) AS average_rate FROM orders GROUP BY 1", True),
        ("SELECT status, count(*) AS id FROM orders GROUP BY 1", True),
        ("SELECT status, round(coalesce(sum(total_amount), 0) / 100.0, 2) AS x FROM orders GROUP BY 1", True),
        ("SELECT status, count(DISTINCT id) AS x FROM orders GROUP BY 1", True),
        ("SELECT status, count(DISTINCT customer_id) AS total FROM orders GROUP BY 1", False),
        (f"SELECT i.quantity || ' each', count(DISTINCT o.id) AS total {ITEMS}", False),
        ("SELECT status, avg(total_amount) AS total FROM orders GROUP BY 1", False),
        ("SELECT status, max(total_amount) AS revenue FROM orders GROUP BY 1", False),
        ("SELECT status, sum(total_amount) / count(*) AS total FROM orders GROUP BY 1", False),
        ("SELECT status, sum(count(*)) OVER (ORDER BY status) AS total FROM orders GROUP BY 1", False),
        ("WITH a AS (SELECT status, count(DISTINCT customer_id) n FROM orders GROUP BY 1) SELECT * FROM a", False),
        ("SELECT status, sum(n) FROM (SELECT status, avg(total_amount) n FROM orders GROUP BY 1) a GROUP BY 1", False),
        ("SELECT status, count(*) n FROM orders GROUP BY 1 UNION ALL SELECT 'All', count(*) FROM orders", False),
        ("SELECT a.status, count(*) FROM orders a JOIN orders b ON b.id <= a.id GROUP BY 1", False),
        ("SELECT status, total FROM buyers", False),
    ],
)
def test_only_what_adds_up_gets_a_total_and_shares(shop, open_recall, sql, adds):
    shop.execute("CREATE VIEW buyers AS SELECT status, count(DISTINCT customer_id) AS total FROM orders GROUP BY 1")
    found = by_kind(answered(open_recall(shop), sql))
    assert ("contributors" in found, "total" in found["summary"].values) == (adds, adds)


def test_a_metric_says_whether_it_adds_up(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    formulas = {"takings": "sum(total_amount)", "total buyers": "count(DISTINCT customer_id)"}
    recall.load(write_knowledge([{"name": name, "table": "orders", "formula": own} for name, own in formulas.items()]))
    assert ["contributors" in by_kind(recall.ask(f"{name} by status")) for name in formulas] == [True, False]


@pytest.mark.parametrize("value", ["sum(amount)", "count(DISTINCT buyer) * sum(amount) / count(DISTINCT buyer)"])
def test_partial_weeks_are_said_and_compared_like_for_like(database, open_recall, value):
    create_sales(database, date(2025, 3, 6), date(2025, 4, 9), lambda day: 100 + 10 * (day >= date(2025, 4, 7)))
    week = WEEKS["sqlite" if "sqlite" in str(database.url) else "postgres"]
    answer = answered(open_recall(database), f"SELECT {week} AS w, {value} AS takings FROM sales GROUP BY 1 ORDER BY 1")
    assert "The week of 2025-03-03 is partial: the rows cover only the last 4 of its 7 days." in answer.text
    assert "The week of 2025-04-07 is partial: the rows cover only the first 3 of its 7 days." in answer.text
    assert "rose from 300 in the week of 2025-03-31 to 330 in the week of 2025-04-07 (+10.0%)" in answer.text
    assert not any("fell" in finding.text for finding in answer.findings)


@pytest.mark.parametrize(
    ("period", "last", "has_rows", "where", "partial"),
    [
        (WEEKS["sqlite"], date(2025, 6, 27), lambda day: day.weekday() < 5, "", ["2024-12-30"]),
        (WEEKS["sqlite"], date(2025, 6, 26), lambda day: day.weekday() < 5, "", ["2024-12-30", "2025-06-23"]),
        (MONTH, date(2025, 7, 1), lambda day: day.day == 1, "", []),
        (MONTH, date(2025, 3, 1), lambda day: day.day == 1, "", []),
        (MONTH, date(2025, 7, 28), lambda day: day.day <= 28, "", []),
        (MONTH, date(2025, 7, 31), bool, "WHERE sold_on < '2025-06-16'", ["2025-06"]),
        (MONTH, date(2025, 7, 31), bool, "WHERE amount < 710", []),
        ("strftime('%Y-%W', sold_on)", date(2025, 6, 24), bool, "WHERE sold_on >= '2025-02-03'", ["2025-25"]),
    ],
)
def test_a_period_is_partial_only_if_days_are_missing(sqlite, open_recall, period, last, has_rows, where, partial):
    create_sales(sqlite, date(2025, 1, 1), last, lambda day: 100 * day.month + day.day, has_rows)
    answer = answered(open_recall(sqlite), f"SELECT {period} AS p, sum(amount) AS n FROM sales {where} GROUP BY 1")
    assert by_kind(answer)["trend"].values["partial"] == partial


def test_quarters_are_written_one_way_in_text_table_and_chart(postgres, open_recall):
    create_sales(postgres, date(2024, 1, 1), date(2024, 11, 15), lambda day: 100 + day.month)
    recall = open_recall(postgres)
    recall.teach(
        "Takings by quarter",
        "SELECT date_trunc('quarter', sold_on) AS q, sum(amount) AS takings FROM sales GROUP BY 1 ORDER BY 1",
    )
    answer = recall.ask("Plot takings by quarter")
    (result,), (chart,) = answer.results, answer.charts
    assert "from 9,282 in 2024-Q1 to 9,935 in 2024-Q3" in answer.text
    assert row_texts(result.rows[0], result.formats) == ["2024-Q1", "9,282"]
    assert [row["q"] for row in chart["data"]["values"]] == ["2024-Q1", "2024-Q2", "2024-Q3", "2024-Q4"]
    assert "2024-Q4 is partial" in chart["title"]["subtitle"]


def test_a_percent_changes_by_points(sqlite, open_recall):
    create_sales(sqlite, date(2025, 1, 1), date(2025, 2, 28), lambda day: day.month * (day.day <= 14))
    sql = f"SELECT {MONTH} AS m, round(100.0 * sum(amount) / count(*), 1) AS x FROM sales GROUP BY 1"
    assert "from 45.2% in 2025-01 to 100.0% in 2025-02 (+54.8 points)" in answered(open_recall(sqlite), sql).text


def test_a_cohort_table_gets_a_heatmap_and_no_trend(sqlite, open_recall):
    recall = open_recall(create_sales(sqlite, date(2025, 1, 1), date(2025, 4, 30), lambda day: day.day % 3))
    sql = f"SELECT {MONTH} AS cohort, amount + 0 AS months_since, count(*) AS people FROM sales GROUP BY 1, 2"
    answer = answered(recall, sql, "Retention")
    assert (answer.findings, answer.text) == ([], "12 rows, by cohort and months since.")
    assert kind_of(recall.ask("Plot retention").charts[0]) == "heatmap"


def test_top_periods_are_no_trend(sqlite, open_recall):
    recall = open_recall(create_sales(sqlite, date(2025, 1, 1), date(2025, 6, 30)))
    sql = f"SELECT {MONTH} AS m, sum(amount) AS n FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 3"
    assert "trend" not in by_kind(answered(recall, sql))


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_the_time_zone_sets_today_and_the_databases_days(postgres, open_recall, tmp_path, zone):
    today, late = datetime.now(ZoneInfo(zone)).date(), datetime(2025, 1, 31, 10, 30, tzinfo=UTC)
    for database in (postgres, DuckDatabase(tmp_path / "zoned.duckdb")):
        create_sales(database, today - timedelta(3), today)
        database.execute(f"CREATE TABLE calls (made timestamptz); INSERT INTO calls VALUES ('{late}')")
        recall = open_recall(database, time_zone=zone)
        assert recall.query("SELECT CAST(made AS date) FROM calls").rows == [(late.astimezone(ZoneInfo(zone)).date(),)]
        answer = answered(recall, "SELECT sold_on, sum(amount) AS n FROM sales GROUP BY 1")
        assert f"{today} is partial: it is not over yet." in answer.text


def test_an_unknown_time_zone_is_refused(open_recall):
    with fails_with("bad_settings", "time zone"):
        open_recall(time_zone="Paris")


def test_each_part_gets_its_own_sentence_and_chart(sqlite, open_recall):
    create_sales(sqlite, date(2025, 1, 1), date(2025, 2, 28), lambda day: day.month)
    totals = {"Takings": "sum(amount)", "Sales": "count(*)", "Largest": "max(amount)"}
    blocks = (
        f"```sql\n-- title: {title}\nSELECT {MONTH} AS m, {own} AS n FROM sales GROUP BY 1\n```"
        for title, own in totals.items()
    )
    answer = open_recall(sqlite, ScriptedModel("\n".join(blocks)), send_rows=False).ask("Plot all three figures")
    assert [line.partition(" in ")[0] for line in answer.text.splitlines()] == [
        "Takings: N rose from 31", "Sales: N fell from 31", "Largest: N rose from 1",
    ]  # fmt: skip
    assert [chart["data"]["values"][1]["n"] for chart in answer.charts] == [56, 28, 2]


def test_unlike_amounts_of_one_query_each_get_a_chart(sqlite, open_recall):
    create_sales(sqlite, date(2025, 1, 1), date(2025, 2, 28), lambda day: 1000)
    sql = (
        f"SELECT {MONTH} AS m, sum(amount) AS takings, count(*) AS sales, min(buyer) + 1 AS least FROM sales GROUP BY 1"
    )
    answer = open_recall(sqlite, ScriptedModel(labelled(sql, "line chart"))).ask("Zeichne alle drei Zahlen")
    assert sorted(chart["encoding"]["y"]["field"] for chart in answer.charts) == ["least", "sales", "takings"]


def test_a_cached_answer_keeps_what_the_first_one_said(sqlite, open_recall):
    create_sales(sqlite, date(2025, 1, 1), date(2025, 1, 3))
    model = ScriptedModel("SELECT sum(amount) AS takings FROM sales", prose="Takings did not vanish. They were 30.")
    recall = open_recall(sqlite, model)
    first, second = (recall.ask("Why did takings vanish?", session=name) for name in "ab")
    assert (second.origin, second.text, second.usage.model_calls) == ("cache", first.text, 0)
    sqlite.execute("UPDATE sales SET amount = 20")
    figure, quoted = recall.ask("Why did takings vanish?", session="c").text.splitlines()
    assert (figure, quoted.partition("also said: ")[2]) == ("Takings: 60.", "Takings did not vanish.")


SALES = st.lists(st.tuples(st.integers(0, 200), st.integers(1, 999), st.integers(0, 4)), min_size=30, max_size=120)


@settings(max_examples=25)
@given(SALES, st.sampled_from(["sum(amount)", "count(*)", "avg(amount)", "count(DISTINCT buyer)"]), st.integers(1, 27))
def test_each_figure_in_a_finding_is_the_databases(tmp_path_factory, open_recall, sales, value, last):
    path = tmp_path_factory.mktemp("figures") / "sales.sqlite"
    create_sales(database := SQLiteDatabase(path), date(2025, 1, 1), date(2025, 8, last))
    rows = ", ".join(f"('{date(2025, 1, 1) + timedelta(day)}', {amount}, {buyer})" for day, amount, buyer in sales)
    recall, own = open_recall(database.execute(f"INSERT INTO sales VALUES {rows}")), sqlite3.connect(path)

    def figure(where="1"):
        return pytest.approx(own.execute(f"SELECT {value} FROM sales WHERE {where}").fetchone()[0])

    def findings(label, analysis):
        result = recall.query(f"SELECT {label} AS label, {value} AS x FROM sales GROUP BY 1")
        return [each.values for each in ResultAnalyzer.of(result, "", recall._wiring.database).findings(analysis)]

    trend, change = findings(MONTH, "trend")
    for period, number in (("start", "first"), ("end", "last"), ("peak_period", "peak")):
        assert trend[number] == figure(f"{MONTH} = '{trend[period]}'")
    for period, number in (("start", "first"), ("end", "last")):
        assert change[number] == figure(f"{MONTH} = '{change[period]}' AND strftime('%d', sold_on) <= '{last:02}'")
    assert (trend["partial"], change["percent"]) == (
        ["2025-08"],
        pytest.approx(100 * change["last"] / change["first"] - 100),
    )
    (summary,) = findings("'buyer ' || buyer", "summary")
    if "total" in summary:
        (shares,) = findings("'buyer ' || buyer", "contributors")
        assert summary["total"] == shares["total"] == figure()
        assert all(each["value"] == figure(f"'buyer ' || buyer = '{each['label']}'") for each in shares["top"])
    assert ("total" in summary) == (value in ("sum(amount)", "count(*)"))
    own.close()
