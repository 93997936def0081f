"""Questions that a metric answers, with no model and with a capable one."""

import json

import pytest

from recall.core.answers import Usage
from recall.core.chat import Reply, ToolCall
from tests.support.metrics import ONLY_DELIVERED, TOTAL, plain
from tests.support.scripted import ScriptedModel, labelled


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("Takings", [(82.5,)]),
        ("What were our total takings?", [(82.5,)]),
        ("Takings in January 2026", [(18,)]),
        ("takings on 2026-02-14", [(7.25,)]),
        ("Takings from January 2026 to February 2026", [(65.25,)]),
        ("Takings since February 2026", [(64.5,)]),
        ("Cash collected by month", [("2026-01-01", 18), ("2026-02-01", 47.25), ("2026-03-01", 17.25)]),
        ("Takings and placed by year", [("2026-01-01", 82.5, 5)]),
        ("Yield by status in February 2026", [("delivered", 40), ("shipped", 7.25)]),
        ("Takings for Ada Brook", [(18,)]),
        ("Takings from shipped orders in 2026", [(7.25,)]),
        ("Placed for status cancelled", [(1,)]),
    ],
)
def test_a_question_of_names_values_and_a_period_needs_no_model(loaded, question, rows):
    model = ScriptedModel("SELECT 1")

    answer = loaded(model=model).ask(question)

    assert (answer.origin, plain(answer), answer.model, model.everything_shown) == ("metric", rows, None, "")


@pytest.mark.parametrize(
    "question",
    [
        "Average takings",
        "Takings before February 2026",
        "Takings except January 2026",
        "Takings not in 2026",
        "Takings from 2026",
        "Takings in January",
        "Takings in 2025 and 2026",
        "Takings per customer",
        "Takings by sku",
        "Takings by month by status",
        "Takings > 20",
        "Takings %",
        "Takings - placed",
        "Takings / placed",
        "Takings for Ada Brook and Ben Cole",
        "Takings for Zoe Young",
        "Takings without shipped",
        "Takings for cancelled orders",
        "Takings 去年",
        "Find outliers in takings",
    ],
)
def test_a_word_that_is_left_over_is_never_dropped(loaded, question):
    assert loaded().ask(question).status == "needs_model"


def test_the_answer_shows_the_definitions_and_versions_that_it_used(loaded):
    recall = loaded()
    recall.memory.correct("takings", ONLY_DELIVERED)

    answer = recall.ask("Yield")

    assert [(note.topic, note.version) for note in answer.notes_used] == [("yield", 1), ("takings", 2), ("placed", 1)]
    assert '"takings" (v2): Money from delivered orders.' in answer.confidence_reasons[1]


def test_a_follow_up_and_a_chart_stay_with_the_metric(loaded):
    recall = loaded()
    recall.ask("Takings by month in 2025", session="s")

    moved, drawn = recall.ask("What about 2026?", session="s"), recall.ask("As a line chart", session="s")

    assert (moved.origin, len(moved.rows), drawn.origin, len(drawn.charts)) == ("metric", 3, "metric", 1)


def test_a_metric_that_breaks_a_rule_is_not_served(loaded):
    recall = loaded()
    recall.memory.remember("own", "Only tenant 1 counts.", check={"table": "orders", "require": "tenant_id = 1"})

    answer = recall.ask("Takings")

    assert (answer.status, 'breaks the rule "own"' in answer.text) == ("needs_model", True)


def test_a_capable_model_asks_for_a_metric_in_place_of_writing_sql(loaded):
    asked = {"metrics": ["yield"], "group_by": ["status"], "where": ["status <> 'cancelled'"], "show": "bar chart"}
    model = ScriptedModel('METRICS: {"metrics": ["yeld"]}', f"METRICS: {json.dumps(asked)}")

    answer = loaded(model=model).ask("Wie hoch ist der yield je Status, ohne Stornos, als Balken?")

    assert (answer.origin, plain(answer)) == ("metric", [("delivered", 25.0833), ("shipped", 7.25)])
    assert (answer.model, len(answer.charts)) == (model.name, 1)
    assert "Did you mean yield?" in model.sql_prompts[1]


def test_a_capable_model_can_build_on_a_metrics_sql(loaded):
    call = Reply("", "stop", Usage(1, 1, 1), (ToolCall("1", "query_metrics", {"metrics": ["takings"]}),))
    model = ScriptedModel(call, labelled("SELECT sum(total_amount) AS takings FROM orders WHERE status <> 'cancelled'"))

    answer = loaded(model=model).ask("How much did we take?")

    assert "query_metrics" in [tool.name for tool in model.prompts[0].tools]
    assert "82.5" in model.prompts[1].turns[-1].text
    assert (answer.origin, answer.rows) == ("metric", [(82.5,)])


def test_a_model_is_told_once_that_its_query_disagrees_with_a_metric(loaded):
    gross = "SELECT sum(total_amount) FROM orders"
    heeding, insisting = ScriptedModel(gross, TOTAL), ScriptedModel(gross)

    assert loaded(model=heeding).ask("How high are takings?").rows == [(82.5,)]
    answer = (recall := loaded(model=insisting, home="other")).ask("How high are takings?")

    assert [warning.code for warning in answer.warnings] == ["metric_differs"]
    assert (len(insisting.prompts), answer.confidence < 0.55, recall.memory.list(kind="example")) == (2, True, [])


def test_a_number_that_was_marked_wrong_is_not_given_again_until_the_metric_changes(loaded):
    recall = loaded(queries={"Takings": TOTAL})
    recall.ask("Takings")
    recall.memory.wrong()

    assert recall.ask("Takings").status == "needs_model"
    recall.memory.correct("takings", ONLY_DELIVERED)
    assert recall.ask("Takings").rows == [(75.25,)]
