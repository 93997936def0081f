"""Accuracy and tokens on unseen geography questions, as more of the others are taught."""

import random
from contextlib import suppress
from functools import partial
from pathlib import Path

from asking import by_confidence, graded, opened, options, right_in, summary, through_recall
from shared import data_folder, gives_rows_of, read_lines

from recall import RecallError

UNSEEN = 98


def plot(points, file):
    import vl_convert

    def panel(field, title, **axis):
        x = {"field": "taught", "type": "quantitative", "title": "Questions taught"}
        y = {"field": field, "type": "quantitative", "title": title} | axis
        return {"width": 300, "height": 200, "mark": {"type": "line", "point": True}, "encoding": {"x": x, "y": y}}

    share = panel("right", "Unseen questions right", axis={"format": "%"}, scale={"domain": [0, 1]})
    spec = {"data": {"values": points}, "hconcat": [share, panel("tokens", "Tokens a question")]}
    file.write_bytes(vl_convert.vegalite_to_png(spec, scale=1.5))


def main():
    parser = options(__doc__, UNSEEN)
    parser.add_argument("--taught", type=int, nargs="+", default=[0, 100, 500])
    parser.add_argument("--plot", type=Path, metavar="FILE.png")
    parser.add_argument("--tuning", action="store_true", help="leave the reported questions out, and ask others")
    chosen = parser.parse_args()
    database = data_folder("geography") / "geography.sqlite"
    cases = list({case["question"]: case for case in read_lines(database.with_name("questions.jsonl"))}.values())
    random.Random(chosen.seed).shuffle(cases)
    cases = cases[UNSEEN:] if chosen.tuning else cases
    asked, lessons, points, done = cases[: min(chosen.questions, UNSEEN)], cases[UNSEEN:], [], 0
    with opened(database, chosen.model) as recall:
        for count in sorted(chosen.taught):
            for case in lessons[done:count]:
                with suppress(RecallError):  # A few of the gold queries do not run.
                    recall.teach(case["question"], case["sql"])
            done, tries = count, []
            for case in asked:
                is_right = partial(gives_rows_of, database, case["sql"])
                tries.append(graded(through_recall(recall, case["question"]), is_right, chosen.log, taught=count))
            reused = sum(each.origin == "verified" for each in tries)
            print(f"{count} taught: {summary(tries)}; {reused} with no model. {by_confidence(tries)}", flush=True)
            tokens = sum(each.tokens for each in tries)
            points.append({"taught": count, "right": right_in(tries) / len(tries), "tokens": tokens / len(tries)})
    if chosen.plot:
        plot(points, chosen.plot)


if __name__ == "__main__":
    main()
