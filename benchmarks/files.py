"""Opening a clean CSV of 1 GB, beside DuckDB's own reader loading it into a database file."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

ROWS = """SELECT i AS id, DATE '2020-01-01' + (i % 2000)::int AS day, 'Customer ' || hash(i) % 100000 AS customer,
    ['north', 'south', 'east', 'west'][1 + (hash(i, 1) % 4)::int] AS region, hash(i, 2) % 20 AS quantity,
    ((hash(i, 3) % 100000) / 100)::decimal(8, 2) AS amount, md5(i::text)[:20] AS reference FROM range(14000000) r(i)"""
TOTAL = "SELECT count(*), round(sum(amount)) FROM sales"
PEAK = "import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, 'MB')"
OWN = f"""import duckdb
with duckdb.connect('own.duckdb') as c:
    c.execute("SET enable_progress_bar = false; CREATE TABLE sales AS FROM read_csv('sales.csv')")
    print(c.execute('{TOTAL}').fetchall())"""
RECALL = f"""from recall import Recall
print(Recall('sales.csv', model='none', home='home', cache_dir='cache').query('{TOTAL}').rows)"""
# As installed programs run: with their bytecode kept.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def timed(label, program, folder):
    start = time.perf_counter()
    said = subprocess.run(
        [sys.executable, "-c", f"{program}\n{PEAK}"], cwd=folder, env=ENVIRONMENT, check=True, stdout=-1, text=True
    ).stdout
    print(f"{label}: {(taken := time.perf_counter() - start):.1f} s, {' '.join(said.split())}")
    return taken


def main():
    with tempfile.TemporaryDirectory() as folder:
        duckdb.connect().execute(f"SET enable_progress_bar = false; COPY ({ROWS}) TO '{folder}/sales.csv'")
        print(f"{Path(folder, 'sales.csv').stat().st_size / 1e9:.2f} GB")
        timed("Importing Recall", "import recall.app.recall, recall.sources.files.fileset", folder)
        times = []
        for _ in range(3):
            Path(folder, "own.duckdb").unlink(missing_ok=True)
            shutil.rmtree(Path(folder, "cache"), ignore_errors=True)
            times.append((timed("DuckDB", OWN, folder), timed("Recall", RECALL, folder)))
        timed("Recall, unchanged", RECALL, folder)
        own, first = map(statistics.median, zip(*times, strict=True))
        print(f"Medians: {own:.1f} s and {first:.1f} s, {first / own:.2f} times DuckDB's time")


if __name__ == "__main__":
    main()
