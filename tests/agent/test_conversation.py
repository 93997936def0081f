import pytest

from recall.insight.charts import kind_of
from tests.support.scripted import ScriptedModel, fenced

GROSS = "SELECT sum(total_amount) FROM orders"
NET = f"{GROSS} WHERE status <> 'cancelled'"
OBJECTION = "No, revenue leaves out cancelled orders"


def test_follow_ups_survive_a_restart_and_are_approved_in_full(open_recall):
    def say(message):
        with open_recall("demo") as recall:
            return recall.ask(message, session="s")

    say("Show monthly revenue as a line chart")
    narrowed = say("only 2025")
    assert ([row[0][:4] for row in narrowed.rows], kind_of(narrowed.charts[0])) == (["2025"] * 6, "line")
    simply = say("explain that in simpler terms")
    assert (simply.rows, simply.text.startswith("Revenue went up.")) == (narrowed.rows, True)
    assert [kind_of(chart) for chart in say("as a bar chart instead").charts] == ["bar"]
    assert {row[0][:4] for row in say("what about 2026?").rows} == {"2026"}
    assert open_recall("demo").memory.right(session="s").text == "Show monthly revenue in 2026"


def test_code_narrows_to_a_value_or_leaves_it_to_a_model(shop, open_recall):
    recall = open_recall(shop)
    recall.teach(
        "Largest amounts",
        "SELECT o.id FROM orders o WHERE tenant_id = 1 OR tenant_id = 2 ORDER BY total_amount DESC LIMIT 2;",
    )
    recall.ask("Largest amounts", session="s")
    assert recall.ask("only the delivered ones", session="s").rows == [(3,), (1,)]
    assert recall.ask("what about shipped?", session="s").rows == [(4,)]
    assert recall.ask("only the late ones", session="s").status == "needs_model"


def test_model_sees_the_last_three_answered_turns_and_words_the_follow_up(sqlite_shop, open_recall):
    replies = [
        *(f"SELECT {n} AS turn{n} FROM orders" for n in range(4)),
        "UNANSWERABLE: no",
        fenced(f"-- question: Revenue of the paid orders\n{NET}"),
    ]
    recall = open_recall(sqlite_shop, model := ScriptedModel(*replies))
    for message in ("Alpha?", "Beta?", "Gamma?", "Delta?", "Weather?", "only the paid ones"):
        answer = recall.ask(message, session="s")
    assert [f"turn{n}" in model.sql_prompts[-1] for n in range(4)] == [False, True, True, True]
    assert (answer.sql, recall.memory.right().text) == (NET, "Revenue of the paid orders")


def test_follow_up_is_not_shown_a_query_that_a_correction_has_overtaken(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, model := ScriptedModel(f"{GROSS} WHERE 1 = 1", NET))
    recall.memory.remember("revenue", "Revenue is the sum of total_amount.")
    recall.ask("What is the revenue?", session="s")
    recall.memory.correct("revenue", "Revenue leaves out cancelled orders.")
    recall.ask("only 2026", session="s")
    assert ("1 = 1" in model.sql_prompts[-1], "What is the revenue?" in model.sql_prompts[-1]) == (False, True)


@pytest.mark.parametrize("has_a_rule", [True, False])
def test_correction_is_proposed_then_applied_on_a_yes(has_a_rule, shop, open_recall):
    recall = open_recall(shop, ScriptedModel(NET))
    if has_a_rule:
        recall.memory.remember("Revenue", "Revenue is the sum of total_amount.")
    recall.teach("What is the revenue?", GROSS)
    recall.ask("What is the revenue?", session="s")
    before = recall.memory.list()
    proposal = recall.ask(OBJECTION, session="s")
    assert (proposal.status, "New: Revenue leaves out cancelled orders." in proposal.text, recall.memory.list()) == (
        "clarify",
        True,
        before,
    )
    answer = recall.ask("Yes, please", session="s")
    assert (answer.sql, float(answer.rows[0][0])) == (NET, 82.5)
    assert [note.text for note in recall.memory.list(kind="rule")] == ["Revenue leaves out cancelled orders."]
    assert [note.sql for note in recall.memory.review()] == [GROSS]


@pytest.mark.parametrize("messages", [["no", "yes"], ["How many orders?", "yes"]])
def test_only_an_immediate_yes_in_that_session_applies_it(messages, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.ask(OBJECTION, session="s")
    recall.ask("yes", session="another")
    for message in messages:
        recall.ask(message, session="s")
    assert recall.memory.list() == []


def test_large_model_can_tell_a_follow_up_that_code_cannot(sqlite_shop, open_recall):
    recall = open_recall(
        sqlite_shop, model := ScriptedModel(GROSS, fenced(f"-- question: Best month for revenue\n{NET}"))
    )
    for message in ("Revenue by month", "Which one was the best?"):
        recall.ask(message, session="s")
    assert GROSS in model.sql_prompts[1]
    assert [note.text for note in recall.memory.list(kind="example")] == ["Revenue by month"]
