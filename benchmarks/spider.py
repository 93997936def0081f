"""How often the model answers Spider's questions right through Recall, with an empty memory."""

import argparse
import random
import tempfile
import time
from collections import Counter

from shared import data_folder, read_lines, rows_of

from recall import Recall, RecallError


def grade(case, database, model):
    with tempfile.TemporaryDirectory() as home, Recall(database, model=model, home=home) as recall:
        try:
            answer = recall.ask(case["question"])
        except RecallError as error:
            return "failed", error.message
    if answer.sql is None:
        return "declined", answer.text
    is_right = rows_of(database, answer.sql) == rows_of(database, case["sql"])
    return "right" if is_right else "wrong", f"[{answer.usage.model_calls} calls] {answer.sql}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=60)
    parser.add_argument("--model", default="local")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    folder = data_folder("spider")
    cases = random.Random(options.seed).sample(read_lines(folder / "questions.jsonl"), options.questions)
    verdicts = Counter()
    start = time.perf_counter()
    for case in sorted(cases, key=lambda case: case["id"]):
        verdict, detail = grade(case, folder / "databases" / f"{case['db']}.sqlite", options.model)
        verdicts[verdict] += 1
        print(f"{verdict:8} {case['question']}\n         {' '.join(detail.split())}", flush=True)
    print(f"{dict(verdicts)} of {len(cases)}, {(time.perf_counter() - start) / len(cases):.1f} s a question")


if __name__ == "__main__":
    main()
