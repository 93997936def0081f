"""A stored query answers only a question whose every word is accounted for."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.insight.charts import kind_of
from tests.support.scripted import ScriptedModel

HAVE_A_CITY = "SELECT count(*) FROM customers WHERE city IS NOT NULL"
LACK_A_CITY = "SELECT count(*) FROM customers WHERE city IS NULL"
AMOUNTS = "order amounts over the last 6 months"


@pytest.fixture
def recall(open_recall):
    recall = open_recall("demo")
    recall.teach("How many customers have a city?", HAVE_A_CITY)
    recall.teach("List customers", "SELECT id, city FROM customers")
    return recall


@pytest.mark.parametrize(
    "question",
    [
        "How many customers have missing values in city?",
        "How many customers have data quality issues in city?",
        "How many orders are outliers?",
        "How many anomalous orders are there?",
        "How many orders did we analyse?",
        "Show monthly revenue for outliers",
        "List customers with missing values",
        "Plot the outliers in monthly revenue",
        f"Plot the outliers in {AMOUNTS}",
        f"Show the outliers in {AMOUNTS} as a bar chart",
        "How many orders have a bar chart?",
        "How many orders are in a chart?",
        "How many orders with a flowchart?",
        "List customers who have a pie chart",
        "How many orders without a chart? How many customers without a graph?",
        "Analyse customers without a chart",
        "How many orders were placed there?",
        "How many customers are in that city?",
        "What is the total revenue of that?",
        "How many orders could be delivered?",
        "How many orders are being delivered?",
        "Plot revenue by category without Electronics in the chart",
        "Plot monthly revenue without 2025 in the chart",
        "What is the anomalous revenue in 2026?",
        "What is the total revenue? Show it for Germany only, with the schema diagram",
    ],
)
def test_words_that_ask_for_other_rows_are_not_set_aside(question, recall):
    assert (answer := recall.ask(question)).results == [], answer.matched


@pytest.mark.parametrize(
    ("question", "delivered"),
    [
        (f"What are the outliers in {AMOUNTS}?", "outliers"),
        (f"Check {AMOUNTS} for outliers", "outliers"),
        (f"Find outliers in {AMOUNTS} by IQR", "outliers"),
        (f"Find outliers in {AMOUNTS} and draw a histogram", "histogram"),
        ("Plot monthly revenue and find outliers", "outliers"),
        ("Are there missing values in customers?", "data quality"),
        ("I want a line chart of monthly revenue", "line chart"),
        ("How many orders are there in each status in a pie chart?", "pie chart"),
        ("Monthly revenue as a bar chart, not as a pie chart", "bar chart"),
        ("Show monthly revenue and draw the ER diagram of orders", "ER diagram"),
        ("Show monthly revenue. Show how the tables are connected", "ER diagram"),
        ("Could you tell me how many orders there are?", "answer"),
        ("Show the number of orders that are delivered", "answer"),
    ],
)
def test_words_that_say_what_to_make_of_the_rows_are(question, delivered, recall):
    answer = recall.ask(question)
    assert (answer.origin, answer.status, delivered in answer.verification.delivered) == ("verified", "answered", True)


@settings(max_examples=80)
@given(
    words=st.sampled_from(["missing values", "missing values in", "outliers", "anomalous", "a bar chart", "flowchart"]),
    place=st.integers(2, 6),
)
def test_no_such_word_inside_a_count_is_passed_over(words, place, recall):
    said = "How many customers have a city".split()
    assert recall.ask(" ".join([*said[:place], words, *said[place:]])).origin is None


def test_model_gets_the_whole_question_and_its_count_stands(open_recall):
    question = "How many customers have missing values in city?"
    answer = open_recall("demo", model := ScriptedModel(LACK_A_CITY, small=True)).ask(question)
    assert (answer.rows, answer.findings, model.sql_prompts[0].endswith(question)) == ([(0,)], [], True)


def test_such_words_are_not_cut_from_a_taught_question_either(open_recall):
    recall = open_recall("demo")
    recall.teach("How many customers have missing values in city?", LACK_A_CITY)
    assert recall.ask("How many customers have missing values in city?").rows == [(0,)]
    assert recall.ask("How many customers have a city?").status == "needs_model"


@pytest.mark.parametrize(
    "messages",
    [
        [f"Show {AMOUNTS} and plot the outliers"],
        [f"Show {AMOUNTS}", "plot the outliers"],
        [f"Find outliers in {AMOUNTS}", "show them as a bar chart"],
    ],
)
def test_a_chart_of_all_rows_does_not_pass_for_one_of_the_outliers(messages, recall):
    *_, answer = (recall.ask(message, session="s") for message in messages)
    assert (answer.charts, answer.verification.ok) == ([], False)


@pytest.mark.parametrize(
    "messages", [[f"Find outliers in {AMOUNTS} and plot them"], [f"Find outliers in {AMOUNTS}", "plot them"]]
)
def test_outliers_are_plotted_among_the_other_rows(messages, recall):
    *_, answer = (recall.ask(message, session="s") for message in messages)
    assert ([kind_of(chart) for chart in answer.charts], answer.verification.ok) == (["outliers"], True)


def test_a_count_is_not_checked_for_gaps_in_place_of_the_rows_behind_it(recall):
    recall.ask("How many customers have a city?", session="s")
    assert recall.ask("Are there missing values?", session="s").verification.missing == ["data quality"]


def test_a_query_taught_for_an_analysis_answers_only_that_and_is_not_analysed_again(open_recall):
    recall = open_recall("demo")
    recall.teach("Find outliers in order totals", "SELECT id, total_amount FROM orders ORDER BY 2 DESC LIMIT 5")
    assert recall.ask("Show order totals").status == "needs_model"
    recall.teach("Show order totals", "SELECT id, total_amount FROM orders")
    for message in ("Are there outliers in order totals?", "explain that"):
        answer = recall.ask(message, session="s")
        assert (len(answer.rows), "outliers" in [finding.kind for finding in answer.findings]) == (5, False)


def test_a_verb_is_not_taken_for_the_stored_value_that_it_looks_like(recall):
    assert recall.ask("How many orders have we placed?").rows == [(1500,)]
    assert "'cancelled'" in recall.ask("How many orders have we cancelled?").sql


@pytest.mark.parametrize(
    ("message", "origin"),
    [
        ("plot the number of rows", None),
        ("plot the change", None),
        ("change it to a bar chart", "verified"),
        ("plot the same numbers", "verified"),
    ],
)
def test_the_answer_before_is_drawn_only_if_no_other_figure_is_named(message, origin, recall):
    recall.ask("Show monthly revenue", session="s")
    assert recall.ask(message, session="s").origin == origin


@pytest.mark.parametrize("is_taught", [False, True])
@pytest.mark.parametrize("shaped", ["Find outliers in product prices", "Show product prices as a histogram"])
def test_a_stored_query_needs_the_words_that_shaped_it(shaped, is_taught, open_recall):
    some, every = "SELECT price FROM products WHERE price > 20", "SELECT price FROM products"
    recall = open_recall("demo", ScriptedModel(*([every] if is_taught else [some, every])))
    recall.teach(shaped, some) if is_taught else recall.ask(shaped)
    assert recall.ask(shaped).origin == ("verified" if is_taught else "cache")
    assert recall.ask("Show product prices").sql == every
