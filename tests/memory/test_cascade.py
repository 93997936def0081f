"""A correction carries through, and so does a change in the schema."""

import pytest

from tests.importers.test_knowledge import write
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

GROSS = "SELECT sum(total_amount) FROM orders"
NET = f"{GROSS} WHERE status <> 'cancelled'"
CHECK = {"table": "orders", "require": "status <> 'cancelled'"}
NEW_RULE = "Revenue leaves out cancelled orders."


@pytest.fixture
def recall(shop, open_recall):
    recall = open_recall(shop, ScriptedModel("SELECT count(*) FROM customers", f"{GROSS} WHERE tenant_id = 1", NET))
    recall.memory.remember("revenue", "Revenue is the sum of total_amount.")
    recall.teach("What is the revenue?", GROSS)
    recall.teach("How much did we take?", "SELECT sum(total_amount) AS revenue FROM orders WHERE status = 'delivered'")
    recall.teach("How many orders are there?", "SELECT count(*) FROM orders")
    recall.teach("How many items are there?", "SELECT count(*) FROM order_items")
    recall.memory.remember("rounding", "Round revenue to cents.", kind="learning")
    recall.ask("How many customers?")
    recall.ask("Revenue of the first tenant?")
    return recall


def summary(change):
    return {(item.kind, item.topic) for item in change.affected}


def test_correction_holds_what_cites_names_or_breaks_it_and_nothing_else(recall):
    change = recall.memory.correct("revenue", NEW_RULE, check=CHECK)
    held = {
        ("query", "What is the revenue?"),
        ("query", "How much did we take?"),
        ("query", "How many orders are there?"),
        ("learning", "rounding"),
    }
    assert summary(change) == held | {(kind, "Revenue of the first tenant?") for kind in ("example", "answer")}
    assert {(note.kind, note.topic) for note in recall.memory.review()} == held
    assert [recall.ask(question).origin for question in ("How many items are there?", "How many customers?")] == [
        "verified",
        "cache",
    ]

    answer = recall.ask("What is the revenue?")
    prompt = recall._wiring.model.sql_prompts[-1]
    assert (answer.origin, answer.sql, [(note.topic, note.version) for note in answer.notes_used]) == (
        "model",
        NET,
        [("revenue", 2)],
    )
    assert [part in prompt for part in (NEW_RULE, "sum of total_amount", GROSS, "Round revenue")] == [
        True,
        False,
        False,
        False,
    ]


def test_correction_carries_through_without_the_database(recall, open_recall):
    assert ("query", "How many orders are there?") in summary(
        open_recall().memory.correct("revenue", NEW_RULE, check=CHECK)
    )


def test_undo_puts_back_what_was_held_and_holds_what_was_built_since(recall):
    before = {note.id for note in recall.memory.list() if note.topic != "Revenue of the first tenant?"}
    recall.memory.correct("revenue", NEW_RULE, check=CHECK)
    recall.teach("Revenue so far?", NET)
    recall.memory.undo("revenue")
    assert {note.id for note in recall.memory.list()} == before
    assert [note.topic for note in recall.memory.review()] == ["Revenue so far?"]


def test_query_held_by_two_corrections_needs_both_undone(recall):
    recall.memory.correct("revenue", "Second.")
    recall.memory.correct("revenue", "Third.")
    origins = []
    for _ in range(2):
        recall.memory.undo("revenue")
        origins.append("What is the revenue?" in [note.topic for note in recall.memory.list(kind="query")])
    assert origins == [False, True]


def test_forgetting_carries_through_too(recall):
    assert ("example", "Revenue of the first tenant?") in summary(recall.memory.forget("revenue"))


def test_confirmed_or_retaught_query_is_served_again(recall):
    recall.memory.correct("revenue", NEW_RULE)
    recall.memory.confirm("How much did we take?")
    recall.teach("What is the revenue?", NET)
    assert [recall.ask(question).origin for question in ("How much did we take?", "What is the revenue?")] == [
        "verified"
    ] * 2
    assert "query" not in {note.kind for note in recall.memory.review()}


@pytest.mark.parametrize("by_model", [False, True])
def test_dry_run_changes_nothing_and_shows_old_and_new_numbers(recall, by_model):
    before = recall._wiring.store.notes(None, statuses=None)
    options = {"ask_model": True} if by_model else {"check": CHECK}
    preview = recall.memory.correct("revenue", NEW_RULE, dry_run=True, **options)
    assert recall._wiring.store.notes(None, statuses=None) == before
    item = next(item for item in preview.affected if item.topic == "What is the revenue?")
    assert (item.before.rows, item.after.sql, item.after.rows) == ([(108,)], NET, [(82.5,)])
    assert [
        NEW_RULE in text and "sum of total_amount" not in text for text in recall._wiring.model.sql_prompts[-1:]
    ] == [by_model]
    assert summary(preview) == summary(recall.memory.correct("revenue", NEW_RULE, check=options.get("check")))


def test_a_new_check_takes_the_old_ones_place_in_the_proposed_query(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.memory.remember("revenue", NEW_RULE, check=CHECK)
    joined = "SELECT count(*) FROM customers AS c JOIN orders AS o ON c.id = o.customer_id WHERE "
    recall.teach("How many have a customer?", f"{joined}o.status <> 'cancelled' AND c.id > 1")
    recall.memory.correct("revenue", "Only ours.", check={"table": "orders", "require": "tenant_id = 1"})
    assert [note.proposed_sql for note in recall.memory.review()] == [f"{joined}c.id > 1 AND o.tenant_id = 1"]


def test_edited_metric_holds_the_queries_that_were_not_edited_with_it(sqlite_shop, open_recall):
    def load(definition, second_sql):
        queries = f"-- Total revenue?\n{GROSS};\n-- Revenue to date?\n{second_sql};"
        recall.load(
            write(
                {"business/m.yaml": f"metrics: [{{name: revenue, definition: {definition}}}]", "queries/q.sql": queries}
            )
        )

    recall = open_recall(sqlite_shop)
    load("Gross", GROSS)
    for _ in range(2):
        load("Net", NET)
        assert [note.topic for note in recall.memory.review()] == ["Total revenue?"]


@pytest.mark.parametrize(
    ("change", "back", "reason"),
    [
        ("orders RENAME TO sales", "sales RENAME TO orders", "table orders was dropped or renamed"),
        (
            "orders RENAME total_amount TO amount",
            "orders RENAME amount TO total_amount",
            "orders.total_amount was dropped",
        ),
    ],
)
def test_drift_suspends_with_the_reason_until_it_is_undone(change, back, reason, shop, open_recall):
    recall = open_recall(shop)
    recall.teach("What is the revenue?", GROSS)
    recall.teach("How many customers?", "SELECT count(*) FROM customers")
    recall.memory.remember("tax", "total_amount includes tax.")
    shop.execute(f"ALTER TABLE {change}")
    assert recall.ask("What is the revenue?").status == "needs_model"
    assert [reason in note.status_reason for note in open_recall().memory.review()] == [True, True]
    shop.execute(f"ALTER TABLE {back}")
    assert (recall.ask("What is the revenue?").origin, recall.memory.review()) == ("verified", [])


def test_changed_type_suspends_but_a_wider_one_does_not(postgres, open_recall):
    recall = open_recall(postgres.execute("CREATE TABLE laps (position varchar(2))"))
    recall.teach("Best position?", "SELECT min(position) FROM laps")
    postgres.execute("ALTER TABLE laps ALTER position TYPE varchar(9)")
    assert recall.memory.review() == []
    postgres.execute("ALTER TABLE laps ALTER position TYPE integer USING position::integer")
    assert "to integer" in recall.memory.review()[0].status_reason
    recall.memory.confirm("Best position?")
    assert open_recall(postgres).ask("Best position?").origin == "verified"


def test_note_whose_column_is_still_gone_cannot_be_confirmed(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.memory.remember("revenue", NEW_RULE, check=CHECK)
    sqlite_shop.execute("ALTER TABLE orders RENAME status TO state")
    with fails_with("unknown_column"):
        recall.memory.confirm("revenue")


def test_schema_coming_back_does_not_release_what_a_correction_holds(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.memory.remember("revenue", "Gross.")
    recall.teach("What is the revenue?", GROSS)
    sqlite_shop.execute("ALTER TABLE orders RENAME TO sales")
    recall.memory.correct("revenue", "Net.")
    sqlite_shop.execute("ALTER TABLE sales RENAME TO orders")
    assert recall.ask("What is the revenue?").status == "needs_model"


def test_answer_from_before_a_correction_cannot_be_approved(recall):
    recall.ask("What is the revenue?")
    recall.memory.correct("revenue", NEW_RULE)
    with fails_with("no_answer", "was changed"):
        recall.memory.right()


def test_correction_offers_the_rules_that_use_its_term(recall):
    recall.memory.remember("basket", "Revenue divided by the number of orders.", kind="metric")
    assert [note.topic for note in recall.memory.correct("revenue", NEW_RULE).conflicts] == ["basket"]


def test_query_on_a_disputed_rule_says_so(recall):
    recall.memory.remember("revenue definition", NEW_RULE)
    answer = recall.ask("What is the revenue?")
    assert answer.confidence < 0.8
    assert "disputes" in answer.confidence_reasons[-1]


def test_held_query_is_not_released_by_reformatting_its_file(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.memory.remember("revenue", "Revenue is the sum of total_amount.")
    recall.load(write({"queries/q.sql": f"-- question: What is the revenue?\n{GROSS};"}))
    recall.memory.correct("revenue", NEW_RULE)
    recall.load(write({"queries/q.sql": f"-- question: What is the revenue?\n{GROSS.lower().replace(' ', '  ')};"}))
    answer = recall.ask("What is the revenue?")
    assert (answer.status, "review" in answer.text) == ("needs_model", True)


def test_misspelt_forbidden_table_is_refused(recall):
    with fails_with("unknown_table", "Did you mean orders"):
        recall.memory.remember("old", "Do not read it.", check={"forbid_table": "ordrs"})
    assert recall.memory.remember("old", "Do not read it.", check={"forbid_table": "orders_backup"}).note
