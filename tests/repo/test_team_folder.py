import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from recall.app.configuration import configure
from recall.app.workspace import Workspace
from tests.support.errors import fails_with
from tests.support.projects import write_files

OLD, NEW, OTHER = (f"Use {name} for HTTP calls." for name in ("requests", "httpx", "aiohttp"))


class Checkout:
    def __init__(self, folder, stack, **settings):
        self.folder = folder.absolute()
        self.recall = stack.enter_context(Workspace(configure(settings, self.folder)))
        self.memory = self.recall.memory

    def git(self, *words):
        who = ("-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "pull.rebase=false")
        subprocess.run(["git", *who, *words], cwd=self.folder, check=True, capture_output=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Notes")

    def pull(self, other):
        other.commit()
        self.commit()
        self.git("pull", "--no-edit", str(other.folder), "HEAD")

    def texts(self):
        return sorted(note.text for note in self.memory.list())

    def file(self, text):
        return next(path for path in (self.folder / "team").iterdir() if text in path.read_text())


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def ana(stack):
    write_files({"ana/recall.toml": 'team_folder = "team"'})
    ana = Checkout(Path("ana"), stack)
    ana.git("init", "-b", "main")
    ana.memory.remember("http", OLD, kind="convention", check=[{"forbid_import": "httpx"}, {"forbid_pattern": "zebra"}])
    ana.commit()
    return ana


@pytest.fixture
def bo(ana, stack):
    ana.git("clone", ".", "../bo")
    return Checkout(Path("bo"), stack)


def test_a_fresh_clone_enforces_with_no_command(bo, cli):
    call = {"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "import httpx"}}
    payload = {"hook_event_name": "PreToolUse", "cwd": str(bo.folder), **call}
    assert OLD in cli("hook", stdin=json.dumps(payload)).json["hookSpecificOutput"]["permissionDecisionReason"]
    assert subprocess.run(["git", "status", "--porcelain"], cwd=bo.folder, capture_output=True).stdout == b""


def test_notes_and_corrections_merge_cleanly_and_a_pull_takes_effect(ana, bo):
    assert bo.texts() == [OLD]
    ana.memory.correct("http", NEW, reason="Async.", check={"forbid_pattern": "zebra"})
    bo.memory.remember("rounding", "Symptom: Off by a cent.\nFix: Decimal.", kind="bug")
    bo.memory.remember("mine", "Short answers.", kind="preference")
    assert ana.recall.project.check_work_tree("HEAD").ok

    bo.pull(ana)
    ana.pull(bo)

    assert ana.texts() == bo.texts() == ["Short answers.", "Symptom: Off by a cent.\nFix: Decimal.", NEW]
    assert [(n.text, n.status, n.reason) for n in bo.memory.history("http")] == [
        (OLD, "superseded", ""),
        (NEW, "active", "Async."),
    ]
    bo.memory.undo("http")
    bo.memory.forget("rounding")
    ana.pull(bo)
    assert ana.texts() == bo.texts() == ["Short answers.", OLD]


@pytest.mark.parametrize("topic", ["http", "networking"])
@pytest.mark.parametrize(("keep", "kept"), [("older", NEW), ("newer", OTHER)])
def test_two_different_corrections_are_a_dispute_that_either_can_settle(keep, kept, topic, ana, bo):
    ana.memory.correct("http", NEW)
    bo.memory.correct(topic, OTHER, supersedes="http")
    bo.pull(ana)
    ana.pull(bo)
    for each in (ana, bo):
        assert (each.texts(), [(n.text, len(n.disputed_by)) for n in each.memory.review()]) == ([OTHER], [(NEW, 1)])
    assert "resolve_conflict" in ana.recall.project.context("anything", (), 2000)

    ana.memory.resolve("http", keep=keep)
    bo.pull(ana)

    assert [(each.texts(), each.memory.review()) for each in (ana, bo)] == [([kept], [])] * 2


def test_the_same_correction_twice_is_no_dispute(ana, bo):
    for each in (ana, bo):
        each.memory.correct("http", NEW)
    bo.pull(ana)
    assert (bo.texts(), bo.memory.review()) == ([NEW], [])


def test_each_branch_and_worktree_has_its_own_notes(ana, stack):
    ana.git("switch", "-c", "async")
    ana.memory.correct("http", NEW)
    ana.memory.remember("tests", "Use pytest.", kind="convention")
    ana.commit()
    for branch, texts in [("main", [OLD]), ("async", [NEW, "Use pytest."]), ("main", [OLD])]:
        ana.git("switch", branch)
        assert (ana.texts(), ana.memory.review()) == (texts, [])
    ana.git("worktree", "add", "../tree", "async")
    assert (Checkout(Path("tree"), stack).texts(), ana.texts()) == ([NEW, "Use pytest."], [OLD])


def test_files_may_be_written_edited_and_deleted_by_hand(ana):
    file = ana.file(OLD)
    file.write_text(file.read_text().replace(OLD, NEW))
    write_files({"ana/team/tabs.yml": "topic: tabs\ntext: Indent with tabs."})
    assert ana.texts() == ["Indent with tabs.", NEW]
    assert [note.text for note in ana.memory.history("http")] == [OLD, NEW]
    ana.memory.correct("tabs", "Indent with spaces.")
    file.unlink()
    assert ana.texts() == ["Indent with spaces."]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("topic: a\n<<<<<<< HEAD\ntext: b\n=======\ntext: c\n>>>>>>> other\n", "line 2: it has merge markers"),
        ("topic: a\ntext: b\nchek: {}\n", '"chek" is no part'),
        ("topic: a\ntext: b\ncheck: {forbid_pattern: '('}\n", "not a regular expression"),
        ("", "expected keys"),
    ],
)
def test_a_broken_file_is_named_and_the_other_notes_hold(text, said, ana):
    write_files({"ana/team/bad.yaml": text})
    for _ in range(2):
        verdict = ana.recall.project.check(path="a.py", content="import httpx")
        assert (verdict.ok, "team/bad.yaml" in verdict.problems[0], said in verdict.problems[0]) == (False, True, True)
    assert "team/bad.yaml" in ana.recall.project.context("anything", (), 2000)


def test_a_correction_of_an_instruction_file_travels(ana, stack):
    write_files({"ana/AGENTS.md": "- Use tabs for indentation.\n- Never commit secrets.\n"})
    ana.recall.project.read_repository(".")
    topics = {note.text: note.topic for note in ana.memory.list()}
    ana.memory.correct(topics["Use tabs for indentation."], "Use spaces for indentation.")
    ana.memory.forget(topics["Never commit secrets."])
    ana.commit()
    ana.git("clone", ".", "../bo")
    bo = Checkout(Path("bo"), stack)
    assert bo.texts() == ana.texts() == [OLD, "Use spaces for indentation."]


def test_a_confirmed_check_follows_its_rule_in_every_clone_and_reading_changes_no_file(ana, stack):
    check, edited = {"forbid_command": "git push --force"}, "Never force-push to a shared branch."
    write_files({"ana/AGENTS.md": "- Never force-push to a branch.\n"})
    ana.commit()
    ana.memory.confirm(next(note.id for note in ana.memory.list() if note.line), check=check)
    ana.commit()
    write_files({"ana/AGENTS.md": f"- {edited}\n"})
    ana.git("mv", "AGENTS.md", "CLAUDE.md")
    ana.commit()
    ana.git("clone", ".", "../bo")
    for each in (ana, Checkout(Path("bo"), stack)):
        assert [(note.text, note.check) for note in each.memory.list() if note.line] == [(edited, check)]
        assert subprocess.run(["git", "status", "--porcelain"], cwd=each.folder, capture_output=True).stdout == b""
    ana.memory.correct(next(note.id for note in ana.memory.list() if note.line), "Force-push freely.")
    ana.commit()
    ana.git("clone", ".", "../cy")
    cy = Checkout(Path("cy"), stack)
    assert (cy.texts(), cy.memory.review()) == (["Force-push freely.", OLD], [])


def test_a_teammates_rule_about_data_holds_back_the_queries_that_break_it(ana, bo, stack, sqlite_shop):
    ana, bo = (Checkout(each.folder, stack, db=sqlite_shop.url, source_name="shop") for each in (ana, bo))
    bo.recall.teach("How many orders?", "SELECT count(*) FROM orders")
    ana.memory.remember("live", "Only live ones.", check={"table": "orders", "require": "id > 1"})
    bo.pull(ana)
    assert bo.recall.ask("How many orders?").origin != "verified"
    assert [note.text for note in bo.memory.review()] == ["How many orders?"]


def test_notes_from_before_the_setting_are_written_and_a_purge_deletes_them(open_recall):
    write_files({"recall.toml": ""})
    open_recall().memory.remember("name", "The code name is Quagga.", kind="decision")
    memory = open_recall(team_folder="notes").memory
    assert (len(memory.list()), len(list(Path("notes").iterdir()))) == (1, 1)
    memory.purge("name")
    assert (memory.list(), list(Path("notes").iterdir())) == ([], [])


@pytest.mark.parametrize("settings", [{"team_folder": "../out"}, {"team_folder": "t", "store": "postgresql://x/y"}])
def test_a_folder_that_cannot_work_is_refused(settings, open_recall):
    with fails_with("bad_settings"):
        open_recall(**settings)


def test_an_export_keeps_a_teammates_notes(open_recall):
    for name in ("ana", "bo"):
        memory = open_recall(home=name).memory
        memory.remember(name, f"From {name}.", kind="convention")
        memory.export("notes")
    assert open_recall(home="new").memory.import_("notes").added == 2


def test_worktrees_share_notes_but_not_an_index(stack):
    write_files({"main/a.md": "Zebras live here."})
    main = Checkout(Path("main"), stack, home="shared")
    main.git("init")
    main.commit()
    main.git("worktree", "add", "../tree")
    main, tree = (Checkout(Path(name), stack) for name in ("main", "tree"))
    write_files({"tree/a.md": "Zebras have left."})
    tree.memory.remember("http", NEW, kind="convention")
    for each in (main, tree):
        each.recall.project.read_repository(".")
    assert (main.texts(), "live here" in main.recall.project.context("zebras", (), 2000)) == ([NEW], True)
