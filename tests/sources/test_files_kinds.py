"""Layouts and values that a reader gets wrong in silence, each beside the cases that only look like them."""

import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import pytest
from deltalake import DeltaTable, write_deltalake

from recall.core.jsonable import jsonable
from tests.sources.test_files import notices, read  # noqa: F401
from tests.sources.test_files_formats import workbook
from tests.support.errors import fails_with
from tests.support.projects import write_files

# ruff: noqa: F811  (`read` is a fixture)


def minutes(*counts):
    return [timedelta(minutes=count) for count in counts]


@pytest.mark.parametrize(
    ("name", "cells", "expected", "said"),
    [
        ("x", "9:00:00 | 26:15:00 | -0:45:00", minutes(540, 1575, -45), ""),
        ("x", "00:05:00 | 00:40:30", minutes(5, 40.5), ""),
        ("x", "59:30 | 1:02:00", minutes(59.5, 62), ""),
        ("x", "1:30.000 | 12:15.000", minutes(1.5, 12.25), ""),
        ("x", "7:30 | 12:15", minutes(450, 735), "hours and minutes"),
        ("x", "1h 30m | 45 min | 2 days, 1 hour", minutes(90, 45, 2940), ""),
        ("x", "PT1H30M | P1DT30S", minutes(90, 1440.5), ""),
        ("x", "1 day, 2:00:00 | -1 days +23:00:00", minutes(1560, -60), ""),
        ("duration", "01:30:00 | 11:00:00", minutes(90, 660), ""),
        ("x", "01:30:00 | 11:00:00", ["01:30:00", "11:00:00"], ""),
        ("length", "5 m | 12 m", ["5 m", "12 m"], ""),
        ("x", "1m | 3m | 1d", ["1m", "3m", "1d"], ""),
        ("x", "1小时30分钟 | 45 Min. | P1D | 1.02:00:00", minutes(90, 45, 1440, 1560), ""),
        ("invoice no", "1/2026 | 2/2026", ["1/2026", "2/2026"], ""),
        ("x", "2026/3 | 2026M10 | Jan2026", [date(2026, 3, 1), date(2026, 10, 1), date(2026, 1, 1)], ""),
        ("x", "2026/3/5(木) | ２０２６／３／６", [date(2026, 3, 5), date(2026, 3, 6)], ""),
        ("x", "2026. 3. 5. 오후 3:20:11", [datetime(2026, 3, 5, 15, 20, 11)], ""),
        (
            "x",
            "Mar 25 2026  1:02:03:456PM | Mar 25, 2026 @ 13:02:03.456 | 25-MAR-2026 01.02.03.456000 PM",
            [datetime(2026, 3, 25, 13, 2, 3, 456_000)] * 3,
            "",
        ),
        ("x", "PHP 7.4 | PHP 8.10", ["PHP 7.4", "PHP 8.10"], ""),
        ("x", "CAD-101 | CAD-102", ["CAD-101", "CAD-102"], ""),
        ("x", "RM 101 | RM 102", ["RM 101", "RM 102"], ""),
        ("x", "3.8 | 3.10 | 3.12", ["3.8", "3.10", "3.12"], "looks like a version"),
        ("x", "1.9 | 1.10 | 2.25", [Decimal("1.9"), Decimal("1.1"), Decimal("2.25")], "text_columns"),
        ("x", "5m | 10m", ["5m", "10m"], ""),
        ("x", "2D | 3D | 4H", ["2D", "3D", "4H"], ""),
        ("x", "9:30 AM | 1:05 pm", [time(9, 30), time(13, 5)], ""),
        (
            "x",
            "2026年9月3日(木) | 2026년 10월 2일 | 2026. 1. 5.",
            [date(2026, 9, 3), date(2026, 10, 2), date(2026, 1, 5)],
            "",
        ),
        (
            "x",
            "2026年9月3日 8時05分 | 2026年09月03日 10:00:07",
            [datetime(2026, 9, 3, 8, 5), datetime(2026, 9, 3, 10, 0, 7)],
            "",
        ),
        ("x", "令和8年9月3日 | 令和8年10月1日", ["令和8年9月3日", "令和8年10月1日"], "no known format"),
        ("x", "November 2025 | Sept 2026 | 2026年1月", [date(2025, 11, 1), date(2026, 9, 1), date(2026, 1, 1)], ""),
        ("x", "Nov-25 | Jan-26", [date(2025, 11, 1), date(2026, 1, 1)], "a month and a year"),
        ("x", "11/2025 | 1/2026", [date(2025, 11, 1), date(2026, 1, 1)], ""),
        ("x", "Dez 2025 | Jan 2026 | März 2026", [date(2025, 12, 1), date(2026, 1, 1), date(2026, 3, 1)], ""),
        ("x", "styczeń 2026 | listopad 2025", [date(2026, 1, 1), date(2025, 11, 1)], ""),
        ("x", "25 марта 2026 г. | 3 мая 2026 г.", [date(2026, 3, 25), date(2026, 5, 3)], ""),
        ("x", "Q4 2025 | Q1 2026", [date(2025, 10, 1), date(2026, 1, 1)], ""),
        ("x", "2025-11 | 2026-01", ["2025-11", "2026-01"], ""),
        ("x", "Office 2019 | Windows 2000", ["Office 2019", "Windows 2000"], ""),
        ("x", "3/25/2026 1:05:00.25 PM", [datetime(2026, 3, 25, 13, 5, 0, 250_000)], ""),
        (
            "x",
            "2026-03-25 10:15:00,007 | 25.03.2026 10:15:00.1234567",
            [datetime(2026, 3, 25, 10, 15, 0, n) for n in (7000, 123_456)],
            "",
        ),
        ("x", "2026-03-25 10:15:00 | 0000-00-00 00:00:00", [datetime(2026, 3, 25, 10, 15), None], "read as empty"),
        ("x", "00.00.0000 | 25.03.2026", [None, date(2026, 3, 25)], "read as empty"),
        ("x", "1 250,50 руб. | -99,00 руб.", [Decimal("1250.5"), -99], ""),
        ("x", "12 400 Ft | 990 Ft", [12_400, 990], ""),
        ("x", "100,- Kč | 99,50 Kč", [100, Decimal("99.5")], ""),
        ("x", "Rs. 1,250.00 | Rs. 80.50", [1250, Decimal("80.5")], ""),
        ("x", "CZK 100 | CZK 25", [100, 25], ""),
        ("x", "R 1 200.50 | R 80.00", [Decimal("1200.5"), 80], ""),
        ("x", "1200円 | 980円", [1200, 980], ""),
        ("x", "15.50元 | 8元", [Decimal("15.5"), 8], ""),
        ("x", "12 euros | 1 euro | 3 Euro", [12, 1, 3], ""),
        ("x", "12.50 US dollars | 3.00 US dollars", [Decimal("12.5"), 3], ""),
        ("x", "12 Kč | 3 lei", ["12 Kč", "3 lei"], "mixes Kč and lei"),
        ("x", "R10.13 | R10.84", ["R10.13", "R10.84"], ""),
        ("x", "TOP 10 | TOP 20", ["TOP 10", "TOP 20"], ""),
        ("x", "5K | 10K", ["5K", "10K"], ""),
        ("x", "12 kg | 3 kg", ["12 kg", "3 kg"], ""),
        ("x", "3.8 | 3.9 | 3.10", ["3.8", "3.9", "3.10"], "looks like a version"),
        ("app version", "2.1 | 2.20 | 3.4", ["2.1", "2.20", "3.4"], "looks like a version"),
        ("x", "2.5 | 2.50 | 1.99", [Decimal("2.5"), Decimal("2.5"), Decimal("1.99")], "text_columns"),
        ("x", "1.10 | 1.11 | 1.90", [Decimal("1.1"), Decimal("1.11"), Decimal("1.9")], ""),
    ],
)
def test_values_sort_and_sum_as_what_they_are(name, cells, expected, said, read):
    result = read(f"k;{name}\n" + "".join(f"k{place};{cell}\n" for place, cell in enumerate(cells.split(" | "))))
    assert [row[1] for row in result.rows] == expected
    assert (said in notices(result), bool(notices(result))) == (True, bool(said))


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        ("9.2025 10.2025 1.2026", date(2025, 9, 1)),
        ("1.2025 1.1987 1.2031", Decimal("1.2025")),
        ("Mar-01 Mar-02", "Mar-01"),
    ],
)
def test_the_whole_column_tells_whether_these_are_months(cells, first, open_recall):
    write_files({"sales.csv": "\n".join(["x", *cells.split()])})
    assert open_recall("sales.csv").query("FROM sales").rows[0] == (first,)


@pytest.mark.parametrize("text", ["wage,n\n5100.5,1\n6300.50,2", "wage,n\n51,1\n52,2\n53,4\n6300 x,7"])
def test_a_notice_does_not_quote_a_masked_value(text, read, open_recall):
    assert "6300" in notices(read(text))
    recall = open_recall("sales.csv", mask_columns=["sales.wage"])
    assert "6300" not in f"{recall.query('FROM sales').warnings} {recall.schema()}"


def test_a_column_may_be_named_as_text(read):
    result = read("Part No,n\n2.5,1\n2.50,2\n", text_columns=["Part No"])
    assert (result.rows, notices(result)) == ([("2.5", 1), ("2.50", 2)], "")


@pytest.mark.parametrize(
    ("rows", "kept", "said"),
    [
        ("Total,60 / a,10 / b,20 / c,30", "a b c", "left out"),
        ("Итого,35,9.5 / a,10,4.0 / b,25,5.1", "a b", "left out"),
        ("a,33.3 / b,33.3 / c,33.3 / Razem,100.0", "a b c", "left out"),
        ("a,10 / b,25 / 합계,35", "a b", "left out"),
        ("Total,,42 / a,x,10 / b,y,20 / Subtotal,,30 / c,x,5 / d,y,7 / Subtotal,,12", "a b c d", "left out"),
        ("North,,30 / a,x,10 / b,y,20 / South,,12 / c,x,5 / d,y,7", "a b c d", "left out"),
        ("a,x,10 / b,y,20 / Samtals,,30 / c,x,5 / d,y,7 / Samtals,,12 / Alls,,42", "a b c d", "left out"),
        ("a,11,2 / b,20,3 / c,5,4 / Jumla,36,9", "a b c", "left out"),
        ("a,11 / b,20 / c,5 / Jumla,36", "a b c Jumla", "total_rows"),
        ("Aral,30 / Esso,40 / Total,300", "Aral Esso Total", "do not add up"),
        ("Aral,30,1 / Esso,40,1 / Total,9,", "Aral Esso Total", "do not add up"),
        ("Aral,1,30 / Esso,2,40 / Total,3,9", "Aral Esso Total", "do not add up"),
        ("Total,2025,7 / Esso,2025,40", "Total Esso", "do not add up"),
        ("a,1:30:00 / b,2:15:00 / Total,3:45:00", "a b", "left out"),
        ("a,1234 / b,2345 / Total,3580", "a b", "left out"),
        ("a,100 / b,200 / 合 计,300", "a b", "left out"),
        ("a,10,5% / b,20,7% / North total,30,6% / c,5,1% / d,6,3% / South total,11,2%", "a b c d", "left out"),
        ("All,300,7 / a,100,3 / b,200,4", "a b", "left out"),
        ("a,x,10 / a,y,20 / a,NULL,30 / b,x,5 / b,y,6 / b,NULL,11 / c,x,1 / NULL,NULL,42", "a a b b c", "left out"),
        ("a,1,10 / b,2,20 / c,3,30 / d,6,60", "a b c d", "total_rows"),
        ("a,1,x / b,1,x / c,1,x / d,3, / e,9,x / f,2,x", "a b c d e f", ""),
        ("a,9 / Total,9 / b,4 / Total,7 / c,1 / Total,8 / d,2", "a Total b Total c Total d", "do not add up"),
        ("a,x,1 / b,y,2 / c,,3 / d,z,9", "a b c d", ""),
        ("a,x,1 / b,y,2 / c,y,4 / d,,7 / e,x,5 / f,,9", "a b c d e f", ""),
    ],
)
def test_totals_are_told_by_arithmetic(rows, kept, said, read):
    lines = rows.split(" / ")
    result = read("\n".join([",".join(["name", "one", "two"][: lines[0].count(",") + 1]), *lines]))
    assert [row[0] for row in result.rows] == kept.split()
    assert (said in notices(result), bool(notices(result))) == (True, bool(said))


def test_a_setting_decides_about_totals(read):
    assert len(read("k,n\na,11\nb,20\nc,5\nJumla,36\n", total_rows="drop").rows) == 3
    assert len(read("k,n\na,11\nb,20\nTotal,31\n", total_rows="keep").rows) == 3


@pytest.mark.parametrize("is_on_top", [True, False])
def test_the_total_of_a_long_table_is_found_at_either_end(is_on_top, read, monkeypatch):
    monkeypatch.setattr("recall.sources.files.totals._HEAD_ROWS", 20)
    rows, total = [f"k{n},{n}" for n in range(100)], ["合计,4950"]
    assert len(read("\n".join(["k,n", *(total + rows if is_on_top else rows + total)])).rows) == 100


@pytest.mark.parametrize(
    ("text", "columns", "count"),
    [
        ("ann@example.com,Ann\nbob@example.com,Bob", "column1 column2", 2),
        ("INV-1001,paid\nINV-1002,open", "column1 column2", 2),
        ("Mar 3 2026,rain\nApr 12 2026,sun", "column1 column2", 2),
        ("Ann,admin,on\nBob,admin,off\nCy,guest,on", "column1 column2 column3", 3),
        ("a,N/A,5\nb,3,6", "column1 column2 column3", 2),
        ("name,vegan,halal\nAnn,vegan,\nBob,,halal\nCy,,", "name vegan halal", 3),
        ("name,iso3166\nGermany,DE276\nFrance,FR250", "name iso3166", 2),
        ("grade\n++\n--\n+", "grade", 3),
        ("Name,Town,\n,home,work\na,Ulm,Kiel\nb,Ulm,Ulm", "name town_home town_work", 2),
        ("```csv\nk,n\na,1\n```\n", "k n", 1),
        ("q1,q2\na1,b2", "q1 q2", 1),
        ("type,status\ntype,open\nform,shut", "type status", 2),
        (
            "Shop,Web,,Till,\n,Units,Sum,Units,Sum\na,1,2,3,4\nb,5,6,7,8",
            "shop web_units web_sum till_units till_sum",
            2,
        ),
        (",Web,Web,Till,Till\n,n,m,n,m\nshop,,,,\na,1,2,3,4\nb,5,6,7,8", "shop web_n web_m till_n till_m", 2),
        ("Sales\n,2024,,2025,\nShop,n,m,n,m\na,1,2,3,4\nb,5,6,7,8", "shop 2024_n 2024_m 2025_n 2025_m", 2),
        (
            "Shop,Cost,,Fee,\n,2024,2025,2024,2025\na,1,2,3,4\nb,5,6,7,8",
            "shop cost_2024 cost_2025 fee_2024 fee_2025",
            2,
        ),
        ("Item,Mass,Price\n,kg,EUR\na,1,2\nb,5,6", "item mass_kg price_eur", 2),
        ("Sales by shop\nShop,n,n\na,1,2\nb,5,6", "shop n n_2", 2),
        ("k,n,n\na,N/A,N/A\nb,5,6\nc,1,1", "k n n_2", 3),
        ("| k | n |\n|:--|--:|\n| a | 1 |\n| b | 2 |", "k n", 2),
        (" k | n \n---+---\n a | 1\n b | 2\n(2 rows)\n", "k n", 2),
        ("k\tn\n=====\t=\na\t1\nb\t2", "k n", 2),
        ("n\n-----\n1\n2\n\n(2 rows affected)", "n", 2),
        ("k,note,n\na,one\rtwo,1\nb,x,2\nc,y,3\n", "k note n", 3),
        ("k,n,note\na,1,one\rtwo\nb,2,x\nc,3,y\n", "k n note", 3),
        ("k,n\na,1\rb,2\nc,3\nd,4\n", "k n", 4),
        ('"k\r\nname",n\r\n"a\nb",1\r\n"c\r\nd\re",2\r\n', "k_name n", 2),
        ("Remark\nlate;again\nfine\nrude;slow\nok", "remark", 4),
        ("Remark\nsee a|b\nfine\nok", "remark", 3),
        ("Remark\nfine\nok\nlate,again", "remark", 3),
        ("Name\nLee, Ann\nKim, Bo", "name", 2),
        ("Remark\nlate; again\nrude; slow\nhot; loud", "remark", 3),
        ("Staff\nname;town\nAnn;Ulm\nBo;Kiel", "name town", 2),
        ("น้ำหนัก,ລາຄາຄຳ,Κόστος,Ｑｔｙ\n1,2,3,4", "น้ำหนัก ລາຄາຄຳ κόστος qty", 1),
    ],
)
def test_the_header_and_the_rows_are_told_apart(text, columns, count, read):
    assert ((result := read(text)).columns, len(result.rows)) == (columns.split(), count)


def test_a_file_of_words_may_be_said_to_have_no_header(read):
    assert read("Ann,Ulm\nBo,Kiel", no_header=True).rows == [("Ann", "Ulm"), ("Bo", "Kiel")]


def test_a_merged_label_is_in_each_row_and_a_merged_amount_in_one(open_recall):
    rows = [
        ["Orders"],
        ["order", "day", "item", "shipping"],
        [7, date(2026, 1, 2), "a", 5],
        [None, None, "b"],
        [8, None, "c", 4],
    ]
    book = workbook(sales=rows)
    for cells in ("A1:D1", "A3:A4", "B3:B4", "D3:D4"):
        book["sales"].merge_cells(cells)
    book.save("book.xlsx")
    result = open_recall("book.xlsx").query("SELECT * FROM sales")
    assert result.rows == [(7, date(2026, 1, 2), "a", 5), (7, date(2026, 1, 2), "b", None), (8, None, "c", 4)]
    assert "in the first of them only" in notices(result)


@pytest.mark.parametrize(
    ("name", "values", "is_repeated"),
    [
        ("budget", [2000, 1500], False),
        ("fee", ["500元", "300元"], False),
        ("store no", [17, 4], True),
        ("month", [1, 2], True),
        ("x", [2024, 2026], True),
    ],
)
def test_a_merged_number_is_repeated_only_if_it_names_something(name, values, is_repeated, open_recall):
    book = workbook(sales=[[name, "item"], [values[0], "a"], [None, "b"], [values[1], "c"]])
    book["sales"].merge_cells("A2:A3")
    book.save("book.xlsx")
    result = open_recall("book.xlsx").query("FROM sales")
    assert (result.rows[1][0] is not None, "first of them only" in notices(result)) == (is_repeated, not is_repeated)


def test_a_workbooks_durations_add_up(open_recall):
    workbook(sales=[["k", "x"], ["a", timedelta(hours=11)], ["b", timedelta(hours=30)]]).save("book.xlsx")
    assert open_recall("book.xlsx").query("SELECT sum(epoch(x)) / 3600 FROM sales").rows == [(41,)]


@pytest.mark.parametrize(
    "content",
    [
        "Région;n\r\nNord & Est;1\r\nNord & Est;2\r\n".encode("cp1252"),
        "Région\tn\r\nNord & Est\t1\r\nNord & Est\t2\r\n".encode("utf-16"),
        "\ufeff<style>td {}</style><table><tr><td>Report</table><TABLE><tr><th>Région<th>n"
        "<tr><td rowspan=2><b>Nord</b>&nbsp;&amp;<br>Est</td><td>1<sup>2</sup></td><tr><td> 2 </td><tr><td>Total<td>3</TABLE>",
        '<?xml version="1.0"?><Workbook><Worksheet ss:Name="Sheet1"><Table><Row><Cell><Data>Région</Data></Cell>'
        '<Cell><Data><![CDATA[n]]></Data></Cell></Row><Row><Cell ss:MergeDown="1"><Data>Nord &amp; Est</Data></Cell>'
        '<Cell><Data>1</Data></Cell></Row><Row><Cell ss:Index="2"><Data>2</Data></Cell></Row></Table></Worksheet></Workbook>',
    ],
)
def test_text_and_pages_that_are_called_xls(content, read):
    assert ((result := read(content, "sales.xls")).columns, result.rows) == (
        ["region", "n"],
        [("Nord & Est", 1), ("Nord & Est", 2)],
    )


def test_a_page_with_no_table_is_named_as_one(read):
    with fails_with("bad_database", "web page with no table"):
        read("<html><body>Please sign in</body></html>", "sales.xls")


KEYED = {"x1": {"k": "a", "n": 1}, "x2": {"k": "b", "n": 2, "more": True}}


@pytest.mark.parametrize(
    "document",
    [
        [["k", "n"], ["a", 1], ["b", 2]],
        {"range": "A1:B3", "values": [["k", "n", "more"], ["a", 1], ["b", 2, "x"]]},
        {"took": 3, "fields": ["k", "n"], "rows": [["a", 1], ["b", 2]]},
        {"place": {"lat": 1}, "daily": {"k": ["a", "b"], "n": [1, 2]}},
        KEYED,
        KEYED | {"x3": None},
        {"columns": [{"name": "k"}, {"name": "n"}], "rows": [["a", 1], ["b", 2]]},
        {"sales": KEYED},
        {key: {"k": k, "n": n, "lines": [{"q": 1}]} for key, k, n in (("p", "a", 1), ("q", "b", 2), ("r", "c", None))},
        '["k", "n"]\n["a", 1]\n["b", 2]\n',
    ],
)
def test_json_tables_in_other_shapes(document, open_recall):
    write_files({"sales.json": document if isinstance(document, str) else json.dumps(document)})
    assert open_recall("sales.json").query("SELECT k, n FROM sales WHERE n > 0").rows == [("a", 1), ("b", 2)]


def test_maps_may_have_keys_of_any_type(open_recall):
    duckdb.sql("COPY (SELECT MAP {DATE '2026-01-02': MAP {1.5: 'a'}} AS m, [MAP {7: true}] AS l) TO 'sales.parquet'")
    assert jsonable(open_recall("sales.parquet").query("FROM sales").rows) == [
        [{"2026-01-02": {"1.5": "a"}}, [{"7": True}]]
    ]


def rows_of(values, columns="sku, zone, units"):
    return duckdb.sql(f"FROM (VALUES {values}) AS t({columns})")


def test_a_delta_table_is_read_as_its_log_says(open_recall, tmp_path):
    folder = tmp_path / "lake" / "stock"
    write_deltalake(folder, rows_of("('a', '01 x', 1), ('b', NULL, 2), ('c', '02', 4)"), partition_by="zone")
    recall, listing = open_recall(tmp_path / "lake"), "FROM stock ORDER BY sku"
    DeltaTable(folder).delete("sku = 'c'")
    assert recall.query(listing).rows == [("a", "01 x", 1), ("b", None, 2)]

    DeltaTable(folder).create_checkpoint()
    (folder / "_delta_log" / f"{0:020}.json").unlink()
    write_deltalake(
        folder, rows_of("('d', '02', 8, 'new')", "sku, zone, units, note"), mode="append", schema_mode="merge"
    )
    assert open_recall(folder).query(f"SELECT sku, zone, units, note {listing}").rows == [
        ("a", "01 x", 1, None),
        ("b", None, 2, None),
        ("d", "02", 8, "new"),
    ]

    DeltaTable(folder).delete()
    assert open_recall(folder).query(listing).rows == []


@pytest.mark.parametrize(
    ("version", "action", "said"),
    [
        (1, {"add": {"path": "x.parquet", "deletionVector": {"cardinality": 1}}}, "deletion vectors"),
        (1, {"add": {"path": "../other.parquet"}}, "not in the folder"),
        (1, {"protocol": {"readerFeatures": ["catalogManaged"]}}, "needs catalogManaged"),
        (1, {"add": 5}, "log is broken"),
        (2, {}, "lacks version 1"),
    ],
)
def test_a_delta_table_that_cannot_be_read_rightly_is_refused(version, action, said, open_recall, tmp_path):
    write_deltalake(tmp_path / "stock", rows_of("('a', 'x', 1)"))
    write_files({f"stock/_delta_log/{version:020}.json": json.dumps(action), "other.parquet": ""}, tmp_path)
    with fails_with("bad_database", said):
        open_recall(tmp_path / "stock").query("FROM stock")


def test_an_iceberg_table_is_not_read_as_loose_files(open_recall):
    write_files({"stock/metadata/v1.metadata.json": "{}", "stock/data/a.parquet": ""})
    with fails_with("bad_database", "Iceberg"):
        open_recall("stock").query("FROM stock")
