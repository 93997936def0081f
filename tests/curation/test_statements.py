import pytest

from recall.curation.statements import read_correction


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("That's wrong. An active customer is one who ordered this year", ("rule", "active customer")),
        ("Actually, the fiscal year starts in April.", ("rule", "fiscal year")),
        ("From now on show amounts in euros", ("preference", "amounts euros")),
        ("No, only 2025", None),
        ("No, the chart should be a bar chart", None),
        ("Actually, March is enough", None),
        ("Never ordered customers", None),
        ("No, I meant by month", None),
        ("No orders are late?", None),
        ("Actually, how many orders are there", None),
        ("Never ordered customers by city?", None),
    ],
)
def test_what_counts_as_a_correction(message, expected):
    correction = read_correction(message)
    assert (correction and (correction.kind, correction.topic)) == expected


def test_leaving_something_out_keeps_the_metrics_formula(open_recall):
    text = open_recall("demo").ask("Revenue should exclude refunded orders", session="s").text.partition("New: ")[2]
    assert all(part in text for part in ("refunded", "sum(total_amount)", "status <> 'cancelled'"))
