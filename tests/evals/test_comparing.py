from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.core.answers import Answer
from recall.evals.comparing import missing_strings, row_difference
from recall.sql.ordering import sorted_outputs


@pytest.mark.parametrize(
    ("golden", "given", "agrees"),
    [
        ([("a", 1), ("b", 2)], [(2.0, "b", "extra"), (Decimal(1), "a", "extra")], True),
        ([(Decimal("2.68"),)], [(2.675,)], True),
        ([(date(2026, 1, 2), "2026")], [(datetime(2026, 1, 2), 2026)], True),
        ([], [], True),
        ([("a", 1), ("b", 2)], [("a", 2), ("b", 1)], False),
        ([(1,), (1,), (2,)], [(1,), (2,), (2,)], False),
        ([(1, 1)], [(1,)], False),
        ([(0.001,)], [(0.004,)], False),
        ([(2**53 + 1,)], [(2**53,)], False),
        ([("007",)], [(7,)], False),
        ([(None,)], [("None",)], False),
    ],
)
def test_rows_are_compared_by_what_they_say(golden, given, agrees):
    assert (row_difference(golden, given) == "") is agrees


def test_order_counts_by_the_sorted_columns_alone():
    golden, order = (
        [("a", 9), ("b", 9), ("c", 1)],
        sorted_outputs("SELECT x, count(*) FROM t ORDER BY count(*)", "sqlite", 2),
    )
    assert row_difference(golden, [("b", 9), ("a", 9), ("c", 1)], order) == ""
    assert "order" in row_difference(golden, golden[::-1], order)


CELLS = st.none() | st.integers() | st.floats() | st.text(max_size=4) | st.decimals(allow_nan=False) | st.dates()


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.randoms())
def test_shuffled_rows_agree_and_a_missing_one_does_not(rows, chance):
    shuffled = [row[::-1] for row in chance.sample(rows, len(rows))]
    assert (row_difference(rows, shuffled), bool(row_difference(rows, shuffled[1:]))) == ("", True)


def test_expected_strings_stand_whole():
    answer = Answer(question="", status="answered", text="In 2019, Räikkönen took $1,295.50 and won 3.")
    assert missing_strings(["raikkonen", "1295.5", "$1,295.50", "3", "19", "295", "Rai"], answer) == [
        "19",
        "295",
        "Rai",
    ]
