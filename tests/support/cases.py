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
