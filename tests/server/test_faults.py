"""One slow query, hung model, locked store or full disk does not stop the rest."""

import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest

from recall.core.access import Caller
from tests.server.conftest import client
from tests.support.errors import fails_with
from tests.support.processes import Replica, scripted_provider
from tests.support.scripted import ScriptedModel
from tests.support.waiting import wait_until

TAUGHT = "How many orders are delivered?"
OTHERS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
OTHERS += " AND backend_type = 'client backend'"


@pytest.fixture
def stocked(postgres):
    return postgres.execute("CREATE TABLE a AS SELECT 1 AS n; CREATE TABLE b AS SELECT 2 AS n")


def test_slow_queries_leave_room_for_a_taught_question_and_the_health_check(stocked, open_api):
    api = open_api(stocked, timeout=60, model=ScriptedModel())
    api.workspace.teach("What is in b?", "SELECT n FROM b")
    api.query("SELECT n FROM a").raise_for_status()
    with ThreadPoolExecutor(30) as pool, psycopg.connect(stocked.url) as holder:
        # Rows that are locked make a query wait, as a slow one does, until the test lets go.
        holder.execute("LOCK a")
        slow = [pool.submit(api.query, "SELECT n FROM a") for _ in range(30)]
        wait_until(lambda: len(stocked.rows(f"{OTHERS} AND wait_event_type = 'Lock'")) == 10)
        assert (api.ask("What is in b?")["rows"], api.get("/api/v1/health").status_code) == ([[2]], 200)
        wait_until(lambda: sum(each.done() for each in slow) >= 20)
    replies = [each.result() for each in slow]
    assert {reply.json()["error"]["code"] for reply in replies if reply.status_code == 503} == {"busy"}
    assert api.query("SELECT n FROM a").json()["rows"] == [[1]]


@contextmanager
def frozen(database):
    backends = [pid for (pid,) in database.rows(OTHERS)]
    assert backends
    try:
        for pid in backends:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in backends:
            os.kill(pid, signal.SIGCONT)


def test_a_frozen_backend_is_given_up(stocked, postgres_server, open_recall):
    store = postgres_server.create()
    recall = open_recall(stocked, timeout=1, store=store.url)
    recall.query("SELECT n FROM a")
    with frozen(stocked):
        assert recall.query("SELECT n FROM b").rows == [(2,)]
    with frozen(stocked), frozen(store):
        recall.close()


def test_a_backend_that_freezes_during_a_query_gives_a_timeout(stocked, open_recall):
    recall = open_recall(stocked, timeout=2)
    recall.query("SELECT n FROM a")
    with ThreadPoolExecutor() as pool, psycopg.connect(stocked.url) as holder:
        holder.execute("LOCK a")
        running = pool.submit(recall.query, "SELECT n FROM a")
        wait_until(lambda: stocked.rows(f"{OTHERS} AND wait_event_type = 'Lock'"))
        with frozen(stocked), fails_with("timeout"):
            running.result(30)


def test_reads_and_answers_go_on_while_another_process_locks_the_store(api):
    api.ask(TAUGHT)
    notes = api.notes()
    with closing(sqlite3.connect(api.workspace.wiring.store.engine.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        answer = api.ask(TAUGHT, session_id="s")
        assert ([each["code"] for each in answer["warnings"]], api.notes()) == (["memory_not_saved"], notes)
        assert api.get("/api/v1/health").json()["checks"]["audit"]["status"] == "degraded"
    assert api.ask(TAUGHT)["warnings"] == []


def test_a_crowd_of_writers_that_are_locked_out_leaves_threads_for_reads(api):
    notes = api.notes()
    with ThreadPoolExecutor(45) as pool, closing(sqlite3.connect(api.workspace.wiring.store.engine.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        writes = [pool.submit(api.post, "/api/v1/memory", json={"topic": f"t{n}", "text": "Rain."}) for n in range(45)]
        wait_until(lambda: sum(each.done() for each in writes) >= 30)
        assert api.notes() == notes
    kept = [each for each in writes if each.result().status_code == 200]
    assert len(api.notes()) - len(notes) == len(kept) > 0


def test_one_tenants_write_does_not_hold_up_anothers(postgres, open_api):
    api = open_api(store=postgres.url)
    south = api.person("sam", "editor", "south")
    south.notes()
    north = api.workspace.wiring.store.seen_by(Caller(name="nia", tenant="north"))
    with north.transaction():
        north.set_mark("busy", {})
        assert south.post("/api/v1/memory", json={"topic": "rain", "text": "Rare."}).status_code == 200


def test_audit_entries_wait_out_a_full_disk_and_health_says_so(api):
    store = api.workspace.wiring.store
    api.query("SELECT 0")
    ((pages,),) = store.engine.execute("PRAGMA page_count")
    store.engine.execute(f"PRAGMA max_page_count = {pages}")  # SQLite then reports a full disk.
    asked = [f"SELECT {number} AS n -- {'x' * 15_000}" for number in range(30)]
    assert {api.query(sql).status_code for sql in asked} == {200}
    health = api.get("/api/v1/health").json()
    assert (health["status"], health["checks"]["audit"]["count"] > 0) == ("degraded", True)
    store.engine.execute("PRAGMA max_page_count = 1000000")
    assert api.get("/api/v1/health").json()["checks"]["audit"]["status"] == "healthy"
    assert [entry.detail["sql"][0] for entry in reversed(store.audit(30))] == asked


def test_more_requests_than_a_usual_pool_holds_reach_the_model_at_once(open_api, monkeypatch):
    together = threading.Barrier(120, timeout=50)

    def write(_):
        together.wait()
        return "SELECT count(*) AS tenants FROM tenants"

    with closing(scripted_provider(write)) as provider, ThreadPoolExecutor(together.parties) as pool:
        for name, value in provider.variables.items():
            monkeypatch.setenv(name, value)
        url = open_api(cache=False).base_url

        def ask(_):
            with client(url) as api:
                return api.ask("Tally the tenants")["rows"]

        assert list(pool.map(ask, range(together.parties))) == [[[2]]] * together.parties


@pytest.mark.heavy
def test_sigterm_lets_a_tool_call_finish_and_ends_a_long_stream_with_an_error(stocked):
    released = threading.Event()
    with (
        closing(scripted_provider(lambda _: released.wait(60))) as provider,
        closing(Replica(**provider.variables, DATABASE_URL=stocked.url, RECALL_SHUTDOWN_TIMEOUT="4")) as server,
        client(server.ready().url) as api,
        ThreadPoolExecutor() as pool,
    ):
        api.query("SELECT n FROM a")
        streaming = pool.submit(api.events, "What is in b?")
        wait_until(lambda: provider.requests)
        with psycopg.connect(stocked.url) as holder:
            holder.execute("LOCK a")
            calling = pool.submit(api.tool, "execute_query", sql="SELECT n + 41 AS n FROM a")
            wait_until(lambda: stocked.rows(f"{OTHERS} AND wait_event_type = 'Lock'"))
            server.process.terminate()
            threading.Event().wait(1.5)  # Longer than the streams' library takes to notice the signal.
        assert "42" in calling.result()
        (name, error), last = streaming.result()[-2:]
        released.set()
        assert (name, error["code"], last[1]["ok"], server.process.wait(20)) == ("error", "shutting_down", False, 0)
