import pytest

from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

DELIVERED = "SELECT count(*) FROM orders WHERE status = 'delivered'"


def test_teaching_again_replaces_across_a_restart(shop, open_recall):
    with open_recall(shop) as recall:
        recall.teach("How many orders?", DELIVERED)
        assert recall.teach("how many orders", "SELECT count(*) FROM orders").version == 2
    recall = open_recall(shop)
    assert (recall.ask("How many orders?").rows, len(recall.memory.list())) == ([(5,)], 1)


@pytest.mark.parametrize(
    ("sql", "code"), [("SELECT nope FROM orders", "unknown_column"), ("DELETE FROM orders", "refused")]
)
def test_broken_sql_is_not_kept(sql, code, shop, open_recall):
    recall = open_recall(shop)
    with fails_with(code):
        recall.teach("Anything?", sql)
    assert recall.memory.list() == []


def test_right_verifies_the_last_answer_even_without_the_database(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(DELIVERED))
    recall.ask("How many orders are delivered?")
    assert open_recall().memory.right().sql == DELIVERED
    assert recall.ask("How many orders are shipped?").origin == "verified"


@pytest.mark.parametrize("is_taught", [False, True])
def test_wrong_retires_the_last_answer_for_good(is_taught, sqlite_shop, open_recall):
    question = "How many orders are delivered?"
    recall = open_recall(sqlite_shop, ScriptedModel(DELIVERED))
    if is_taught:
        recall.teach(question, DELIVERED)
    recall.ask(question)
    recall.memory.wrong(reason="it counts test orders")
    answers = [recall.ask(question) for _ in range(2)]
    assert [answer.origin for answer in answers] == ["model", "model"]
    assert (answers[1].confidence < 0.5, "test orders" in answers[1].confidence_reasons[-1]) == (True, True)


def test_verdict_never_lands_on_the_wrong_question(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel("SELECT count(*) FROM orders", DELIVERED, "UNANSWERABLE: No."))
    with fails_with("no_answer"):
        recall.memory.right()
    recall.ask("How many orders?", session="s")
    recall.ask("only delivered", session="s")
    assert recall.memory.right().text == "How many orders (only delivered)"
    recall.ask("What is the weather?")
    with fails_with("no_answer", "weather"):
        recall.memory.wrong()


def test_query_marked_wrong_does_not_return_through_another_cached_question(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(DELIVERED, DELIVERED.replace("delivered", "shipped"), DELIVERED))
    recall.ask("How many orders are delivered?")
    recall.memory.wrong()
    recall.ask("How many orders are shipped?")
    again = recall.ask("How many orders are delivered?")
    assert (again.origin, again.confidence < 0.5) == ("model", True)
