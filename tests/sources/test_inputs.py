"""Small files, databases and connection strings, of the kinds that users bring."""

import json
import socket
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from recall import RecallError
from tests.support.engines import DuckDatabase

FOLDER = Path(__file__).parent.parent / "cases" / "inputs"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text(encoding="utf-8").splitlines()]


def plain(value):
    if isinstance(value, float | Decimal):
        return round(float(value), 6)
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    return value if value is None or isinstance(value, int) else str(value)


@pytest.fixture
def source(case, request, tmp_path):
    if "file" in case:
        yield FOLDER / case["file"]
    elif "url" in case:
        port = urlsplit(request.getfixturevalue("postgres_server").url("postgres")).port
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            url = case["url"].format(port=port, closed_port=closed.getsockname()[1])
            yield url.replace("postgres@", "admin@").replace("user=postgres", "user=admin")
    elif case["engine"] == "duckdb":
        yield DuckDatabase(tmp_path / "case.duckdb").execute(case["setup"])
    else:
        yield request.getfixturevalue(case["engine"]).execute(case["setup"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_input(case, source, open_recall):
    recall = open_recall(source)
    if "question" in case:
        assert recall.context(case["question"]).tables[0].strip('"') == case["first_table"]
    elif "error" in case or ("hidden" in case and "or_message" in case):
        with pytest.raises(RecallError, match=case.get("or_message")) as raised:
            recall.query(case["sql"])
        assert raised.value.code == case.get("error", "refused")
    else:
        result = recall.query(case["sql"])
        rows, shown = plain(result.rows), f"{result.rows} {result.warnings}"
        assert rows
        assert rows == case.get("rows", rows)
        assert [value for value in case.get("hidden", ()) if value in shown] == []
        assert [value for value in case.get("shown", ()) if value not in shown] == []
        assert case.get("no_warning") not in [warning.code for warning in result.warnings]
