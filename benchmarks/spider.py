"""Spider's questions with an empty memory, through Recall and with a plain prompt."""

import random
from functools import partial

from asking import by_confidence, graded, opened, options, right_in, summary, through_recall, with_a_plain_prompt
from shared import data_folder, gives_rows_of, read_lines


def main():
    parser = options(__doc__, 100)
    parser.add_argument("--tuning", action="store_true", help="use the five databases that Recall was tuned on")
    chosen = parser.parse_args()
    folder = data_folder("spider")
    cases = read_lines(folder / "questions.jsonl")
    names = sorted({case["db"] for case in cases})[0 if chosen.tuning else 1 :: 2]
    cases = random.Random(chosen.seed).sample([case for case in cases if case["db"] in names], chosen.questions)
    tries = {through_recall: [], with_a_plain_prompt: []}
    for name in names:
        database = folder / "databases" / f"{name}.sqlite"
        with opened(database, chosen.model) as recall:
            for ask, own in tries.items():
                for case in (case for case in cases if case["db"] == name):
                    is_right = partial(gives_rows_of, database, case["sql"])
                    own.append(graded(ask(recall, case["question"]), is_right, chosen.log, way=ask.__name__, db=name))
    ours, plain = tries.values()
    print(f"Databases: {', '.join(names)}\nPlain: {summary(plain)}\nRecall: {summary(ours)}\n{by_confidence(ours)}")
    seconds = sum(each.seconds for each in ours) / sum(each.seconds for each in plain)
    print(f"{right_in(ours) / max(right_in(plain), 1):.2f} times the right answers, in {seconds:.2f} times the time.")


if __name__ == "__main__":
    main()
