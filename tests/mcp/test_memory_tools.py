import re
from pathlib import Path

import pytest

from tests.support.projects import commit, write_files

OLD, NEW = "Use requests for HTTP calls.", "Use httpx for HTTP calls."
NO_REQUESTS = {"forbid_import": "requests"}


def remember(agent, topic, rule, **options):
    return agent.call("remember_convention", topic=topic, rule=rule, **options)


def topics(context):
    return re.findall(r"^- ([^:\[]+?)(?: \[.*?\])?:", context.partition("\n\n")[0], re.MULTILINE)


def test_conventions_come_whatever_the_task_with_narrower_scopes_first(agent):
    for topic, scope in [
        ("first", None),
        ("second", None),
        ("source", "src/**"),
        ("api", "src/api/**"),
        ("web", "web/**"),
    ]:
        remember(agent, topic, f"The {topic} rule.", scope=scope)
    agent.call("correct_convention", topic="first", new_rule="A later wording.")
    assert topics(agent.context("zebra")) == ["api", "source", "web", "first", "second"]
    assert topics(agent.context("zebra", paths=[str(Path("src/a.py").absolute())])) == ["source", "first", "second"]


def test_budget_keeps_what_matches_and_counts_the_rest(agent):
    for number in range(30):
        remember(agent, f"style{number}", f"Wrap the lines of module {number} neatly.", scope="src/**")
    remember(agent, "http", NEW)
    context = agent.context("make an HTTP call", budget=200)
    assert len(context) < 200 * 4 + 200
    assert NEW in context
    assert f"({31 - len(topics(context))} more conventions in scope left out" in context


def test_decisions_and_bugs_come_when_they_match(agent):
    agent.call("remember_decision", topic="queue", decision="Jobs go through PostgreSQL.", reason="One less service.")
    agent.call("remember_bug", symptom="Totals are off by a cent", cause="Floats", fix="Use Decimal")
    assert "Why: One less service." in (context := agent.context("add a job to the queue"))
    assert "Decimal" not in context
    assert "Cause: Floats Fix: Use Decimal" in agent.context("the totals look wrong")


@pytest.mark.parametrize("supersedes", ["id", "HTTP-Client", "use requests for http calls"])
def test_old_rule_is_named_by_id_topic_or_text(supersedes, agent):
    old = remember(agent, "http client", OLD)["note"]
    reply = agent.call(
        "correct_convention",
        topic="networking",
        new_rule=NEW,
        supersedes=old.get(supersedes, supersedes),
        reason="Async.",
    )
    assert reply["replaced"]["id"] == old["id"]
    assert "requests" not in agent.context("requests") + str(reply)
    versions = agent.call("memory_history", topic="http client")["versions"]
    assert [(v["status"], v["text"], v["reason"]) for v in versions] == [
        ("superseded", OLD, ""),
        ("active", NEW, "Async."),
    ]


def test_no_exact_target_gives_candidates_and_changes_nothing(agent):
    old = remember(agent, "http client", OLD)["note"]
    reply = agent.call("correct_convention", topic="networking", new_rule=NEW, supersedes="the requests rule")
    assert (reply["status"], reply["candidates"]) == ("no_exact_target", [old])
    assert NEW not in agent.context("HTTP")


def test_rule_that_stands_only_in_a_file_can_be_corrected(agent):
    write_files({"AGENTS.md": f"- {OLD}\n"})
    agent.call("remember_repo")
    assert agent.call("correct_convention", topic="http", new_rule=NEW)["candidates"][0]["file"] == "AGENTS.md:1"
    assert agent.call("correct_convention", topic="http", new_rule=NEW, supersedes=OLD)["status"] == "corrected"
    assert "Use requests" not in agent.context("HTTP calls with requests")


def test_errors_name_the_tool_to_call_next(agent):
    remember(agent, "http", OLD)
    assert re.search("topic_exists.*correct_convention", agent.error("remember_convention", topic="HTTP", rule=NEW))
    assert "recall_context" in agent.error("forget_convention", topic="zebra")
    assert "forbid_import" in agent.error("remember_convention", topic="x", rule="y", check={"run": "make"})
    assert "no file a.py" in agent.error("remember_bug", symptom="s", cause="c", fix="f", files=["a.py"])
    assert "nothing to check" in agent.error("check_change")


def test_dispute_hides_the_older_rule_until_it_is_settled(agent):
    remember(agent, "http", OLD, check={"forbid_import": "httpx"})
    assert "resolve_conflict" in remember(agent, "http convention", NEW)["next"]
    assert OLD not in agent.context("HTTP")
    assert agent.call("check_change", path="a.py", content="import httpx")["ok"]
    assert "<-.->|conflicts|" in agent.text("show_graph")
    agent.call("resolve_conflict", topic="http", keep="older")
    assert (OLD in (context := agent.context("HTTP")), NEW in context) == (True, False)


def test_retired_rule_is_withheld_however_often_its_file_is_read(agent):
    write_files(
        {
            "AGENTS.md": "# Rules\n\nKeep calls short.\nWe always use the requests library for HTTP calls.\n",
            "a.py": "\nimport requests",
        }
    )
    remember(agent, "http", OLD)
    agent.call("correct_convention", topic="http", new_rule=NEW, check=NO_REQUESTS)
    for line in (4, 5):
        report, context = agent.call("remember_repo"), agent.context("HTTP calls with the requests library")
        assert report["out_of_date"] == [f'AGENTS.md:{line} repeats a retired rule on "http"']
        assert report["violations"] == ['a.py:2 imports requests, against "http"']
        assert ("requests library" in context, "Keep calls short." in context, f"AGENTS.md:{line}" in context) == (
            False,
            True,
            True,
        )
        write_files({"AGENTS.md": "\n" + Path("AGENTS.md").read_text()})


def test_each_kind_of_file_is_found(agent):
    commit(
        "Fix the zebra crossing\n\nIt was painted twice.",
        {
            ".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\nFeed the zebra daily.",
            "api/CLAUDE.md": "Brush the zebra.".encode("utf-16"),
            "docs/adr/001.md": "# Zebra storage\n\nWe keep them in barns.",
            "package.json": '{"dependencies": {"zebra": "^2"}}',
            "src/stable.ts": "export function countZebras() {}",
        },
    )
    commit("Add another zebra", {"b.py": ""})
    agent.call("remember_repo")
    context = agent.context("zebra")
    for expected in ("a.mdc:4: Feed", "Brush", "in barns", "zebra: ^2", "Defines countZebras", "painted twice"):
        assert expected in context
    assert "another" not in context


def test_what_must_not_be_read_is_not(agent, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    write_files({"notes.md": "quagga"}, outside)
    write_files(
        {
            ".gitignore": "build/\n*.gen.md\n!keep.gen.md\n",
            "api/.gitignore": "/local.md",
            **dict.fromkeys(
                ["build/a.md", "a.gen.md", "api/local.md", ".env", "secrets.md", "node_modules/x/README.md"], "quagga"
            ),
            "binary.md": b"quagga\0\1\2\3\4\5\6",
            "huge.md": "quagga " * 200_000,
            "keep.gen.md": "Connect to postgresql://me:quagga@db/x with password: quagga1\nOr export API_KEY=quagga2 DB_PASS=quagga3 X_KEY   = 'quagga4'\ncurl -u me:quagga5\n| password | quagga6 |",
            "password_reset/views.py": 'TOKEN = "quagga"',
        }
    )
    Path("link.md").symlink_to(outside / "notes.md")
    Path("linked").symlink_to(outside)
    report = agent.call("remember_repo")
    assert (report["added"], len(report["skipped"])) == (2, 2)
    assert agent.call("remember_repo", path="build")["added"] == 0
    assert not any(b"quagga" in file.read_bytes() for file in Path(".recall").iterdir())
    for path in (str(outside), "linked", ".."):
        assert "outside_project" in agent.error("remember_repo", path=path)


def test_only_changes_are_read_again(agent):
    write_files({"a.md": "alpha", "b.md": "beta", "api/c.md": "gamma"})
    agent.call("remember_repo")
    write_files({"a.md": "delta"})
    Path("b.md").unlink()
    assert agent.call("remember_repo", path="api")["removed"] == 0
    assert agent.call("remember_repo") == {"added": 0, "updated": 1, "unchanged": 1, "removed": 1, "commits": 0}
    assert re.findall("alpha|beta|gamma|delta", agent.context("alpha beta delta")) == ["delta"]


def test_changed_file_marks_its_notes_and_switches_off_no_check(agent, open_recall):
    write_files({"client.py": "a = 1", "other.py": ""})
    remember(agent, "http", NEW, scope="client.py", check=NO_REQUESTS)
    agent.call("remember_decision", topic="retries", decision="client.py retries twice.", reason="Flaky partner.")
    agent.call("remember_bug", symptom="Crash", cause="None", fix="Test it", files=["other.py"])
    write_files({"client.py": "a = 2"})
    assert agent.call("remember_repo")["needs_review"] == [
        f"{topic}: client.py changed since." for topic in ("http", "retries")
    ]
    assert agent.context("retries").count("needs review") == 2
    assert not agent.call("check_change", path="client.py", content="import requests")["ok"]
    open_recall().memory.confirm("retries")
    agent.call("remember_repo")
    assert [note.topic for note in open_recall().memory.review()] == ["http"]


def test_purge_reaches_the_repositorys_index(agent, open_recall):
    write_files({"AGENTS.md": "- The code name is Quagga.\n- Keep it short."})
    remember(agent, "name", "The code name is Quagga.")
    agent.call("remember_repo")
    open_recall().memory.purge("name")
    agent.call("remember_repo")
    assert not any(b"quagga" in file.read_bytes().lower() for file in Path(".recall").iterdir())
    assert "Keep it short." in agent.context("short")


def test_checks_cover_added_lines_and_commands_within_their_scope(agent):
    remember(agent, "http", NEW, check=NO_REQUESTS)
    remember(agent, "http", "The old client stays here.", scope="legacy/**")
    remember(agent, "packages", "Use uv.", scope="python", check={"forbid_command": "pip install"})
    remember(agent, "logs", "Log, do not print.", scope="src/**", check={"forbid_pattern": r"\bprint\("})

    def broken(**change):
        return [(found["topic"], found["line"]) for found in agent.call("check_change", **change).get("violations", ())]

    diff = "--- a/src/a.py\n+++ b/src/a.py\n@@ -7,2 +7,3 @@\n import requests\n-print(1)\n+print(2)\n+from requests import get\n"
    assert broken(diff=diff) == [("logs", 8), ("http", 9)]
    assert broken(diff=diff.replace("src/", "legacy/")) == []
    assert broken(diff=diff.replace("b/src", "w/src")) == [("logs", 8), ("http", 9)]
    remember(agent, "errors", "Log them.", check={"forbid_pattern": r"except:\s*\n\s*pass|pdb\.set"})
    assert broken(path="a.py", content="\nexcept:\n    pass") == [("errors", 2)]
    assert broken(command="grep -r 'pdb.set' . && cat > /tmp/a.py <<EOF\nimport requests\nEOF") == []
    assert broken(path="AGENTS.md", content="Never call pdb.set_trace.") == []
    assert broken(command="echo 'import requests' >> a.py") == [("http", 1)]
    remember(agent, "node", "Use pnpm.", check={"forbid_command": "npm install"})
    assert broken(path="ci.yml", content='- name: Set up (npm install is out)\n  run: "npm install"') == [("node", 2)]
    assert broken(command="pip install x") == [("packages", 0)]
    assert broken(command="cat > a.py <<EOF\nimport requests\nEOF") == [("http", 1)]


def test_pattern_that_never_ends_is_stopped_and_reported(agent):
    remember(agent, "slow", "No.", check={"forbid_pattern": "^(a|aa)+$"})
    reply = agent.call("check_change", path="a.py", content=("a" * 80 + "!\n") * 50)
    assert (reply["ok"], "slow" in reply["unchecked"][0]) == (False, True)


def test_graph_has_its_links_and_no_retired_text(agent):
    write_files({"a.py": ""})
    remember(agent, 'http "<b>"', OLD)
    agent.call("correct_convention", topic='http "<b>"', new_rule="Use httpx in a.py. <script>")
    mermaid = agent.text("show_graph")
    page = Path(agent.text("show_graph", format="html").removeprefix("Open ")).read_text()
    assert all(link in text for link in ("supersedes", "depends on") for text in (mermaid, page))
    assert not re.search("requests|<b>|<script|https?://", mermaid + page)


def test_only_likely_contradictions_are_listed(agent):
    for topic, text in [("http", OLD), ("tests", "Use pytest for tests."), ("logs", "Log all calls as JSON.")]:
        remember(agent, topic, text)
    assert [each["topic"] for each in remember(agent, "networking", NEW)["may_contradict"]] == ["http"]
    assert "may_contradict" not in remember(agent, "money", "Use Decimal for money.")


def test_paths_bring_their_bugs_and_decisions_whatever_the_task(agent):
    write_files({"api/tax.py": "", "web/a.js": ""})
    agent.call("remember_bug", symptom="Off by a cent", cause="Floats", fix="Decimal", files=["api/tax.py"])
    agent.call("remember_decision", topic="sync", decision="No async here.", reason="Simple.", scope="api/**")
    assert all(said in agent.context("zebra", paths=["api/tax.py"]) for said in ("Floats", "No async"))
    assert "Nothing is remembered" in agent.context("zebra", paths=["web/a.js"])


def test_the_agent_is_told_what_became_of_a_check(agent):
    assert remember(agent, "a", "Never run `npm install`.")["offered_check"] == {"forbid_command": "npm install"}
    remember(agent, "http", NEW, check=[NO_REQUESTS])
    reworded = agent.call("correct_convention", topic="http", new_rule="All HTTP calls go through httpx.")
    assert (reworded["note"]["check"], "keeps the check" in reworded["next"]) == ([NO_REQUESTS], True)
    removed = agent.call("correct_convention", topic="http", new_rule=NEW, check={})
    assert ("check" in removed["note"], "went with the old rule" in removed["next"]) == (False, True)
