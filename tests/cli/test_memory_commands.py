import json
from pathlib import Path

import pytest

from recall.demo.install import SAMPLES
from tests.memory.test_cascade import CHECK, GROSS, NET, NEW_RULE
from tests.support.scripted import ScriptedModel


@pytest.fixture(autouse=True)
def default_database(sqlite_shop, monkeypatch):
    monkeypatch.setenv("RECALL_DB", sqlite_shop.url)


def test_correction_from_preview_to_undo(cli, use_model):
    use_model(ScriptedModel(NET))
    cli("memory", "remember", "revenue", "Revenue is every order.")
    cli("teach", "What is the revenue?", GROSS)
    assert "revenue (v1)" in cli("ask", "What is the revenue?").out

    correction = ("memory", "correct", "revenue", NEW_RULE, "--check", json.dumps(CHECK))
    preview = cli(*correction, "--dry-run").out
    assert any("108" in line and "82.5" in line for line in preview.splitlines())
    assert "Nothing is waiting" in cli("memory", "review").out

    assert [item["kind"] for item in cli(*correction, "--json").json["affected"]] == ["query", "answer"]
    assert 'cites "revenue", which was corrected' in cli("memory", "review").out
    assert "breaks the rule" in cli("sql", GROSS).err
    assert [note["status"] for note in cli("memory", "history", "--json", "revenue").json["notes"]] == [
        "superseded",
        "active",
    ]
    assert NEW_RULE in cli("memory", "search", "every order").out
    assert "1 note back in use" in cli("memory", "undo", "revenue").out


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_every_other_command_runs(flags, cli, use_model):
    use_model(ScriptedModel(GROSS))
    cli("ask", "Total of the orders?")
    for command in (
        ["right"],
        ["wrong"],
        ["remember", "tax", "Gross."],
        ["remember", "tax rule", "Net."],
        ["review"],
        ["resolve", "tax", "--keep", "newer"],
        ["history", "tax"],
        ["list"],
        ["confirm", "tax rule"],
        ["export", "out"],
        ["import", "out"],
        ["forget", "tax rule"],
        ["purge", "tax rule"],
        ["clear-cache"],
    ):
        run = cli("memory", *command, *flags)
        assert (command, run.status, bool(run.json if flags else run.out)) == (command, 0, True)


@pytest.mark.parametrize(("typed", "status", "left"), [("", 1, 1), ("no\n", 1, 1), ("y\n", 0, 0)])
def test_reset_asks_first(typed, status, left, cli):
    cli("memory", "remember", "tax", "Gross.")
    assert cli("memory", "reset", stdin=typed).status == status
    assert len(cli("memory", "list", "--json").json["notes"]) == left


def test_teach_names_the_parameters_that_it_found(cli):
    run = cli("teach", "Top 2 delivered orders", "-", stdin="SELECT id FROM orders WHERE status = 'delivered' LIMIT 2")
    assert "in place of: 2, delivered" in run.out


def test_teach_takes_a_whole_file_or_none_of_it(cli):
    pairs = [{"question": "Revenue?", "sql": GROSS}, {"question": "Broken?", "sql": "SELECT nope FROM orders"}]
    Path("pairs.json").write_text(json.dumps(pairs, indent=1))
    assert "pairs.json, line 6" in cli("teach", "pairs.json").err
    assert cli("memory", "list", "--json").json["notes"] == []
    Path("pairs.jsonl").write_text(json.dumps(pairs[0]) + "\n\n" + json.dumps(pairs[0] | {"question": "Takings?"}))
    assert "Taught 2 questions" in cli("teach", "--file", "pairs.jsonl").out


def test_check_exits_1_while_a_verified_query_is_broken(cli, sqlite_shop):
    cli("teach", "What is the revenue?", GROSS)
    assert cli("check").status == 0
    sqlite_shop.execute("ALTER TABLE orders RENAME total_amount TO amount")
    run = cli("check")
    assert (run.status, "BROKEN  What is the revenue?" in run.out) == (1, True)
    cli("teach", "What is the revenue?", GROSS.replace("total_", ""))
    assert cli("check", "--json").json["ok"]


def test_demos_suggestions_answer_at_once_with_no_model(open_recall):
    answers = map(open_recall("demo").ask, SAMPLES["demo"].suggestions)
    assert {(answer.status, answer.usage.model_calls) for answer in answers} == {("answered", 0)}


def test_teaching_a_file_again_brings_back_nothing_that_was_retired(cli, sqlite_shop, tmp_path):
    (tmp_path / "q.sql").write_text("-- question: How many orders?\nSELECT count(*) FROM orders;")
    db = ("--db", sqlite_shop.url)
    cli("teach", *db, "q.sql")
    cli("memory", "forget", *db, "How many orders?")
    assert "stays so" in cli("teach", *db, "q.sql").err
    assert cli("ask", *db, "How many orders?").status == 1
