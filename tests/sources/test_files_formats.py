"""Workbooks, JSON, Parquet and folders."""

import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pytest

from tests.sources.test_files import notices, read  # noqa: F401
from tests.support.errors import fails_with
from tests.support.projects import write_files

# ruff: noqa: F811  (`read` is a fixture)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize("name", ["sales.xlsx", "sales.json"])
@pytest.mark.parametrize(
    ("cells", "expected", "said"),
    [
        ([1.234, 2.625], [Decimal("1.234"), Decimal("2.625")], ""),
        ([1.234, "2,5"], [Decimal("1.234"), Decimal("2.5")], "'2,5' was read as a number"),
        (["12.50", "3.00"], [Decimal("12.5"), 3], "was read as a number"),
        (["1.10", "1.1"], ["1.10", "1.1"], "stores '1.1' as text"),
        (["123", "456"], ["123", "456"], "stores '123' as text"),
    ],
)
def test_stored_types_are_kept(name, cells, expected, said, open_recall, monkeypatch):
    monkeypatch.setattr("recall.sources.files.storing.SAMPLED_ROWS", 1)
    if name == "sales.json":
        write_files({name: json.dumps([{"x": cell} for cell in cells])})
    else:
        workbook(sales=[["x"], *([cell] for cell in cells)]).save(name)
    result = open_recall(name, decimal_mark=",").query("SELECT x FROM sales")
    assert ([x for (x,) in result.rows], said in notices(result), bool(notices(result))) == (expected, True, bool(said))


def test_what_a_workbook_shows_is_kept_or_said(open_recall):
    rows = [
        ["zip", "share", "twice", "rest", date(2026, 1, 1)],
        [1234, 0.12, "=A2*2", "#REF!", 1],
        [10001, 0.5, 4, 5, 2],
    ]
    book = workbook(sales=rows, old=[["a"], [1]])
    for row in (2, 3):
        book["sales"].cell(row, 1).number_format, book["sales"].cell(row, 2).number_format = "00000", "0%"
    book["old"].sheet_state = "hidden"
    book.save("book.xlsx")
    result = (recall := open_recall("book.xlsx")).query("SELECT * FROM sales")
    assert (result.columns[-1], result.rows[0]) == ("2026_01_01", ("01234", Decimal("0.12"), None, None, 1))
    assert all(said in notices(result) for said in ("first C2", "first D2", "12% is 0.12"))
    assert "hidden" in notices(recall.query("SELECT * FROM old"))


def test_header_row_spares_the_tables_that_it_does_not_fit(open_recall):
    workbook(a=[["Title"], ["x", "y"], [1, 2]], b=[["c", "d"], [1, 2], [3, 4]]).save("book.xlsx")
    write_files({"more.csv": "c,d\n1,2\n3,4\n", "words.csv": "c,d\ne,f\ng,h\n"})
    recall = open_recall(["book.xlsx", "more.csv", "words.csv"], header_row=2)
    assert [len(recall.query(f"SELECT * FROM {table}").rows) for table in ("a", "b", "more")] == [1, 2, 2]
    assert "1 row above the header" in notices(recall.query("SELECT * FROM words"))


@pytest.mark.parametrize(
    "text",
    [
        '{"name":{"0":"Ann","1":"Bob"},"v":{"0":1,"1":2}}',
        '{"0":{"name":"Ann","v":1},"1":{"name":"Bob","v":2}}',
        '{"a":{"name":"Ann","v":1},"b":{"name":"Bob","v":2}}',
        '{"name":{"a":"Ann","b":"Bob"},"v":{"a":1,"b":2}}',
        '{"columns":["name","v"],"index":[0,1],"data":[["Ann",1],["Bob",2]]}',
        '{"name":["Ann","Bob"],"v":[1,2]}',
        '{"data":{"orders":[{"name":"Ann","v":1},{"name":"Bob","v":2}]},"meta":{"n":2}}',
    ],
)
def test_table_in_one_json_object(text, read):
    assert [row[-2:] for row in read(text, "sales.json").rows] == [("Ann", 1), ("Bob", 2)]


def test_one_json_line_is_one_record(read):
    result = read('{"id":1,"items":[{"sku":"a"},{"sku":"b"}]}\n', "sales.jsonl")
    assert result.rows == [(1, [{"sku": "a"}, {"sku": "b"}])]


@pytest.mark.parametrize(
    ("name", "text"), [("sales.json", '[{"a":1},\n{"a":2},\n{"a":3,,}]'), ("sales.jsonl", '{"a":1}\n\n{"a":3,,}\n')]
)
def test_broken_json_is_refused_with_its_line(name, text, read):
    with fails_with("bad_database", "line 3"):
        read(text, name)


def test_parts_of_a_parquet_data_set_are_one_table(open_recall):
    Path("lake/x.parquet").mkdir(parents=True)
    duckdb.connect().execute(
        """COPY (SELECT i, 2024 + i % 2 AS year, '01' AS shop FROM range(4) t(i))
               TO 'lake/sales' (FORMAT parquet, PARTITION_BY (year, shop));
           COPY (SELECT 1 AS a) TO 'lake/x.parquet/part-0.snappy.parquet';
           COPY (SELECT 2 AS a) TO 'lake/x.parquet/part-1.snappy.parquet'"""
    )
    recall = open_recall("lake")
    assert [table.name for table in recall.schema().tables] == ["sales", "x"]
    assert recall.query("SELECT year, shop, sum(i) FROM sales GROUP BY ALL ORDER BY 1").rows == [
        (2024, "01", 2),
        (2025, "01", 4),
    ]
    assert open_recall("lake/x.parquet").query("SELECT sum(a) FROM x").rows == [(3,)]


def test_copy_in_a_subfolder_renames_nothing_and_unread_data_is_named(open_recall):
    write_files({"data/orders.csv": "id\n1\n", "data/old/orders.csv": "id\n2\n", "data/shop.duckdb": "x"})
    recall = open_recall("data")
    assert [table.name for table in recall.schema().tables] == ["old_orders", "orders"]
    assert ((result := recall.query("SELECT id FROM orders")).rows, "shop.duckdb" in notices(result)) == ([(1,)], True)
