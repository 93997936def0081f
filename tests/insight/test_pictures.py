import re
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from recall.agent.answer.analyzer import ResultAnalyzer
from recall.agent.intent.parts import read_parts
from recall.cli.drawing import draw_chart
from recall.core.graph import Graph, Link, Node
from recall.core.parts import Part, chart_name
from recall.core.schema import Column, ForeignKey, Schema, Table
from recall.insight.analysis import listed_rows
from recall.insight.charts import kind_of
from recall.insight.er import er_diagram, focus
from recall.insight.exports import as_csv, as_page, as_svg
from recall.insight.flows import flow_diagram
from recall.insight.graphs import graph_as_mermaid
from recall.insight.trees import read_rules, rules_diagram, tree_diagram
from recall.sql.dialects import dialect_named
from tests.support.drawings import mermaid_errors, result
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

AWKWARD = [
    "end", "class", "PK", "u", "one", "2024", 'say "hi"', "a-->b", "x|y", "[a]{b}(c)", "%%{init}%%", "<script>", "#1;", "`x`",
    "two\nlines", "back\\slash", "naïve 名前", "direction TB", "a.b", "a_b", "~x~", "fa:fa-car", "$$x$$", " ",
]  # fmt: skip
SHAPES = {
    "bar": result(["sum(o.total)", "a.b[0]'"], [[Decimal("1.5"), "x"], [2, None], [None, "<y>"]]),
    "line": result("day city sales", [[f"2020-0{month}", city, month] for month in (1, 2, 3) for city in "ab"]),
    "scatter": result("height weight", [[n, n % 7 + 0.5] for n in range(50)]),
    "histogram": result("id amount", [[n, n * n] for n in range(50)]),
}


def chart(kind, rows):
    return ResultAnalyzer.of(rows).chart(kind)


@pytest.mark.parametrize("kind", SHAPES)
def test_default_follows_the_datas_shape(kind):
    assert kind_of(chart("auto", SHAPES[kind])) == kind


@pytest.mark.parametrize("kind", [*SHAPES, "pie"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_kind_is_drawn_from_every_shape(kind, shape, capfd):
    spec = chart(kind, SHAPES[shape])
    svg = as_svg(spec).decode()
    mark = {"bar": "bar", "histogram": "bar", "line": "line mark", "pie": "arc mark", "scatter": "point"}[kind]
    assert (kind_of(spec), f'aria-roledescription="{mark}"' in svg) == (kind, True)
    assert not re.search("NaN|undefined|WARN", svg + capfd.readouterr().err)


PAIRS = [[city, kind, 1 + n] for n, city in enumerate("abc") for kind in "xy"]
FURTHER = {
    "number": result("sales", [[1234]]),
    "grouped_bar": result("city kind sales", PAIRS),
    "heatmap": result("city kind sales", [[f"c{n % 9}", f"k{n // 9}", n] for n in range(81)]),
    "box": result("city sales", [["ab"[n % 2], n] for n in range(21)]),
}


@pytest.mark.parametrize("kind", [*FURTHER, "stacked_bar", "waterfall"])
def test_further_kinds_are_picked_by_shape_or_by_name(kind, capfd):
    spec = chart("auto", FURTHER[kind]) if kind in FURTHER else chart(kind, FURTHER["grouped_bar"])
    assert kind_of(spec) == kind
    assert not re.search("NaN|undefined|WARN", as_svg(spec).decode() + capfd.readouterr().err)
    assert any(map(str.strip, list(draw_chart(spec, 80))[1:]))
    assert read_parts(f"Show sales by city as a {chart_name(kind)}")[0] == (Part("Show sales by city", (kind,)),)


def test_a_stored_cohort_table_is_known_by_its_cells():
    rows = [[f"2025-0{month}", since, 100 - since] for month in range(1, 5) for since in range(5 - month)]
    assert kind_of(chart("auto", result("cohort since users", rows))) == "heatmap"


def test_a_saved_pictures_legend_is_whole():
    name = "Home and Garden Furniture, Outdoor and Wholesale Division"
    assert f">{name} (75.0%)<" in as_svg(chart("pie", result("division sales", [[name, 3], ["Toys", 1]]))).decode()


def test_a_box_has_the_rows_quartiles():
    drawn = as_svg(chart("box", FURTHER["box"])).decode()
    figures = {"Min": 0, "Q1": 5, "Median": 10, "Q3": 15, "Max": 20}
    assert all(re.search(rf"{name} of sales: {value}\b", drawn, re.IGNORECASE) for name, value in figures.items())


def test_averages_are_not_stacked():
    with fails_with("unsuitable_rows", "cannot be stacked"):
        chart("stacked_bar", result("city kind avg_age", PAIRS))


def test_outliers_are_listed_and_marked(sqlite, open_recall):
    rows = ", ".join(f"({n}, {900 + n if n in (7, 45) else n % 9})" for n in range(50))
    sqlite.execute(f"CREATE TABLE sales (id integer PRIMARY KEY, amount integer); INSERT INTO sales VALUES {rows}")
    answer = open_recall(sqlite, ScriptedModel("SELECT * FROM sales"), max_rows=20).ask("Find outliers in sales")
    assert listed_rows(answer.findings)[0].rows == [(45, 945), (7, 907)]
    assert [row["id"] for row in answer.charts[0]["data"]["values"] if row["kind"] == "Outlier"] == [7, 45]
    assert b"<h2>Outliers</h2>" in as_page(answer)


def test_nothing_is_lost_from_a_pie_or_a_histogram():
    rows = result("name amount", [[f"n{n}", n**4] for n in range(60)])
    assert sum(row["amount"] for row in chart("pie", rows)["data"]["values"]) == sum(n**4 for n in range(60))
    assert sum(row["rows"] for row in chart("histogram", rows)["data"]["values"]) == 60
    assert chart("bar", rows)["title"]["subtitle"] == "The 40 largest of 60"


def test_pie_of_negative_amounts_is_refused():
    with fails_with("unsuitable_rows", "negative"):
        chart("pie", result("name profit", [["a", 5], ["b", -1]]))


def test_csv_has_no_live_formula():
    rows = result(["=a", "b"], [["=1+1", -5], [" @x", "-5"], ["\tx", None]])
    assert as_csv(rows).decode("utf-8-sig").splitlines() == ["'=a,b", "'=1+1,-5", "' @x,-5", "'\tx,"]


def table(name, columns, refers_to=None):
    keys = (ForeignKey((columns[0],), refers_to, (columns[0],)),) if refers_to else ()
    return Table("main", name, name, "table", tuple(Column(c, c, c, "text") for c in columns), (columns[-1],), keys)


def test_mermaid_reads_every_diagram_whatever_the_names():
    pairs = list(zip(AWKWARD, [*AWKWARD[1:], AWKWARD[0]], strict=True))
    schema = Schema(
        dialect_named("sqlite"), tuple(table(name, [name, other], other) for name, other in pairs), ("main",), ""
    )
    nodes = [
        Node(name, name, "rule", status) for name, status in zip(AWKWARD, ["active", "", "superseded"] * 8, strict=True)
    ]
    diagrams = [
        er_diagram(schema, schema.tables),
        flow_diagram(result("from to", pairs))[0],
        rules_diagram(pairs)[0],
        *(tree_diagram(result([name, "outcome"], [[name, other], ["z", name]] * 3))[0] for name, other in pairs),
        *(
            graph_as_mermaid(Graph(nodes, [Link(*pair, kind) for pair in pairs], 1))
            for kind in ("supersedes", "conflicts", "depends on")
        ),
    ]
    assert not any("<script" in diagram or "%%{" in diagram for diagram in diagrams)
    assert [diagram for diagram, _ in mermaid_errors([*diagrams, "flowchart LR\n a -->"])] == ["flowchart LR\n a -->"]


def test_wide_schema_is_focused():
    chain = [table(f"t{n}", ["id"], f"t{n - 1}" if n else None) for n in range(200)]
    schema = Schema(dialect_named("sqlite"), tuple(chain), ("main",), "")
    assert {each.name for each in focus(schema, [chain[50], chain[52]])} == {f"t{n}" for n in range(49, 54)}
    assert len(focus(schema, [])) == 20


JOURNEYS = [["new", "won"], ["new", "lost"], ["new", "lost"], ["new", "lost"]]
START = datetime(2020, 1, 1)


@pytest.mark.parametrize(
    "rows",
    [
        result("from_stage to_stage", JOURNEYS),
        result("share next_stage previous_stage deals", [[0.5, "won", "new", 1], [0.5, "lost", "new", 3]]),
        result("source target probability", [["new", "won", Decimal("0.25")], ["new", "lost", Decimal("0.75")]]),
        result(
            "shop_id deal_id stage at",
            [
                [1, deal, stage, START + timedelta(step)]
                for deal, path in enumerate(JOURNEYS)
                for step, stage in reversed(list(enumerate(path)))
            ],
        ),
    ],
)
def test_flow_from_transitions_or_events(rows):
    steps = flow_diagram(rows)[1].values["transitions"]
    assert {step["to"]: step["percent"] for step in steps if step["from"] == "new"} == {"won": 25, "lost": 75}


def test_rows_that_are_no_process_are_refused():
    with fails_with("unsuitable_rows"):
        flow_diagram(result("country category sales", [["a", "x", 1], ["b", "y", 2]]))


def test_tree_is_learned_with_counts_at_its_leaves():
    rows = [[n, n, "basic" if n % 2 else "pro", "yes" if n < 10 and n % 2 else "no"] for n in range(40)]
    diagram, finding = tree_diagram(result("id months plan churned", rows), "Show churn by plan")
    assert {(leaf["outcome"], leaf["count"]) for leaf in finding.values["leaves"]} == {
        ("yes", 5),
        ("no", 5),
        ("no", 30),
    }
    assert ("months ≤ 9?" in diagram, "yes (5 of 5)" in diagram) == (True, True)


def test_rows_without_an_outcome_get_no_invented_rules():
    with fails_with("unsuitable_rows", "no outcome"):
        tree_diagram(result("name city age", [[f"n{n}", "ab"[n % 2], n] for n in range(20)]), "Show customers by city")


def test_rules_are_read_as_stated():
    text = "If the total is over 99.5 then approve, else if it is new, review it; otherwise reject."
    assert read_rules(text) == [("the total is over 99.5", "approve"), ("it is new", "review it"), ("", "reject")]


def test_those_that_stop_are_part_of_the_flow():
    events = [
        [user, step, START + timedelta(n)]
        for user in range(10)
        for n, step in enumerate(["visit", "cart"][: 1 + (user < 3)])
    ]
    assert (
        flow_diagram(result("user_id step at", events))[1].text
        == "From visit, 70.0% to no further step and 30.0% to cart."
    )


def test_empty_values_are_not_passed_off_as_large_ones():
    rows = [[income, "yes" if income else "no"] for income in [10, 50, 90, None] * 5]
    assert "income is empty?" in tree_diagram(result("income outcome", rows))[0]


def test_year_and_month_make_one_period_and_ready_bins_are_kept():
    periods = chart("line", result("year month sales", [["2026", "01", 5], ["2025", "12", 3]]))["data"]["values"]
    assert periods == [{"period": "2025-12", "sales": 3}, {"period": "2026-01", "sales": 5}]
    assert [
        row["month"] for row in chart("line", result("month n", [["Feb", 1], ["Apr", 2], ["Jan", 3]]))["data"]["values"]
    ] == ["Jan", "Feb", "Apr"]
    assert len(chart("histogram", result("bucket orders", [[0, 9], [50, 4], [100, 1]]))["data"]["values"]) == 3
