"""A capable model sees the whole schema if it fits, and may look before it answers."""

from dataclasses import replace

import pytest

from recall import RecallError
from recall.core.chat import ToolCall
from recall.prompts.request import OUT_OF_LOOKS
from tests.support.cases import ENDLESS
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel, calls

COUNT = "SELECT count(*) FROM orders"


def with_tables(database, count):
    columns = ", ".join(f"measurement_{number} integer" for number in range(14))
    return database.execute("".join(f"CREATE TABLE ledger_{n} (only_in_{n} text, {columns});" for n in range(count)))


def results(model):
    return [turn.text for turn in model.prompts[-1].turns if turn.role == "tool"]


def look(database, open_recall, settings=None, **arguments):
    model = ScriptedModel(calls(**arguments), COUNT)
    assert open_recall(database, model, cache=False, **settings or {}).ask("How many orders?").rows == [(5,)]
    return "\n".join(results(model))


def test_seventy_tables_are_shown_whole_and_the_same_for_every_question(sqlite_shop, open_recall):
    recall = open_recall(with_tables(sqlite_shop, 70), model := ScriptedModel(COUNT))
    assert [recall.ask(each).usage.model_calls for each in ("How many orders?", "Count the customers")] == [2, 2]
    assert all(f"only_in_{number} " in model.prompts[0].system for number in range(70))
    assert model.prompts[0].system == model.prompts[1].system
    assert len(recall.context("How many orders?").tables) == 10


@pytest.mark.parametrize(("settings", "tables"), [({"max_tables": 3}, 3), ({"schema_tokens": 4000}, 10)])
def test_otherwise_the_best_are_shown_and_the_rest_are_named(settings, tables, sqlite_shop, open_recall):
    open_recall(with_tables(sqlite_shop, 70), model := ScriptedModel(COUNT), **settings).ask("How many orders?")
    shown = model.prompts[0].system
    assert (shown.count("CREATE TABLE"), "CREATE TABLE orders" in shown) == (tables, True)
    assert all(f"ledger_{number}" in shown for number in range(70))


def test_model_with_a_small_context_is_asked_again_with_the_best_tables(sqlite_shop, open_recall):
    model = ScriptedModel(RecallError("model_context", "Too long.", "Shorten it."), COUNT)
    assert open_recall(with_tables(sqlite_shop, 30), model).ask("How many orders?").rows == [(5,)]
    assert [prompt.system.count("CREATE TABLE") for prompt in model.prompts] == [33, 10]


def test_unanswerable_stands_only_after_every_name_was_seen(sqlite_shop, open_recall):
    model = ScriptedModel(
        "UNANSWERABLE: no such data", "DESCRIBE: ledger_59", "SELECT count(only_in_59) FROM ledger_59"
    )
    recall = open_recall(with_tables(sqlite_shop, 60), model, schema_tokens=400)
    assert recall.ask("How many widgets?").rows == [(0,)]
    assert ["ledger_59" in prompt for prompt in model.sql_prompts] == [False, True, True]
    assert ["only_in_59" in prompt for prompt in model.sql_prompts] == [False, False, True]
    stubborn = open_recall(sqlite_shop, ScriptedModel("UNANSWERABLE: no"), schema_tokens=400).ask("Weather?")
    assert (stubborn.status, stubborn.usage.model_calls) == ("unanswerable", 2)


def test_each_look_is_a_live_step_and_the_history_only_grows(shop, open_recall):
    model = ScriptedModel(calls(find_values="brook", describe_tables=["orders"]), "SELECT nope\nFROM orders", COUNT)
    events = list(open_recall(shop, model).stream("How many orders?"))
    told = [(each.type, getattr(each, "input", "")) for each in events if each.type in ("tool_call", "plan_ready")]
    assert told == [("tool_call", "brook"), ("tool_call", "orders"), ("plan_ready", ""), ("plan_ready", "")]
    for earlier, later in zip(model.prompts, model.prompts[1:], strict=False):
        assert (later.system, later.turns[: len(earlier.turns)]) == (earlier.system, earlier.turns)
    assert "SELECT nope\nFROM orders" in model.sql_prompts[-1]
    assert events[-2].answer.usage.model_calls == 4


def test_values_are_found_beyond_the_sample(shop, open_recall):
    shop.execute(
        """CREATE TABLE towns (town text);
           INSERT INTO towns WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
           SELECT CASE i WHEN 6000 THEN 'St. John''s' ELSE 'town ' || i END FROM n"""
    )
    assert "towns.town holds 'St. John''s'" in look(shop, open_recall, find_values="JOHN'S")
    assert "No stored value" in look(shop, open_recall, find_values="%")


def test_described_table_comes_with_its_notes_and_a_wrong_name_with_advice(sqlite_shop, open_recall):
    open_recall(with_tables(sqlite_shop, 20)).memory.remember("units", "Amounts are cents.", scope="table:ledger_17")
    told = look(sqlite_shop, open_recall, {"max_tables": 1}, describe_tables=["ledger_17", "custmers"])
    assert all(part in told for part in ("only_in_17", "Amounts are cents.", "Did you mean customers"))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"run_query": "SELECT * FROM customers"}, "***"),
        ({"run_query": "SELECT id FROM customers WHERE email LIKE 'h%'"}, "refused"),
        ({"run_query": "DELETE FROM orders"}, "refused"),
        ({"run_query": "SELECT * FROM order_items"}, "That failed"),
        ({"describe_tables": ["order_items", "customers"]}, "There is no table order_items"),
        ({"find_values": "example.com"}, "No stored value"),
        ({"find_values": "pen"}, "No stored value"),
        ({"run_query": 7}, "cannot be made"),
        ({"drop_tables": "orders"}, "cannot be made"),
    ],
)
def test_looks_meet_the_guard_and_the_masks(arguments, expected, shop, open_recall):
    told = look(shop, open_recall, {"deny_tables": "order_items"}, **arguments)
    assert (expected in told, "hidden." in told, "555-010" in told, "sku" in told) == (True, False, False, False)


def test_looks_show_no_value_when_rows_may_not_be_sent(shop, open_recall):
    for sql in ("SELECT full_name FROM customers", "SELECT CAST(full_name AS integer) FROM customers"):
        told = look(shop, open_recall, {"send_rows": False}, run_query=sql, find_values="ada", describe_tables="orders")
        assert ("total_amount" in told, "Brook" in told, "delivered" in told) == (True, False, False)


@pytest.mark.parametrize(("settings", "looks"), [({"max_looks": 2}, 2), ({"max_look_tokens": 300}, 2), ({}, 12)])
def test_at_the_cap_the_model_is_told_to_answer(settings, looks, sqlite_shop, open_recall):
    class Curious(ScriptedModel):
        async def reply(self, prompt):
            reply = await super().reply(prompt)
            return calls(run_query=COUNT) if prompt.tools and not prompt.must_answer else reply

    events = list(open_recall(sqlite_shop, model := Curious(COUNT), **settings).stream("How many orders?"))
    assert (sum(event.type == "tool_call" for event in events), events[-2].answer.rows) == (looks, [(5,)])
    assert OUT_OF_LOOKS in results(model)[-1]


def test_a_slow_look_ends_with_the_time_for_looking(sqlite_shop, open_recall):
    told = look(sqlite_shop, open_recall, {"max_look_seconds": 3, "timeout": 600, "max_cost": 1e30}, run_query=ENDLESS)
    assert OUT_OF_LOOKS in told


def test_model_that_never_stops_looking_is_an_error(sqlite_shop, open_recall):
    flood = replace(calls(), calls=tuple(ToolCall(str(n), "run_query", {"sql": COUNT}) for n in range(50)))
    with fails_with("model_no_answer", "kept looking"):
        open_recall(sqlite_shop, model := ScriptedModel(flood)).ask("How many orders?")
    assert (len(model.prompts), sum("returned" in result for result in results(model))) == (3, 12)


def test_rule_on_a_table_in_play_is_shown_however_many_others_there_are(sqlite_shop, open_recall):
    recall = open_recall(with_tables(sqlite_shop, 20), model := ScriptedModel(COUNT), max_tables=1)
    recall.memory.remember("drafts", "A ledger_17 row with no measurement is a draft.", scope="table:ledger_17")
    recall.memory.remember("tests", "Orders of the second tenant are tests.")
    for number in range(6):
        recall.memory.remember(f"style {number}", f"Advice {number}. " + f"Padding{number} " * 390)
    assert recall.ask("How many orders?").usage.model_calls == 2
    assert ("are tests" in model.sql_prompts[0], "a draft" in model.sql_prompts[0]) == (True, False)
    model = recall._wiring.model = ScriptedModel("SELECT count(*) FROM ledger_17")
    recall.ask("Count the customers")
    assert ["a draft" in prompt for prompt in model.sql_prompts] == [False, True]
