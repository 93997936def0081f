from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.core.answers import Answer
from recall.evals.comparing import missing_strings, row_difference
from recall.prompts.grading import read_grade


@pytest.mark.parametrize(
    ("golden", "given", "agrees"),
    [
        ([("a", 1), ("b", 2)], [(2.0, "b", "extra"), (Decimal(1), "a", "extra")], True),
        ([(Decimal("2.68"),)], [(2.675,)], True),
        ([(date(2026, 1, 2), "2026")], [(datetime(2026, 1, 2), 2026)], True),
        ([], [], True),
        ([(0.33,), (0.5,)], [(1 / 3,), (0.5,)], True),
        ([(0, Decimal("2.675"))], [(0.1 + 0.2 - 0.3, 2.67499999999999)], True),
        ([(0.5,)], [(0.52,)], False),
        ([(1 / 3,)], [(0,)], False),
        ([(100 / 3,)], [(33,)], False),
        ([(1234567890123.25,)], [(1234567890123.45,)], False),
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


def test_a_golden_query_that_rounds_sets_the_precision():
    assert [row_difference([(33.3,)], [(100 / 3,)], is_rounded=rounds) == "" for rounds in (True, False)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ("**Result:** PASS", True),
        ("Verdict: pass. It agrees", True),
        ("FAIL: it does not pass", False),
        ("Pass or fail? FAIL, the total is wrong", False),
        ("Passed 2 of 3 checks, so FAIL", False),
        ("PASS or FAIL", None),
        ("Passed 2 of 3 checks", None),
    ],
)
def test_a_grade_is_read_only_where_it_is_plain(reply, passed):
    assert (read_grade(reply) or [None])[0] is passed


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


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        *(
            ("11", text)
            for text in ("2011", "110", "11:30", "5/11/2025", "SKU-11", "7,11", "11,5", "11 000", "11.5.2025")
        ),
        ("11", "-11"),
        ("11", "11k"),
        ("5 orders", "1.5 orders"),
        ("5 orders", "2,005 orders"),
        ("Ham", "Hamilton"),
        ("Моск", "Москва"),
        ("Bj", "Bjørn"),
        ("Ann", "Ann-Marie"),
        ("Neill", "O'Neill"),
        ("paid", "not_paid"),
        ("example.com", "shop.example.com"),
        ("1.2.3", "1.2.3.4"),
        ("C", "C++"),
    ],
)
def test_part_of_a_longer_word_or_number_is_no_match(expected, text):
    assert missing_strings([expected], Answer(question="", status="answered", text=text)) == [expected]


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        *(("11", text) for text in ("It is 11.", "(11)", "11, 12", "$11", "11%", "wins: 11", "[10,11,12]", "共11个")),
        ("Hamilton", "Lewis Hamilton's wins"),
        ("Hamilton", "'Hamilton'"),
        ("Donington", "Donington Park"),
        ("Ann-Marie", "Ann-Marie, then Bo"),
        ("2026-12", "2026-12-01"),
        ("2026-12-09", "2026-12-09T10:00:00"),
        ("2024", "2021-2024"),
        ("C++", "C++."),
        ("上海", "最高的是上海。"),
    ],
)
def test_whole_word_or_number_matches_whatever_stands_around_it(expected, text):
    assert missing_strings([expected], Answer(question="", status="answered", text=text)) == []


def test_an_expected_number_has_its_own_precision_and_is_no_part_of_a_date():
    answer = Answer(question="", status="answered", text="33.333% on 2026-12-09")
    assert missing_strings(["33.3%", "33.4", "33", "12", "2026", "2026-12-09"], answer) == ["33.4", "33", "12"]
