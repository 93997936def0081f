"""A server's CPU time for one question, beside the first release's. The model is scripted. They take turns."""

import itertools
import os
import re
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from memories import PEERS

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.databases import PostgresServer
from tests.support.processes import Replica, scripted_provider

WARM_UP, TURNS, QUESTIONS_A_TURN = 70, 4, 25
PYTHONS = {"now": sys.executable, "first release": str(PEERS / "first-release/bin/python")}
_VERBS = ("Count", "Tally", "Total up", "Add up", "Work out", "Reckon", "Figure", "Find", "Number", "Enumerate")
_KINDS = ("large", "bulky", "sizeable", "hefty", "costly", "pricey", "dear", "big", "major", "weighty")
_WHOSE = ("reached their buyer", "got to the customer", "arrived")
_TAUGHT = [f"How many orders are {status}?" for status in ("delivered", "shipped", "cancelled")]
_TAUGHT += [f"How many customers are from {country}?" for country in ("Japan", "Brazil")]


def new_questions():
    for number, (whose, verb, kind) in enumerate(itertools.product(_WHOSE, _VERBS, _KINDS)):
        yield f"{verb} the {kind} orders that {whose}, above {number + 10} each"


def written(prompt):
    amount = re.findall(r"above (\d+) each", prompt)[-1]
    return f"SELECT count(*) AS orders FROM orders WHERE status = 'delivered' AND total_amount > {amount}"


class Server:
    def __init__(self, replica):
        self._client = httpx2.Client(base_url=replica.url, timeout=120, trust_env=False)
        self._sessions, self._asked = itertools.count(), []
        self._new = new_questions()

    def seconds(self, origin, count):
        """Of CPU, for so many questions."""
        if origin == "model":
            self._asked += (questions := list(itertools.islice(self._new, count)))
        else:
            questions = itertools.islice(itertools.cycle(self._asked[-count:] if origin == "cache" else _TAUGHT), count)
        before = self._cpu()
        for question in questions:
            body = {"prompt": question, "session_id": f"s{next(self._sessions)}"}
            events = self._client.post("/api/v1/agent/stream", json=body).text
            assert f'"origin":"{origin}"' in events, events[-2000:]
        return self._cpu() - before

    def _cpu(self):
        return float(self._client.get("/metrics").text.partition("\nprocess_cpu_seconds_total ")[2].split()[0])


def start(stack, python, variables):
    home = stack.enter_context(TemporaryDirectory())
    if "RECALL_STORE" in variables:
        load = [python, "-m", "recall", "demo", "load", "--db", variables["RECALL_DB"], "--home", home]
        subprocess.run(load, env=os.environ | variables, check=True, capture_output=True)
    return stack.enter_context(closing(Replica(python, **variables))).ready()


def compare(name, stack, places):
    provider = stack.enter_context(closing(scripted_provider(written)))
    variables = provider.variables | {"RECALL_RATE_LIMIT": "1000000"}
    servers = [Server(start(stack, python, variables | places())) for python in PYTHONS.values()]
    for origin, label in (("model", "new"), ("cache", "cached"), ("verified", "taught")):
        for server in servers:
            server.seconds(origin, WARM_UP if origin == "model" else 10)
        turns = [[server.seconds(origin, QUESTIONS_A_TURN) for server in servers] for _ in range(TURNS)]
        ours, theirs = (sum(own) * 1000 / (TURNS * QUESTIONS_A_TURN) for own in zip(*turns, strict=True))
        print(f"{name}, {label}: {ours:.1f} ms, first release {theirs:.1f} ms: {ours / theirs:.2f} times.", flush=True)


def main():
    with ExitStack() as stack:
        compare("SQLite", stack, lambda: {"RECALL_DB": "demo"})
    with ExitStack() as stack:
        stack.callback((postgres := PostgresServer()).destroy)
        compare(
            "PostgreSQL", stack, lambda: {"RECALL_DB": postgres.create().url, "RECALL_STORE": postgres.create().url}
        )


if __name__ == "__main__":
    main()
