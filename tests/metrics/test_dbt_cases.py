"""MetricFlow's own rows for a sample project."""

import gzip
import json
from dataclasses import replace
from datetime import date
from decimal import Decimal

import duckdb
import pytest

from recall import Recall
from recall.core.metrics import MetricQuery
from recall.core.schema import Schema
from recall.semantic.catalog import CATALOG_KINDS, Catalog
from recall.sql.dialects import dialect_named
from recall.sql.guard import Policy, check_query
from tests.support.cases import public_data


def plain(value):
    if isinstance(value, date):
        return value.isoformat()[:10]
    return pytest.approx(float(value)) if isinstance(value, Decimal | float) else value


def _copied(tmp_path):
    folder = public_data("../cases/dbt")
    with duckdb.connect(tmp_path / "copy.duckdb") as connection:
        connection.execute(gzip.decompress((folder / "warehouse.sql.gz").read_bytes()).decode())
    return folder, [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]


def test_every_case_equals_metricflows_rows(tmp_path):
    folder, cases = _copied(tmp_path)
    with Recall(tmp_path / "copy.duckdb") as recall:
        assert recall.load(folder / "project").warnings == []
        for case in cases:
            result = recall.metrics.query(case["metrics"], case["group_by"], case.get("start"), case.get("end"))

            assert [list(map(plain, row)) for row in result.rows] == case["rows"], case["id"]
            assert {warning.code for warning in result.warnings} <= {"metric_notice"}, case["id"]
    assert len(cases) == 30


@pytest.mark.parametrize("engine", ["bigquery", "clickhouse", "snowflake"])
def test_what_metricflow_writes_for_a_warehouse_passes_the_guard(engine, tmp_path):
    folder, cases = _copied(tmp_path)
    with Recall(tmp_path / "copy.duckdb") as recall:
        recall.load(folder / "project")
        notes, schema = recall._wiring.notes.select(CATALOG_KINDS), recall.schema()
    cased, place = str.upper if engine == "snowflake" else str, "" if engine == "clickhouse" else "warehouse."
    tables = (replace(t, name=cased(t.name), namespace=cased(place + t.namespace)) for t in schema.tables)
    schema = Schema(dialect_named(engine), tuple(tables), (cased(f"{place}main"),), "")
    catalog = Catalog(notes, schema)

    for case in cases:
        query = MetricQuery(tuple(case["metrics"]), tuple(case["group_by"]), case.get("start"), case.get("end"))
        assert check_query(catalog.compile(query).sql, schema, Policy(), lambda _: ()).tables, case["id"]
