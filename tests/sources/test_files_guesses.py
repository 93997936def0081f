"""What is guessed, retyped or left out of delimited text is said."""

import gzip
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from tests.sources.test_files import notices, read  # noqa: F401
from tests.support.errors import fails_with

# ruff: noqa: F811  (`read` is a fixture)


@pytest.mark.parametrize(
    ("text", "value", "said"),
    [
        ("x\tday\n1.250\t25.03.2026\n12.500\t26.03.2026", "1.250", "decimal_mark"),
        ("x,day\n1.250,25.03.2026\n12.500,26.03.2026", Decimal("1.25"), "decimal_mark"),
        ("x,k\n1.250 €,a\n12.500 €,b", Decimal("1.25"), "decimal_mark"),
        ("x;price\n52.520;1,50\n48.137;2,75", 52520, "In x, the point of 48.137 was read as marking thousands"),
        ("x,k\n52.520,a\n48.137,b", Decimal("52.52"), ""),
        ("x,k\n25/03/55,a\n14/07/85,b", date(2055, 3, 25), "between 1969 and 2068"),
        ("x,k\n26-03-25,a\n26-04-01,b", "26-03-25", "date_order"),
        ("x;k\n+2.500,00;a\n-1,00;b", 2500, ""),
        ('x,k\n"+1,200.00",a\n+1234567.00,b', 1200, ""),
        ("x,k\n+14155550100,a\n+14155550101,b", "***", ""),
        ("x,k\n $-   ,a\n$5.00,b", 0, ""),
        ("x,k\n-inf,a\n1.5,b", float("-inf"), ""),
        ("x,k\nINF,a\nINF,b", "INF", ""),
        ("x,k\n2026-03-25 10:15:00 -0400,a", datetime(2026, 3, 25, 14, 15, tzinfo=UTC), "put in UTC"),
        ("x,k\n2026-03-25T10:15:00+00:00,a", datetime(2026, 3, 25, 10, 15, tzinfo=UTC), ""),
        ("x,k\n3 févr. 2026,a\n25. März 2026,b\n1 de enero de 2026,c", date(2026, 2, 3), ""),
        ("x,k\n25 marca 2026,a\n3 maja 2026,b", date(2026, 3, 25), ""),
        ("x,k\n1,a\n1,a\n1,a\nsoon,b", "1", "'soon' is no number"),
        ('x,k\n"say \\"hi\\", ok",a\n"size 12\\"",b\n"z",c', 'say "hi", ok', ""),
        ('x,k\n"12" pipe",a\nnail,b', '12" pipe', "line 2"),
        ('x,k\n"Best" buy,a\nnail,b', '"Best" buy', "line 2"),
        ('x,k\n"two\nlines" ,a\nnail,b', "two\nlines", ""),
        ("x,k\nGdańsk,a".encode("cp1250"), "Gdañsk", "Windows-1252"),
        ("x,k\n£5 note,a\nTromsø,b".encode("cp1252"), "£5 note", "Windows-1252"),
        ("x,k\nМосква,a\nНижний Новгород,b".encode("cp1251"), "Москва", "Windows-1251"),
        ("x,k\n東京の売上,a\nキャンセル,b".encode("cp932"), "東京の売上", "cp932"),
        ("x,name,amount\n1,Ann,5\n2,7\n3,Cy,9", 1, "first row 3"),
    ],
)
def test_first_value_and_what_is_said_of_it(text, value, said, read):
    result = read(text)
    assert (result.rows[0][0], said in notices(result), bool(notices(result))) == (value, True, bool(said))


def test_encoding_says_which_code_page(read):
    result = read("x,k\nGdańsk,a".encode("cp1250"), encoding="cp1250")
    assert (result.rows, notices(result)) == ([("Gdańsk", "a")], "")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le"])
@pytest.mark.parametrize("padding", [0, 9])
def test_first_accent_may_come_late(encoding, padding, read):
    text = "x,k\n" + "a" * padding + f"{'a' * 2045},k\n" * 511 + f"{'a' * 2043}é,k\ncafé,k\n"
    assert read(text.encode(encoding)).rows[-1] == ("café", "k")


def test_date_order_says_that_the_year_comes_last(read):
    assert read("x,k\n26-03-25,a", date_order="dmy").rows == [(date(2025, 3, 26), "a")]


@pytest.mark.parametrize(
    ("rows", "amounts", "said"),
    [
        ("a,,10 EUR / b,,20 EUR / Total,,30 EUR", [10, 20], "left out"),
        ("a,x,10 / b,y,20 / Total sales,,30", [10, 20], "left out"),
        ("a,x,10 / b,y,20 / ,,30", [10, 20], "left out"),
        ("N,a,10 / N,b,20 / Subtotal,,30 / S,a,5 / Subtotal,,5 / Total,,35", [10, 20, 5], "left out"),
        ("2024,a,10 / 2024,b,20 / 2024,Year total,30 / 2025,a,7", [10, 20, 7], "left out"),
        ("a,x,10 / b,x,20 / c,x,5 / 合計,,35", [10, 20, 5], "left out"),
        ("Shell,x,10 / Total,x,45 / BP,x,20", [10, 45, 20], "do not add up"),
        ("1,Heat,8 / 2,Up,7 / 3,Total Recall,6 / 4,Jaws,9", [8, 7, 6, 9], ""),
        ("N,a,10 / ,b,20 / ,c,30", [10, 20, 30], ""),
        ("a,x,1 / b,y,2 / c,z,3", [1, 2, 3], ""),
    ],
)
def test_totals_are_not_counted_twice(rows, amounts, said, read):
    result = read("\n".join(["region,item,amount", *rows.split(" / ")]))
    assert ([row[2] for row in result.rows], said in notices(result), bool(notices(result))) == (
        amounts,
        True,
        bool(said),
    )


def test_totals_are_found_whatever_the_columns_are_called(read):
    assert read("rowid,label\na,10\nb,20\nSubtotal,30\nc,4\n").rows == [("a", 10), ("b", 20), ("c", 4)]


def test_subtotal_does_not_make_text_of_its_column(read):
    rows = read("day,n\n2026-01-01,4\n2026-01-02,5\nJanuary total,9\n2026-02-01,1\n").rows
    assert rows == [(date(2026, 1, 1), 4), (date(2026, 1, 2), 5), (date(2026, 2, 1), 1)]


@pytest.mark.parametrize("header", ["id,amount\n", '\ufeff"id","amount"\n'])
def test_header_repeated_far_down_is_left_out(header, read):
    half = "".join(f"{number},1.50\n" for number in range(6000))
    result = read(f"id,amount\n{half}{header}{half}")
    assert (result.rows[0], "repeated 1 time" in notices(result)) == ((0, Decimal("1.5")), True)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("country,2025\nDE,83\nFR,68", "country 2025"),
        ("Ann,2025\nBob,1990", "column1 column2"),
        ("country,1/22/20,1/23/20\nDE,1,2\nFR,4,5", "country 1_22_20 1_23_20"),
        ("Ann,1/22/20\nBob,1/23/20", "column1 column2"),
        ("# exported 2026-03-25, by tool, v2\nid,name,v\n1,a,2\n2,b,3", "id name v"),
        ("#,name\n1,a\n2,b", "number name"),
        ('"name" "x"\n"1" "Ann Lee" 3\n"2" "Bob" 4', "row_name name x"),
        ("name\tx\n1\tAnn\t3\n2\tBob\t4", "row_name name x"),
        ("Exported\tAnn\nid\tname\tx\n1\tAnn\t3\n2\tBob\t4", "id name x"),
        ("नाम,データ,Größe,Йод\na,b,c,d\ne,f,g,h", "नाम データ grosse йод"),
    ],
)
def test_header_is_found(text, columns, read):
    assert ((result := read(text)).columns, len(result.rows)) == (columns.split(), 2)


def test_bare_decimal_commas_are_not_taken_for_row_names(read):
    with fails_with("bad_database", "row 2 has 3 cells"):
        read("id,amount\n1,1,50\n2,2,75\n")


def test_compressed_file(read):
    packed = gzip.compress(b"a,b\n1,2\n")
    assert read(packed, "sales.csv.gz").rows == [(1, 2)]
    with fails_with("bad_database", "cannot be unpacked"):
        read(packed[:-9], "sales.csv.gz")
