from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from recall.app.configuration import configure
from recall.app.keys import Keys
from recall.app.storage import migrate_memory
from recall.core.access import Caller
from recall.core.turns import Turn
from recall.stores.migrations import POSTGRES, SQLITE
from tests.support.cases import SHOP
from tests.support.errors import fails_with


def test_both_engines_are_at_one_format():
    assert len(SQLITE) == len(POSTGRES)


def test_replicas_that_start_together_migrate_once(postgres, open_recall, monkeypatch):
    for migrations in (POSTGRES, (*POSTGRES, ["CREATE TABLE later (a int)", "SELECT pg_sleep(0.2)"])):
        monkeypatch.setattr("recall.stores.postgres.POSTGRES", migrations)
        replicas = [open_recall(store=postgres.url) for _ in range(6)]
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda recall: recall.memory.remember(f"n{id(recall)}", "Text."), replicas))
    assert postgres.rows("SELECT version, (SELECT count(*) FROM recall_memory.notes) FROM recall_memory.format") == [
        (len(POSTGRES) + 1, 12)
    ]
    monkeypatch.undo()
    with fails_with("store_too_new"):
        open_recall(store=postgres.url, embedder="none").memory.list()


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM recall_memory.keys",
        'WITH k AS (SELECT body FROM "recall_memory".notes) SELECT * FROM k',
        "SELECT query_to_xml('SELECT * FROM recall_memory.notes', true, true, '')",
        "SELECT table_to_xml('recall_memory.notes', true, true, '')",
        "SELECT most_common_vals FROM pg_stats",
    ],
)
def test_no_query_reads_a_store_that_is_in_the_same_database(sql, postgres, open_recall):
    recall = open_recall(postgres.execute(SHOP), store=postgres.url, allow_tables=["*"])
    recall.memory.remember("launch", "Secret.")
    assert {table.namespace for table in recall.schema().tables} == {"public"}
    with fails_with("refused"):
        recall.query(sql)


def test_another_login_has_no_right_to_the_store(postgres, open_recall):
    open_recall(store=postgres.url).memory.list()
    assert postgres.rows("SELECT has_schema_privilege('pg_monitor', 'recall_memory', 'USAGE')") == [(False,)]


def test_any_text_is_kept_whole(postgres, open_recall):
    recall = open_recall("demo", store=postgres.url)
    question = "Orders " + " ".join(chr(0x4E00 + number * 7) * 3 for number in range(490))
    recall.teach(question, "SELECT count(*) FROM orders WHERE status LIKE '%:tenant %(x)s%'")
    assert recall.ask(question, session="界" * 200).origin == "verified"
    assert recall.memory.history("a\0b\ud800") == []


def test_migrate_moves_everything_of_everyones(postgres, open_recall):
    old = open_recall("demo")
    old.memory.correct("revenue", "Revenue is net.")
    old.memory.purge(old.memory.remember("launch", "Secret.").note.id)
    old.ask("How many orders are delivered?")
    open_recall(tenant="a").memory.remember("churn", "Customers who left.")
    secret, key = Keys(old._wiring.store, {}).create("ann", "reader", "a")
    old._wiring.store.seen_by(key.caller).add_turn(
        Turn(question="Hello?", source="demo", session="s", prompt="Hello?", steps=[{}])
    )
    before = Path(".recall/memory.sqlite").read_bytes()

    open_recall("demo", store=postgres.url).memory.list()
    migrate_memory(configure({"store": postgres.url}))
    new = open_recall("demo", store=postgres.url)

    def everything(recall, caller):
        store = recall._wiring.store.seen_by(caller)
        talk = store.sessions(["demo"], 9), store.conversation(["demo"], "s", 9), store.turns(None)
        return store.notes(None, statuses=None), store.barred(), store.usage("demo"), store.audit(999), talk

    for caller in (Caller(), key.caller):
        assert everything(new, caller) == everything(old, caller)
    assert Keys(new._wiring.store, {}).caller(secret) == key.caller
    assert new.memory.search("net revenue")[0].text == "Revenue is net."
    assert new.memory.correct("revenue", "Revenue is gross.").note.version == 3
    assert Path(".recall/memory.sqlite").read_bytes() == before
    with fails_with("not_empty"):
        migrate_memory(configure({"store": postgres.url}))


def test_a_store_that_cannot_be_used_says_why_without_its_password(postgres, postgres_server, open_recall):
    with fails_with("bad_settings", "PostgreSQL URL"):
        open_recall(store="memory.db")
    with fails_with("store_failed", "password") as caught:
        open_recall(store=postgres.url.replace("admin", "guarded:hunter2")).memory.list()
    assert "hunter2" not in str(caught.value)
    name = postgres.url.rpartition("/")[2]
    postgres.execute(f"CREATE ROLE {name}_owner LOGIN; ALTER DATABASE {name} OWNER TO {name}_owner")
    recall = open_recall(store=postgres_server.url(name, f"{name}_owner"))
    with fails_with("store_failed", "CREATE EXTENSION vector"):
        recall.memory.list()
    postgres.execute("CREATE EXTENSION vector")
    assert recall.memory.remember("a", "Text.").note in recall.memory.list()
