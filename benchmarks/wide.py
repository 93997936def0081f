"""Choosing tables when all of Spider's schemas are one database, and what a question costs as a schema grows."""

import json
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from shared import data_folder, read_lines

from recall import Recall
from recall.agent.previews import ground_question
from recall.core.dialect import quote_name
from recall.prompts.sql import schema_lines
from recall.sql.facts import query_facts


def definitions(schemas):
    """Each table is named after its database too, since many databases have a `student`. None has rows."""
    for schema in schemas:
        names = [f"{schema['db_id']}__{name}" for name in schema["table_names_original"]]
        columns = schema["column_names_original"]
        for place, name in enumerate(names):
            own = [index for index, (table, _) in enumerate(columns) if table == place]
            parts = [f"{quote_name(columns[index][1])} {schema['column_types'][index]}" for index in own]
            parts += [f"PRIMARY KEY ({quote_name(columns[key][1])})" for key in schema["primary_keys"] if key in own][
                :1
            ]
            parts += [
                f"FOREIGN KEY ({quote_name(columns[key][1])}) REFERENCES {quote_name(names[columns[target][0]])}"
                f" ({quote_name(columns[target][1])})"
                for key, target in schema["foreign_keys"]
                if key in own
            ]
            yield name, f"CREATE TABLE {quote_name(name)} ({', '.join(parts)})"


def open_on(statements, folder):
    path = Path(tempfile.mkdtemp(dir=folder), "wide.sqlite")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"BEGIN; {';'.join(statements)}; COMMIT")
    return Recall(path, model="none", home=path.parent)


def coverage(recall, cases, spider):
    held, longest = {}, 0
    for name in sorted({case["db"] for case in cases}):
        with Recall(spider / "databases" / f"{name}.sqlite", model="none", embedder="none") as own:
            schema = own.schema()
        for case in (case for case in cases if case["db"] == name):
            needed = {f"{name}__{table}".lower() for table in query_facts(case["sql"], schema).tables}
            grounding = recall._bridge.call(ground_question(case["question"], recall._wiring.deps()))
            held.setdefault(name, []).append(needed <= {table.name.lower() for table in grounding.tables})
            longest = max(longest, sum(map(len, schema_lines(grounding, send_values=True))))
    for name, verdicts in held.items():
        print(f"  {name}: {sum(verdicts)} of {len(verdicts)}")
    right = sum(map(sum, held.values()))
    print(
        f"All needed tables shown: {right} of {len(cases)} ({right / len(cases):.1%}). Longest prompt: "
        f"{longest:,} characters"
    )


def overhead(recall, questions):
    """Everything but the model, which these questions would go to."""
    for question in questions[:20]:
        recall.ask(question)
    times = []
    for question in questions[20:]:
        start = time.perf_counter()
        recall.ask(question)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main():
    spider = data_folder("spider")
    tables = dict(definitions(json.loads((spider / "tables.json").read_text())))
    cases = read_lines(spider / "questions.jsonl")
    asked = {case["db"] for case in cases}
    ordered = [sql for name, sql in sorted(tables.items(), key=lambda pair: pair[0].partition("__")[0] not in asked)]
    ordered += [
        sql.replace('TABLE "', 'TABLE "old_').replace('REFERENCES "', 'REFERENCES "old_') for sql in ordered[::-1]
    ]
    with tempfile.TemporaryDirectory() as folder:
        with open_on(tables.values(), folder) as recall:
            print(f"{len(tables)} tables")
            coverage(recall, cases, spider)
        medians = {}
        for size, offset in ((100, 0), (1000, 1)):  # Different questions, so that neither finds the other's vectors.
            with open_on(ordered[:size], folder) as recall:
                medians[size] = overhead(recall, [f"{case['question']} Thanks" for case in cases[offset::4]])
        print(
            f"A warm question: {medians[100] * 1000:.1f} ms at 100 tables, "
            f"{medians[1000] * 1000:.1f} ms at 1,000: {medians[1000] / medians[100]:.2f} times"
        )


if __name__ == "__main__":
    main()
