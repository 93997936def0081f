import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from recall import Recall, RecallError

WRITER = """
import itertools, sys
from recall import Recall
memory = Recall().memory
for number in itertools.count():
    topic = f"{sys.argv[1]} n{number}"
    memory.remember(topic, "first", kind="learning")
    print(topic, "first", sep="|", flush=True)
    memory.correct(topic, "second")
    print(topic, "second", sep="|", flush=True)
    memory.correct("shared", topic)
    print("shared", topic, sep="|", flush=True)
"""


def test_four_processes_killed_at_random_lose_nothing_acknowledged(open_recall):
    chance, acknowledged = random.Random(1), []
    open_recall().memory.remember("shared", "start")
    for round_number in range(3):
        commands = [[sys.executable, "-c", WRITER, f"w{round_number}x{number}"] for number in range(4)]
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
        lines = [writer.stdout.readline() for writer in writers]
        for writer in writers:
            time.sleep(chance.uniform(0, 0.15))
            writer.kill()
            with writer:
                lines += writer.stdout.readlines()
            assert writer.returncode == -signal.SIGKILL
        acknowledged += [line.rstrip("\n").split("|") for line in lines if line.endswith("\n")]

    store = open_recall()._wiring.store
    statuses = defaultdict(dict)
    for note in store.notes(None, statuses=None):
        statuses[note.topic][note.text] = note.status
    assert len(acknowledged) >= 12
    assert [pair for pair in acknowledged if pair[1] not in statuses[pair[0]]] == []
    assert all(list(versions.values()).count("active") == 1 for versions in statuses.values())
    assert "RECALL_STORE" in os.environ or store.engine.execute("PRAGMA integrity_check") == [("ok",)]


SPELLINGS = {"alpha": ["alpha", "ALPHA!"], "beta": ["beta", " Beta "]}
TOPICS = st.sampled_from([(key, spelling) for key, spellings in SPELLINGS.items() for spelling in spellings])


class LifeCycle(RuleBasedStateMachine):
    """The oracle is a stack for each topic: every change pushes the text then in use, and undo pops."""

    def __init__(self):
        super().__init__()
        self.home = tempfile.TemporaryDirectory()
        self.recall = Recall(home=self.home.name)
        self.recall.memory.reset()
        self.stacks = {key: [None] for key in SPELLINGS}
        self.written = []

    def change(self, is_allowed, method, topic, *, has_text=False):
        text = f"word{'x' * len(self.written)}z"
        try:
            getattr(self.recall.memory, method)(topic, *[text] * has_text)
            code = None
        except RecallError as error:
            code = error.code
        assert code == (None if is_allowed else "topic_exists" if method == "remember" else "no_such_topic")
        self.written += [text] * (has_text and is_allowed)
        return text if has_text else None

    @rule(topic=TOPICS, method=st.sampled_from(["remember", "correct", "forget"]))
    def write(self, topic, method):
        stack = self.stacks[topic[0]]
        is_allowed = (stack[-1] is None) == (method == "remember")
        text = self.change(is_allowed, method, topic[1], has_text=method != "forget")
        stack += [text] * is_allowed

    @rule(topic=TOPICS)
    def undo(self, topic):
        stack = self.stacks[topic[0]]
        self.change(len(stack) > 1, "undo", topic[1])
        del stack[max(1, len(stack) - 1) :]

    @rule(topic=TOPICS)
    def purge(self, topic):
        self.change(bool(self.recall.memory.history(topic[0])), "purge", topic[1])
        self.stacks[topic[0]] = [None]

    @rule()
    def restart(self):
        self.recall.close()
        self.recall = Recall(home=self.home.name)

    @rule()
    def export_then_import(self):
        if self.recall.memory.export(f"{self.home.name}/out"):
            self.recall.memory.import_(f"{self.home.name}/out")

    @invariant()
    def only_the_current_texts_are_served(self):
        current = {stack[-1] for stack in self.stacks.values()} - {None}
        assert {note.text for note in self.recall.memory.list()} == current
        assert {note.text for note in self.recall.memory.search(" ".join(self.written))} == current

    def teardown(self):
        self.recall.close()
        self.home.cleanup()


def test_any_sequence_of_changes_serves_only_what_is_current():
    examples = 15 if "RECALL_STORE" in os.environ else 60
    run_state_machine_as_test(LifeCycle, settings=settings(max_examples=examples, stateful_step_count=30))
