import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import commit, write_files


@pytest.fixture
def hook(cli, open_recall):
    memory = open_recall().memory
    memory.remember("http", "Use httpx.", kind="convention", check={"forbid_import": "requests"})
    memory.remember("packages", "Use uv add.", kind="convention", check={"forbid_command": "pip install"})
    memory.remember("cents", "Totals were off by a cent.", kind="bug")

    def run(event, **fields):
        done = cli("hook", stdin=json.dumps({"hook_event_name": event, "cwd": str(Path.cwd()), **fields}))
        assert (done.status, done.err) == (0, "")
        return done.json.get("hookSpecificOutput", done.json) if done.out else None

    return run


def test_rules_come_at_the_start_and_matches_with_a_prompt(hook):
    for source in ("startup", "compact"):
        assert "Use httpx." in hook("SessionStart", source=source)["additionalContext"]
    assert "Use uv add." in hook("sessionStart")["additional_context"]
    assert "off by a cent" in hook("UserPromptSubmit", prompt="Why are the totals wrong?")["additionalContext"]
    assert hook("UserPromptSubmit", prompt="Thanks") is None


@pytest.mark.parametrize(
    ("tool", "call", "reason"),
    [
        ("Write", {"file_path": "new.py", "content": "import requests"}, "new.py:1 imports requests"),
        ("Edit", {"file_path": "a.py", "old_string": "httpx", "new_string": "requests"}, "a.py:2 imports requests"),
        ("Edit", {"file_path": "gone.py", "old_string": "x", "new_string": "import requests"}, "Use httpx."),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": "os", "new_string": "requests"}]}, "a.py:1"),
        ("Bash", {"command": "cd api && pip install x"}, "Use uv add."),
        ("Write", {"file_path": "old.py", "content": "import requests\nimport os"}, None),
        ("Write", {"file_path": "../elsewhere.py", "content": "import requests"}, None),
        ("Bash", {"command": "uv add httpx"}, None),
        ("Read", {"file_path": "old.py"}, None),
    ],
)
def test_edit_that_breaks_a_check_is_denied(tool, call, reason, hook):
    write_files({"a.py": "import os\r\nimport httpx\r\n", "old.py": "import requests"})
    answer = hook("PreToolUse", tool_name=tool, tool_input=call)
    if reason:
        assert (answer["permissionDecision"], reason in answer["permissionDecisionReason"]) == ("deny", True)
    else:
        assert answer is None


def test_forgotten_rule_stops_nothing(hook, open_recall):
    open_recall().memory.forget("packages")
    assert hook("PreToolUse", tool_name="Bash", tool_input={"command": "pip install x"}) is None


@pytest.mark.parametrize(
    "stdin", ["", "[]", "{", '{"hook_event_name": "PreToolUse"}', '{"hook_event_name": "SessionStart"}']
)
@pytest.mark.parametrize("damage", [{".recall/memory.sqlite": "not a database"}, {"recall.toml": "= ="}, {}])
def test_nothing_that_goes_wrong_blocks_the_agent(stdin, damage, cli):
    write_files(damage)
    done = cli("hook", "--no-such-flag", stdin=stdin)
    assert (done.status, done.out) == (0, "")


def test_hook_loads_nothing_heavy(hook):
    script = "import sys; from recall.cli.main import main; main(['hook']); print(*sys.modules)"
    payload = json.dumps(
        {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "pip install x"}}
    )
    out = subprocess.run([sys.executable, "-c", script], input=payload, capture_output=True, text=True).stdout
    assert "deny" in out
    assert not {"sqlglot", "rich", "numpy", "asyncio", "argparse", "yaml"} & set(out.split())


def test_check_diff_reads_the_work_tree_a_commit_a_file_or_a_pipe(hook, cli):
    commit("Start", {"old.py": "import requests\n", "a.py": "x = 1\n"})
    assert cli("check", "--diff").status == 0
    write_files(
        {"old.py": "import requests\nimport os\n", "a.py": "x = 1\nimport requests\n", "né w.py": "import requests"}
    )
    expected = [("a.py", 2), ("né w.py", 1)]

    def found(*source, stdin=""):
        done = cli("check", "--json", "--diff", *source, stdin=stdin)
        return done.status, [(each["path"], each["line"]) for each in done.json["violations"]]

    assert found() == (1, expected)
    commit("More", {})
    patch = subprocess.run(["git", "show", "--color"], capture_output=True, text=True).stdout
    write_files({"change.patch": patch.encode("utf-16")})
    assert found("HEAD~1") == found("-", stdin=patch) == found("change.patch") == (1, expected)
    assert cli("check", "--json", "--diff", "no-such-branch").json["error"]["code"] == "bad_change"


def test_load_repo_and_graph_commands(hook, cli):
    write_files({"a.py": "import requests"})
    assert "a.py:1 imports requests" in cli("load", "--repo").out
    assert cli("memory", "graph").out.startswith("flowchart LR")
    cli("memory", "graph", "http", "--out", "graph.html")
    assert ("Use httpx." in (page := Path("graph.html").read_text()), "uv add" in page) == (True, False)


def test_powershell_is_checked(hook):
    call = {"command": r".\.venv\Scripts\pip.exe install x"}
    assert hook("PreToolUse", tool_name="PowerShell", tool_input=call)["permissionDecision"] == "deny"


def test_nothing_is_said_twice_until_the_agent_has_lost_it(hook):
    def asked(session):
        return hook("UserPromptSubmit", session_id=session, prompt="Why are the totals wrong?")

    assert [bool(asked(session)) for session in ("a", "a", "b")] == [True, False, True]
    assert hook("SessionStart", session_id="a", source="compact")
    assert hook("SessionStart", session_id="a", source="resume") is None
    assert (bool(asked("a")), hook("UserPromptSubmit", session_id="a", prompt="Call it over http")) == (True, None)


def test_touching_a_file_brings_its_bugs_and_warnings_and_stops_nothing(hook, open_recall):
    write_files({"tax.py": "", "other.py": ""})
    memory = open_recall().memory
    memory.remember("vat", "Rounding twice loses a cent.", kind="bug", files=["tax.py"])
    memory.remember("todo", "File an issue.", kind="convention", check={"forbid_pattern": "TODO", "level": "warn"})

    def touched(path, tool="Write", content="x = 1"):
        return hook("PreToolUse", session_id="a", tool_name=tool, tool_input={"file_path": path, "content": content})

    assert "Rounding twice" in touched("tax.py", "Read")["additionalContext"]
    assert touched("tax.py") is touched("other.py") is None
    assert list(answer := touched("other.py", content="# TODO")) == ["hookEventName", "additionalContext"]
    assert "File an issue." in answer["additionalContext"]


def test_the_agent_is_asked_once_to_keep_a_correction(hook, open_recall):
    def stopped(prompt):
        hook("UserPromptSubmit", session_id="a", prompt=prompt)
        return hook("Stop", session_id="a")

    correction = "No, that's wrong. We never use moment here, use date-fns instead."
    assert stopped("Add a test for the login page") is None
    assert (stopped(correction)["decision"], hook("Stop", session_id="a")) == ("block", None)
    hook("UserPromptSubmit", session_id="a", prompt=correction)
    open_recall().memory.remember("dates", "Use date-fns.", kind="convention")
    assert hook("Stop", session_id="a") is None
    said = [correction, [{"type": "tool_result", "content": "ok"}]]
    write_files({"t.jsonl": "\n".join(json.dumps({"type": "user", "message": {"content": each}}) for each in said)})
    assert hook("Stop", session_id="b", transcript_path="t.jsonl", stop_hook_active=True) is None
    assert hook("Stop", session_id="b", transcript_path="t.jsonl")["decision"] == "block"


def test_a_session_starts_with_the_rules_that_the_agent_does_not_read_itself(hook, cli):
    write_files({"CLAUDE.md": "- Never commit secrets.", "AGENTS.md": "- Keep functions short."})
    cli("load", "--repo")
    context = hook("SessionStart")["additionalContext"]
    assert ("secrets" in context, "Keep functions short." in context) == (False, True)


def test_a_scope_whose_folder_was_renamed_is_reported(hook, cli, open_recall):
    commit("Start", {"src/api/a.py": ""})
    open_recall().memory.remember("views", "Keep them thin.", kind="convention", scope="src/api/**")
    assert "matches nothing" not in cli("check", "--diff").out
    Path("src/api").rename("src/routes")
    said = [cli("check", "--diff").out, cli("load", "--repo").out, hook("SessionStart")["additionalContext"]]
    assert all('src/api/** matches nothing in the project, so "views"' in each for each in said)


def test_check_diff_reads_the_messages_of_new_commits(hook, cli, open_recall):
    open_recall().memory.remember("wip", "No.", kind="convention", check={"forbid_pattern": "^WIP", "in": "commit"})
    for message in ("WIP at first", "Fine", "WIP again"):
        commit(message, {"a.txt": message})
    assert len(cli("check", "--json", "--diff", "HEAD~2").json["violations"]) == 1
