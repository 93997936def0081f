"""The answer to "why did it change?"."""

import json
from datetime import date, timedelta

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.core.answers import Usage
from recall.core.chat import Reply, ToolCall
from recall.insight.charts import kind_of
from recall.insight.exports import as_svg
from tests.sources.conftest import database  # noqa: F401  (Every engine.)
from tests.support.metrics import write_knowledge
from tests.support.planted import METRICS, load_metrics, named_drivers, plant
from tests.support.scripted import ScriptedModel, labelled

FEES = {"name": "fees", "table": "payments", "formula": "sum(fee)", "time": "paid_on"}
MEAN = {"name": "mean fee", "table": "payments", "formula": "avg(fee)", "time": "paid_on"}


@pytest.fixture
def planted(open_recall, tmp_path):
    def opener(scenario, seed=1, model=None, **options):
        case = plant(scenario, seed, **options)
        path = case.write(tmp_path / f"{scenario}-{seed}.duckdb")
        return case, load_metrics(open_recall(path, model))

    return opener


def drivers(answer):
    (finding,) = (each for each in answer.findings if each.kind == "drivers")
    return finding


def create_payments(target, fee, first=date(2025, 4, 1), last=date(2025, 6, 30)):
    """A payment a day in each region and channel. `fee` gives None for no payment."""
    days = (first + timedelta(count) for count in range((last - first).days + 1))
    cells = [(day, region, channel) for day in days for region in (1, 2, 3) for channel in ("web", "shop")]
    rows = ", ".join(
        f"({number}, DATE '{day}', {region}, '{channel}', '{channel}@example.com', {amount})"
        for number, (day, region, channel) in enumerate(cells)
        if (amount := fee(day, region, channel)) is not None
    )
    target.execute(
        "CREATE TABLE regions (id integer, name varchar(20)); "
        "INSERT INTO regions VALUES (1, 'North'), (2, 'South'), (3, 'It''s East'); "
        "CREATE TABLE payments (id integer, paid_on date, region_id integer, channel varchar(20), email varchar(40), "
        f"fee decimal(10, 2)); INSERT INTO payments VALUES {rows.replace('DATE ', '') if 'sqlite' in str(target.url) else rows}"
    )
    return target


def east_web_halves(day, region, channel):
    return (5 if (day.month, region, channel) == (6, 3, "web") else 50) + day.day % 2


def test_the_change_is_found_and_drilled_into_on_every_engine(database, open_recall):  # noqa: F811
    recall = open_recall(create_payments(database, east_web_halves))
    recall.load(write_knowledge([FEES, MEAN]))
    stored = str.upper if database.engine == "snowflake" else str  # It keeps names without quotes in capitals.
    channel, region = stored("channel"), f"region__{stored('name')}"
    for metric, effect in (("fees", "amount"), ("mean fee", "rate")):
        answer = recall.ask(f"Why did {metric} fall in June 2025?")
        found = drivers(answer).values
        assert (answer.origin, answer.usage.model_calls) == ("metric", 0)
        assert named_drivers(answer) == [(region, "It's East", effect)]
        assert [(each["dimension"], each["segment"]) for each in found["within"]] == [(channel, "web")]
        assert found["dimensions"] == [channel, region]
        assert float(sum(part["change"] for part in found["parts"])) == pytest.approx(float(found["change"]), rel=1e-3)
    assert "not its cause" in answer.text
    assert "example.com" not in str(answer)
    assert all(recall.query(result.sql).rows == result.rows for result in answer.results)


@pytest.mark.parametrize("scenario", ["one segment", "two segments", "a rate", "a mix shift"])
def test_planted_causes_are_named(planted, scenario):
    case, recall = planted(scenario, rows=4000)
    answer = recall.ask(f"Why did {case.metric} fall in June 2025?")
    assert set(named_drivers(answer)) == case.causes
    (chart,) = answer.charts
    *steps, whole = chart["data"]["values"]
    assert (kind_of(chart), b"NaN" in as_svg(chart)) == ("waterfall", False)
    assert steps[-1]["to"] == pytest.approx(whole["change"]) == pytest.approx(float(drivers(answer).values["change"]))


def test_an_even_fall_has_no_cause(planted):
    answer = planted("an even fall")[1].ask("What drove the drop in fees in 2025-06?")
    assert (named_drivers(answer), "spread evenly" in answer.text) == ([], True)


def test_a_false_premise_is_corrected_and_gets_no_cause(planted):
    answer = planted("one segment")[1].ask("Why did fees rise in June 2025?")
    assert answer.text.startswith("Fees did not rise in 2025-06. It fell from")
    assert "below 2024-06, a year earlier" in answer.text
    assert ([finding.kind for finding in answer.findings], answer.charts) == (["change"], [])


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(METRICS))
def test_the_parts_are_the_databases_and_add_up(tmp_path_factory, open_recall, seed, metric):
    path = plant("one segment", seed, rows=200, months=3).write(tmp_path_factory.mktemp("parts") / "payments.duckdb")
    answer = load_metrics(open_recall(path)).ask(f"Why did {metric['name']} change in June 2025?")
    found, formula = (
        drivers(answer).values,
        metric["formula"].replace("fees / payers", "sum(fee) / count(DISTINCT payer_id)"),
    )
    with duckdb.connect(path, read_only=True) as own:
        months = f"SELECT {{}}, {formula} FROM payments WHERE month(paid_on) = {{}} GROUP BY 1"
        totals = [own.sql(months.format("''", month)).fetchall()[0][1] for month in (5, 6)]
        before, after = (dict(own.sql(months.format(found["dimension"], month)).fetchall()) for month in (5, 6))
    for key, expected in (("before", before), ("after", after)):
        assert {part["segment"]: part[key] for part in found["parts"] if part[key]} == pytest.approx(expected)
    explained = sum(float(part["change"]) for part in found["parts"]) + float(found["remainder"])
    assert explained == pytest.approx(float(totals[1] - totals[0]), rel=1e-3)


def test_new_and_vanished_segments_are_named(sqlite, open_recall):
    def fee(day, region, channel):
        return None if region == (1 if day.month == 6 else 2) else {1: 90, 2: 10, 3: 50}[region]

    recall = open_recall(create_payments(sqlite, fee))
    recall.load(write_knowledge([FEES]))
    text = recall.ask("Why are fees down in June 2025?").text
    assert "Vanished in 2025-06: region name = North (-5,580)" in text
    assert "New in 2025-06: region name = South (+600)" in text


def test_an_unfinished_month_is_compared_like_for_like(sqlite, open_recall):
    recall = open_recall(create_payments(sqlite, lambda day, *_: day.month, last=date(2025, 6, 10)))
    recall.load(write_knowledge([FEES]))
    answer = recall.ask("Why did fees fall in June 2025?")
    assert "2025-06 is partial" in answer.text
    assert "did not fall in 2025-06. It rose from 300 in 2025-05 to 360 in 2025-06 (+20.0%)" in answer.text
    assert "has no rows in 2025-08" in recall.ask("Why did fees fall in August 2025?").text


def test_a_fall_to_nothing_is_a_fall(sqlite, open_recall):
    recall = open_recall(
        create_payments(sqlite, lambda day, _, channel: None if (day.month, channel) == (6, "web") else 1)
    )
    recall.load(write_knowledge([FEES, MEAN]))
    assert "Fees fell from 93 in 2025-05 to 0 in 2025-06" in recall.ask("Why did fees for web fall in June 2025?").text
    assert "has no rows in 2025-06" in recall.ask("Why did mean fee for web fall in June 2025?").text


def test_one_large_row_is_not_called_even(sqlite, open_recall):
    def fee(day, region, channel):
        return 9000 if (day, region, channel) == (date(2025, 6, 9), 2, "web") else 50

    recall = open_recall(create_payments(sqlite, fee, first=date(2025, 5, 1)))
    recall.load(write_knowledge([FEES, {**FEES, "name": "top fee", "formula": "max(fee)"}]))
    text = recall.ask("Why did fees rise in June 2025?").text
    assert "evenly" not in text
    assert "The largest part of the rise is in region name = South, but chance alone could give that." in text
    parts = drivers(recall.ask("Why did top fee rise in June 2025?")).values["parts"]
    assert [part["change"] for part in parts] == [8950, 0, 0]


def test_a_segment_with_no_numerator_keeps_its_weight(sqlite, open_recall):
    recall = open_recall(create_payments(sqlite, east_web_halves))
    small = {
        **FEES,
        "name": "small",
        "formula": "sum(fee) FILTER (WHERE fee < 51 AND (fee < 9 OR region_id = 1)) / count(*)",
    }
    recall.load(write_knowledge([small]))
    found = drivers(recall.ask("Why did small change in June 2025?")).values
    assert (found["remainder"], sum(part["share_before"] for part in found["parts"])) == (0, pytest.approx(1))


def test_a_change_of_definition_between_the_periods_is_told(sqlite, open_recall):
    recall = open_recall(create_payments(sqlite, lambda *_: 50))
    recall.load(write_knowledge([FEES | {"changes": [{"from": "2025-06-01", "filters": ["channel = 'web'"]}]}]))
    answer = recall.ask("Why did fees fall in June 2025?")
    assert any("changed on 2025-06-01" in each.message for each in answer.warnings)


def test_last_month_moves_on_though_its_answer_was_approved(sqlite, open_recall):
    recall = open_recall(create_payments(sqlite, lambda day, *_: day.year, date(2025, 4, 1), date(2025, 6, 30)))
    recall.load(write_knowledge([FEES]))
    assert recall.ask("Fees in Q2 2025").rows == [(91 * 6 * 2025,)]
    recall.teach("Fees last month", "SELECT sum(fee) FROM payments WHERE paid_on LIKE '2025-05%'")
    answer = recall.ask("Fees last month")
    assert (answer.origin, answer.rows) == ("metric", [(None,)])


def test_a_period_is_whole_if_only_the_query_stops_at_its_edge(sqlite, open_recall):
    def fee(day, *_):
        return None if day == date(2025, 1, 1) else 1

    recall = open_recall(create_payments(sqlite, fee, first=date(2024, 12, 1)))
    recall.load(write_knowledge([FEES]))
    assert "partial" not in recall.ask("Fees by month in 2025").text
    assert "2025-01 is partial" in recall.ask("Fees by month since 2025-01-20").text


@pytest.mark.parametrize(
    "calendar", ["months", "(SELECT date(month, 'start of month') AS month FROM months GROUP BY 1)"]
)
def test_periods_that_only_a_calendar_has_are_no_fall(calendar, sqlite, open_recall):
    create_payments(sqlite, lambda day, *_: day.month).execute(
        "CREATE TABLE months (month date); INSERT INTO months VALUES "
        + ", ".join(f"('2025-0{month}-01')" for month in range(3, 10))
    )
    recall = open_recall(sqlite)
    recall.teach(
        "Fees over time",
        f"SELECT date(m.month, 'start of month') AS month, coalesce(f.fees, 0) AS fees FROM {calendar} m LEFT JOIN "
        "(SELECT date(paid_on, 'start of month') AS month, sum(fee) AS fees FROM payments GROUP BY 1) f "
        "ON f.month = m.month ORDER BY 1",
    )
    assert "rose from 720 in 2025-04 to 1,080 in 2025-06" in recall.ask("Fees over time").text


@pytest.mark.parametrize(
    ("question", "ends"),
    [
        ("Why did fees for channel web drop in June 2025 compared with April 2025?", ("2025-04", "2025-06")),
        ("why were fees lower in 2025-W23", ("2025-05-26", "2025-06-02")),
        ("Explain the change in fees on 2025-06-01", ("2025-05-31", "2025-06-01")),
        ("Why did fees fall in June 2025 except in the North?", None),
        ("Why did fees not fall in June 2025?", None),
        ("Why did fees fall in June?", None),
        ("Why did fees fall in June 2025 compared with 2024?", None),
    ],
)
def test_every_word_of_the_question_has_its_place(sqlite, open_recall, question, ends):
    recall = open_recall(create_payments(sqlite, east_web_halves))
    recall.load(write_knowledge([FEES]))
    answer = recall.ask(question)
    assert next(((each.values["start"], each.values["end"]) for each in answer.findings), None) == ends
    assert answer.status == ("answered" if ends else "needs_model")


def test_queries_are_bounded_and_show_progress(sqlite, open_recall):
    names = [f"flag{number}" for number in range(60)]
    rows = (
        f"('2025-0{5 + n % 2}-{1 + n % 28:02}', {n % 2 + n % 7}, {', '.join(str(n // 2 % (2 + k % 3)) for k in range(60))})"
        for n in range(400)
    )
    sqlite.execute(
        f"CREATE TABLE payments (paid_on date, fee real, {' text, '.join(names)} text); INSERT INTO payments VALUES {', '.join(rows)}"
    )
    recall = open_recall(sqlite)
    recall.load(write_knowledge([FEES]))
    events = list(recall.stream("Why did fees change in June 2025?"))
    assert 40 < sum(event.type == "tool_call" for event in events) <= 70
    assert drivers(events[-2].answer).values["skipped"] == names[40:]


def test_approving_the_answer_keeps_the_explanation(planted):
    case, recall = planted("one segment")
    recall.ask("Why did fees fall in June 2025?")
    recall.memory.right()
    assert set(named_drivers(recall.ask("Why did fees fall in June 2025?"))) == case.causes


ASKED = {"metric": "fees", "period": "2025-06", "claim": "fell"}
LOOK = Reply("", "stop", Usage(1, 1, 1), (ToolCall("1", "explain_change", ASKED),))


def test_a_model_can_explain_then_test_an_idea_and_report(planted):
    further = labelled("SELECT count(*) AS payments FROM payments WHERE fee > 1e9", title="Huge payments")
    model = ScriptedModel(LOOK, further, prose="Die Gebühren sanken.")
    case, recall = planted("one segment", model=model)
    answer = recall.ask("Warum sind die Gebühren im Juni 2025 gesunken?")
    assert "is concentrated in" in model.sql_prompts[1]
    assert set(named_drivers(answer)) == case.causes
    assert answer.text == "Die Gebühren sanken.\nThis shows where the change is, not its cause."
    assert (answer.results[-1].title, answer.rows[0][0]) == ("Huge payments", date(2024, 6, 1))


def test_a_report_with_an_untraced_number_is_replaced(planted):
    model = ScriptedModel(
        'WHY: {"metric": "fees", "period": "June"}', f"WHY: {json.dumps(ASKED)}", prose="Down 987,654."
    )
    case, recall = planted("one segment", model=model)
    answer = recall.ask("Was ist im Juni 2025 mit den Gebühren passiert?")
    assert "The period cannot be read" in model.sql_prompts[1]
    assert (set(named_drivers(answer)), "987" in answer.text) == (case.causes, False)
