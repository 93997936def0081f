from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.agent.answer.analyzer import ResultAnalyzer
from recall.insight.analysis import unasked_findings
from recall.insight.shape import shape_of
from tests.support.drawings import result
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

AMOUNTS = st.one_of(
    st.lists(kind | st.none(), min_size=4, max_size=40).filter(lambda cells: len(cells) - cells.count(None) >= 4)
    for kind in (st.integers(-(10**6), 10**6), st.floats(-1e6, 1e6), st.decimals(-(10**6), 10**6, places=2))
)


def found(analysis, rows):
    return ResultAnalyzer.of(rows).findings(analysis)[0]


@given(AMOUNTS)
def test_figures_are_numpys(cells):
    rows, values = result("amount", zip(cells)), np.array([float(cell) for cell in cells if cell is not None])
    first, median, third = np.percentile(values, [25, 50, 75])
    expected = {"count": len(values), "total": values.sum(), "mean": values.mean(), "std": values.std(ddof=1)}
    expected |= {"median": median, "q1": first, "q3": third, "min": values.min(), "max": values.max()}
    assert {name: float(value) for name, value in found("summary", rows).values.items()} == pytest.approx(
        expected, abs=1e-6
    )
    outliers = found("outliers", rows).values
    assert (outliers["low"], outliers["high"]) == pytest.approx(
        (first - 1.5 * (third - first), third + 1.5 * (third - first)), abs=1e-6
    )
    assert outliers["count"] == ((values < outliers["low"]) | (values > outliers["high"])).sum()


def test_decimals_add_up_exactly():
    assert found("summary", result("amount", [[Decimal("0.1")], [Decimal("0.2")]])).values["total"] == Decimal("0.3")


def test_one_row_has_no_spread_and_no_rows_have_nothing():
    assert found("summary", result("amount", [[5]])).values["std"] is None
    for analysis, rows in (("outliers", [[5]]), ("trend", [[5]]), ("summary", [])):
        with fails_with("unsuitable_rows"):
            found(analysis, result("amount", rows))


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        *(
            (name, [3, 70], "identifier")
            for name in ("id", "CustomerId", "customerid", "zip", "invoice_no", "id_client")
        ),
        *((name, [2021, 2022], "time") for name in ("year", "season", "fy", "year_of_birth")),
        *((name, [2021, 2022], "measure") for name in ("total", "order_count", "number_of_orders", "amount_paid")),
        ("month", ["2026-01", "2026-02"], "time"),
        ("paid", [3, 70], "measure"),
        ("email", ["***", None], "unusable"),
    ],
)
def test_ids_and_years_are_no_amounts(name, cells, role):
    assert shape_of(result([name], zip(cells))).roles == [role]


def test_averages_are_not_added_up():
    (finding,) = unasked_findings(ResultAnalyzer.of(result("city avg_age", [["a", 30], ["b", 40]])).subject)
    assert "total" not in finding.values


def test_trend_follows_time_and_not_the_order_of_rows():
    rows = result(
        "month sales", [[date(2020, month, 1), sales] for month, sales in ((3, 30), (1, 10), (2, 50), (4, 15))]
    )
    trend, change = ResultAnalyzer.of(rows).findings("trend")
    assert trend.text.startswith("Sales rose from 10 in 2020-01 to 15 in 2020-04 (+50.0%), and was highest in 2020-02")
    assert (trend.values["slope"], change.values["percent"]) == (
        pytest.approx(np.polyfit(range(4), [10, 50, 30, 15], 1)[0]),
        -50,
    )


def test_shares_and_quality():
    rows = result("city sales", [["Oslo", 1], ["Rome", 6], ["Oslo", 1], ["oslo ", 2], [None, None]])
    assert found("contributors", rows).values["top"][0] == {"label": "Rome", "value": 6, "percent": 60}
    assert found("quality", rows).values == {
        "count": 5, "empty": {"city": 1, "sales": 1}, "repeats": 1, "variants": {"city": ("Oslo", "oslo ")},
    }  # fmt: skip


def test_cut_off_rows_get_the_same_findings_and_charts_from_the_database(database, open_recall):
    rows = [
        f"({n}, 'k{n % 3}', '2020-{n % 9 + 1:02}-{n % 27 + 1:02}', {'NULL' if n % 11 == 0 else n**3 / 4})"
        for n in range(1, 90)
    ]
    database.execute(
        f"CREATE TABLE sales (id integer, kind text, sold_on date, amount numeric(12, 2)); INSERT INTO sales VALUES {', '.join(rows)}"
    )
    model = ScriptedModel("SELECT id, kind, sold_on, amount FROM sales -- all\n")
    question = "Analyse the trend, outliers, data quality and top contributors of sales as a pie chart and a histogram"
    whole, cut = (open_recall(database, model, max_rows=limit, cache=False).ask(question) for limit in (100, 10))
    assert (cut.results[0].truncated, cut.status) == (True, "answered")
    assert [finding.text for finding in cut.findings] == [finding.text for finding in whole.findings]
    assert (len(cut.findings), cut.charts) == (6, whole.charts)
    assert open_recall(database, model, max_rows=10).ask("List the sales").findings == []
