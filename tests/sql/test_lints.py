import json

import pytest

from tests.support.cases import public_data, read_cases
from tests.support.scripted import ScriptedModel

FAN_OUT = "SELECT sum(o.total_amount) FROM orders o JOIN order_items i ON i.order_id = o.id"
MISSPELT = "SELECT count(*) FROM orders WHERE status = 'Canceled'"


@pytest.mark.parametrize("case", read_cases("lints.jsonl"), ids=lambda case: case["sql"])
def test_case(case, shop, open_recall):
    assert {warning.code for warning in open_recall(shop).query(case["sql"]).warnings} == {case["warning"]} - {None}


def test_model_is_told_of_the_fault_and_its_repair_is_learned(shop, open_recall):
    model = ScriptedModel(MISSPELT, MISSPELT.replace("Canceled", "cancelled"))
    recall = open_recall(shop, model)
    answer = recall.ask("How many orders were called off?")
    assert (answer.rows, answer.warnings) == ([(1,)], [])
    assert "The nearest value is 'cancelled'" in model.sql_prompts[1]
    assert "write `status = 'cancelled'`" in recall.memory.list(kind="learning")[0].text


def test_nearest_value_is_kept_from_a_model_that_may_see_none(sqlite_shop, open_recall):
    open_recall(sqlite_shop, model := ScriptedModel(MISSPELT), send_rows=False).ask("How many orders were called off?")
    assert ("unknown_value" in model.everything_shown, "cancelled" in model.everything_shown) == (True, False)


@pytest.mark.parametrize("then", [FAN_OUT, "SELECT nope FROM orders"])
def test_fault_that_is_not_repaired_stands_with_its_warning(then, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(FAN_OUT, then))
    answer = recall.ask("Total of the orders with items?")
    assert (answer.sql, [warning.code for warning in answer.warnings]) == (FAN_OUT, ["fan_out"])
    assert (answer.confidence < 0.55, recall.memory.list(kind="example")) == (True, [])


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        (MISSPELT, 1),
        ("SELECT max(shelf) FROM order_items", 10),
        ("SELECT sum(quantity) / count(*) FROM order_items", 2.4),
    ],
)
def test_code_repairs_what_it_can_for_a_small_model(sql, value, shop, open_recall):
    answer = open_recall(shop, ScriptedModel(sql, small=True)).ask("What about the order items?")
    assert (float(answer.rows[0][0]), answer.usage.model_calls) == (value, 1)


def test_few_of_spiders_gold_queries_are_flagged(open_recall):
    folder = public_data("spider")
    cases = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    opened = {
        name: open_recall(folder / "databases" / f"{name}.sqlite", mask=False)
        for name in {case["db"] for case in cases}
    }
    flagged = [
        case for case in cases if {w.code for w in opened[case["db"]].query(case["sql"]).warnings} - {"truncated"}
    ]
    assert len(flagged) <= 0.08 * len(cases)
