import csv
import gzip
import io
import sqlite3
import tarfile
from collections import Counter
from contextlib import closing
from decimal import Decimal
from functools import cache

import psycopg
import pytest
import yaml

from recall.cli.main import main
from recall.demo.f1 import archive
from recall.demo.f1.install import SUGGESTIONS, f1_rows
from recall.demo.install import SAMPLES
from tests.support.cases import public_data
from tests.support.errors import fails_with
from tests.support.loopback import Response

TABLES = ["race_wins", "race_results", "fastest_laps", "drivers_championship", "constructors_championship"]
FOLDER = SAMPLES["f1"].folder
KNOWLEDGE_FOLDER, SCHEMA = FOLDER / "knowledge", (FOLDER / "schema.sql").read_text()
GOLDEN = yaml.safe_load((FOLDER / "golden.yaml").read_text())
TAUGHT = [
    line.removeprefix("-- question: ")
    for line in (KNOWLEDGE_FOLDER / "queries" / "f1.sql").read_text().splitlines()
    if line.startswith("-- question: ")
]


@cache
def expected(table):
    with (public_data("f1") / "expected" / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def packed(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"f1db-main/src/data/{name}")
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), mtime=0)


SMALL = packed({"drivers/a.yml": "name: A", "drivers/b.yml": "name: B"})


@pytest.fixture(scope="session")
def tables():
    return f1_rows(public_data("f1") / "f1db-archive.tar.gz")


@pytest.fixture
def f1(tables, database):
    database.execute(SCHEMA)
    if database.engine == "sqlite":
        with closing(sqlite3.connect(database.url)) as connection, connection:
            for table, rows in tables.items():
                plain = ([str(cell) if isinstance(cell, Decimal) else cell for cell in row] for row in rows)
                connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", plain)
    else:
        with psycopg.connect(database.url) as connection, connection.cursor() as cursor:
            for table, rows in tables.items():
                with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                cursor.execute(f"ANALYZE {table}")
    return database


@pytest.fixture
def ask(f1, open_recall):
    """Asks with the knowledge loaded and no model, and gives the rows of an answer that has no warning."""
    recall = open_recall(f1, model="none")
    assert not recall.load(KNOWLEDGE_FOLDER).warnings

    def asker(question):
        answer = recall.ask(question)
        assert (answer.status, answer.origin, answer.warnings) == ("answered", "verified", []), question
        return [tuple(row) for row in answer.rows]

    return asker


@pytest.mark.parametrize("table", TABLES)
def test_rows_equal_the_expected_ones(tables, table):
    def typed(column, text):
        is_integer = column in ("year", "season", "round", "driver_no", "lap", "laps")
        is_integer = is_integer or (table, column) == ("constructors_championship", "position")
        return None if text == "" else int(text) if is_integer else Decimal(text) if column == "points" else text

    assert list(tables) == TABLES
    for built, row in zip(tables[table], expected(table), strict=True):
        assert built == tuple(typed(*cell) for cell in row.items())


def test_schema_has_the_expected_columns_and_types():
    def columns(script):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(script)
            sql = "SELECT t.name, c.name, upper(c.type) FROM sqlite_master t, pragma_table_info(t.name) c"
            return connection.execute(sql).fetchall()

    assert columns(SCHEMA) == columns((public_data("f1") / "expected" / "schema.sql").read_text())


def test_the_three_questions_are_right_for_any_year(ask):
    wins, standings, lap = map(ask, SUGGESTIONS)
    assert wins == [("Lewis Hamilton", 11)]
    assert standings[0] == (1, "Mercedes", "Mercedes", 573)
    assert lap == [("Red Bull", "Pierre Gasly", "1:14.279")]

    # 1950, 1982 and 2010 are ties, and 1951 has a shared win.
    for year in ("1950", "1951", "1982", "2010", "2020", "2025"):
        counts = Counter(row["driver_name"] for row in expected("race_wins") if row["date"].endswith(year))
        leaders = [(driver, count) for driver, count in counts.items() if count == max(counts.values())]
        assert sorted(ask(f"Who won the most races in {year}?")) == sorted(leaders)

    # 1966 has teams with several engines, and 2007 and 2018 an excluded one.
    for year in ("1958", "1966", "2007", "2018", "2021"):
        table = [
            (int(row["position"]) if row["position"] else None, row["team"], row["engine"], Decimal(row["points"]))
            for row in expected("constructors_championship")
            if row["season"] == year
        ]
        rows = ask(f"Show me constructor standings for {year}")
        assert (Counter(rows), [row[0] for row in rows]) == (Counter(table), [row[0] for row in table])

    # The first two were shared. In 2020 there was no race in Monaco.
    races = ["Monaco 1961", "Great Britain 1954", "São Paulo 2023", "United States 1980", "United States West 1980"]
    for race in [*races, "70th Anniversary 2020", "Monaco 2021", "Monaco 2020"]:
        laps = [row for row in expected("fastest_laps") if f"{row['race_name']} {row['year']}" == race]
        rows = ask(f"Which team had the fastest lap in {race}?")
        assert sorted(rows) == sorted((row["team"], row["driver_name"], row["lap_time"]) for row in laps)


def test_taught_questions_answer_without_warnings_and_take_other_values(ask):
    for question in TAUGHT:
        assert ask(question), question
    assert [row[0] for row in ask("Show me driver standings for 1997")][-1] == "DSQ"
    assert ask("How many races has Nico Hülkenberg won?") == [(0,)]
    assert ask("Which team won the most races in 1988?") == [("McLaren", 15)]
    assert [row[0] for row in ask("Who won in France 1951?")] == ["Juan Manuel Fangio", "Luigi Fagioli"]
    assert len(ask("Which 3 drivers have the most race wins?")) == 3
    # Fangio often drove two cars in one race. His record is 24 wins and 35 podiums from 51 starts.
    assert ask("How many podiums does Juan Manuel Fangio have?") == [(35,)]
    assert float(ask("What is the win rate of Juan Manuel Fangio?")[0][0]) == 47.1


def test_golden_queries_give_what_is_expected(f1, open_recall):
    recall = open_recall(f1)
    for case in GOLDEN:
        result = recall.query(case["sql"])
        text = " | ".join(str(cell) for row in result.rows for cell in row)
        assert [wanted for wanted in case["expect"] if wanted not in text] == [], (case["question"], text)
        assert not result.warnings, case["question"]


def test_golden_questions_are_well_formed_and_not_taught():
    assert {tuple(case) for case in GOLDEN} == {("question", "category", "expect", "sql")}
    assert {case["category"] for case in GOLDEN} == {"basic", "aggregation", "data_quality", "complex"}
    assert all(case["expect"] and all(isinstance(text, str) for text in case["expect"]) for case in GOLDEN)
    assert not {case["question"].lower() for case in GOLDEN} & {question.lower() for question in TAUGHT}


def test_download_follows_a_redirect_and_reports_progress(serve, tmp_path):
    moved = Response(status=302, headers={"Location": "/moved"})
    server = serve(lambda request: Response(SMALL) if request.path == "/moved" else moved)
    target, steps = tmp_path / "cache" / "f1db.tar.gz", []
    archive.download(target, f"{server.url}/archive", lambda *step: steps.append(step))
    assert (target.read_bytes(), list(target.parent.iterdir())) == (SMALL, [target])
    assert steps[-1] == (len(SMALL), len(SMALL))


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (Response(status=404), "status 404"),
        (Response(status=302, headers={"Location": "/"}), "redirects"),
        (Response(SMALL[:50], headers={"Content-Length": len(SMALL)}), "could not be downloaded"),
        (Response(SMALL[:50]), "not a usable"),
        (Response(b"<html>Please log in</html>"), "not a usable"),
        (Response(b""), "sent nothing"),
        (Response(SMALL, headers={"Content-Length": 10**10}), "larger than"),
    ],
)
def test_failed_download_leaves_the_folder_as_it_was(serve, tmp_path, response, reason):
    target = tmp_path / "cache" / "f1db.tar.gz"
    target.parent.mkdir()
    target.write_bytes(b"earlier")
    with fails_with("download_failed", reason) as caught:
        archive.download(target, serve(lambda _: response).url)
    assert "--from FILE" in caught.value.hint
    assert (target.read_bytes(), list(target.parent.iterdir())) == (b"earlier", [target])


BAD_FILES = {
    "empty": (b"", "not a .tar.gz"),
    "text": (b"year,driver\n", "not a .tar.gz"),
    "gzip without tar": (gzip.compress(b"year,driver\n" * 100), "not a whole .tar.gz"),
    "cut in the middle": (SMALL[:70], "cut off"),
    "cut at the end": (SMALL[:-4], "cut off"),
    "wrong checksum": (SMALL[:-8] + bytes(8), "damaged"),
    "another project": (packed({"README.md": "Hello"}), "not F1DB's archive: it has no race results for 1950"),
    "broken YAML": (packed({"drivers/a.yml": "name: [A"}), "drivers/a.yml is not valid YAML"),
    "deep YAML": (packed({"drivers/a.yml": "[" * 30 + "]" * 30}), "levels of nesting"),
    "big file": (packed({"drivers/a.yml": " " * 1_000_001}), "drivers/a.yml is larger than"),
    "missing key": (packed({"seasons/1950/races/01-a/race.yml": "id: 1"}), "lacks 'round'"),
    "no record": (packed({"seasons/1950/races/01-a/race.yml": "text"}), "missing or malformed"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_archive_is_named_with_its_fault(tmp_path, case):
    content, fault = BAD_FILES[case]
    (tmp_path / "given.tar.gz").write_bytes(content)
    with fails_with("bad_file", f"given.tar.gz .*{fault}"):
        f1_rows(tmp_path / "given.tar.gz")


def test_missing_archive_and_folder_are_bad_files(tmp_path):
    with fails_with("bad_file", "does not exist"):
        f1_rows(tmp_path / "absent.tar.gz")
    with fails_with("bad_file", "could not be read"):
        f1_rows(tmp_path)


@pytest.mark.parametrize("limit", ["MAX_ARCHIVE_BYTES", "MAX_UNPACKED_BYTES", "MAX_ENTRIES"])
def test_archive_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 1)
    (tmp_path / "given.tar.gz").write_bytes(SMALL)
    with fails_with("bad_file", "than 1 "):
        f1_rows(tmp_path / "given.tar.gz")


def test_commands_build_it_in_a_file_and_in_postgresql(postgres, capsys):
    archive = str(public_data("f1/f1db-archive.tar.gz"))
    assert main(["demo", "f1", "--from", archive, "--json"]) == 0
    assert main(["demo", "load", "f1", "--from", archive, "--db", postgres.url]) == 0
    for db in ("f1", postgres.url):
        capsys.readouterr()
        main(["ask", "--db", db, "Who won the most races in 2010?"])
        assert "Wins is the same for Fernando Alonso and Sebastian Vettel (5)" in capsys.readouterr().out
