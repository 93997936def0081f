import shutil
from pathlib import Path

import pytest

from tests.support.errors import fails_with


def test_missing_file_is_named_and_not_created(open_recall):
    with fails_with("bad_database", "no file shop.db"):
        open_recall("shop.db")
    assert not Path("shop.db").exists()


def test_file_of_another_kind_is_named(open_recall):
    Path("notes.db").write_text("not a database, though long enough to have a header")
    with fails_with("bad_database", "cannot be read as a SQLite database"):
        open_recall("notes.db").schema()


@pytest.mark.parametrize("spelling", ["{}", "sqlite:///{}"])
def test_path_may_hold_odd_characters(spelling, sqlite_shop, open_recall):
    shutil.copy(sqlite_shop.url, "my shop #1.db")
    assert open_recall(spelling.format("my shop #1.db")).query("SELECT count(*) FROM orders").rows == [(5,)]


def test_odd_contents_do_not_break_it(sqlite, open_recall):
    sqlite.execute(
        """CREATE TABLE t (
               word text -- as it was typed
           );
           INSERT INTO t VALUES (CAST(x'41ff' AS text));
           CREATE VIEW broken AS SELECT * FROM gone;
           CREATE VIRTUAL TABLE pages USING fts5 (body); INSERT INTO pages VALUES ('green tea')"""
    )
    recall = open_recall(sqlite)
    assert [table.name for table in recall.schema().tables] == ["pages", "t"]
    assert recall.schema().table("t").columns[0].comment == "as it was typed"
    assert recall.query("SELECT word FROM t").rows == [("A\ufffd",)]
    assert recall.query("SELECT body FROM pages WHERE pages MATCH 'tea'").rows == [("green tea",)]
