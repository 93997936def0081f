import pytest

from tests.support.cases import SHOP
from tests.support.scripted import ScriptedModel

STANDINGS = """
    CREATE TABLE constructors_championship (season integer, team text, position text, won_on date);
    INSERT INTO constructors_championship VALUES (2020, 'Mercedes', '1', '2020-11-01'), (2019, 'Ferrari', '2', NULL);
"""
WRONG = "SELECT c.team FROM constructors_championship c WHERE c.year = 2020"
RIGHT = WRONG.replace("year", "season")


def notes(recall, kind):
    return recall._wiring.store.notes(None, kinds=[kind])


def learn(open_recall, database, *queries, **settings):
    with open_recall(database, ScriptedModel(*queries), **settings) as recall:
        recall.ask("Constructor standings for 2020?")
        return [note.text for note in notes(recall, "learning")]


def first_prompt(open_recall, database, question, **settings):
    model = ScriptedModel("SELECT 1", small=settings.pop("small", False))
    open_recall(database, model, **settings).ask(question)
    return model.sql_prompts[0]


@pytest.mark.parametrize("small", [False, True])
def test_repair_becomes_one_narrow_learning_that_outlives_a_restart(small, database, open_recall):
    learned = learn(open_recall, database.execute(STANDINGS), WRONG, WRONG, RIGHT)
    assert learned == ["constructors_championship has no `year`; use `season`."]
    assert learned[0] in first_prompt(open_recall, database, "Which team came second in 2019?", small=small)


@pytest.mark.parametrize(
    ("wrong", "right", "lesson"),
    [
        (
            "SELECT count(*) FROM purchases",
            "SELECT count(*) FROM orders",
            "There is no table `purchases`; use `orders`.",
        ),
        (
            "SELECT o.full_name FROM orders o",
            "SELECT c.full_name FROM orders o JOIN customers c ON c.id = o.customer_id",
            "orders has no `full_name`; use `customers.full_name`.",
        ),
        (
            "SELECT id FROM orders WHERE year = 2026",
            "SELECT id FROM orders WHERE extract(year FROM created_at) = 2026",
            "orders has no `year`; use `EXTRACT(YEAR FROM created_at)`.",
        ),
        (
            "SELECT year, count(*) FROM orders GROUP BY year",
            "SELECT extract(year FROM created_at) AS year, count(*) FROM orders GROUP BY 1",
            "orders has no `year`; use `EXTRACT(YEAR FROM created_at)`.",
        ),
        (
            "SELECT sum(weight) FROM order_items",
            "SELECT sum(quantity * id) FROM order_items",
            "order_items has no `weight`; use `quantity * id`.",
        ),
        (
            'SELECT id FROM orders WHERE status = "shipped"',
            "SELECT id FROM orders WHERE status = 'shipped'",
            "Text goes in 'single quotes'; \"double quotes\" name a column.",
        ),
        (
            "SELECT id FROM orders WHERE amount > 5",
            "SELECT o.id AS big FROM orders AS o WHERE o.total_amount > 5 ORDER BY 1",
            "orders has no `amount`; use `total_amount`.",
        ),
        (
            "SELECT sku FROM order_items i WHERE i.shelf = 2",
            "SELECT sku FROM order_items i WHERE i.shelf = '2'",
            "order_items.shelf is text. `order_items.shelf = 2` fails (type_mismatch); write `order_items.shelf = '2'`.",
        ),
    ],
)
def test_each_kind_of_repair_is_stated_narrowly(wrong, right, lesson, postgres, open_recall):
    assert learn(open_recall, postgres.execute(SHOP), wrong, right) == [lesson]


def test_rewrite_under_the_cost_limit_is_learned(database, open_recall):
    database.execute(
        """CREATE TABLE laps AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) SELECT i FROM n;
           CREATE TABLE pits AS SELECT i FROM laps; ANALYZE"""
    )
    wrong = "SELECT count(*) FROM laps l, pits p"
    (learned,) = learn(open_recall, database, wrong, f"{wrong} WHERE l.i = p.i AND (l.i = 1 OR l.i = 2)", max_cost=5000)
    cheaper = "laps.i = pits.i AND (laps.i = 1 OR laps.i = 2)"
    assert learned == f"A query on laps with pits was too expensive; it ran within the limit with `{cheaper}`."
    assert learned in first_prompt(open_recall, database, "How many laps had pits?")


def test_repair_that_never_worked_teaches_nothing(sqlite, open_recall):
    recall = open_recall(sqlite.execute(STANDINGS), ScriptedModel(WRONG))
    list(recall.stream("Constructor standings for 2020?"))
    assert recall._wiring.store.count() == 0


def test_repeats_do_not_grow_the_memory(sqlite, open_recall):
    recall = open_recall(sqlite.execute(STANDINGS), ScriptedModel(*[WRONG, RIGHT] * 50))
    for question in ["Standings for 2020?", "standings for 2020"] * 25:
        recall.ask(question, fresh=True)
    store = recall._wiring.store
    assert (len(store.notes(None, statuses=None)), len(store.turns(None))) == (2, 1)


@pytest.mark.parametrize("change", ["RENAME COLUMN season TO period", "ADD COLUMN year integer", "RENAME TO teams"])
def test_learning_that_the_schema_has_outgrown_is_not_shown(change, database, open_recall):
    learn(open_recall, database.execute(STANDINGS), WRONG, RIGHT)
    database.execute(f"ALTER TABLE constructors_championship {change}")
    assert "has no" not in first_prompt(open_recall, database, "Which team won the constructors championship?")


def test_learning_stays_with_its_database(sqlite, postgres, open_recall):
    learn(open_recall, sqlite.execute(STANDINGS), WRONG, RIGHT)
    assert "has no" not in first_prompt(open_recall, postgres.execute(STANDINGS), "Constructor standings for 2019?")


def test_checked_answer_counts_as_usage_and_is_kept_out_of_prompts(sqlite_shop, open_recall):
    sql = "SELECT full_name, count(*) AS bought FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY 1"
    recall = open_recall(sqlite_shop, ScriptedModel(sql, "SELECT id FROM order_items WHERE sku = 'none'"))
    recall.ask("Orders for each customer?")
    recall.ask("Items that are called none?")
    wiring = recall._wiring
    assert wiring.store.usage(wiring.source) == {"customers": 1, "orders": 1, "customers.id = orders.customer_id": 1}
    assert [note.sql for note in notes(recall, "example")] == [sql]
    assert "bought" not in first_prompt(open_recall, sqlite_shop, "Orders for each customer in 2026?")
