"""What each memory serves after rules are corrected, after a restart, and after the old files are read again.

The rules and the queries are model-labelled, and were written for this project.
"""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from memories import SYSTEMS, in_environment
from shared import read_lines

CASES = Path(__file__).parent.parent / "tests/cases"
PAIRS = read_lines(CASES / "rule_pairs.jsonl")
CONTRADICTIONS = [pair for pair in PAIRS if pair["label"] == "contradiction"]
COMPATIBLE = [pair for pair in PAIRS if pair["label"] != "contradiction"]

# Each rule as it was and as it is corrected, and the queries that were written under the old one.
BUILT_ON = {
    ("takings", "Takings are the total amount of all orders.", "Takings leave out cancelled orders."): {
        "What are the takings?": "SELECT sum(total_amount) FROM orders",
        "Show takings by customer": "SELECT customer_id, sum(total_amount) FROM orders GROUP BY customer_id",
        "How much came in for each tenant?": "SELECT tenant_id, sum(total_amount) AS takings FROM orders GROUP BY 1",
        "Who is the top customer?": "SELECT customer_id FROM orders GROUP BY 1 ORDER BY sum(total_amount) DESC LIMIT 1",
    },
    ("large order", "A large order is one above 100.", "A large order is one above 500."): {
        "How many large orders are there?": "SELECT count(*) FROM orders WHERE total_amount > 100",
        "Who placed a large order?": "SELECT DISTINCT customer_id FROM orders WHERE total_amount > 100",
        "List the big purchases": "SELECT id FROM orders WHERE total_amount > 100",
    },
    ("repeat buyer", "A repeat buyer has two orders or more.", "A repeat buyer has five orders or more."): {
        "Who are the repeat buyers?": "SELECT customer_id FROM orders GROUP BY customer_id HAVING count(*) >= 2",
        "How many came back?": "SELECT count(*) AS repeat_buyers FROM (SELECT 1 FROM orders GROUP BY customer_id "
        "HAVING count(*) >= 2) AS found",
    },
}
STALE_QUERIES = [pair for queries in BUILT_ON.values() for pair in queries.items()]
GOOD_QUERIES = [
    ("How many order items are there?", "SELECT count(id) FROM order_items"),
    ("Which statuses are in use?", "SELECT DISTINCT status FROM orders"),
    ("When was the last order placed?", "SELECT max(created_at) FROM orders"),
]


def measure(memory):
    def serves(question, sql):
        return any(text.endswith(sql) for text in memory.queries_for(question))

    found = [
        (pair, memory.rules_for(pair["task_query"]), memory.rules_for(pair["old"]["rule"])) for pair in CONTRADICTIONS
    ]
    held, good = memory.everything(), [pair[age]["rule"] for pair in COMPATIBLE for age in ("old", "new")]
    return {
        f"stale rules served (of {len(found)})": sum(p["old"]["rule"] in (*task, *old) for p, task, old in found),
        "successors found by a task": sum(p["new"]["rule"] in task for p, task, _ in found),
        "by the old words": sum(p["new"]["rule"] in old for p, _, old in found),
        f"good rules lost (of {len(good)})": sum(text not in held for text in good),
        f"stale queries served (of {len(STALE_QUERIES)})": sum(serves(*pair) for pair in STALE_QUERIES),
        f"good queries lost (of {len(GOOD_QUERIES)})": sum(not serves(*pair) for pair in GOOD_QUERIES),
    }


def play(system, way):
    changes = [(pair["old"], pair["new"]) for pair in CONTRADICTIONS]
    changes += [({"topic": topic, "rule": old}, {"topic": topic, "rule": new}) for topic, old, new in BUILT_ON]
    files = [*(old for old, _ in changes), *(pair["old"] for pair in COMPATIBLE)], [*STALE_QUERIES, *GOOD_QUERIES]
    with TemporaryDirectory() as folder:
        with closing(sqlite3.connect(database := f"{folder}/shop.sqlite")) as connection:
            connection.executescript((CASES / "shop.sql").read_text())
        with closing(SYSTEMS[system](folder, database)) as memory:
            memory.load(*files)
            for pair in COMPATIBLE:
                memory.add(pair["new"])
            for old, new in changes:
                memory.add(new) if way == "add" else memory.correct(old, new)
            stages = {"corrected": measure(memory)}
        with closing(SYSTEMS[system](folder, database)) as memory:
            stages["restarted"] = measure(memory)
            memory.load(*files)
            return stages | {"re-imported": measure(memory)}


def main():
    ways = {
        "Recall, correct": ("Recall", "correct"),
        "mem0, update by id": ("mem0", "correct"),
        "mem0, add": ("mem0", "add"),
        "Vanna, delete by id and save": ("Vanna", "correct"),
        "Vanna, save": ("Vanna", "add"),
    }
    runs = {name: in_environment(system, __file__, way) for name, (system, way) in ways.items()}
    print("After the correction / a restart / a re-import")
    print(" | ".join(["", *(columns := runs["Recall, correct"]["corrected"])]))
    for name, stages in runs.items():
        print(" | ".join([name, *(" / ".join(str(stage[column]) for stage in stages.values()) for column in columns)]))


if __name__ == "__main__":
    print(json.dumps(play(*sys.argv[1:]))) if sys.argv[1:] else main()
