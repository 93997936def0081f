"""Memory search beside mem0 at 2,000 notes, and beside itself at 10,000 and 100,000. Every search is a new text."""

import json
import random
import resource
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from memories import SYSTEMS, in_environment

SEARCHES, TURNS = 200, 5
_THINGS = """account address alert archive balance batch branch budget campaign carrier claim contract coupon customer
    delivery deposit discount employee expense forecast invoice ledger licence margin meter order parcel partner payment
    payroll plan policy price product quota rebate refund region renewal report return route salary sensor session
    shipment stock store subscription supplier survey tariff tax ticket transfer trial vendor visit warehouse"""
_KINDS = (
    "active annual cancelled daily domestic draft foreign gross internal late manual monthly net open pending weekly"
)
_VERBS = "counts excludes follows ignores includes needs overrides precedes replaces rounds"


def sentences(count, seed):
    chance, things, kinds, verbs = random.Random(seed), _THINGS.split(), _KINDS.split(), _VERBS.split()
    for number in range(count):
        (one, other, third), (first, second) = chance.sample(things, 3), chance.sample(kinds, 2)
        text = f"The {first} {one} {chance.choice(verbs)} each {second} {other} from the {third} team."
        yield f"{one} {other} {number}", text, f"which {other} goes with a {first} {one} ({number})"


def fill(system, folder, count):
    with closing(SYSTEMS[system](folder)) as memory:
        if system == "Recall":  # Stored directly: `remember` would search for conflicts each time.
            from recall.core.notes import Note

            with (store := memory._recall._wiring.store).transaction():
                for topic, text, _ in sentences(count, 1):
                    store.put(Note(kind="rule", topic=topic, text=text))
        else:
            for _, text, _ in sentences(count, 1):
                memory.add({"rule": text})
        memory.rules_for("index everything")


def search(system, folder):
    with closing(SYSTEMS[system](folder)) as memory:
        memory.rules_for("warm up")
        seconds = []
        for _, _, asked in sentences(SEARCHES, 2):
            started = time.perf_counter()
            found = memory.rules_for(asked)
            seconds.append(time.perf_counter() - started)
            assert found
    return statistics.median(seconds) * 1000, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def side_by_side(*memories):
    """They take turns, since a machine's speed drifts."""
    with TemporaryDirectory() as root:
        folders = [f"{root}/{system}{count}" for system, count in memories]
        for (system, count), folder in zip(memories, folders, strict=True):
            Path(folder).mkdir()
            in_environment(system, __file__, folder, count)
        turns = [
            [in_environment(system, __file__, folder) for (system, _), folder in zip(memories, folders, strict=True)]
            for _ in range(TURNS)
        ]
    for (system, count), own in zip(memories, zip(*turns, strict=True), strict=True):
        times, megabytes = zip(*own, strict=True)
        milliseconds = statistics.median(times)
        print(f"{system}, {count:,} notes: {milliseconds:.1f} ms, {max(megabytes):.0f} MB at most", flush=True)
        yield milliseconds


def main():
    theirs, ours = side_by_side(("mem0", 2000), ("Recall", 2000))
    print(f"Recall is {theirs / ours:.1f} times faster than mem0.")
    few, many = side_by_side(("Recall", 10_000), ("Recall", 100_000))
    print(f"Ten times the notes take {many / few:.1f} times the time.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [system, folder, count]:
            print(json.dumps(fill(system, folder, int(count))))
        case [system, folder]:
            print(json.dumps(search(system, folder)))
        case _:
            main()
