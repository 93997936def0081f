"""MetricFlow's own rows for a sample project."""

import gzip
import json
from datetime import date
from decimal import Decimal

import duckdb
import pytest

from recall import Recall
from tests.support.cases import public_data


def plain(value):
    if isinstance(value, date):
        return value.isoformat()[:10]
    return pytest.approx(float(value)) if isinstance(value, Decimal | float) else value


def test_every_case_equals_metricflows_rows(tmp_path):
    folder = public_data("../cases/dbt")
    with duckdb.connect(tmp_path / "copy.duckdb") as connection:
        connection.execute(gzip.decompress((folder / "warehouse.sql.gz").read_bytes()).decode())
    cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]

    with Recall(tmp_path / "copy.duckdb") as recall:
        assert recall.load(folder / "project").warnings == []
        for case in cases:
            result = recall.metrics.query(case["metrics"], case["group_by"], case.get("start"), case.get("end"))

            assert [list(map(plain, row)) for row in result.rows] == case["rows"], case["id"]
            assert {warning.code for warning in result.warnings} <= {"metric_notice"}, case["id"]
    assert len(cases) == 30
