import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import read_cases
from tests.support.scripted import ScriptedModel

DELIVERED = "SELECT count(*) FROM orders WHERE status = 'delivered'"
CASES = read_cases("reuse.jsonl")


@pytest.mark.parametrize("case", [case for case in CASES if case["right_sql"]], ids=lambda case: case["asked"])
def test_question_that_means_the_same_is_answered_from_the_taught_one(case, shop, open_recall):
    recall = open_recall(shop, model := ScriptedModel("SELECT 1"))
    recall.teach(case["taught"], case["taught_sql"])
    answer = recall.ask(case["asked"])
    assert (answer.origin, answer.matched, answer.sql) == ("verified", case["taught"], case["right_sql"])
    assert (answer.rows, model.everything_shown) == (shop.rows(case["right_sql"]), "")
    assert answer.confidence >= 0.8


@pytest.mark.parametrize("case", [case for case in CASES if not case["right_sql"]], ids=lambda case: case["asked"])
def test_question_that_means_something_else_is_not(case, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.teach(case["taught"], case["taught_sql"])
    assert recall.ask(case["asked"]).status == "needs_model"


@pytest.mark.parametrize(
    ("taught", "sql", "asked"),
    [
        ("Who does Ann manage?", "SELECT name FROM staff WHERE manager = 'Ann'", "Who manages Bob?"),
        ("Who is the manager of Bob?", "SELECT manager FROM staff WHERE name = 'Bob'", "Who is Bob the manager of?"),
        ("Who manages Bob?", "SELECT manager FROM staff WHERE name = 'Bob'", "Who is Ann managing?"),
        ("What is the highest grade?", "SELECT max(grade) FROM staff", "Who has the highest grade?"),
        ("Who has the highest grade?", "SELECT name FROM staff ORDER BY grade LIMIT 1", "What is the highest grade?"),
        ("Which manager spent the most?", "SELECT max(manager) FROM staff", "What has the manager spent the most on?"),
        ("How many staff are currently employed?", "SELECT count(*) FROM staff", "How many staff have been employed?"),
        ("How many flights are open?", "SELECT count(*) FROM flights", "How many flights were opened?"),
        ("Show the number 1 flight", "SELECT id FROM flights ORDER BY id LIMIT 1", "Show the number 2 flight"),
        ("Flights over 20", "SELECT id FROM flights WHERE id > 20", "Flights over 60.000"),
        (
            "Average flights per origin",
            "SELECT count(*) / count(DISTINCT origin) FROM flights",
            "Average flights by origin",
        ),
        ("Flights from Oslo", "SELECT id FROM flights WHERE origin = 'Oslo'", "Flights to Rome"),
        ("Flights from Oslo", "SELECT id FROM flights WHERE origin = 'Oslo'", "Flights in Rome"),
        ("Staff with grade A", "SELECT name FROM staff WHERE grade < 'B'", "Staff with grade"),
        ("Flights in 2024", "SELECT id FROM flights_2024 WHERE year = 2024", "Flights in 2025"),
    ],
)
def test_direction_and_role_are_part_of_the_meaning(taught, sql, asked, sqlite, open_recall):
    sqlite.execute(
        """CREATE TABLE staff (name text, manager text, grade text);
           INSERT INTO staff VALUES ('Ann', NULL, 'A'), ('Bob', 'Ann', 'B'), ('Cy', 'Bob', 'B');
           CREATE TABLE flights (id integer, origin text, destination text); CREATE TABLE flights_2024 (id, year);
           INSERT INTO flights VALUES (1, 'Oslo', 'Rome'), (2, 'Rome', 'Oslo')"""
    )
    recall = open_recall(sqlite)
    recall.teach(taught, sql)
    assert recall.ask(asked).status == "needs_model"


@pytest.mark.parametrize(
    "name",
    ["O'Neil", "Zoë Åberg", "Acme Inc.", "Back\\slash", "Lord of the Rings", "The Who", "x'; DROP TABLE orders; --y"],
)
def test_any_stored_value_is_bound_as_text(name, shop, open_recall):
    literal = name.replace("'", "''")
    shop.execute(f"INSERT INTO customers (id, full_name) VALUES (9, '{literal}')")
    recall = open_recall(shop)
    recall.teach("What is the id of Ada Brook?", "SELECT id FROM customers WHERE full_name = 'Ada Brook'")
    assert recall.ask(f"What is the id of {name}?").rows == [(9,)]


@settings(max_examples=60)
@given(
    word=st.sampled_from(
        "not never only except without least average daily late unpaid 2026 or before distinct %".split()
    ),
    place=st.integers(0, 5),
)
def test_no_added_word_is_ignored(word, place, sqlite_shop, open_recall):
    words = "How many orders are cancelled".split()
    with open_recall(sqlite_shop) as recall:
        recall.teach("How many orders are delivered?", DELIVERED)
        assert recall.ask(" ".join([*words[:place], word, *words[place:]])).origin is None


def test_column_is_not_labelled_with_the_old_value(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.teach("How many orders are delivered?", DELIVERED.replace("(*)", "(*) AS delivered_orders"))
    assert recall.ask("How many orders are shipped?").columns == ["shipped_orders"]


def test_two_taught_questions_that_disagree_answer_neither(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.teach("How many orders are delivered?", DELIVERED)
    recall.teach(
        "How many orders are shipped?", "SELECT count(*) FROM orders WHERE status = 'shipped' AND tenant_id = 2"
    )
    assert [recall.ask(f"How many orders are {status}?").origin for status in ("cancelled", "shipped")] == [
        None,
        "verified",
    ]


def test_of_two_that_disagree_the_one_in_the_same_words_answers(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.teach("How many orders are delivered?", DELIVERED)
    recall.teach("Number of shipped orders", "SELECT count(*) FROM orders WHERE status = 'shipped' AND tenant_id = 2")
    assert recall.ask("How many orders are cancelled?").sql == DELIVERED.replace("delivered", "cancelled")


def test_near_match_is_an_example_for_the_model_or_a_suggestion_without_one(sqlite_shop, open_recall):
    open_recall(sqlite_shop).teach("How many orders are delivered?", DELIVERED)
    asked = "How many orders are not delivered?"
    assert open_recall(sqlite_shop).ask(asked).suggestions == ["How many orders are delivered?"]
    assert open_recall(sqlite_shop, model := ScriptedModel("SELECT 1")).ask(asked).origin == "model"
    assert DELIVERED in model.sql_prompts[0]


@pytest.mark.parametrize(
    ("taught", "sql", "asked"),
    [
        ("What is the total revenue?", "SELECT sum(total_amount) AS revenue FROM orders", "What is the revenue?"),
        (
            "Average amount by status",
            "SELECT status, avg(total_amount) FROM orders GROUP BY 1",
            "Average amount per status",
        ),
        ("Who are the top 2 customers?", "SELECT id FROM customers ORDER BY id LIMIT 2", "Show the top 3 customers"),
    ],
)
def test_wordings_that_add_nothing(taught, sql, asked, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.teach(taught, sql)
    assert recall.ask(asked).origin == "verified"
