"""What the benchmarks have in common."""

import json
import os
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path


def data_folder(name):
    if not os.environ.get("RECALL_TEST_DATA"):
        sys.exit("Set RECALL_TEST_DATA to the folder of public data sets. docs/benchmarks.md lists them.")
    return Path(os.environ["RECALL_TEST_DATA"], name)


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def rows_of(database, sql, seconds=15):
    """The query's rows as a bag, or None if it fails."""
    deadline = time.monotonic() + seconds
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        try:
            # The order of the columns is the writer's choice, so it does not count.
            return Counter(tuple(sorted(map(_comparable, row))) for row in connection.execute(sql))
        except sqlite3.Error:
            return None


def gives_rows_of(database, gold, sql):
    """None if the query fails."""
    rows = rows_of(database, sql)
    return None if rows is None else rows == rows_of(database, gold)


def _comparable(cell):
    return f"{cell:.4f}" if isinstance(cell, int | float) else str(cell)
