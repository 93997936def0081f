"""Every message is a turn of its chat, and nothing that leans on a chat is served to another."""

from contextlib import suppress

import pytest

from recall import RecallError
from tests.support.cases import ENDLESS
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

THERE = "How many orders were made there?"
OBJECTION = "No, revenue leaves out cancelled orders"
BETWEEN = [
    "What tables are there?",
    "Describe the orders table",
    "Draw the ER diagram",
    "hello",
    "Draw a decision tree: if it is late, refund it. If it is lost, resend it.",
    "What is the weather?",
    "Orders of hidden.ada@example.com?",
    "???",
    "x" * 3000,
]


def customers(country):
    return f"SELECT count(*) FROM customers WHERE country = '{country}'"


def orders(country):
    return f"SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE country = '{country}'"


def chat(recall, session, *messages):
    answer = None
    for message in messages:
        with suppress(RecallError):
            answer = recall.ask(message, session=session)
    return answer


@pytest.mark.parametrize("small", [False, True])
def test_a_follow_up_that_goes_unnoticed_is_not_cached(small, open_recall):
    recall = open_recall("demo", ScriptedModel(orders("Germany"), orders("Japan"), small=small))
    chat(recall, "a", "How many customers are from Germany?", THERE)
    assert recall.memory.list(kind="example") == []
    assert chat(recall, "b", "How many customers are from Japan?", THERE).sql == orders("Japan")


def test_inside_a_chat_the_cache_answers_only_a_question_that_it_can_account_for(open_recall):
    recall = open_recall("demo", ScriptedModel(orders("Germany"), "SELECT count(*) FROM tenants", orders("Japan")))
    for session, question in (("a", THERE), ("b", "How many tenants are there?")):
        chat(recall, session, question)
    assert chat(recall, "c", "How many customers are from Japan?", THERE).sql == orders("Japan")
    assert chat(recall, "c", "How many tenants are there?").origin == "cache"


def test_a_follow_up_that_is_in_the_cache_already_is_not_served(open_recall):
    recall = open_recall("demo", ScriptedModel(orders("Germany"), orders("Japan")))
    recall.ask(THERE)
    assert (len(recall.memory.list(kind="example")), recall.ask(THERE).sql) == (1, orders("Japan"))


@pytest.mark.parametrize(
    "sql",
    [
        orders("Germany"),
        "SELECT count(*) FROM orders WHERE id < ({})",
        "SELECT count(*) FROM orders WHERE customer_id IN (17, 23)",
    ],
)
def test_nor_is_it_approved_under_its_bare_words(sql, open_recall):
    first = "SELECT count(*) AS customers FROM customers WHERE country = 'Germany'"
    recall = open_recall("demo", ScriptedModel(sql.format(first)))
    chat(recall, "a", "How many customers are from Germany?", THERE)
    assert recall.memory.right().text == "How many customers are from Germany (How many orders were made there)"


def test_a_question_that_borrows_nothing_is_approved_as_it_was_asked(open_recall):
    recall = open_recall("demo", ScriptedModel(customers("Japan")))
    chat(recall, "a", "How many customers are from Germany?", "How many Japanese buyers do we have?")
    assert recall.memory.right().text == "How many Japanese buyers do we have?"


@pytest.mark.parametrize("session", ["s", None])
@pytest.mark.parametrize("message", [*BETWEEN, OBJECTION], ids=lambda message: message[:20])
def test_a_verdict_does_not_reach_past_a_later_turn(message, session, open_recall):
    chat(recall := open_recall("demo"), session, "How many orders are there?", message)
    for verdict in (recall.memory.wrong, recall.memory.right):
        with fails_with("no_answer"):
            verdict(session=session)
    assert recall.ask("How many orders are there?").origin == "verified"


@pytest.mark.parametrize("message", BETWEEN, ids=lambda message: message[:20])
def test_nor_does_a_yes(message, sqlite_shop, open_recall):
    chat(recall := open_recall(sqlite_shop), "s", OBJECTION, message, "ok")
    assert recall.memory.list() == []


def test_a_turn_that_is_stopped_counts_too(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(ENDLESS), timeout=600, max_cost=1e30)
    chat(recall, "s", OBJECTION)
    stream = recall.stream("Count for ever", session="s")
    next(event for event in stream if event.type == "plan_ready")
    stream.close()
    assert [turn.question for turn in recall._wiring.store.turns(None)] == ["Count for ever", OBJECTION]


def test_an_answer_that_was_marked_wrong_is_not_drawn_again(sqlite_shop, open_recall):
    by_status, by_tenant = (f"SELECT {key}, count(*) AS n FROM orders GROUP BY 1" for key in ("status", "tenant_id"))
    recall = open_recall(sqlite_shop, ScriptedModel(by_tenant, by_status))
    chat(recall, "s", "Orders by status", "as a bar chart")
    recall.memory.wrong(session="s")
    assert chat(recall, "s", "as a pie chart").sql == by_status


def test_a_yes_is_not_taken_for_the_question_that_it_answers_again(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel("SELECT sum(total_amount) FROM orders"))
    assert chat(recall, "s", "What is the revenue?", OBJECTION, "yes").question == "yes"
    assert recall._wiring.store.turns(None)[0].question == "What is the revenue?"


@pytest.mark.parametrize("aside", [[], ["thanks"]])
@pytest.mark.parametrize("unanswered", ["How many products cost more than 50?", "Orders of hidden.ada@example.com?"])
def test_a_follow_up_does_not_reach_past_a_question_that_got_no_answer(unanswered, aside, open_recall):
    answer = chat(open_recall("demo"), "s", "What is the total revenue?", unanswered, *aside, "only 2025")
    assert (answer.status, answer.rows) == ("needs_model", [])


@pytest.mark.parametrize("between", ["only Narnia", "thanks", "What tables are there?"])
def test_it_does_reach_past_an_aside_and_past_another_follow_up(between, open_recall):
    answer = chat(open_recall("demo"), "s", "What is the total revenue?", between, "only 2025")
    assert (answer.origin, "2025" in answer.sql) == ("verified", True)


@pytest.mark.parametrize("again", ["explain that", "as a bar chart"])
def test_a_verdict_on_a_repeat_retires_the_query_behind_it(again, open_recall):
    chat(recall := open_recall("demo"), "s", "How many customers are from France?", again)
    assert recall.memory.wrong(session="s").note.kind == "query"
    assert recall.ask("How many customers are from France?").status == "needs_model"


@pytest.mark.parametrize("follow_up", ["what about France?", "and what about French buyers?"])
def test_a_follow_up_is_not_worded_as_the_question_before(follow_up, open_recall):
    recall = open_recall("demo", ScriptedModel(customers("France"), small=True))
    answer = chat(recall, "s", "How many customers are from Germany?", follow_up)
    assert (answer.rows, "Germany" in answer.text) == ([(18,)], False)
