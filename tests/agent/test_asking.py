import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from recall import RecallError
from tests.support.cases import ENDLESS
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel
from tests.support.waiting import wait_until

COUNT = "SELECT count(*) FROM orders"
STEPS = [
    "parse_query",
    "search_knowledge",
    "search_learnings",
    "introspect_schema",
    "generate_sql",
    "execute_query",
    "format_insight",
]


def test_plain_question_costs_two_calls_and_says_how_it_was_answered(shop, open_recall):
    answer = open_recall(shop, ScriptedModel(COUNT, prose="There are 5 orders.")).ask("How many orders?")
    assert (answer.status, answer.origin, answer.model) == ("answered", "model", "scripted:test")
    assert (answer.text, answer.sql, answer.rows, answer.usage.model_calls) == ("There are 5 orders.", COUNT, [(5,)], 2)
    assert 0 < answer.confidence < 1
    assert answer.confidence_reasons


def test_stream_reports_the_seven_steps_in_order(sqlite_shop, open_recall):
    events = list(open_recall(sqlite_shop, ScriptedModel(COUNT)).stream("How many orders?"))
    steps = [(event.phase, event.state) for event in events if event.type == "status"]
    assert steps == [(phase, state) for phase in STEPS for state in ("started", "finished")]
    others = [event.type for event in events if event.type != "status"]
    assert others == ["plan_ready", "execution_complete", "memory_changed", "final_response", "complete"]
    assert events[-1].ok


def test_async_and_blocking_calls_work_inside_a_running_loop(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(COUNT))

    async def notebook_cell():
        events = [event async for event in recall.astream("How many orders?")]
        return events[-2].answer.rows, recall.ask("Count the orders").rows

    assert asyncio.run(notebook_cell()) == ([(5,)], [(5,)])


def test_threads_can_share_one_recall(shop, open_recall):
    recall = open_recall(shop, ScriptedModel(COUNT))
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(recall.ask, [f"Count the orders, take {number}" for number in range(24)]))
    assert [(answer.rows, answer.warnings) for answer in answers] == [([(5,)], [])] * 24


def test_closing_the_stream_cancels_the_query_on_the_server(postgres, open_recall):
    def running():
        return postgres.rows("SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'DECLARE%'")

    stream = open_recall(postgres, ScriptedModel(ENDLESS), timeout=600).stream("Count for ever")
    next(event for event in stream if event.type == "plan_ready")
    wait_until(running)
    stream.close()
    wait_until(lambda: not running())


def test_closing_recall_leaves_no_thread(sqlite_shop, open_recall):
    before = set(threading.enumerate())
    with open_recall(sqlite_shop, ScriptedModel(COUNT)) as recall:
        recall.ask("How many orders?")
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_model_is_shown_keys_and_the_values_that_the_question_names(shop, open_recall):
    model = ScriptedModel(COUNT)
    open_recall(shop, model).ask("What did ada brook order?")
    assert "customers.full_name = 'Ada Brook'" in model.sql_prompts[0]
    assert "FOREIGN KEY (customer_id) REFERENCES customers(id)" in model.sql_prompts[0]


def test_failed_query_is_repaired_with_the_error_in_hand(shop, open_recall):
    model = ScriptedModel("SELECT sum(amount) FROM orders", "SELECT sum(total_amount) FROM orders")
    events = list(open_recall(shop, model).stream("Total of all orders?"))
    assert [(e.code, e.retry) for e in events if e.type == "reflection_retry"] == [("unknown_column", 1)]
    assert "unknown_column" in model.sql_prompts[1]
    assert events[-2].answer.rows == [(108,)]
    assert "1 repair" in " ".join(events[-2].answer.confidence_reasons)


def test_repairs_stop_after_three(shop, open_recall):
    model = ScriptedModel("DELETE FROM order_items")
    with fails_with("refused", "4 tries"):
        open_recall(shop, model).ask("Remove the items")
    assert len(model.sql_prompts) == 4
    assert shop.rows("SELECT count(*) FROM order_items") == [(5,)]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("UNANSWERABLE: No weather is stored.", "unanswerable"),
        ("CLARIFY: Where?", "clarify"),
        ("SELECT weather FROM orders", "unanswerable"),
    ],
)
def test_question_without_an_answer_gets_none(reply, status, sqlite_shop, open_recall):
    answer = open_recall(sqlite_shop, ScriptedModel(reply)).ask("What was the weather?")
    assert (answer.status, answer.sql, answer.rows, answer.confidence) == (status, None, [], 0)


@pytest.mark.parametrize(
    ("question", "status"),
    [("Who wrote Hamlet?", "unanswerable"), ("How many?", "clarify"), ("Who are the best customers?", "clarify")],
)
def test_code_declines_for_a_small_model(question, status, sqlite_shop, open_recall):
    answer = open_recall(sqlite_shop, ScriptedModel(COUNT, small=True)).ask(question)
    assert (answer.status, answer.usage.model_calls) == (status, 0)


def test_small_model_writes_no_prose(sqlite_shop, open_recall):
    answer = open_recall(sqlite_shop, ScriptedModel(COUNT, small=True)).ask("How many orders are there?")
    assert (answer.text, answer.usage.model_calls) == ("There are 5 orders.", 1)


def test_without_a_model_only_schema_questions_are_answered(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    assert recall.ask("How many orders?").status == "needs_model"
    assert "customers, order_items, orders" in recall.ask("What tables are there?").text
    described = recall.ask("Describe the order table")
    assert (described.origin, "customer_id refers to customers" in described.text) == ("schema", True)


@pytest.mark.parametrize(
    "prose",
    [
        "There are 7 orders.",
        "There are twelve.",
        "All 5 are from Narnia.",
        "Ada Brook placed 5.",
        RecallError("model_unavailable", "Down.", "Wait."),
    ],
)
def test_prose_that_is_wrong_or_missing_is_replaced(prose, sqlite_shop, open_recall):
    answer = open_recall(sqlite_shop, ScriptedModel(COUNT, prose=prose)).ask("How many orders are there?")
    assert (answer.text, [warning.code for warning in answer.warnings]) == ("There are 5 orders.", ["prose_replaced"])


def test_prose_may_round(sqlite_shop, open_recall):
    prose = "About $1.2 million, or 45.7%."
    assert (
        open_recall(sqlite_shop, ScriptedModel("SELECT 1234 * 1000, 913 / 2000.0", prose=prose)).ask("Totals?").text
        == prose
    )


def test_prose_cannot_count_the_preview(sqlite_shop, open_recall):
    model = ScriptedModel("SELECT status FROM orders", prose="There are 3 orders.")
    answer = open_recall(sqlite_shop, model, max_rows=3).ask("List the orders")
    assert answer.text.startswith("More than 3 rows")
    assert "truncated" in [warning.code for warning in answer.warnings]


def test_follow_up_sees_its_own_session_only(sqlite_shop, open_recall):
    model = ScriptedModel("SELECT sum(total_amount) FROM orders", COUNT)
    recall = open_recall(sqlite_shop, model)
    recall.ask("Total of the orders?", session="a")
    recall.ask("only the delivered ones", session="b")
    recall.ask("only the delivered ones", session="a")
    assert ["sum(total_amount)" in prompt for prompt in model.sql_prompts] == [False, False, True]


def test_personal_data_reaches_no_prompt_event_log_or_memory(shop, open_recall, tmp_path, caplog):
    caplog.set_level("DEBUG")
    model = ScriptedModel("SELECT email::int, nope FROM customers", "SELECT * FROM customers")
    with open_recall(shop, model) as recall:
        events = list(recall.stream("List the customers with their e-mail and phone"))
    assert [warning.code for warning in events[-2].answer.warnings] == ["masked"]
    stored = b"".join(path.read_bytes() for path in (tmp_path / ".recall").iterdir()).decode("latin-1")
    for seen in (model.everything_shown, repr(events), caplog.text, stored):
        assert "hidden." not in seen
        assert "555-010" not in seen


def test_question_that_holds_personal_data_goes_nowhere(sqlite_shop, open_recall):
    model = ScriptedModel(COUNT)
    events = list(open_recall(sqlite_shop, model).stream("Orders of hidden.ada@example.com?"))
    assert (events[-2].code, model.everything_shown, "hidden" in repr(events)) == ("refused", "", False)


def test_send_rows_false_keeps_every_value_from_the_model(postgres, open_recall):
    postgres.execute(
        """CREATE TYPE tier AS ENUM ('platinum'); CREATE TABLE clients (name text, city text, level tier);
           INSERT INTO clients SELECT 'Zebulon', 'Quito', 'platinum' FROM generate_series(1, 9)"""
    )
    model = ScriptedModel("SELECT name::int FROM clients", "SELECT DISTINCT name FROM clients")
    answer = open_recall(postgres, model, send_rows=False).ask("Which clients are in quito?")
    assert (answer.rows, "Zebulon" in answer.text, len(model.sql_prompts)) == ([("Zebulon",)], True, 2)
    assert not any(value in model.everything_shown for value in ("Zebulon", "Quito", "platinum"))


def test_wide_schema_shows_the_needed_tables_and_their_join_path(sqlite_shop, open_recall):
    sqlite_shop.execute("".join(f"CREATE TABLE log_{number} (id integer, note text);" for number in range(300)))
    tables = open_recall(sqlite_shop).context("Which customers bought the sku pen?").tables
    assert (len(tables), set(tables[:3])) == (10, {"customers", "orders", "order_items"})


@pytest.mark.parametrize("question", ["", "  \n", "???", "x" * 2001])
def test_bad_question_is_refused(question, sqlite_shop, open_recall):
    with fails_with("bad_question"):
        open_recall(sqlite_shop, ScriptedModel(COUNT)).ask(question)


def test_answer_survives_a_memory_that_cannot_be_written(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(COUNT))
    recall._wiring.store.engine.execute("PRAGMA query_only = ON")
    answer = recall.ask("How many orders?")
    assert (answer.rows, [warning.code for warning in answer.warnings]) == ([(5,)], ["memory_not_saved"])


def test_filter_on_a_masked_column_is_not_repaired_into_another_question(sqlite_shop, open_recall):
    model = ScriptedModel("SELECT count(*) FROM customers WHERE email LIKE '%gmail%'", "SELECT count(*) FROM customers")
    with fails_with("refused", "masked column"):
        open_recall(sqlite_shop, model).ask("How many customers use gmail?")
    assert len(model.sql_prompts) == 1


def test_question_may_hold_only_a_value_from_an_unmasked_column(sqlite_shop, open_recall):
    question = "Who is hidden.ada@example.com?"
    assert open_recall(sqlite_shop, ScriptedModel(COUNT), unmask_columns="email").ask(question).status == "answered"
    with fails_with("refused"):
        open_recall(sqlite_shop, ScriptedModel(COUNT), unmask_columns="phone").ask(question)


def test_reply_to_a_question_back_completes_the_original(sqlite_shop, open_recall):
    model = ScriptedModel(COUNT, "CLARIFY: By spend or by count?", COUNT)
    recall = open_recall(sqlite_shop, model)
    for message in ("How many orders?", "Who is the best customer?", "by spend"):
        recall.ask(message, session="s")
    assert "Question: Who is the best customer?\n" in model.sql_prompts[-1]
    assert model.sql_prompts[-1].endswith("Question: by spend")
    assert recall.memory.right().text == "Who is the best customer? (by spend)"


@pytest.mark.parametrize(
    "question", ["Which skus are there and how many items do they have?", "Per status, how many orders?"]
)
def test_whole_question_is_not_taken_for_a_follow_up(question, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, model := ScriptedModel("SELECT sum(quantity) FROM order_items", small=True))
    recall.ask("Total quantity?", session="s")
    recall.ask(question, session="s")
    assert "Follow-up" not in model.sql_prompts[-1]


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        (["SELECT sum(discount) FROM orders", "SELECT sum(total_amount) FROM orders"], "nothing called 'discount'"),
        (["SELECT count(*) FROM orders WHERE status = 'narnia'"], "found nothing"),
        (["DELETE FROM orders", COUNT], "nothing was changed"),
    ],
)
def test_doubt_lowers_the_confidence_and_is_named(replies, reason, sqlite_shop, open_recall):
    answer = open_recall(sqlite_shop, ScriptedModel(*replies)).ask("Total discount on orders?")
    assert answer.confidence <= 0.55
    assert reason in " ".join(answer.confidence_reasons)
