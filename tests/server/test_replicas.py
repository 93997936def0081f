"""Two real servers on one PostgreSQL store and one Redis."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from types import SimpleNamespace

import httpx2
import pytest

from recall.cli.main import main
from tests.server.conftest import client
from tests.support.processes import Redis, Replica, scripted_provider
from tests.support.waiting import wait_until

pytestmark = pytest.mark.heavy
KEY = "k" * 32
GROSS = "SELECT sum(total_amount) AS revenue FROM orders"
NET = f"{GROSS} WHERE status = 'delivered'"


@pytest.fixture
def team(postgres, postgres_server):
    with ExitStack() as stack:
        redis = stack.enter_context(closing(Redis())).ready()
        provider = stack.enter_context(
            closing(scripted_provider(lambda shown: NET if "only delivered" in shown else GROSS, 0.5))
        )
        store = postgres_server.create().url
        main(["demo", "load", "--db", postgres.url, "--home", "unused"])
        variables = provider.variables | {"DATABASE_URL": postgres.url, "RECALL_STORE": store, "REDIS_URL": redis.url}
        variables |= {"APP_API_KEY": KEY, "RECALL_RATE_LIMIT": "300"}
        replicas = [stack.enter_context(closing(Replica(**variables))) for _ in range(2)]
        one, other = (stack.enter_context(client(replica.ready().url, KEY)) for replica in replicas)
        yield SimpleNamespace(one=one, other=other, replicas=replicas, redis=redis, provider=provider, store=store)


def test_what_one_replica_is_told_is_in_force_on_the_other(team):
    one, other = team.one, team.other
    one.post("/api/v1/memory", json={"topic": "revenue", "text": "Revenue is every order."}).raise_for_status()
    assert [each.ask("Revenue?", session_id="s")["origin"] for each in (one, other)] == ["model", "cache"]
    one.post("/api/v1/memory/correct", json={"topic": "revenue", "text": "Revenue is only delivered orders."})
    assert other.ask("Revenue?")["sql"] == NET
    assert len(one.get("/api/v1/sessions/s/history").json()["history"]) == 2
    result_id = re.search(r'"result_id":"(\w+)"', one.tool("execute_query", sql="SELECT 41 + 1 AS n"))[1]
    assert "42" in other.tool("explain_data", result_id=result_id, question="What is it?")

    reply = one.post("/api/v1/ask", json={"prompt": "Revenue?"}, headers={"X-Request-ID": "mine-1"})
    wait_until(lambda: team.replicas[0].logged()[-1].get("path") == "/api/v1/ask")
    lines = [
        line
        for line in team.replicas[0].logged()
        if line.get("request_id") == reply.headers["X-Request-ID"] == "mine-1"
    ]
    assert [(line["message"], line["key"]) for line in lines] == [
        ("question", "APP_API_KEY"),
        ("request", "APP_API_KEY"),
    ]
    assert [text for text in (KEY, "Revenue") if text in team.replicas[0].log.read_text()] == []


def test_the_rate_limit_is_shared_and_the_service_outlives_redis(team):
    def health():
        return team.one.get("/api/v1/health").json().get("status")

    assert health() == "healthy"
    statuses = [each.get("/api/v1/sessions").status_code for each in (team.one, team.other) * 160]
    assert statuses.count(200) == 299
    team.redis.kill()
    assert (team.one.query("SELECT 1").status_code, health()) == (200, "degraded")
    team.redis.start()
    wait_until(lambda: health() == "healthy")


def test_the_service_recovers_when_postgres_is_back(team, postgres_server):
    team.one.ask("Revenue?")
    postgres_server.control("stop")
    try:
        assert [team.one.query("SELECT 1").status_code, team.one.get("/health").status_code] == [503, 200]
    finally:
        postgres_server.control("start")
    assert [each.ask("Revenue?")["origin"] for each in (team.one, team.other)] == ["cache"] * 2


def test_sigterm_lets_an_answer_finish_and_sigkill_loses_nothing_acknowledged(team):
    acknowledged = []

    def write():
        with suppress(httpx2.TransportError):
            for number in itertools.count():
                note = {"topic": f"n{number}", "text": "Text.", "kind": "learning"}
                acknowledged.append(team.other.post("/api/v1/memory", json=note).json()["note"])

    with ThreadPoolExecutor() as pool:
        answering = pool.submit(team.one.events, "Revenue?")
        wait_until(lambda: team.provider.requests)
        team.replicas[0].process.terminate()
        assert answering.result()[-1] == ("complete", {"ok": True, "type": "complete"})
        assert team.replicas[0].process.wait(20) == 0
        pool.submit(write)
        wait_until(lambda: len(acknowledged) > 20)
        team.replicas[1].kill()
    team.replicas[0].start()
    team.replicas[0].ready()
    kept = team.one.notes()
    assert [note for note in acknowledged if note not in kept] == []
