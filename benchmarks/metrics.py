"""A warm answer from a metric, beside the same answer from a taught query."""

import statistics
import time
from tempfile import TemporaryDirectory

from recall import Recall

QUESTIONS = [
    "Revenue",
    "Revenue in January 2026",
    "Revenue by month",
    "Revenue per buyer by country",
    "Buyers in Germany by quarter in 2026",
]
ROUNDS = 40


def seconds(recall, question, origin):
    started = time.perf_counter()
    answer = recall.ask(question)
    assert answer.origin == origin, answer
    return time.perf_counter() - started


def main():
    with (
        TemporaryDirectory() as home,
        Recall("demo", model="none", home=f"{home}/compiled") as compiled,
        Recall("demo", model="none", home=f"{home}/taught") as taught,
    ):
        for note in compiled.memory.list(kind="query"):
            compiled.memory.forget(note.id)
        for question in QUESTIONS:
            taught.teach(question, compiled.ask(question).sql)
            pairs = [
                (seconds(compiled, question, "metric"), seconds(taught, question, "verified")) for _ in range(ROUNDS)
            ]
            ours, theirs = (statistics.median(each) * 1000 for each in zip(*pairs, strict=True))
            print(f"{question}: metric {ours:.1f} ms, taught {theirs:.1f} ms: {ours / theirs:.2f} times its time.")


if __name__ == "__main__":
    main()
