"""Each kind of work beside itself, with ten times the notes or on a large table. No model is real."""

import statistics
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from search import sentences

sys.path.insert(0, str(Path(__file__).parent.parent))

from recall import Recall
from recall.core.notes import Note
from recall.core.records import new_id
from tests.support.scripted import ScriptedModel

RUNS, AFFECTED = 40, 50
STATUSES = ("shipped", "cancelled", "delivered")


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(*works, runs=RUNS):
    """The median milliseconds of each. Each is given the run's number, and its first run is left out."""
    times = [[seconds(partial(work, run)) for work in works] for run in range(runs + 1)][1:]
    return [statistics.median(own) * 1000 for own in zip(*times, strict=True)]


def opened(stack, database="demo"):
    recall = stack.enter_context(Recall(database, model="none", home=stack.enter_context(TemporaryDirectory())))
    recall.schema()
    return recall


def with_rules(recall, number):
    with (store := recall._wiring.store).transaction():
        for topic, text, _ in sentences(number, 1):
            store.put(Note(kind="rule", topic=topic, text=text, source="demo"))
    return recall


def with_queries(recall, number):
    """The first few compute revenue. The others read the same table."""
    sql = "SELECT {} FROM orders WHERE status = 'delivered' AND customer_id > {}"
    totals = ["sum(total_amount) AS revenue"] * AFFECTED + ["max(id) AS latest"] * (number - AFFECTED)
    # Most are copies of a taught note, since teaching runs each query.
    taught = {total: recall.teach(f"Take {total}", sql.format(total, 0)) for total in set(totals)}
    with (store := recall._wiring.store).transaction():
        for place, (total, (_, _, question)) in enumerate(zip(totals, sentences(number, 1), strict=True)):
            store.put(replace(taught[total], id=new_id(), topic=question, text=question, sql=sql.format(total, place)))
    return recall


def ask_taught(recall, run):
    assert recall.ask(f"How many orders are {STATUSES[run % 3]}?").origin == "verified"


def ask_new(recall, run):
    recall._wiring.model = ScriptedModel(f"SELECT count(*) AS orders FROM orders WHERE total_amount > {run}")
    assert recall.ask(f"Tally the orders that came to over {run}", fresh=True).origin == "model"


def preview(recall, run):
    text = f"Formula: sum(total_amount). Table: orders. Filters: status = 'shipped' AND id > {run}."
    affected = recall.memory.correct("revenue", text, dry_run=True).affected
    assert AFFECTED <= len(affected) < 2 * AFFECTED, len(affected)


def compare(label, work, few, many, runs=RUNS):
    less, more = in_turns(partial(work, few), partial(work, many), runs=runs)
    print(f"{label}: {less:.1f} and {more:.1f} ms, {more / less:.2f} times.", flush=True)


def value_in_a_large_table(stack):
    path = f"{stack.enter_context(TemporaryDirectory())}/events.duckdb"
    with closing(duckdb.connect(path)) as connection:
        connection.execute("CREATE TABLE events AS SELECT 'town' || hash(i) % 50000 AS town FROM range(10000000) t(i)")
    recall, sql = opened(stack, path), "SELECT count(*) AS events FROM events WHERE town = 'town{}'"
    recall.teach("How many events were in town1?", sql.format(1))

    def ask(run):
        assert recall.ask(f"How many events were in town{run + 100}?").sql == sql.format(run + 100)

    asked, alone = in_turns(ask, lambda run: recall.query(sql.format(run + 100)), runs=10)
    print(f"A new value in 10 million rows: {asked:.0f} ms, its query alone {alone:.0f} ms, {asked / alone:.2f} times.")


def main():
    with ExitStack() as stack:
        value_in_a_large_table(stack)
    with ExitStack() as stack:
        pair = [with_rules(opened(stack), number) for number in (2000, 20_000)]
        compare("A taught question at 2,000 and 20,000 rules", ask_taught, *pair)
    with ExitStack() as stack:
        pair = [with_queries(opened(stack), number) for number in (500, 5000)]
        compare("A taught question at 500 and 5,000 taught queries", ask_taught, *pair)
        compare("A new question", ask_new, *pair)
        compare(f"The preview of a correction that affects {AFFECTED} of them", preview, *pair, runs=3)


if __name__ == "__main__":
    main()
