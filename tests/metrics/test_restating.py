"""A correction of a metric: what it reaches, what it leaves, and how it is reviewed."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall import Recall, RecallError
from recall.memory.retirement import is_retired
from tests.support.metrics import (
    DELIVERED,
    METRICS,
    ONLY_DELIVERED,
    PLACED,
    TAKINGS,
    TOTAL,
    YIELD,
    in_review,
    plain,
    write_knowledge,
)
from tests.support.projects import git, write_files
from tests.support.scripted import ScriptedModel

EACH = "SELECT sum(CASE WHEN status <> 'cancelled' THEN total_amount END) / count(*) FROM orders"
QUERIES = {"What does an order bring in?": EACH, "How many items are there?": "SELECT count(*) FROM order_items"}


def retired(recall):
    notes = recall._wiring.notes
    return {turn.question for turn in notes.store.turns(None) if turn.sql and is_retired(notes, turn)}


def test_the_preview_has_each_number_before_and_after_and_asks_no_model(loaded):
    recall = loaded(METRICS, QUERIES, model=(model := ScriptedModel(TOTAL)))
    recall.ask("How much came in?")
    recall.ask("Takings in February 2026")
    calls = len(model.prompts)

    change = recall.memory.correct("takings", ONLY_DELIVERED, dry_run=True)

    assert {(item.topic, item.status): (*plain(item.before), *plain(item.after)) for item in change.affected} == {
        ("takings", "restated"): ((82.5,), (75.25,)),
        ("yield", "restated"): ((16.5,), (15.05,)),
        ("What does an order bring in?", "needs_review"): ((16.5,), (15.05,)),
        ("How much came in?", "dropped"): ((82.5,), (75.25,)),
        ("How much came in?", "past"): ((82.5,), (75.25,)),
        ("Takings in February 2026", "past"): ((47.25,), (40,)),
    }
    assert (len(model.prompts), in_review(recall), recall.ask("Takings").rows) == (calls, set(), [(82.5,)])


def test_what_is_compiled_follows_and_what_is_written_waits_for_a_person(loaded):
    recall = loaded(METRICS, QUERIES)
    for question in ("Yield", "Placed", *QUERIES):
        recall.ask(question)

    recall.memory.correct("takings", ONLY_DELIVERED)

    assert retired(recall) == {"Yield", "What does an order bring in?"}
    assert plain(recall.ask("Yield")) == [(15.05,)]
    assert recall.ask("What does an order bring in?").status == "needs_model"
    recall.memory.confirm("What does an order bring in?", rewritten=True)
    answer = recall.ask("What does an order bring in?")
    assert (answer.origin, plain(answer), in_review(recall)) == ("verified", [(15.05,)], set())


@pytest.mark.parametrize("text", [ONLY_DELIVERED, "Only delivered orders count."])
def test_undo_brings_back_the_numbers_the_queries_and_the_answers(loaded, text):
    recall = loaded(METRICS, QUERIES)
    for question in ("Yield", *QUERIES):
        recall.ask(question)
    recall.memory.correct("takings", text)
    answered = {"Takings"} if recall.ask("Takings").rows else set()

    recall.memory.undo("takings")

    assert (retired(recall), in_review(recall)) == (answered, set())
    assert plain(recall.ask("What does an order bring in?")) == [(16.5,)]


@pytest.mark.parametrize("formula", ["sum(total_amount)", ""])
def test_a_new_synonym_disturbs_nothing(loaded, formula):
    metric = TAKINGS | {"formula": formula}
    recall = loaded([metric], {"What are the takings?": TOTAL}, model=ScriptedModel(TOTAL))
    recall.ask("What are the takings?")
    recall.ask("How high were takings?")

    report = recall.load(write_knowledge([metric | {"synonyms": ["income"]}], {"What are the takings?": TOTAL}))

    assert (report.updated, report.affected, in_review(recall), retired(recall)) == (1, [], set(), set())


def test_a_correction_in_words_alone_stops_the_old_formula_from_being_served(loaded):
    recall = loaded(METRICS, QUERIES)

    change = recall.memory.correct("takings", "Takings only count delivered orders.")

    assert "now only prose" in change.warnings[0]
    assert [recall.ask(each).status for each in ("Takings", "Yield", *QUERIES)] == [*["needs_model"] * 3, "answered"]


def test_a_model_may_draft_the_new_filters_and_the_chat_shows_the_numbers(loaded):
    def draft(text):
        return "CORRECTION: " + json.dumps({"note": 1, "kind": "rule", "topic": "takings", "text": text})

    recall = loaded([TAKINGS], model=ScriptedModel(draft(ONLY_DELIVERED)))

    proposal = recall.ask("No, takings only count delivered orders", session="s")
    recall.ask("yes", session="s")

    assert "takings would go from 82.5 to 75.25" in proposal.text
    assert recall.metrics.query("takings").rows == [(75.25,)]


def test_keeping_the_older_rule_leaves_the_queries_that_were_written_for_it(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.memory.remember("takings", "Takings leave out cancelled orders.")
    recall.teach("What are the takings?", TOTAL)
    recall.ask("What are the takings?")
    recall.memory.remember("takings definition", "Takings count every order.")
    recall.teach("Takings by tenant", "SELECT tenant_id, sum(total_amount) FROM orders GROUP BY 1")

    recall.memory.resolve("takings", keep="older")

    assert (in_review(recall), retired(recall)) == ({"Takings by tenant"}, set())


def test_a_prose_rule_reaches_queries_that_compute_the_same_under_no_name(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.memory.remember("large order", "A large order is one above 20.")
    recall.teach("How many large orders are there?", "SELECT count(*) FROM orders WHERE total_amount > 20")
    recall.teach("List the big purchases", "SELECT id FROM orders WHERE total_amount > 20")
    recall.teach("How many orders are there?", "SELECT count(*) FROM orders")

    recall.memory.correct("large order", "A large order is one above 30.")

    assert in_review(recall) == {"How many large orders are there?", "List the big purchases"}


def test_a_dry_run_of_a_load_gives_the_numbers_and_changes_nothing(loaded):
    recall = loaded(METRICS, QUERIES)

    report = recall.load(write_knowledge(DELIVERED, QUERIES), dry_run=True)

    assert [(item.topic, *plain(item.after)) for item in report.affected] == [
        ("takings", (75.25,)),
        ("yield", (15.05,)),
        ("What does an order bring in?", (15.05,)),
    ]
    assert (recall.ask("Takings").rows, in_review(recall)) == ([(82.5,)], set())


FILES = {
    "m.yaml": "metrics:\n  # Agreed with finance.\n  - name: takings\n    description: Money.\n    table: orders\n"
    "    formula: sum(total_amount)  # gross\n    filters:\n      - status <> 'cancelled'\n\n  # Kept.\n"
    "  - {name: placed, table: orders, formula: count(*)}",
    "crlf.yaml": "metrics:\r\n  takings:\r\n    formula: sum(total_amount)\r\n    table: orders\r\n",
    "m.json": json.dumps({"metrics": [TAKINGS, PLACED]}, indent=2),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (ONLY_DELIVERED, [(75.25,)]),
        ("All of it: gross. Filters: none. Also called: income", [(108,)]),
        ("Time: created_at. Filters: none. From 2026-02-01: Filters: status = 'delivered'", [(100.75,)]),
    ],
)
def test_a_correction_of_a_filed_metric_comes_with_the_patch_for_its_file(sqlite_shop, open_recall, name, text, rows):
    write_files({f"knowledge/business/{name}": FILES[name]})
    (recall := open_recall(sqlite_shop)).load("knowledge")

    change = recall.memory.correct("takings", text)
    assert (
        f"differs from its file, knowledge/business/{name}"
        in change.warnings[-1] + recall.load("knowledge").warnings[0]
    )
    write_files({"change.patch": change.patch})
    git("init", "-q")
    git("apply", "change.patch")

    (clone := open_recall(sqlite_shop, home="clone")).load("knowledge")
    assert clone.metrics.query("takings").rows == recall.metrics.query("takings").rows == rows
    assert (recall.load("knowledge").warnings, in_review(recall)) == ([], set())
    assert Path(f"knowledge/business/{name}").read_text().count("#") == FILES[name].count("#")


FILTERS = ["status <> 'cancelled'", "status = 'delivered'", "tenant_id = 1", "1 = 1"]
VALUES = ["total_amount", "total_amount - tenant_id"]
DEFINITIONS = st.tuples(st.sampled_from(VALUES), st.sampled_from(FILTERS))
STEPS = st.one_of(
    st.tuples(st.sampled_from(["edit", "correct"]), DEFINITIONS),
    st.tuples(st.sampled_from(["undo", "forget", "teach", "accept", "words", "synonym"]), st.none()),
)


FILED = {"Filed total": TOTAL, "Filed share": EACH}


def right_queries(recall):
    """For each question, built without the compiler. None while takings has no formula."""
    defined = next((note.definition for note in recall.memory.list(kind="metric") if note.topic == "takings"), None)
    total = defined and f"SELECT {defined.formula} FROM orders WHERE {' AND '.join(defined.filters) or '1 = 1'}"
    each = total and f"SELECT 1.0 * ({total}) / (SELECT count(*) FROM orders)"
    totals = dict.fromkeys(["Takings", "Filed total", "Taught total", "Asked of the model"], total)
    return totals | {"Yield": each, "Filed share": each}


def take_step(recall, step, definition):
    value, condition = definition or ("", "")
    if step == "edit":
        metric = TAKINGS | {"formula": f"sum({value})", "filters": [condition]}
        recall.load(write_knowledge([metric, PLACED, YIELD], FILED))
    elif step == "correct":
        recall.memory.correct("takings", f"Formula: sum({value}). Table: orders. Filters: {condition}")
    elif step in ("words", "synonym"):
        recall.memory.correct("takings", "Some other money." if step == "words" else "Also called: income")
    elif step == "teach" and (sql := right_queries(recall)["Takings"]):
        recall.teach("Taught total", sql)
    elif step == "accept":
        for note in (note for note in recall.memory.review() if note.proposed_sql):
            recall.memory.confirm(note.id, rewritten=True)
    elif step in ("undo", "forget"):
        getattr(recall.memory, step)("takings")


@settings(max_examples=25)
@given(steps=st.lists(STEPS, min_size=1, max_size=7))
def test_nothing_served_disagrees_with_the_definitions_after_any_changes(sqlite_shop, tmp_path_factory, steps):
    with Recall(sqlite_shop.url, home=tmp_path_factory.mktemp("home")) as recall:
        recall.load(write_knowledge(METRICS, FILED))
        for step in [("teach", None), *steps]:
            try:
                take_step(recall, *step)
            except RecallError as error:
                if error.code != "no_such_topic":
                    raise
            for question, sql in right_queries(recall).items():
                recall._wiring.model = ScriptedModel(sql) if sql and "model" in question else None
                answer = recall.ask(question)
                assert answer.origin == "metric" or question != "Takings" or not sql
                if answer.origin in ("verified", "cache", "metric"):
                    assert sql, question
                    assert plain(answer) == plain(recall.query(sql)), question


def test_a_change_is_compared_only_with_the_queries_that_it_can_reach(loaded, capsys):
    sums = (
        "SELECT sum(x) FROM (SELECT total_amount AS x, status FROM orders) AS o WHERE status <> 'cancelled'",
        "WITH o AS (SELECT * FROM orders WHERE status <> 'cancelled') SELECT sum(O.TOTAL_AMOUNT) * 100 FROM o",
    )
    reached = {f"What came in after order {n}?": f"{sums[0]} -- {n}" for n in range(100)}
    reached["What came in, in cents?"] = sums[1]
    others = {f"Which is the last order before {n}?": f"SELECT max(id) FROM orders WHERE id < {n}" for n in range(20)}
    recall = loaded(METRICS, reached | others)
    capsys.readouterr()

    recall.memory.correct("takings", ONLY_DELIVERED)

    assert in_review(recall) == set(reached)
    assert "Comparing 101 queries with the metrics: 100%" in capsys.readouterr().err
