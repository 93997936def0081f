import sqlite3
import subprocess
from contextlib import closing

import pytest

from recall.stores.migrations import SQLITE
from tests.memory.test_store import rule
from tests.support.errors import fails_with


@pytest.fixture
def path(store):
    return store.engine.path


def test_home_is_ignored_by_git(store, tmp_path):
    store.put(rule("a"))
    subprocess.run(["git", "init", "-q"], check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_new_migration_is_applied_to_an_old_store(store, monkeypatch, open_recall):
    store.put(rule("kept"))
    monkeypatch.setattr("recall.stores.sqlite.SQLITE", (*SQLITE, ["CREATE TABLE later (a)"]))
    store = open_recall(home="home")._wiring.store
    assert ([note.topic for note in store.notes(None)], store.engine.execute("SELECT * FROM later")) == (["kept"], [])


def test_store_from_a_newer_release_is_left_alone(store, path):
    store.put(rule("a"))
    store.close()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with fails_with("store_too_new"):
        store.count()
    assert path.read_bytes() == before


def test_damaged_store_is_named(store, path):
    path.parent.mkdir()
    path.write_text("rubbish " * 100)
    with fails_with("store_failed", "memory.sqlite"):
        store.count()


def test_full_disk_is_a_clear_error_and_loses_nothing(open_recall):
    recall = open_recall()
    recall.memory.remember("revenue", "Gross.")
    # SQLite reports this limit exactly as it reports a full disk.
    recall._wiring.store.engine.execute("PRAGMA max_page_count = 1")
    with fails_with("store_failed", "disk is full"):
        recall.memory.correct("revenue", "Net. " * 2000)
    assert [(note.text, note.status) for note in open_recall().memory.history("revenue")] == [("Gross.", "active")]
