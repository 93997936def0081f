"""A capable model says what a message asks for, and which notes it relied on."""

import json

import pytest

from recall import RecallError
from recall.core.answers import confidence_band
from recall.insight.charts import kind_of
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel, calls, labelled

GROSS = "SELECT sum(total_amount) FROM orders"
NET = f"{GROSS} WHERE status <> 'cancelled'"
DELIVERED = f"{GROSS} WHERE status = 'delivered'"
BY_STATUS = "SELECT status, count(*) AS n FROM orders GROUP BY 1"
REVENUE = "Revenue is the sum of total_amount, without cancelled orders."
CHECK = {"require": "status = 'delivered'", "table": "orders"}


def drafted(**draft):
    return "CORRECTION: " + json.dumps({"note": 1, "text": "Revenue counts delivered orders."} | draft)


def chat(recall, *messages):
    return [recall.ask(message, session="s") for message in messages][-1]


def cached(recall):
    return [note.text for note in recall.memory.list(kind="example")]


@pytest.fixture
def with_revenue(sqlite_shop, open_recall):
    def opener(model=None, **settings):
        recall = open_recall(sqlite_shop, model, **settings)
        recall.memory.remember("revenue", REVENUE)
        return recall

    return opener


def test_what_is_wanted_is_read_in_any_language_and_is_not_lost_to_the_cache(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(labelled(BY_STATUS, "pie chart, contributors, er")))
    for _ in range(2):
        answer = recall.ask("Zeichne die Bestellungen nach Status als Torte, und das Datenmodell")
        assert answer.verification.delivered == ["answer", "pie chart", "top contributors", "ER diagram"]


def test_word_in_a_question_sets_off_nothing_that_the_model_did_not_read(sqlite_shop, open_recall):
    answer = open_recall(sqlite_shop, ScriptedModel(labelled(BY_STATUS))).ask("Which status has a trend line chart?")
    assert (answer.status, answer.verification.delivered, answer.charts) == ("answered", ["answer"], [])


def test_each_query_gets_its_own_picture_and_an_unknown_one_is_missing(sqlite_shop, open_recall):
    skus = "SELECT sku, sum(quantity) AS n FROM order_items GROUP BY 1"
    blocks = [(BY_STATUS, "pie chart", "A"), (GROSS, "rows", "B"), (skus, "bar chart, radar chart", "C")]
    reply = "\n".join(labelled(sql, show, title=title) for sql, show, title in blocks)
    recall = open_recall(sqlite_shop, ScriptedModel(reply))
    answer = recall.ask("Trois choses, s'il vous plaît")
    assert ([kind_of(chart) for chart in answer.charts], answer.verification.missing) == (
        ["pie", "bar"],
        ["radar chart"],
    )
    assert ("pen" in json.dumps(answer.charts[1]), cached(recall)) == (True, [])


@pytest.mark.parametrize("write", [labelled, str])
def test_question_that_opens_like_a_preference_is_answered(write, open_recall):
    sql = "SELECT name FROM products WHERE id NOT IN (SELECT product_id FROM order_items)"
    assert chat(open_recall("demo", ScriptedModel(write(sql))), "Never sold products").sql == sql


def test_and_so_is_a_taught_one_with_no_model(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.teach("Never sent orders", "SELECT id FROM orders WHERE status = 'cancelled'")
    assert chat(recall, "Never sent orders").origin == "verified"


@pytest.mark.parametrize("message", ["Change in amount by status", "Only orders without items, by status"])
def test_question_that_opens_like_a_follow_up_is_kept_as_it_was_asked(message, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, model := ScriptedModel(GROSS, labelled(BY_STATUS, question=message)))
    chat(recall, "Total?", message)
    assert model.sql_prompts[-1].endswith(f"\nQuestion: {message}")
    assert (message in cached(recall), recall.memory.right().text) == (True, message)


def test_follow_up_is_cached_only_under_its_restatement(sqlite_shop, open_recall):
    whole = "Summe der gelieferten Bestellungen"
    recall = open_recall(sqlite_shop, ScriptedModel(GROSS, labelled(DELIVERED, question=whole), labelled(NET)))
    chat(recall, "Summe der Bestellungen", "nur die gelieferten", "ohne Stornos")
    assert sorted(cached(recall)) == ["Summe der Bestellungen", whole]
    assert (recall.ask(whole).origin, recall.ask(whole).sql) == ("cache", DELIVERED)


def test_question_about_the_tables_is_answered_from_the_schema(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel("SCHEMA: orders", "SCHEMA: er", "SCHEMA:"))
    table, diagram, greeting = map(recall.ask, ["Was steht in orders?", "Zeichne das Modell", "Hallo"])
    assert ("customer_id refers to" in table.text, table.origin, table.usage.model_calls) == (True, "schema", 1)
    assert (diagram.diagrams[0].startswith("erDiagram"), "order_items" in greeting.text) == (True, True)


@pytest.mark.parametrize("yes", [["yes"], ["ja, bitte"]])
def test_model_drafts_a_correction_and_a_person_confirms_it(yes, with_revenue):
    replies = [labelled(NET, notes=1), drafted(check=CHECK), *["CONFIRM"] * (yes != ["yes"]), DELIVERED]
    recall = with_revenue(ScriptedModel(*replies))
    proposal = chat(recall, "What did we take?", "Only count delivered orders")
    assert all(part in proposal.text for part in (f"Now: {REVENUE}", "New: Revenue counts", "must have: status ="))
    assert [note.text for note in recall.memory.list(kind="rule")] == [REVENUE]
    assert chat(recall, *yes).sql == DELIVERED
    assert [(note.version, note.check) for note in recall.memory.list(kind="rule")] == [(2, CHECK)]


@pytest.mark.parametrize(
    "bad",
    [
        "CORRECTION: revenue is delivered",
        drafted(note=9),
        drafted(note=None),
        drafted(text=["x"]),
        drafted(check={"table": "orders", "require": "state = 'delivered'"}),
        drafted(check={"table": "orders", "require": "status = 'deliverd'"}),
        drafted(check={"forbid_command": "rm"}),
    ],
)
def test_draft_that_does_not_hold_is_sent_back(bad, with_revenue):
    recall = with_revenue(model := ScriptedModel(bad, drafted()))
    assert "New: Revenue counts" in chat(recall, "Umsatz zählt nur Geliefertes").text
    assert "That cannot be kept" in model.sql_prompts[1]
    recall._wiring.model = ScriptedModel(bad)
    with pytest.raises(RecallError):
        chat(recall, "Umsatz zählt nur Geliefertes")


@pytest.mark.parametrize("replies", [["CANCEL"], [calls(find_values="x"), "CONFIRM"]])
def test_nothing_changes_on_a_no_or_on_a_yes_from_the_data(replies, with_revenue):
    recall = with_revenue(ScriptedModel(drafted(), *replies))
    chat(recall, "Only count delivered orders", "lieber nicht")
    assert [note.text for note in recall.memory.list(kind="rule")] == [REVENUE]


def test_yes_does_not_overwrite_a_note_that_has_changed_since(with_revenue):
    recall = with_revenue(ScriptedModel(drafted()))
    chat(recall, "Only count delivered orders")
    recall.memory.correct("revenue", "Revenue is net of tax.")
    with fails_with("bad_change", "has changed since"):
        chat(recall, "yes")


def test_plain_correction_does_not_wait_for_a_model_that_is_down(with_revenue):
    recall = with_revenue(ScriptedModel(RecallError("model_unavailable", "Down.", "Wait.")))
    assert 'Shall I correct "revenue"' in chat(recall, "No, revenue leaves out shipped orders").text


@pytest.mark.parametrize("pick", ["1", "Revenue", 'Correct "revenue"'])
@pytest.mark.parametrize("said", ["Only count delivered orders", "Revenue excludes refunds.", "No, takings are net"])
def test_with_no_model_the_person_picks_the_note(said, pick, with_revenue):
    recall = with_revenue()
    recall.teach("What is the revenue?", NET)
    assert 'Correct "revenue"' in chat(recall, "What is the revenue?", said).suggestions
    assert 'Shall I correct "revenue"' in chat(recall, pick).text
    chat(recall, "yes")
    (rule,) = recall.memory.list(kind="rule")
    assert (rule.version, said[-6:-1] in rule.text, [each.sql for each in recall.memory.review()]) == (2, True, [NET])


def test_a_question_gets_no_such_offer(with_revenue):
    recall = with_revenue()
    recall.teach("What is the revenue?", NET)
    assert chat(recall, "What is the revenue?", "How many items?").notes_used == []
    assert chat(recall, "1").status == "needs_model"


@pytest.mark.parametrize(
    ("reply", "cited"),
    [
        (labelled(NET, notes=1), ["revenue"]),
        (labelled(NET, notes="none"), []),
        (labelled(NET, notes="1, 40"), ["revenue"]),
        (NET, ["revenue"]),
        (GROSS, []),
        ("SELECT count(*) FROM orders WHERE status <> 'cancelled'", []),
    ],
)
def test_only_what_was_relied_on_is_cited(reply, cited, with_revenue):
    assert [note.topic for note in with_revenue(ScriptedModel(reply)).ask("Revenue?").notes_used] == cited


def test_rule_whose_check_is_broken_is_not_cited_whatever_the_model_says(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(labelled(GROSS, notes=1)))
    recall.memory.remember("revenue", REVENUE, check=CHECK)
    answer = recall.ask("Revenue?")
    assert (answer.notes_used, [warning.code for warning in answer.warnings]) == ([], ["rule_violated"])


@pytest.mark.parametrize(
    ("replies", "band", "reason"),
    [
        ([labelled(NET)], "high", "one way to read"),
        ([NET], "medium", "in the data"),
        ([labelled(NET) + "\n" + labelled(f"{NET} AND id > 0", otherwise="real ones")], "high", "same rows"),
        ([labelled(NET) + "\n" + labelled(GROSS, otherwise="with cancelled ones")], "medium", '"with cancelled ones"'),
        ([labelled(f"{GROSS} JOIN customers c ON c.id = orders.id")], "medium", "one way to read"),
        ([labelled("SELECT nope FROM orders"), NET], "medium", "1 repair"),
        ([labelled(f"{GROSS} WHERE status = 'lost'")], "low", "never holds"),
    ],
)
def test_confidence_follows_the_evidence(replies, band, reason, sqlite_shop, open_recall):
    answer = open_recall(sqlite_shop, ScriptedModel(*replies)).ask("What did we take?")
    assert (confidence_band(answer.confidence), reason in " ".join(answer.confidence_reasons)) == (band, True)


def test_taught_neighbour_with_the_same_query_is_evidence(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, ScriptedModel(DELIVERED))
    recall.teach("Total amount of shipped orders", f"{GROSS} WHERE status = 'shipped'")
    answer = recall.ask("Total amount of orders that have arrived")
    assert (answer.origin, confidence_band(answer.confidence)) == ("model", "high")


def test_wording_may_take_a_unit_from_a_note_but_no_number(sqlite_shop, open_recall):
    for prose, is_kept in [("It came to 82.5 Swiss francs.", True), ("It came to 500 Swiss francs.", False)]:
        recall = open_recall(
            sqlite_shop, model := ScriptedModel(labelled(NET, notes=1), prose=prose), home=str(is_kept)
        )
        recall.memory.remember("revenue", "Revenue is in Swiss francs. The goal is 500.")
        assert (recall.ask("Revenue?").text == prose, "Swiss" in model.prose_prompts[0]) == (is_kept, True)


def test_a_metric_that_only_shares_a_column_is_not_cited(sqlite_shop, open_recall, tmp_path):
    (business := tmp_path / "knowledge/business").mkdir(parents=True)
    (business / "metrics.yaml").write_text("""metrics:
      - {name: revenue, table: orders, formula: sum(total_amount)}
      - {name: basket size, definition: Revenue for each order., table: orders, formula: avg(total_amount)}""")
    recall = open_recall(sqlite_shop, model := ScriptedModel(GROSS))
    recall.load(business.parent)
    assert [note.topic for note in recall.ask("What is the revenue of the orders?").notes_used] == ["revenue"]
    assert "basket size" in model.sql_prompts[0]
