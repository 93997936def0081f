"""A small dbt project for the test shop, with its target/ written as dbt writes it."""

import json
import os
import time
from pathlib import Path

import pytest

from recall import RecallError
from tests.support.cases import SHOP
from tests.support.engines import DuckDatabase
from tests.support.metrics import TOTAL, in_review, plain
from tests.support.projects import git, write_files

KEPT = "{{ Dimension('sale__status') }} <> 'cancelled'"
SOURCE = f'metrics:\n  - name: takings\n    type: simple\n    type_params: {{measure: amount}}\n    filter: "{KEPT}"\n'


def metric(name, kind, condition=None, **parameters):
    where = condition and {"where_filters": [{"where_sql_template": condition}]}
    return {"name": name, "description": f"The {name}.", "type": kind, "type_params": parameters, "filter": where}


def write_project(schema="main", condition=KEPT, amount="total_amount"):
    def relation(name):
        return {"alias": name, "schema_name": schema, "database": "prod", "relation_name": f"prod.{schema}.{name}"}

    def model(name, folder, **keys):
        path = f"{folder}/{name}.sql"
        known = {"name": name, "schema": schema, "path": path, "original_file_path": f"models/{path}"}
        return known | {"resource_type": "model", "package_name": "shop", "raw_code": "select 1"} | keys

    def test(name, on, *others, **arguments):
        metadata, nodes = {"name": name, "kwargs": arguments}, [f"model.{each}" for each in (*others, on)]
        return {
            "resource_type": "test",
            "attached_node": nodes[-1],
            "test_metadata": metadata,
            "depends_on": {"nodes": nodes},
        }

    day = {"name": "placed_on", "type": "time", "expr": "created_at", "type_params": {"time_granularity": "day"}}
    orders = {
        "name": "orders",
        "node_relation": relation("orders"),
        "defaults": {"agg_time_dimension": "placed_on"},
        "entities": [
            {"name": "sale", "type": "primary", "expr": "id"},
            {"name": "buyer", "type": "foreign", "expr": "customer_id"},
        ],
        "dimensions": [day, {"name": "status", "type": "categorical"}],
        "measures": [
            {"name": "amount", "agg": "sum", "expr": amount},
            {"name": "sales", "agg": "count", "expr": "id"},
            {"name": "returns", "agg": "count", "expr": "id"},
        ],
    }
    repeat = {"base_measure": {"name": "sales"}, "conversion_measure": {"name": "returns"}, "entity": "buyer"}
    metrics = [
        metric("takings", "simple", condition, measure={"name": "amount"}),
        metric("placed", "simple", measure={"name": "sales"}),
        metric("yield", "ratio", numerator={"name": "takings"}, denominator={"name": "placed"}),
        metric("running", "cumulative", measure={"name": "sales"}),
        metric("reordered", "conversion", conversion_type_params=repeat | {"calculation": "conversions"}),
    ]
    spine = {"node_relation": relation("days"), "primary_column": {"name": "day", "time_granularity": "day"}}
    nodes = {
        "model.orders": model("orders", "marts", description="One row for each order."),
        "model.stg_orders": model("stg_orders", "staging"),
        "model.customers": model("customers", "marts"),
        "test.1": test("accepted_values", "orders", column_name="status", values=["delivered", "refunded"]),
        "test.2": test("relationships", "orders", "customers", column_name="tenant_id", field="id"),
        "test.3": test("unique", "stg_orders", column_name="id"),
    }
    filed = {"resource_type": "metric", "package_name": "shop", "original_file_path": "models/metrics.yml"}
    manifest = {
        "metadata": {"project_name": "shop"},
        "nodes": nodes,
        "metrics": {"takings": metric("takings", "simple", KEPT, measure={"name": "amount"}) | filed},
        "child_map": {"model.stg_orders": ["model.orders"]},
    }
    semantic = {"semantic_models": [orders], "metrics": metrics, "project_configuration": {"time_spines": [spine]}}
    files = {node["original_file_path"]: "select 1\n" for node in nodes.values() if "path" in node}
    files |= {"dbt_project.yml": "name: shop\n", "models/metrics.yml": SOURCE}
    write_files(
        files | {"target/manifest.json": json.dumps(manifest), "target/semantic_manifest.json": json.dumps(semantic)},
        "shop",
    )
    return "shop"


WAREHOUSE = f"""{SHOP}
    CREATE TABLE stg_orders AS SELECT * FROM orders;
    CREATE TABLE days (day date);
    INSERT INTO days VALUES (DATE '2026-01-01'), (DATE '2026-02-01'), (DATE '2026-03-01');
"""


@pytest.fixture
def recall(tmp_path, open_recall):
    return open_recall(DuckDatabase(tmp_path / "shop.duckdb").execute(WAREHOUSE))


@pytest.mark.parametrize("engine", ["duckdb", "postgres", pytest.param("trino", marks=pytest.mark.heavy)])
def test_each_type_of_metric_runs(request, tmp_path, open_recall, engine):
    database = (
        DuckDatabase(tmp_path / "shop.duckdb")
        if engine == "duckdb"
        else request.getfixturevalue(f"{engine}_server").create()
    )
    recall = open_recall(database.execute(WAREHOUSE))

    assert recall.load(write_project(recall.schema().table("orders").namespace.rpartition(".")[2])).warnings == []

    assert plain(recall.metrics.query(["takings", "placed", "yield"], end="2026-02-28")) == [
        (65.25, 4, pytest.approx(16.31, abs=0.01))
    ]
    assert plain(recall.metrics.query("reordered")) == [(4,)]
    running = recall.metrics.query("running", "metric_time__month", start="2026-02-10")
    assert plain(running) == [("2026-02-01", 2), ("2026-03-01", 5)]
    assert [each.message for each in running.warnings] == [
        "MetricFlow counts whole periods, so the rows run from 2026-02-01.",
        '"running" is cumulative, and is read on each period\'s first day.',
    ]


def test_a_running_total_has_no_total_for_a_period(recall):
    recall.load(write_project())

    assert "by day or by month" in recall.ask("Running in 2026").text


def test_models_bring_descriptions_keys_and_values_and_marts_come_first(recall):
    recall.load(f"{write_project()}/target")

    (note,) = recall.memory.list(kind="table")
    schema = recall.schema()
    assert note.text == "One row for each order.\nstatus: Its values: delivered, refunded."
    assert (("tenant_id",), "customers") in [(key.columns, key.table) for key in schema.table("orders").foreign_keys]
    assert schema.table("stg_orders").primary_key == ("id",)
    assert recall.context("Which orders have the largest total amount?").tables[0] == "orders"


def test_a_question_and_a_filter_use_plain_names(recall):
    recall.load(write_project())

    assert plain(recall.ask("Takings by status in February 2026")) == [("delivered", 40), ("shipped", 7.25)]
    assert plain(recall.ask("Placed for shipped orders")) == [(1,)]
    assert not any(recall.metrics.query("placed", where={"status": "{{ 1 / 0 }}"}).rows[0])
    with pytest.raises(RecallError, match="MetricFlow cannot compile"):
        recall.metrics.query("placed", "colour")


@pytest.mark.parametrize(
    ("change", "number"),
    [({"condition": "{{ Dimension('sale__status') }} = 'delivered'"}, 15.05), ({"amount": "total_amount - 1"}, 15.7)],
)
def test_loading_again_follows_the_project_as_a_correction(recall, change, number):
    recall.load(write_project())
    recall.teach("What does an order bring in?", f"SELECT ({TOTAL}) / count(*) FROM orders")
    recall.teach("How many orders are there?", "SELECT count(*) FROM orders")

    report = recall.load(write_project(**change))

    assert (report.updated, [item.topic for item in report.affected]) == (
        1,
        ["takings", "yield", "What does an order bring in?"],
    )
    assert (plain(recall.ask("Yield")), in_review(recall)) == ([(number,)], {"What does an order bring in?"})
    assert plain(recall.query(recall.memory.review()[0].proposed_sql)) == [(number,)]
    recall.memory.undo("takings")
    assert (plain(recall.ask("Yield")), in_review(recall)) == ([(16.5,)], set())


def test_a_corrected_filter_is_compiled_and_comes_with_a_patch_for_the_project(recall):
    recall.load(write_project())

    change = recall.memory.correct("takings", "Filters: status = 'delivered'")

    assert plain(recall.ask("Yield")) == [(15.05,)]
    write_files({"change.patch": change.patch})
    git("init", "-q")
    git("apply", "change.patch")
    assert Path("shop/models/metrics.yml").read_text() == SOURCE.replace("<> 'cancelled'", "= 'delivered'")


def test_a_knowledge_folder_inside_the_project_is_left_alone(recall):
    write_files({"shop/knowledge/business/r.yaml": "rules: [Amounts are in euros.]"})
    recall.load("shop/knowledge")

    assert recall.load(write_project()).removed == recall.load("shop/knowledge").removed == 0


@pytest.mark.parametrize(
    "files",
    [
        {"models/metrics.yml": SOURCE.replace("<>", "=")},
        {"models/marts/orders.sql": "select 2"},
        {"models/marts/new.sql": "select 1"},
    ],
)
def test_a_stale_target_is_named_with_the_next_step(recall, files):
    write_project()
    write_files(files, "shop")
    os.utime("shop/target/manifest.json", (time.time() + 60,) * 2)

    (warning,) = recall.load("shop").warnings

    assert all(text in warning for text in ("stale", *files, "dbt parse"))


@pytest.mark.parametrize("content", [None, "{", "[]", '{"nodes": 1}'])
def test_a_missing_or_broken_target_says_to_parse(recall, content):
    manifest = Path(write_project(), "target/manifest.json")
    manifest.write_text(content) if content else manifest.unlink()

    with pytest.raises(RecallError) as raised:
        recall.load("shop")

    assert (raised.value.code, "dbt parse" in raised.value.hint) == ("bad_file", True)


def test_a_missing_extra_is_named(recall, monkeypatch):
    monkeypatch.setattr("recall.semantic.dbt.find_spec", lambda name: None)

    with pytest.raises(RecallError) as raised:
        recall.load(write_project())

    assert (raised.value.code, "[dbt]" in raised.value.hint, recall.memory.list()) == ("missing_package", True, [])


def test_on_another_engine_the_models_load_and_the_metrics_stay_prose(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)

    assert "cannot write SQL for sqlite" in recall.load(write_project()).warnings[-1]
    assert all(metric.problem for metric in recall.metrics.list())
    assert recall.memory.list(kind="table")
