import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from recall.demo.install import SAMPLES
from recall.evals.golden import read_golden
from tests.support.scripted import ScriptedModel

TENANTS = {
    "question": "Name the tenants",
    "expect": ["Harbor Goods"],
    "sql": "SELECT name AS golden_marker FROM tenants",
}
SORTED = {"question": "Name the tenants in alphabetical order", "sql": "SELECT name FROM tenants ORDER BY name"}


@pytest.fixture
def evaluate(cli):
    def run(cases, *flags):
        Path("golden.json").write_text(json.dumps(cases))
        return cli("eval", "golden.json", "--db", "demo", *flags)

    return run


def verdicts(run):
    return [result["passed"] for result in run.json["results"]]


def test_the_shops_golden_queries_give_what_is_expected(cli, use_model):
    cases, warnings = read_golden(SAMPLES["demo"].folder / "golden.yaml")
    assert (warnings, read_golden(SAMPLES["f1"].folder / "golden.yaml")[1]) == ([], [])
    for flags in ([], ["-r"]):
        use_model(
            ScriptedModel(
                *(case.sql[0] if case.sql else "UNANSWERABLE: no" for case in cases if case.category != "taught")
            )
        )
        run = cli("eval", "--db", "demo", "--json", *flags).json
        assert (run["summary"]["passed"], run["by_origin"]["verified"]["total"]) == (len(cases), 4)
    assert cli("eval", "--db", "demo", "-c", "TAUGHT", "--json").json["summary"]["total"] == 4


def test_order_counts_only_where_it_was_asked_for(evaluate, use_model):
    use_model(ScriptedModel("SELECT id, name FROM tenants ORDER BY name DESC"))
    unasked = SORTED | {"question": "Name the tenants that have orders"}
    assert verdicts(
        evaluate([SORTED, unasked, unasked | {"question": "The tenants", "ordered": True}], "-r", "--json")
    ) == [False, True, False]


def test_rows_are_compared_past_the_row_limit(evaluate, use_model):
    use_model(
        ScriptedModel("SELECT id FROM orders WHERE id < 1400 ORDER BY id", "SELECT id FROM orders ORDER BY id DESC")
    )
    cases = [{"question": f"List the orders' {word}", "sql": "SELECT id FROM orders"} for word in ("ids", "numbers")]
    assert verdicts(evaluate(cases, "--json")) == [False, True]


def test_the_memory_is_used_but_not_changed_and_no_golden_answer_is_shown(cli, evaluate, use_model):
    cli("memory", "remember", "--db", "demo", "tenants", "Tenants are the shop's brands.")
    before = Path(".recall/memory.sqlite").read_bytes()
    use_model(model := ScriptedModel("SELECT title FROM tenants", "SELECT name FROM tenants"))
    run = evaluate([TENANTS | {"expect": ["Expected marker"]}, SORTED], "-r", "--json")
    assert (verdicts(run), run.json["summary"]["tokens"]) == ([True, True], 550)
    assert ("brands" in model.sql_prompts[0], "marker" in model.everything_shown) == (True, False)
    assert "Learned" not in model.sql_prompts[-1]
    assert Path(".recall/memory.sqlite").read_bytes() == before


def test_a_regression_exits_1_and_the_files_are_written(evaluate, use_model):
    cases = [TENANTS, {"question": "Is the \x01 <moon> cheese?", "unanswerable": True}]
    use_model(ScriptedModel("SELECT name FROM tenants"))
    assert evaluate(cases, "--out", "before.json").status == 0
    assert [evaluate(cases, *flags).status for flags in (["--baseline", "before.json"], ["--at-least", "51"])] == [0, 1]
    use_model(ScriptedModel("SELECT id FROM tenants", "UNANSWERABLE: no moon"))
    run = evaluate(cases, "--baseline", "before.json", "--junit", "run.xml", "-v")
    assert (run.status, "Regression: Name the tenants" in run.out, "SELECT id" in run.out) == (1, True, True)
    suite = ElementTree.parse("run.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), "Harbor" in suite.find("*/failure").get("message")) == (
        "2",
        "1",
        True,
    )
    assert evaluate([SORTED], "--baseline", "before.json").status == 1


@pytest.mark.parametrize(("grade", "passed"), [("**PASS** it agrees", True), ("FAIL: it does not pass", False)])
def test_a_model_grades_against_the_reference(grade, passed, evaluate, use_model):
    use_model(model := ScriptedModel("SELECT id FROM tenants", prose=grade))
    assert verdicts(evaluate([TENANTS], "-g", "--json")) == [passed]
    assert ["Harbor Goods" in prompt for prompt in model.prose_prompts] == [False, True]


@pytest.mark.parametrize(
    ("cases", "flags", "said"),
    [
        ([], [], "0 questions"),
        ([{"question": "One?"}], [], "needs an answer"),
        ([TENANTS, TENANTS], [], "also at line"),
        ([{"question": "One?", "sql": "SELECT nope FROM orders"}], [], "golden query at line 1"),
        ([TENANTS], ["-c", "nope"], "general"),
        ([TENANTS], ["-g"], "--grader"),
        ([TENANTS], ["--baseline", "golden.json"], "not an earlier run"),
        ([TENANTS], ["--out", "./golden.json"], "overwritten"),
        ([TENANTS], ["--out", "run", "--junit", "run"], "overwritten"),
        ([TENANTS], ["--out", "/"], "is a folder"),
        ([TENANTS], ["--junit", "golden.json/run.xml"], "cannot be written"),
        ([TENANTS], ["--baseline", "~nobody-at-all/run.json"], "run.json"),
        ([TENANTS], ["--model", "gemini"], "no API key"),
    ],
)
def test_what_would_spoil_a_run_stops_it(cases, flags, said, evaluate):
    run = evaluate(cases, *flags)
    assert (run.status, said in run.err, run.out) == (1, True, "")


def test_a_grader_that_gives_no_grade_stops_the_run(evaluate, use_model):
    use_model(ScriptedModel("SELECT id FROM tenants", prose="Hmm"))
    run = evaluate([TENANTS], "-g")
    assert (run.status, "gave no grade" in run.err) == (1, True)


@pytest.mark.parametrize("outputs", ["id", "*", "id, status"])
def test_ties_may_come_in_any_order_whatever_the_query_shows(outputs, evaluate, use_model):
    sql = f"SELECT {outputs} FROM orders WHERE id < 40 ORDER BY status"
    use_model(ScriptedModel(f"{sql}, id DESC", f"{sql} DESC"))
    cases = [{"question": f"List the {word}, sorted by status", "sql": f"{sql}"} for word in ("orders", "order ids")]
    assert verdicts(evaluate(cases, "--json")) == [True, False]


@pytest.mark.parametrize(
    ("question", "is_ordered"),
    [
        ("List the fees, order by fee", True),
        ("List the fees from the largest to the smallest", True),
        ("List the orders, most recent first", True),
        ("What sort of wards are there?", False),
        ("What was the first order by Ann?", False),
    ],
)
def test_whether_a_question_asks_for_an_order(question, is_ordered):
    Path("golden.json").write_text(json.dumps([{"question": question, "sql": "SELECT 1"}]))
    assert read_golden(Path("golden.json"))[0][0].is_ordered is is_ordered


def test_a_regression_does_not_become_the_baseline(evaluate, use_model):
    use_model(ScriptedModel("SELECT name FROM tenants"))
    evaluate([TENANTS], "--out", "run.json")
    use_model(ScriptedModel("SELECT id FROM tenants"))
    runs = [evaluate([TENANTS], "-r", "--baseline", "run.json", "--out", "run.json") for _ in range(2)]
    assert [(run.status, "another method" in run.err) for run in runs] == [(1, True)] * 2


def test_a_golden_query_with_no_rows_gets_a_warning_and_an_impossible_bar_is_refused(evaluate):
    cases = [{"question": "Which tenants are gone?", "sql": "SELECT name FROM tenants WHERE id < 0"}]
    assert "gives no rows" in evaluate(cases).err
    assert [evaluate(cases, "--at-least", bar).status for bar in ("nan", "150")] == [2, 2]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("g.yaml", "```yaml\n- question: One?\n  expect: 1\n```", "Markdown fence"),
        ("g.yaml", "- question:\u00a0One?\n  expect: 1", "no-break space"),
        ("g.jsonl", json.dumps([{"question": "How many orders are there?", "expect": 1500}], indent=1), "1 of 1"),
    ],
)
def test_a_golden_file_as_people_save_it(name, text, said, cli):
    Path(name).write_text(text, encoding="utf-8")
    run = cli("eval", name, "--db", "demo")
    assert said in " ".join((run.out + run.err).split())
