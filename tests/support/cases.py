import json
import os
from pathlib import Path

import pytest

CASES = Path(__file__).parent.parent / "cases"
SHOP = (CASES / "shop.sql").read_text()
_DATA = os.environ.get("RECALL_TEST_DATA")


def read_cases(name):
    return [json.loads(line) for line in (CASES / name).read_text().splitlines()]


def public_data(name):
    if not _DATA:
        pytest.skip("RECALL_TEST_DATA is not set")
    return Path(_DATA, name)


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
