"""A taught question: warm, beside the local model's answer to it; and in a new process, beside importing Vanna."""

import os
import statistics
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from asking import LOCAL, through_recall
from memories import PEERS

from recall import Recall
from recall.demo.install import SAMPLES

QUESTIONS = [
    "How many orders are shipped?",
    "How many customers are from Japan?",
    "How many orders are cancelled?",
    "How many customers are from Brazil?",
    "Which 4 products sold the most units?",
    "How many orders are there in each status?",
    "How many customers are from Canada?",
]
RUNS = 11


def seconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def median_answer(recall):
    recall.ask("How many orders are there?")  # Loads the models, and has the schema read.
    tries = [through_recall(recall, question) for question in QUESTIONS]
    origin = "model" if recall._wiring.model else "verified"
    assert all((each.origin, bool(each.tokens)) == (origin, origin == "model") for each in tries), tries
    return statistics.median(each.seconds for each in tries)


def main():
    with TemporaryDirectory() as home:
        with Recall("demo", model="none", home=home) as recall:
            taught, file = (
                median_answer(recall),
                recall._wiring.configuration.cache / SAMPLES["demo"].file_name,
            )
        ask = [sys.executable, "-m", "recall", "ask", "--db", "demo", "--home", home, QUESTIONS[1]]
        # As installed programs run: with their bytecode kept.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        quiet = {"check": True, "capture_output": True, "env": environment}
        commands = [ask, [PEERS / "memories/bin/python", "-c", "import vanna"]]
        times = [[seconds(subprocess.run, command, **quiet) for command in commands] for _ in range(RUNS)]
        ours, theirs = map(statistics.median, zip(*times, strict=True))
        print(
            f"Cold: recall ask {ours:.2f} s, import vanna {theirs:.2f} s: {ours / theirs:.2f} times its time.",
            flush=True,
        )
        with Recall(file, model=LOCAL, home=f"{home}/empty", cache=False) as recall:
            written = median_answer(recall)
    print(f"Warm: taught {taught * 1000:.1f} ms, by the model {written:.1f} s: {written / taught:.0f} times faster.")


if __name__ == "__main__":
    main()
