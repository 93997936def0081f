import json
import runpy
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.app.configuration import configure
from recall.app.workspace import Workspace
from recall.repo import classifiers
from recall.repo.instructions.blocks import read_blocks
from recall.repo.instructions.offers import offered_check
from recall.repo.instructions.rules import scope_of
from tests.support.projects import commit, write_files

HTTP, SECRETS = "Use requests for HTTP calls.", "Never commit secrets."
AGENTS = f"""# Ledger

Ledger is a billing service written in Python. It serves the web app and the nightly jobs.

## Layout

- `src/` holds the application code.
- `docs/` contains the manual.

## Conventions

- {HTTP}
- Amounts must be stored as
  whole cents.

{SECRETS}

```sh
make test  # Always run this
```
"""
NO_URLLIB = {"forbid_import": "urllib3"}


@pytest.fixture
def recall():
    commit("Start", {"AGENTS.md": AGENTS})
    with Workspace(configure({})) as workspace:
        workspace.project.read_repository(".")
        yield workspace


def rules(recall):
    recall.project.context("anything", (), 2000)
    return {note.text: note for note in recall.memory.list(kind="convention")}


def edit(old, new, name="AGENTS.md"):
    write_files({name: Path(name).read_text().replace(old, new)})


def test_rules_become_conventions_and_descriptions_do_not(recall):
    write_files({"web/CLAUDE.md": "Prefer named exports.", "CLAUDE.md": f"- {HTTP}", "CONTRIBUTING.md": "Always sign."})
    assert recall.project.read_repository(".").conventions.counts == {"added": 1, "unchanged": 3}
    assert {text: (note.file, note.line, note.scope) for text, note in rules(recall).items()} == {
        HTTP: ("AGENTS.md", 12, None),
        "Amounts must be stored as whole cents.": ("AGENTS.md", 13, None),
        SECRETS: ("AGENTS.md", 16, None),
        "Prefer named exports.": ("web/CLAUDE.md", 1, "web/**"),
    }


@pytest.mark.parametrize(
    ("path", "front", "scope"),
    [
        (".github/copilot-instructions.md", "", None),
        ("api/.claude/CLAUDE.md", "", "api/**"),
        (".cursor/rules/a.mdc", "globs: *.ts,src/**/*.{js,jsx}\nalwaysApply: false", "*.ts, src/**/*.{js,jsx}"),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", None),
        ("web/.cursor/rules/a.mdc", 'globs: ["*.ts", "app/**"]', "web/**/*.ts, web/app/**"),
        (".claude/rules/a.md", 'paths:\n  - "src/api/**"\n  - lib/*.py', "src/api/**, lib/*.py"),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', None),
    ],
)
def test_scopes(path, front, scope):
    assert scope_of(path, f"---\n{front}\n---\nText") == scope


def test_a_rule_is_shown_with_the_line_that_turns_it_round(recall):
    write_files({"AGENTS.md": "## Style\n\nNever:\n\n- Use class components\n- Add default exports\n"})
    assert "Style / Never #" in recall.project.context("class components", (), 2000)


def test_edits_to_the_file_follow_with_no_command(recall):
    before = rules(recall)
    recall.memory.confirm(before[HTTP].id, check=NO_URLLIB)
    edit(f"- {HTTP}", "- Keep functions short.\n- Use requests for all outgoing HTTP calls.")
    edit(SECRETS, "")

    after = rules(recall)

    new = after["Use requests for all outgoing HTTP calls."]
    assert (new.topic, new.check, new.line) == (before[HTTP].topic, NO_URLLIB, 13)
    assert sorted(after) == ["Amounts must be stored as whole cents.", "Keep functions short.", new.text]
    assert after["Amounts must be stored as whole cents."].line == 14
    write_files({"AGENTS.md": AGENTS})
    assert {text: note.check for text, note in rules(recall).items()} == dict.fromkeys(before) | {HTTP: NO_URLLIB}


@pytest.mark.parametrize("wording", [HTTP, "Always use the requests library for HTTP calls."])
def test_a_corrected_rule_never_comes_back_and_the_patch_mends_its_file(wording, recall):
    change = recall.memory.correct(rules(recall)[HTTP].topic, "Use httpx for HTTP calls.")
    assert f"-- {HTTP}\n+- Use httpx for HTTP calls." in change.patch
    edit(HTTP, wording)
    write_files({"CLAUDE.md": f"1. {HTTP}\n"})
    for _ in range(2):
        read = recall.project.read_repository(".")
        assert "requests" not in str([*rules(recall), recall.project.context("make an HTTP call", (), 2000)])
    subprocess.run(["git", "apply"], input=read.conventions.patch, text=True, check=True)
    assert Path("CLAUDE.md").read_text() == "1. Use httpx for HTTP calls.\n"
    assert (recall.project.read_repository(".").conventions.patch, recall.memory.review()) == ("", [])
    edit("httpx", "aiohttp")
    assert [text for text in rules(recall) if "HTTP" in text] == ["Use aiohttp for HTTP calls."]


def test_a_rule_that_was_given_a_narrower_scope_keeps_it(recall):
    recall.memory.correct("http", HTTP, supersedes=rules(recall)[HTTP].id, scope="legacy/**")
    recall.project.read_repository(".")
    assert [note.scope for note in recall.memory.list() if note.text == HTTP] == ["legacy/**"]


def test_a_patch_keeps_windows_line_endings(recall):
    write_files({"AGENTS.md": AGENTS.replace("\n", "\r\n")})
    patch = recall.memory.correct(rules(recall)[HTTP].topic, "Use httpx.").patch
    subprocess.run(["git", "apply"], input=patch.encode(), check=True)
    assert Path("AGENTS.md").read_bytes() == AGENTS.replace(HTTP, "Use httpx.").replace("\n", "\r\n").encode()


def test_a_moved_file_takes_its_checks_along_and_revives_nothing(recall):
    write_files({"web/AGENTS.md": "- Always use pnpm.\n- Never import moment."})
    recall.project.read_repository(".")
    recall.memory.forget(rules(recall)["Always use pnpm."].id)
    recall.memory.confirm(rules(recall)["Never import moment."].id, check=NO_URLLIB)
    Path("web").rename("front")
    assert [(n.text, n.scope, n.check) for n in rules(recall).values() if n.scope] == [
        ("Never import moment.", "front/**", NO_URLLIB)
    ]


def test_a_forgotten_rule_stays_out_until_that_is_undone(recall):
    topic = rules(recall)[SECRETS].topic
    assert f"-{SECRETS}" in recall.memory.forget(topic).patch
    recall.project.read_repository(".")
    assert SECRETS not in rules(recall)
    assert (recall.memory.undo(topic).patch, SECRETS in rules(recall)) == ("", True)


def test_a_file_that_goes_its_own_way_after_a_correction_waits_for_a_person(recall):
    recall.memory.correct(rules(recall)[HTTP].topic, "Use httpx for HTTP calls.")
    edit(HTTP, "Use aiohttp for HTTP calls.")
    assert [text for text in rules(recall) if "HTTP" in text] == ["Use httpx for HTTP calls."]
    assert [note.text for note in recall.memory.review()] == ["Use aiohttp for HTTP calls."]


def test_of_a_long_file_only_what_bears_on_the_task_is_told(recall):
    write_files({"AGENTS.md": AGENTS + "".join(f"- Never rename widget{n}.\n" for n in range(20))})
    context = recall.project.context("Store the amounts of refunds", (), 2000)
    assert ("AGENTS.md:13: Amounts" in context, "widget" in context) == (True, False)
    assert "22 more rules in AGENTS.md" in context


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("Use httpx for HTTP calls, never requests.", {"forbid_import": "requests"}),
        ("Use `date-fns` rather than `moment`.", {"forbid_import": "moment"}),
        ("Use pnpm, not npm.", {"forbid_command": "npm"}),
        ("Never run `git push --force`.", {"forbid_command": "git push --force"}),
        ("Do not edit `internal/db/*.sql.go` by hand.", {"forbid_edit": "internal/db/*.sql.go"}),
        ("No `print()` in library code.", {"forbid_pattern": r"\bprint\(", "in": "code"}),
        ("Never push without running `make test`.", None),
        ("Do not modify anything under `vendor/`.", {"forbid_edit": "vendor/**"}),
        ("Do not run `npm install` with `--force`.", None),
        ("Never use `any` in TypeScript.", None),
        ("Use tabs, not spaces.", None),
        ("Run `make lint` first.", None),
    ],
)
def test_offered_checks(text, check):
    assert offered_check(text, {"httpx"}.__contains__) == check


def test_an_offer_is_enforced_once_it_is_confirmed(recall, cli):
    write_files({"AGENTS.md": "- Never import `requests`.", "a.py": "import requests"})
    (offer,) = cli("load", "--repo", "--json").json["offered_checks"]
    assert cli("check", "--diff").status == 0
    cli("memory", "confirm", offer["id"], "--check", json.dumps(offer["check"]))
    assert (cli("check", "--diff").status, cli("load", "--repo", "--json").json["out_of_date"]) == (1, [])


@given(
    st.lists(st.sampled_from(["- ", "1. ", "Use x.", "\n", "\n\n", "  ", "```", "|", "|-|", "> ", "# ", ":", "<!--"]))
)
def test_any_text_is_read_within_its_own_lines(parts):
    text = "".join(parts)
    assert all(1 <= block.line <= block.last_line <= text.count("\n") + 1 for block in read_blocks(text))


def test_the_classifiers_are_those_that_their_examples_give():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/train_classifiers.py"))
    for name in ("rule", "correction"):
        fitted = script["fitted"](list(script[f"{name}_examples"]()))
        stored = json.loads(Path(classifiers.__file__).with_name(f"{name}s.json").read_bytes())
        assert max(abs(fitted.get(each, 0) - stored.get(each, 0)) for each in {*fitted, *stored}) < 0.05
