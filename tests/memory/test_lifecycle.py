import os
from contextlib import suppress
from pathlib import Path

import pytest

from tests.importers.test_knowledge import write
from tests.support.cases import read_cases
from tests.support.databases import PostgresDatabase
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

PAIRS = read_cases("rule_pairs.jsonl")


@pytest.fixture
def memory(open_recall):
    return open_recall().memory


def texts(notes):
    return [note.text for note in notes]


def test_remember_never_overwrites(memory):
    memory.remember("HTTP client", "Use requests.")
    with fails_with("topic_exists", "memory correct"):
        memory.remember("http_client!", "Use httpx.", kind="convention")
    memory.remember("http-client", "Use urllib.", scope="scripts/**")
    assert texts(memory.list()) == ["Use requests.", "Use urllib."]


def test_correction_replaces_and_the_old_words_lead_to_the_new(memory, open_recall):
    memory.remember("http-client", "Use requests.", reason="It is familiar.")
    memory.correct("HTTP Client", "Use aiohttp.", reason="We need async.")
    change = memory.correct("http client", "Use httpx.")
    restarted = open_recall().memory
    assert (change.note.version, change.replaced.text) == (3, "Use aiohttp.")
    assert texts(restarted.search("requests")) == texts(restarted.list()) == ["Use httpx."]
    assert [(note.status, note.reason) for note in restarted.history("http-client")] == [
        ("superseded", "It is familiar."),
        ("superseded", "We need async."),
        ("active", ""),
    ]


def test_correction_never_guesses_its_target(memory):
    memory.remember("indent", "Four spaces.", scope="*.py")
    memory.remember("indent", "Two spaces.", scope="*.yaml")
    with fails_with("ambiguous_topic"):
        memory.correct("indent", "Tabs.")
    with fails_with("no_such_topic", 'Did you mean "indent"'):
        memory.correct("indent width", "Tabs.")
    memory.correct("indent", "Tabs.", scope="*.py")
    assert texts(memory.list()) == ["Tabs.", "Two spaces."]


def test_forgotten_note_is_not_found_and_its_topic_is_free(memory):
    memory.remember("css", "Use Sass.")
    memory.forget("css")
    assert memory.search("Sass") == memory.list() == []
    assert memory.remember("css", "Use Tailwind.").note.version == 2


def test_undo_walks_back_one_change_at_a_time(memory):
    memory.remember("css", "Sass.")
    memory.correct("css", "Less.")
    memory.forget("css")
    memory.remember("css", "Tailwind.")
    seen = []
    for _ in range(4):
        memory.undo("css")
        seen.append(texts(memory.list()))
    assert seen == [[], ["Less."], ["Sass."], []]
    with fails_with("no_such_topic"):
        memory.undo("css")


@pytest.mark.parametrize(
    "arguments", [("", "x"), ("?!", "x"), ("a", " "), ("a" * 201, "x"), ("a", "x" * 10_001), ("a", "\ud800")]
)
def test_note_that_cannot_be_stored_is_refused(arguments, memory):
    with fails_with("bad_note"):
        memory.remember(*arguments)


def play(pair, memory):
    """What a user does: remember the new rule, and correct the old one if it is offered or in the way."""
    old = memory.remember(pair["old"]["topic"], pair["old"]["rule"], scope=pair["old"]["scope"]).note
    new = pair["new"]
    is_taken = any(note.scope == new["scope"] for note in memory.history(new["topic"]))
    offered = [old] if is_taken else memory.remember(new["topic"], new["rule"], scope=new["scope"]).conflicts
    if pair["label"] == "contradiction":
        memory.correct(new["topic"], new["rule"], supersedes=old.id)
    return old.id in [note.id for note in offered]


@pytest.mark.real_model
def test_rule_pairs_in_one_memory(open_recall):
    memory = open_recall(model="none").memory
    # Pairs that reuse another pair's topic and scope would be in its way, so each label has a memory of its own.
    for label in ("contradiction", "both_stay"):
        memory.reset()
        pairs = [pair for pair in PAIRS if pair["label"] == label]
        offered = [play(pair, memory) for pair in pairs]
        rules = {side: {pair[side]["rule"] for pair in pairs} for side in ("old", "new")}
        served = {
            text
            for pair in pairs
            for words in (pair.get("task_query", ""), pair["old"]["rule"])
            for text in texts(memory.search(words))
        }
        if label == "contradiction":
            assert sum(offered) >= 0.9 * len(pairs)
            assert served == set(texts(memory.list())) == rules["new"]
        else:
            assert (set(texts(memory.list())), memory.review()) == (rules["old"] | rules["new"], [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"topic": "revenue"}, {"topic": "Revenue definition"}),
        (
            {"topic": "counted", "check": {"table": "orders", "require": "status = 'paid'"}},
            {"topic": "valid", "check": {"table": "orders", "require": "status IN ('shipped', 'delivered')"}},
        ),
    ],
)
def test_newer_note_leads_a_dispute_and_the_older_is_only_named(old, new, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop, model := ScriptedModel("SELECT count(*) FROM customers"))
    recall.memory.remember(text="Revenue is gross.", **old)
    newer = recall.memory.remember(text="Revenue is net.", **new)
    assert newer.conflicts[0].disputed_by == (newer.note.id,)
    assert texts(recall.memory.search("gross revenue")) == ["Revenue is net.", "Revenue is gross."]
    assert texts(recall.memory.review()) == ["Revenue is gross."]
    recall.ask("Revenue from orders?")
    assert [part in model.sql_prompts[0] for part in ("is net", "is gross", f'"{old["topic"]}", is disputed')] == [
        True,
        False,
        True,
    ]
    assert recall.query("SELECT id FROM orders WHERE status = 'shipped'").warnings == []


@pytest.mark.parametrize(("keep", "left"), [("newer", ["Net."]), ("older", ["Gross."]), ("both", ["Gross.", "Net."])])
def test_dispute_is_settled_by_a_person(keep, left, memory):
    memory.remember("revenue", "Gross.")
    memory.remember("revenue rule", "Net.")
    memory.resolve("revenue", keep=keep)
    assert (texts(memory.list()), memory.review()) == (left, [])


def test_dispute_ends_with_the_note_that_raised_it(memory):
    memory.remember("revenue", "Gross.")
    memory.remember("revenue rule", "Net.")
    memory.undo("revenue rule")
    assert memory.review() == []


@pytest.mark.parametrize(("verdict", "disputed"), [("CONTRADICTS: 1", 1), ("NONE", 0)])
def test_model_can_turn_an_offer_into_a_dispute(verdict, disputed, open_recall):
    memory = open_recall(None, ScriptedModel(prose=verdict)).memory
    memory.remember("branch", "Open pull requests against master.")
    assert len(memory.remember("workflow", "Pull requests target main.").conflicts) == 1
    assert len(memory.review()) == disputed


def stored_bytes():
    folder = Path(".recall")
    if store := os.environ.get("RECALL_STORE"):
        database = PostgresDatabase(store).execute("CHECKPOINT")
        here = "SELECT current_setting('data_directory'), oid::text FROM pg_database WHERE datname = current_database()"
        ((data, number),) = database.rows(here)
        folder = Path(data, "base", number)
    stored = bytearray()
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # A running PostgreSQL removes its cache files when it likes.
            stored += path.read_bytes()
    return stored.lower()


def test_purge_leaves_no_trace_in_any_file(sqlite_shop, open_recall):
    recall, bystander = (
        open_recall(sqlite_shop, ScriptedModel("SELECT count(*) AS xylophone FROM orders")),
        open_recall(),
    )
    recall.memory.remember("launch", "The codename is Xylophone.")
    recall.ask("How many orders since the launch?")
    recall.memory.correct("launch", "The codename is Quixotic.")
    recall.memory.remember("kept", "This one stays.")
    assert len(bystander.memory.search("codename")) == 1
    assert b"xylophon" in stored_bytes()
    recall.memory.purge("launch")
    assert [word for word in (b"xylophon", b"quixot", b"codenam") if word in stored_bytes()] == []
    assert (texts(bystander.memory.list()), recall.memory.history("launch")) == (["This one stays."], [])


RULES = "rules:\n  - {{topic: currency, rule: Report in {}.}}"


def load(recall, currency):
    return recall.load(write({"business/rules.yaml": RULES.format(currency)}))


@pytest.mark.parametrize(
    ("retire", "left"),
    [
        (lambda memory: memory.correct("currency", "Report in yen."), ["Report in yen."]),
        (lambda memory: memory.forget("currency"), []),
        (lambda memory: memory.purge("currency"), []),
    ],
)
def test_reload_brings_back_nothing_that_a_person_retired(retire, left, open_recall):
    recall = open_recall()
    load(recall, "euros")
    retire(recall.memory)
    assert load(recall, "euros").unchanged == 1
    recall.load(write({"business/rules.yaml": RULES.format("euros").replace("currency", "money")}))
    assert (texts(recall.memory.list()), recall.memory.review()) == (left, [])


def test_file_edited_after_a_correction_waits_for_a_person(open_recall):
    recall = open_recall()
    load(recall, "euros")
    recall.memory.correct("currency", "Report in yen.")
    assert [load(recall, currency).in_review for currency in ("francs", "pounds", "pounds")] == [1, 1, 0]
    assert (texts(recall.memory.list()), texts(recall.memory.review())) == (["Report in yen."], ["Report in pounds."])
    recall.memory.confirm("currency")
    assert (texts(recall.memory.list()), recall.memory.review()) == (["Report in pounds."], [])


def test_file_can_be_edited_back_and_forth(open_recall):
    recall = open_recall()
    for currency in ("euros", "yen", "euros"):
        load(recall, currency)
    assert texts(recall.memory.list()) == ["Report in euros."]


def test_two_folders_do_not_take_a_topic_from_each_other(open_recall):
    open_recall("demo").load(write({"business/b.yaml": "metrics: [{name: revenue, definition: Mine}]"}))
    assert open_recall("demo").memory.history("revenue")[-1].text == "Mine"
