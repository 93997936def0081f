import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.core.notes import Dependency, Note, topic_key
from recall.memory.search import search_notes
from recall.stores.sqlite import SQLiteStore
from recall.stores.sqlite_migrations import MIGRATIONS
from tests.support.errors import fails_with


@pytest.fixture
def path(tmp_path):
    return tmp_path / "home" / "memory.sqlite"


@pytest.fixture
def store(path):
    with closing(SQLiteStore(path)) as store:
        yield store


def rule(topic, text="Text.", **fields):
    return Note(kind="rule", topic=topic, text=text, **fields)


def test_note_comes_back_whole(store):
    note = rule("Größe", "東京", depends_on=(Dependency("a", "b", "int"),), cites=("x",), details={"n": [1]})
    store.put(note)
    store.close()
    assert store.notes(None) == [note]


def test_topic_has_one_active_note_in_each_scope(store):
    store.put(rule("Line length"))
    store.put(rule("Line length", scope="docs"))
    with fails_with("store_failed"):
        store.put(rule("line_length"))


def test_failed_transaction_keeps_nothing(store):
    def write_and_fail():
        with store.transaction():
            store.put(rule("a"))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_fail()
    assert store.count() == 0


def test_home_is_ignored_by_git(store, tmp_path):
    store.put(rule("a"))
    subprocess.run(["git", "init", "-q"], check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_new_migration_is_applied_to_an_old_store(store, monkeypatch):
    store.put(rule("kept"))
    store.close()
    monkeypatch.setattr("recall.stores.sqlite.MIGRATIONS", (*MIGRATIONS, ["CREATE TABLE later (a)"]))
    store = SQLiteStore(store._file.path)
    assert ([note.topic for note in store.notes(None)], store._execute("SELECT * FROM later")) == (["kept"], [])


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


@given(text=st.text(max_size=30) | st.sampled_from(["status: done", 'NEAR("a" b)', "a AND", "*", '"', "^x -y"]))
def test_any_text_can_be_searched_for(text, store):
    if not store.count():
        store.put(rule("tickets", "A ticket's status: done means closed."))
    assert search_notes(store, None, None, f"{text} tickets", ["rule"], 5)[0].note.topic == "tickets"


@pytest.mark.parametrize(("one", "other"), [("HTTP client", "http-client"), ("line_length", "Line Length?")])
def test_topics_match_whatever_their_case_or_punctuation(one, other):
    assert topic_key(one) == topic_key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("over 1.5", "over 15"), ("x > 2", "x < 2"), ("C++", "C#"), ("at -5", "at 5")]
)
def test_topics_that_mean_different_things_differ(one, other):
    assert topic_key(one) != topic_key(other)
