"""Asks why a metric changed, on generated data with a planted cause or with none. It uses no language model."""

import argparse
import itertools
import statistics
import sys
import time
from collections import Counter
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent))

from recall import Recall
from tests.support.planted import SCENARIOS, load_metrics, named_drivers, plant

NOISE = {"low": {"spread": 0.3}, "high": {"spread": 1.0}, "swinging": {"spread": 0.5, "swing": 0.05}}


@contextmanager
def opened(planted):
    with TemporaryDirectory() as folder, chdir(folder):
        database = planted.write("payments.duckdb")
        with Recall(database, model="none", embedder="none", home="home") as recall:
            load_metrics(recall)
            yield lambda: recall.ask(f"Why did {planted.metric} change in June 2025?")


def accuracy(sizes, seeds, months):
    right, asked, numbers = Counter(), Counter(), itertools.count(1000)
    for rows, noise in itertools.product(sizes, NOISE):
        for scenario, _ in itertools.product(SCENARIOS, range(seeds)):
            planted = plant(scenario, next(numbers), rows, months=months, **NOISE[noise])
            with opened(planted) as ask:
                named = named_drivers(ask())
            for key in ((rows, noise, scenario), scenario, bool(planted.causes)):
                right[key] += bool(named and named[0] in planted.causes) if planted.causes else not named
                asked[key] += 1
            right["both"] += scenario == "two segments" and planted.causes <= set(named)
        cells = (f"{each} {right[rows, noise, each]}" for each in SCENARIOS)
        print(f"{rows:,} rows a month, {noise} noise, right of {seeds}: {', '.join(cells)}", flush=True)
    print("; ".join(f"{each}: {right[each]} of {asked[each]}" for each in SCENARIOS))
    print(f"The planted cause led in {right[True]} of {asked[True]}. Both of two were named in {right['both']}.")
    print(f"With none, a cause was claimed in {asked[False] - right[False]} of {asked[False]}.")


def speed():
    medians = []
    for rows in (5000, 50_000, 500_000):
        with opened(plant("one segment", 1, rows)) as ask:
            times = []
            for _ in range(5):
                started = time.perf_counter()
                assert named_drivers(ask())
                times.append(time.perf_counter() - started)
        medians.append(statistics.median(times))
        print(
            f"{14 * rows:,} rows: {medians[-1]:.2f} s"
            + (f", {medians[-1] / medians[-2]:.1f} times" if medians[1:] else "")
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 4000, 16_000], help="a month")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--months", type=int, default=14)
    chosen = parser.parse_args()
    accuracy(chosen.rows, chosen.seeds, chosen.months)
    speed()


if __name__ == "__main__":
    main()
