"""How many unseen questions are answered from taught ones with no model, and how many of those are right.

Cross-validated on the geography questions: each fold is asked of a memory that was taught all the others.
"""

import argparse
import random
import tempfile
from collections import Counter

from shared import data_folder, read_lines, rows_of

from recall import Recall, RecallError


def run_fold(taught, asked, database, *, verbose):
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as home, Recall(database, model="none", embedder="none", home=home) as recall:
        for case in taught:
            try:
                recall.teach(case["question"], case["sql"])
            except RecallError:
                verdicts["not teachable"] += 1
        for case in asked:
            answer = recall.ask(case["question"])
            is_right = answer.sql and rows_of(database, answer.sql) == rows_of(database, case["sql"])
            verdict = "right" if is_right else "wrong" if answer.sql else "left to a model"
            verdicts[verdict] += 1
            if verbose and verdict != "right":
                print(f"{verdict}: {case['question']}  <-  {answer.matched or answer.suggestions[:1]}")
    return verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()

    folder = data_folder("geography")
    cases = list({case["question"]: case for case in read_lines(folder / "questions.jsonl")}.values())
    random.Random(options.seed).shuffle(cases)
    verdicts = Counter()
    for fold in range(options.folds):
        taught = [case for index, case in enumerate(cases) if index % options.folds != fold]
        verdicts += run_fold(taught, cases[fold :: options.folds], folder / "geography.sqlite", verbose=options.verbose)
    answered = verdicts["right"] + verdicts["wrong"]
    print(dict(verdicts))
    print(
        f"answered {answered} of {len(cases)} ({answered / len(cases):.1%}); right {verdicts['right'] / answered:.1%}"
    )


if __name__ == "__main__":
    main()
