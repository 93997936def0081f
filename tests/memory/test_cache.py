from datetime import timedelta

import pytest

from recall.core.records import now
from tests.support.scripted import ScriptedModel

DELIVERED = "SELECT count(*) FROM orders WHERE status = 'delivered'"


def test_cache_reuses_the_sql_runs_it_afresh_and_keeps_the_confidence(shop, open_recall):
    first = open_recall(shop, ScriptedModel(DELIVERED)).ask("How many orders are delivered?")
    shop.execute("UPDATE orders SET status = 'delivered' WHERE id = 2")
    recall = open_recall(shop, model := ScriptedModel("SELECT 0"))
    again, other = recall.ask("how many orders are delivered"), recall.ask("Count the shipped orders")
    assert (again.origin, again.rows, again.confidence) == ("cache", [(4,)], first.confidence)
    assert (other.origin, other.rows, model.everything_shown) == ("cache", [(1,)], "")


def test_cache_can_be_skipped_turned_off_and_cleared(sqlite_shop, open_recall):
    question = "How many orders are delivered?"
    recall = open_recall(sqlite_shop, ScriptedModel(DELIVERED))
    origins = [recall.ask(question).origin, recall.ask(question).origin, recall.ask(question, fresh=True).origin]
    origins.append(open_recall(sqlite_shop, ScriptedModel(DELIVERED), cache=False).ask(question).origin)
    assert recall.memory.clear_cache() == 1
    assert [*origins, recall.ask(question).origin] == ["model", "cache", "model", "model", "model"]


@pytest.mark.parametrize("sql", ["SELECT id FROM orders WHERE id < 0", "SELECT id FROM orders"])
def test_answer_with_a_doubt_is_not_cached(sql, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(sql), max_rows=2)
    assert [recall.ask("List the orders").origin for _ in range(2)] == ["model", "model"]


def test_cached_dates_for_last_month_last_one_day(sqlite_shop, open_recall, monkeypatch):
    recall = open_recall(sqlite_shop, ScriptedModel("SELECT count(*) FROM orders WHERE created_at >= '2026-02-01'"))
    assert [recall.ask("Orders since last month?").origin for _ in range(2)] == ["model", "cache"]
    monkeypatch.setattr("recall.database.guarded.Database.today", lambda _: (now() + timedelta(days=2)).date())
    assert recall.ask("Orders since last month?").origin == "model"


def test_new_rule_or_stronger_model_gets_a_new_answer(sqlite_shop, open_recall):
    question, sql = "What is the revenue from orders?", "SELECT sum(total_amount) FROM orders"
    open_recall(sqlite_shop, ScriptedModel(sql, small=True)).ask(question)
    recall = open_recall(sqlite_shop, ScriptedModel(sql))
    origins = [recall.ask(question).origin]
    recall.memory.remember("time zone", "Dates are in UTC.")
    origins.append(recall.ask(question).origin)
    recall.memory.remember("revenue", "Revenue is net of tax.")
    assert [*origins, recall.ask(question).origin, recall.ask(question).origin] == ["model", "cache", "model", "cache"]
