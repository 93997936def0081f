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
    cases, warnings = read_golden(SAMPLES["demo"].golden)
    assert (warnings, read_golden(SAMPLES["f1"].golden)[1]) == ([], [])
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


@pytest.mark.parametrize(
    ("grade", "passed"), [("**PASS** it agrees", True), ("FAIL: it does not pass", False), ("Hmm", False)]
)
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
        ([TENANTS], ["--model", "gemini"], "no API key"),
    ],
)
def test_what_would_spoil_a_run_stops_it(cases, flags, said, evaluate):
    run = evaluate(cases, *flags)
    assert (run.status, said in run.err, run.out) == (1, True, "")
