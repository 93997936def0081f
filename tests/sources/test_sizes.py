"""No query's result, or the making of it, takes the process's memory."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from recall.core.queries import Limits
from recall.sources.limits import out_of_memory
from recall.sources.shared_memory import within_memory
from tests.support.engines import DuckDatabase
from tests.support.errors import fails_with
from tests.support.waiting import wait_until

WORDS = "CREATE TABLE words (i integer, word varchar(20)); INSERT INTO words VALUES "
WORDS += ", ".join(f"({n}, 'delivered')" for n in range(500))


def repeated(database, times):
    return {
        "sqlite": f"replace(printf('%{times}s', ''), ' ', word)",
        "trino": f"rpad(word, {9 * times}, word)",
    }.get(database.engine, f"repeat(word, {times})")


def test_a_value_and_a_result_have_a_largest_size(database, open_recall):
    recall = open_recall(database.execute(WORDS), max_result_bytes=400_000, mask=False)
    for times, where in ((50_000, "WHERE i = 1"), (200, "")):
        with fails_with("too_expensive", "max_result_bytes|max_query_memory"):
            recall.query(f"SELECT {repeated(database, times)} AS long_word FROM words {where}")
    found = recall.query(f"SELECT i, {repeated(database, 20)} AS long_word FROM words ORDER BY i DESC")
    assert found.rows == [(n, "delivered" * 20) for n in reversed(range(500))]


@pytest.mark.parametrize("database", ["sqlite", "postgres", "duckdb"], indirect=True)
def test_gigabytes_are_refused_by_default(database, open_recall):
    with fails_with("too_expensive"):
        open_recall(database.execute(WORDS)).query(f"SELECT {repeated(database, 500_000)} FROM words")


@pytest.mark.parametrize(
    "value",
    [
        "repeat(word, 500000)",
        "lpad(word, 5000000, 'x')",
        "replace(repeat(word, 1000), 'e', repeat(word, 1000))",
        "printf('%5000000s', word)",
        "format('{:>5000000}', word)",
        "repeat /* a comment */ ('x', 3000000000)",
        "range(i + 5000000)",
        "generate_series(i, 5000000)",
        "generate_series(TIMESTAMP '2000-01-01', TIMESTAMP '2026-01-01', INTERVAL 1 SECOND)",
    ],
)
def test_duckdb_stops_a_function_that_would_build_gigabytes(value, tmp_path, open_recall):
    with fails_with("too_expensive", "max_query_memory"):
        open_recall(DuckDatabase(tmp_path / "words.duckdb").execute(WORDS)).query(f"SELECT max({value}) FROM words")


def test_duckdb_gives_the_same_rows_and_names_with_those_functions_held(tmp_path, open_recall):
    database = DuckDatabase(tmp_path / "words.duckdb").execute(WORDS)
    sql = """SELECT repeat(word, 2), lpad(word, 11, '.'), replace(word, 'e', 'E'), replace(NULL, 'a', 'b'), range(3),
        printf('%5.1f%%', i / 3), format('{} of {:>4}', i, n), generate_series(DATE '2026-01-01', DATE '2026-01-02', INTERVAL 1 DAY)[2]
        FROM words, range(2) AS r(n), generate_series(1, 1) WHERE i = 7 AND n = 1"""
    found = open_recall(database).query(sql)
    assert (found.rows[0][:4], found.columns[0]) == (
        ("delivered" * 2, "..delivered", "dElivErEd", None),
        "repeat(word, 2)",
    )
    assert found.rows[0][4:7] == ([0, 1, 2], "  2.3%", "7 of    1")
    assert str(found.rows[0][7]).startswith("2026-01-02")


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT count(*) FROM (SELECT unnest(generate_series(1, 100000)))", 100_000),
        ("SELECT length(replace(repeat('ab', 200000), 'a', '<br><br/>'))", 2_000_000),
        ("SELECT max(printf('Order:1234567.20260101 %s', word)) FROM words", "Order:1234567.20260101 delivered"),
        ("SELECT max(" + "replace(" * 20 + "word" + ", 'e', 'E')" * 20 + ") FROM words", "dElivErEd"),
    ],
)
def test_duckdb_lets_modest_uses_of_them_through(sql, value, tmp_path, open_recall):
    assert open_recall(DuckDatabase(tmp_path / "words.duckdb").execute(WORDS)).query(sql).rows == [(value,)]


def test_only_one_query_at_a_time_has_all_the_memory():
    limits, given, released = Limits(rows=1, seconds=30, cost=1, memory=1600), [], threading.Event()

    def large(memory):
        given.append(memory)
        if memory < 1600:
            raise out_of_memory()
        return released.wait(30)

    with ThreadPoolExecutor() as pool:
        running = [pool.submit(within_memory, large, limits) for _ in range(2)]
        wait_until(lambda: len(given) == 2)
        assert (sorted(given), within_memory(lambda memory: memory, limits)) == ([100, 1600], 100)
        released.set()
    assert ([each.result() for each in running], sorted(given)) == ([True, True], [100, 1600, 1600])
