import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agent.test_asking import wait_until
from tests.support.cases import ENDLESS
from tests.support.databases import free_port
from tests.support.scripted import ScriptedModel

COUNT = "SELECT count(*) AS n FROM orders"


@pytest.fixture(autouse=True)
def default_database(sqlite_shop, monkeypatch):
    monkeypatch.setenv("RECALL_DB", sqlite_shop.url)


def test_ask_shows_steps_on_stderr_then_answer_table_sql_and_confidence(cli, use_model):
    use_model(ScriptedModel(COUNT, prose="There are 5."))
    run = cli("ask", "How many orders?")
    places = [
        run.out.index(part) for part in ("There are 5.", "─", COUNT, "Confidence: medium", "first try", "scripted:test")
    ]
    assert (run.status, places) == (0, sorted(places))
    assert [line[:3] for line in run.err.splitlines() if line] == [f"{number}/7" for number in range(1, 8)]


def test_json_has_the_librarys_field_names(cli, use_model):
    use_model(ScriptedModel(COUNT))
    answer = cli("ask", "--json", "How", "many", "orders?").json
    assert (answer["status"], answer["sql"], answer["columns"], answer["rows"]) == ("answered", COUNT, ["n"], [[5]])
    assert (answer["results"][0]["types"], answer["usage"]["model_calls"]) == (["integer"], 2)


def test_question_that_is_not_answered_exits_1(cli):
    run = cli("ask", "--json", "How many orders?")
    assert (run.status, run.json["status"]) == (1, "needs_model")


def test_chat_carries_on_after_an_error_and_follows_up(cli, use_model):
    use_model(model := ScriptedModel(COUNT))
    run = cli("chat", "--json", stdin=f"How many orders?\n\n{'x' * 3000}\nonly delivered ones\nexit\nnever asked\n")
    lines = [json.loads(line) for line in run.out.splitlines()]
    assert [line.get("status") or line["error"]["code"] for line in lines] == ["answered", "bad_question", "answered"]
    assert COUNT in model.sql_prompts[1]


def test_sql_reads_stdin_and_discloses_the_cap(cli):
    run = cli("sql", "--max-rows", "2", "-", stdin="SELECT email FROM customers")
    assert (run.out.count("***"), "cut off at 2 rows" in run.err, "Personal data" in run.err) == (2, True, True)
    assert "hidden.ada" in cli("sql", "--no-mask", "SELECT email FROM customers").out


def test_stored_text_cannot_drive_the_terminal(cli):
    assert r"[bold]\x1b[2J :smile:" in cli("sql", "SELECT '[bold]' || char(27) || '[2J :smile:' AS x").out


def test_schema_lists_tables_and_describes_one(cli):
    assert [table["name"] for table in cli("schema", "--json").json["tables"]] == ["customers", "order_items", "orders"]
    assert "refers to customers" in cli("schema", "Orders").out
    assert "Did you mean orders" in cli("schema", "ordrs").err


def test_init_drafts_a_folder_that_loads_and_never_overwrites(cli, sqlite_shop):
    sqlite_shop.execute('CREATE TABLE "../odd/name" (a)')
    assert cli("init").status == 0
    path = Path("knowledge/tables/orders.json")
    draft = json.loads(path.read_text())
    assert draft["joins"] == ["orders.customer_id = customers.id"]
    path.write_text(json.dumps(draft | {"description": "Mine."}))
    assert cli("init", "--json").json["written"] == []
    assert ("Mine." in path.read_text(), len(list(path.parent.iterdir()))) == (True, 4)
    assert cli("load", "--json").json.items() >= {"added": 2, "warnings": []}.items()


def test_doctor_reports_each_part_and_fails_when_one_does(cli):
    healthy = cli("doctor", "--model", "local")
    assert (healthy.status, "customers.email" in healthy.out, "at the first question" in healthy.out) == (0, True, True)
    sick = cli("doctor", "--json", "--model", "gemini", "--db", f"postgresql://me:hunter2@127.0.0.1:{free_port()}/x")
    assert {check["name"] for check in sick.json["checks"] if not check["ok"]} == {"database", "model"}
    assert (sick.status, "hunter2" in sick.out + sick.err) == (1, False)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["ask", ""], 1),
        (["ask", "--db", "gone.db", "Why?"], 1),
        (["sql", "DROP TABLE orders"], 1),
        (["sql", "--max-rows", "many", "SELECT 1"], 1),
        (["load", "nowhere"], 1),
        (["demo", "load"], 1),
        (["ask"], 2),
        (["--db", "postgresql://me:hunter2@127.0.0.1/x", "ask", "Why?"], 2),
    ],
)
def test_bad_input_gets_one_message_and_a_next_step(arguments, status, cli):
    run = cli(*arguments)
    assert (run.status, run.out, len(run.err.splitlines()), "hunter2" in run.err) == (status, "", 2, False)


def test_ctrl_c_stops_the_query_on_the_server(postgres):
    def running():
        return postgres.rows("SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'DECLARE%'")

    command = [sys.executable, "-m", "recall", "sql", "--db", postgres.url, "--timeout", "600", ENDLESS]
    # A test run in the background inherits an ignored SIGINT.
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until(running)
    process.send_signal(signal.SIGINT)
    _, complaint = process.communicate(timeout=30)
    assert (process.returncode, complaint.strip().count("\n"), "Cancelled" in complaint) == (130, 0, True)
    wait_until(lambda: not running())


@pytest.mark.parametrize(
    "code",
    ["import recall", "from recall.cli.main import main; from recall.cli.parser import build_parser; build_parser()"],
)
def test_starting_up_imports_no_other_package(code):
    probe = f"import sys; before = set(sys.modules); {code}; print(*{{m.partition('.')[0] for m in set(sys.modules) - before}} - sys.stdlib_module_names)"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).split() == ["recall"]


def test_answer_is_drawn_and_saved(cli, tmp_path):
    outputs = [part for name in ("a.png", "a.SVG", "a.csv", "new/a.html") for part in ("--out", name)]
    done = cli("ask", "--db", "demo", *outputs, "Show order status distribution as a pie chart and a bar chart")
    assert (done.status, "delivered (86.3%) │████" in done.out) == (0, True)
    starts = {
        "a.png": b"\x89PNG",
        "a-2.png": b"\x89PNG",
        "a.SVG": b"<svg",
        "a.csv": b"\xef\xbb\xbfstatus,",
        "new/a.html": b"<!doctype",
    }
    assert all((tmp_path / name).read_bytes().startswith(start) for name, start in starts.items())
    assert "http" not in (tmp_path / "new/a.html").read_text().replace("http-equiv", "")
    assert "1/7" not in cli("ask", "--db", "demo", "--out", "a.pdf", "Show monthly revenue").err
