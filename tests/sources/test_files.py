import json
import threading
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall import RecallError
from recall.core.queries import Cancellation, CheckedQuery, Limits
from tests.support.errors import fails_with
from tests.support.projects import write_files

CLEAN = "zip,city,sold_on,unit_price\n01067,Köln,2026-03-04,1234.5\n80331,São Paulo,2026-03-25,-7.25\n"
COLUMNS = ["zip", "city", "sold_on", "unit_price"]
ROWS = [
    ("01067", "Köln", date(2026, 3, 4), Decimal("1234.5")),
    ("80331", "São Paulo", date(2026, 3, 25), Decimal("-7.25")),
]
GERMAN = CLEAN.replace(",", ";").replace("1234.5", "1.234,50 €").replace("-7.25", "-7,25 €")


def spelled(first, second, text=CLEAN):
    old = ("2026-03-04", "2026-03-25") if "26" in first else ("1234.5", "-7.25")
    return text.replace(old[0], f'"{first}"').replace(old[1], f'"{second}"')


SAVED = {
    "clean": CLEAN,
    "semicolons": GERMAN,
    "sep line": f"sep=;\r\n{GERMAN}",
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "CR": CLEAN.replace("\n", "\r"),
    "titles": f"Sales, by city\nExported: today,,,\n\n{CLEAN}",
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "headers": CLEAN.replace("zip,city,sold_on,unit_price", ' ZIP ,City,"Sold On", Unit\u00a0Price '),
    "spaces": CLEAN.replace(",", " , "),
    "total": CLEAN + "\nTotal,,,1227.25\nSource: the till\n",
    "guarded zeros": CLEAN.replace("01067", '"=""01067"""'),
    "dollars": spelled("$1,234.50", "($7.25)"),
    "French": spelled("1\u202f234,5", "−7,25"),
    "Swiss": spelled("CHF 1'234.50", "CHF -7.25"),
    "US dates": spelled("3/4/2026", "3/25/2026"),
    "UK dates": spelled("04/03/26", "25/03/26"),
    "dotted dates": spelled("4.3.2026", "25.03.2026"),
    "named months": spelled("March 4th, 2026", "25-Mar-26"),
    "midnights": spelled("2026/03/04 00:00", "2026-03-25T00:00:00"),
}


@pytest.fixture(params=["small", "large"])
def read(request, open_recall, monkeypatch):
    """A large file is read in another way, from a sample of its first rows."""
    if request.param == "large":
        monkeypatch.setattr("recall.sources.files.conversion.LARGE_BYTES", 0)
        monkeypatch.setattr("recall.sources.files.storing.SAMPLED_ROWS", 1)

    def reader(content, name="sales.csv", **settings):
        write_files({name: content})
        return open_recall(name, **settings).query("SELECT * FROM sales")

    return reader


def notices(result):
    return " ".join(warning.message for warning in result.warnings if warning.code == "file_notice")


@pytest.mark.parametrize("form", SAVED)
def test_file_as_people_save_it_gives_the_clean_result(form, read):
    result = read(SAVED[form])
    assert (result.columns, result.rows) == (COLUMNS, ROWS)
    assert bool(notices(result)) is (form in ("titles", "total", "Windows-1252", "UK dates", "named months"))


@pytest.mark.parametrize(
    ("text", "setting", "value"),
    [
        ("day,n\n3/4/2026,1\n5/6/2026,2", {"date_order": "dmy"}, date(2026, 4, 3)),
        ("day,n\n3/4/2026 1:30 PM,1\n5/6/2026 9:00 AM,2", {"date_order": "mdy"}, datetime(2026, 3, 4, 13, 30)),
        ("mass;n\n1.234;1\n5.678;2", {"decimal_mark": ","}, 1234),
    ],
)
def test_ambiguous_column_is_named_with_the_setting_that_decides_it(text, setting, value, read):
    undecided = read(text)
    assert isinstance(undecided.rows[0][0], str)
    assert all(word in notices(undecided) for word in (undecided.columns[0], *setting))
    decided = read(text, **setting)
    assert (decided.rows[0][0], decided.warnings) == (value, [])


@pytest.mark.parametrize(
    ("cells", "expected", "notice"),
    [
        ("1 2 007", ["1", "2", "007"], ""),
        ("1 2 3.125", [1, 2, Decimal("3.125")], ""),
        ("1.5 2.5 0.123456789", [1.5, 2.5, 0.123456789], ""),
        ("1 2 N/A", [1, 2, None], "'N/A' were read as empty"),
        ("1 2 soon", ["1", "2", "soon"], "'soon' is no number"),
        ("$1 $2 €3", ["$1", "$2", "€3"], "mixes $ and €"),
        ("NA EU US", ["NA", "EU", "US"], ""),
        ("1 2 12345678901234567890", ["1", "2", "12345678901234567890"], ""),
        ("12E3 14E5 1E2", ["12E3", "14E5", "1E2"], ""),
        ("2026-01-01 2026-01-02 2026-02-30", ["2026-01-01", "2026-01-02", "2026-02-30"], "'2026-02-30' is no date"),
        ("2026-01-01 2026-01-02T10:30:00", [datetime(2026, 1, 1), datetime(2026, 1, 2, 10, 30)], ""),
        ("true FALSE", [True, False], ""),
    ],
)
def test_last_value_counts_as_much_as_the_first(cells, expected, notice, read):
    result = read("x,y\n" + "".join(f"{cell},k\n" for cell in cells.split()))
    assert ([row[0] for row in result.rows], notice in notices(result), bool(notices(result))) == (
        expected,
        True,
        bool(notice),
    )


def test_odd_but_whole_files(read):
    assert read('a,a,\n"x\ny ""z""",2,3\n5" disk\n').rows == [('x\ny "z"', 2, 3), ('5" disk', None, None)]
    assert read("name\nSmith, John\nLee, Ann\n").rows == [("Smith, John",), ("Lee, Ann",)]
    assert read("country,2025,2026\nPeru,1,2\nChad,3,4\n").columns == ["country", "2025", "2026"]
    assert (len((bare := read("1,pen\n2,ink\n")).rows), "no header" in notices(bare)) == (2, True)
    assert read("a,b\n").rows == []


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("sales.csv", "", "empty"),
        ("sales.csv", "a,b\n1,2\n3,4\n5,6,7\n", "row 4 has 3 cells"),
        ("sales.csv", 'a,b\n1,"open\n3,4\n', "line 2 is never closed"),
        ("sales.csv", b"PK\3\4\0\0\0\1" + b"x" * 50, "not text"),
        ("sales.csv", "a,b\né,1\n".encode() + b"\xe9,2\n", "UTF-8"),
        ("sales.csv", ",".join(["c"] * 2001), "2,000 columns"),
        ("sales.xlsx", "a,b", "workbook"),
        ("sales.json", '[{"a": 1},', "JSON"),
        ("sales.parquet", "a,b", "sales.parquet"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_file_is_refused_with_its_cause(name, content, cause, read):
    with fails_with("bad_database", cause):
        read(content, name)


def test_oversized_file_is_refused_unread(open_recall):
    with Path("big.xlsx").open("wb") as file:
        file.truncate(201 * 10**6)
    with fails_with("bad_database", "larger than 200 MB"):
        open_recall("big.xlsx").schema()


def test_each_sheet_is_a_table(open_recall):
    book = openpyxl.Workbook()
    book.active.title = "Q1 Sales"
    for row in (
        ["Report"],
        [],
        [None, *COLUMNS],
        *([None, *row] for row in ROWS),
        [None, "Total", None, None, 1227.25],
    ):
        book.active.append(row)
    book.create_sheet("Empty")
    for row in (["n", "ok"], [0.1 + 0.2, True], [3, False]):
        (book["More"] if "More" in book else book.create_sheet("More")).append(row)
    book.save("book.xlsx")
    recall = open_recall("book.xlsx")
    assert [table.name for table in recall.schema().tables] == ["more", "q1_sales"]
    assert (recall.query("SELECT * FROM q1_sales").rows, recall.query("SELECT * FROM more").rows) == (
        ROWS,
        [(Decimal("0.3"), True), (3, False)],
    )


RECORDS = [{"zip": z, "city": c, "Sold On": str(d), "unit": {"price": float(p)}} for z, c, d, p in ROWS]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sales.json", json.dumps(RECORDS, indent=2)),
        ("sales.json", json.dumps({"data": RECORDS}, ensure_ascii=False).encode("utf-16")),
        ("sales.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig")),
    ],
    ids=["list", "wrapped", "lines"],
)
def test_json(name, content, read):
    assert ((result := read(content, name)).columns, result.rows) == (COLUMNS, ROWS)


@pytest.fixture
def folder():
    write_files(
        {
            "data [1]/orders.csv": "id,customer_id\n1,7\n2,7\n",
            "data [1]/broken.json": "{",
            "data [1]/~$lock.xlsx": "x",
            "secret.csv": "a\n1\n",
        }
    )
    duckdb.connect().execute(
        "COPY (SELECT 7 AS ID, 'a@example.com' AS mail, {'password': 'tulip'} AS login) TO 'data [1]/Customers.parquet'"
    )
    return Path("data [1]")


def test_folder_is_one_database_with_inferred_keys_and_masks(folder, open_recall):
    recall = open_recall(folder)
    result = recall.query(
        "SELECT mail, login, count(*) FROM orders JOIN customers c ON c.id = customer_id GROUP BY ALL"
    )
    assert (result.rows, "broken.json" in notices(result)) == ([("***", "***", 2)], True)
    assert "orders.customer_id = customers.id" in recall.ask("How are orders and customers related?").text
    assert len(open_recall([folder / "orders.csv", "secret.csv"]).schema().tables) == 2


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM 'secret.csv'",
        "SELECT * FROM glob('*')",
        "COPY orders TO 'out.csv'",
        "SET enable_external_access = true",
    ],
)
def test_no_other_file_is_reached_even_past_the_guard(sql, folder, open_recall):
    with pytest.raises(RecallError, match=r"Permission|not one SELECT"):
        open_recall(folder)._wiring.database.source.run(CheckedQuery(sql, sql), Limits(10, 5, 1e9), Cancellation())


def test_file_is_parsed_again_only_when_it_has_changed(folder, open_recall, monkeypatch):
    recall, count = open_recall(folder / "orders.csv"), "SELECT sum(id) FROM orders"
    assert recall.query(count).rows == [(3,)]
    write_files({folder / "orders.csv": "id,customer_id\n5,7\n2,7\n"})
    assert recall.query(count).rows == [(7,)]
    monkeypatch.setattr("recall.sources.files.fileset.convert", None)
    assert open_recall(folder / "orders.csv").query(count).rows == [(7,)]


def test_stopping_one_query_leaves_the_others_running(open_recall):
    write_files({"n.csv": "i\n" + "\n".join(map(str, range(3000)))})
    recall, stop = open_recall("n.csv", max_cost=1e30), Cancellation()
    recall.schema()
    threading.Timer(0.3, stop.request).start()
    with fails_with("cancelled"):
        recall._wiring.database.run("SELECT max(a.i + b.i * c.i - d.i) FROM n a, n b, n c, n d", stop)
    assert recall.query("SELECT count(*) FROM n").rows == [(3000,)]


@settings(max_examples=15)
@given(
    amounts=st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=5),
    style=st.sampled_from([",.", ".,", " ,", "'."]),
    unit=st.sampled_from(["{}", "${}", "{} €", "EUR {}"]),
)
def test_any_amount_survives_its_spelling(amounts, style, unit, open_recall):
    cells = [unit.format(f"{amount:,}".translate(str.maketrans(",.", style))) for amount in amounts]
    write_files({"sales.csv": "amount;k\n" + "".join(f"{cell};k\n" for cell in cells)})
    with open_recall("sales.csv") as recall:
        assert recall.query("SELECT amount FROM sales").rows == [(amount,) for amount in amounts]
