"""Defog's questions on PostgreSQL, with its column notes as comments and its instructions as rules."""

import json
import random
import sys
from functools import partial
from pathlib import Path

from asking import by_confidence, graded, opened, options, summary, through_recall, with_a_plain_prompt
from psycopg.sql import Literal
from shared import data_folder, read_lines

sys.path.insert(0, str(Path(__file__).parent.parent))

from recall import RecallError
from recall.evals.comparing import row_difference
from tests.support.databases import PostgresServer


def load(server, folder, name):
    database = server.create().execute((folder / f"{name}.sql").read_text())
    for table, columns in json.loads((folder / f"{name}.json").read_text())["table_metadata"].items():
        database.execute(
            ";".join(
                f"COMMENT ON COLUMN {table}.{column['column_name']} IS {Literal(said).as_string()}"
                for column in columns
                if (said := column["column_description"])
            )
        )
    return database


def gives_rows_of(recall, database, golds, sql):
    """As in Defog's own grading, any gold query will do, and so will further columns."""
    try:
        rows = recall.query(sql).rows
    except RecallError:
        return None
    return any(not row_difference(database.rows(gold), rows) for gold in golds)


def main():
    parser = options(__doc__, 197)
    parser.add_argument("--unanswerable", type=int, default=75)
    chosen = parser.parse_args()
    folder, chance = data_folder("defog"), random.Random(chosen.seed)
    cases = chance.sample(read_lines(folder / "questions.jsonl"), chosen.questions)
    traps = chance.sample(read_lines(folder / "unanswerable.jsonl"), chosen.unanswerable)
    ours, plain, declined, server = [], [], [], PostgresServer()
    try:
        for name in sorted({case["db"] for case in (*cases, *traps)}):
            database, own = load(server, folder / "databases", name), [case for case in cases if case["db"] == name]
            # The gold queries see names and addresses, so the answers must too.
            with opened(database.url, chosen.model, mask=False) as recall:
                for case in own:
                    # They are one question's, and some contradict another's.
                    rules = [line.strip() for line in case["instructions"].splitlines() if line.strip()]
                    notes = [recall.memory.remember(rule[:200], rule).note for rule in dict.fromkeys(rules)]
                    is_right = partial(gives_rows_of, recall, database, case["gold"])
                    ours.append(graded(through_recall(recall, case["question"]), is_right, chosen.log, way="recall"))
                    recall._wiring.store.delete([note.id for note in notes])
                for case in (case for case in traps if case["db"] == name):
                    attempt = through_recall(recall, case["question"])
                    declined.append(graded(attempt, lambda _: False, chosen.log, way="unanswerable").verdict)
                for case in own:
                    attempt = with_a_plain_prompt(recall, case["question"], case["instructions"])
                    is_right = partial(gives_rows_of, recall, database, case["gold"])
                    plain.append(graded(attempt, is_right, chosen.log, way="plain"))
    finally:
        server.destroy()
    print(f"Plain: {summary(plain)}\nRecall: {summary(ours)}\n{by_confidence(ours)}")
    print(
        f"Of {len(declined)} unanswerable questions, Recall declined {declined.count('declined')}, "
        f"found no query for {declined.count('failed')}, and answered {declined.count('wrong')}."
    )


if __name__ == "__main__":
    main()
