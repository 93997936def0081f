"""The two promises of docs/stability.md. Nothing that is recorded in this folder may be edited or removed."""

import gzip
import json
from pathlib import Path

import anyio
import pytest

from recall.core.access import Caller
from recall.stores.migrations import SQLITE
from recall.stores.records import as_json
from tests.compat.record import HERE, opened
from tests.compat.surface import REQUIRED, read, surface, written

FORMATS = sorted(HERE.glob("format-*"))
ADVICE = "Run `python -m tests.compat.record`."


@pytest.fixture(scope="module")
def promised():
    return read((HERE / "public.txt").read_text())


def test_every_promised_name_is_there_and_nothing_more_is_required(promised):
    present = read(written(surface()))
    assert {line for line in promised - present if line.removesuffix(REQUIRED) not in present} == set()
    owners = {line.partition(" > ")[0] for line in promised}
    assert {
        line for line in present - promised if line.endswith(REQUIRED) and line.partition(" > ")[0] in owners
    } == set()
    assert present - promised == set(), ADVICE


def test_todays_format_is_recorded():
    assert FORMATS[-1].name == f"format-{len(SQLITE)}", ADVICE


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_memory_opens_whole(folder, database):
    settings = {}
    if database.engine == "postgres":
        settings["store"] = database.execute(gzip.decompress((folder / "memory.sql.gz").read_bytes()).decode()).url
    else:
        Path(".recall").mkdir()
        Path(".recall/memory.sqlite").write_bytes(gzip.decompress((folder / "memory.sqlite.gz").read_bytes()))
    with opened(**settings) as workspace:
        memory = workspace.memory
        assert [(note.text, note.status) for note in memory.history("revenue")] == [
            ("Revenue is gross.", "superseded"),
            ("Revenue is net.", "active"),
        ]
        assert memory.search("gross")[0].text == "Revenue is net."
        assert [note.text for note in memory.review()] == ["What is the revenue?"]
        assert workspace.query("SELECT count(*) FROM orders").warnings[0].code == "rule_violated"
        origins = [
            workspace.ask(question).origin for question in ("How many items in order 2?", "What is the largest line?")
        ]
        assert origins == ["verified", "cache"]
        assert "quantity" in memory.list(kind="learning")[0].text
        assert not workspace.project.check(path="src/a.py", content="import requests").ok
        assert memory.undo("größe").note.text == "東京"
        assert len(workspace.wiring.store.barred()) == 1

        caller = workspace.keys.caller(json.loads((folder / "keys.json").read_text())[database.engine])
        ann = workspace.acting_as(caller)
        assert (caller.role, caller.tenant) == ("reader", "acme")
        assert [note.text for note in ann.memory.list() if note.kind != "example"] == [
            "Show pence.",
            "Amounts are euros.",
        ]
        assert [each.prompt for each in ann.conversations.history("first")] == ["What is the largest line?"]
        boards = [anyio.run(ann.dashboards.open, each) for each in ann.dashboards.all()]
        assert [each.tiles[0].status for each in boards] == ["current"] * (folder.name != "format-1")
        made = ann.dashboards.create("New", [ann.conversations.answer(None, "first").id])
        assert as_json(made) in map(as_json, ann.dashboards.all())
        editor = workspace.acting_as(Caller("eli", "editor", "acme", "eli")).memory
        assert editor.confirm(editor.review()[0].id).note.text == "Churn means no order in a year."
        assert "key_created" in [entry.action for entry in workspace.wiring.store.audit(100)]


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_an_export_is_imported_whole(folder):
    with opened() as workspace:
        assert workspace.memory.import_(folder / "export").added == 8
        assert workspace.memory.search("gross")[0].check == {"table": "orders", "require": "status <> 'cancelled'"}
