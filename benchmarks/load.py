"""Two replicas under load and faults, with PostgreSQL, Redis, and a scripted model that takes a second."""

import asyncio
import itertools
import resource
import statistics
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

sys.path.insert(0, str(Path(__file__).parent.parent))

from recall.cli.main import main as recall
from tests.support.databases import PostgresServer
from tests.support.processes import Redis, Replica, scripted_provider

KEY = "k" * 32
STREAMS, ROUNDS, CAPACITY = 200, 6, 1000
QUESTION = "Count the orders that reached their buyer"
_sessions, _model_answers = itertools.count(), threading.Event()


async def stream(client, replica):
    """How it ended, and its seconds."""
    started = time.perf_counter()
    body = {"prompt": QUESTION, "session_id": f"s{next(_sessions)}", "fresh": True}
    try:
        reply = await client.post(f"{replica.url}/api/v1/agent/stream", json=body)
    except httpx2.TransportError as error:
        return type(error).__name__, time.perf_counter() - started
    is_whole = '"ok":true' in reply.text[-60:] and "memory_not_saved" not in reply.text
    outcome = "answered" if is_whole else "failed" if reply.is_success else str(reply.status_code)
    return outcome, time.perf_counter() - started


async def burst(client, replica, count):
    """The seconds of each stream, by how it ended."""
    seconds = {}
    for outcome, taken in await asyncio.gather(*(stream(client, replica) for _ in range(count))):
        seconds.setdefault(outcome, []).append(taken)
    return seconds


def told(seconds):
    return ", ".join(f"{len(each)} {name} (median {statistics.median(each):.2f} s)" for name, each in seconds.items())


async def megabytes(client, replica):
    text = (await client.get(f"{replica.url}/metrics")).text
    return float(text.partition("\nprocess_resident_memory_bytes ")[2].split()[0]) / 1e6


async def under_load(client, replica):
    await stream(client, replica)
    print(f"Alone: {told(await burst(client, replica, 1))}")
    outcomes, memory = Counter(), []
    for _ in range(ROUNDS):
        seconds = await burst(client, replica, STREAMS)
        outcomes.update({name: len(each) for name, each in seconds.items()})
        memory.append(await megabytes(client, replica))
        print(f"{STREAMS} at once: {told(seconds)}; {memory[-1]:.0f} MB")
    print(f"Memory after the last round is {memory[-1] / memory[0]:.2f} times that after the first.")
    return set(outcomes) == {"answered"}


async def while_the_model_hangs(client, replica, provider):
    asked, started = len(provider.requests), time.monotonic()
    _model_answers.clear()
    filling = asyncio.create_task(burst(client, replica, CAPACITY))
    while (reached := len(provider.requests) - asked) < CAPACITY and time.monotonic() - started < 100:
        await asyncio.sleep(0.1)
    print(
        f"{reached:,} of {CAPACITY:,} streams reached the hung model at once; {await megabytes(client, replica):.0f} MB"
    )
    beyond = await client.post(f"{replica.url}/api/v1/ask", json={"prompt": QUESTION, "fresh": True})
    taught = await client.post(f"{replica.url}/api/v1/ask", json={"prompt": "How many orders are shipped?"})
    health = (await client.get(f"{replica.url}/api/v1/health")).json()["status"]
    for name, reply in (("One more", beyond), ("A taught question", taught)):
        print(f"{name}: {reply.status_code} in {reply.elapsed.total_seconds():.2f} s")
    _model_answers.set()
    print(f"Health was {health}. Once the model answered: {told(seconds := await filling)}")
    return (reached, beyond.status_code, taught.status_code, set(seconds)) == (CAPACITY, 503, 200, {"answered"})


async def after_a_restart(client, replica, postgres):
    postgres.control("stop")
    print(f"PostgreSQL down: {told(await burst(client, replica, 20))}")
    postgres.control("start")
    print(f"PostgreSQL back: {told(seconds := await burst(client, replica, 20))}")
    return set(seconds) == {"answered"}


async def when_terminated(client, replica, provider):
    asked = len(provider.requests)
    running = asyncio.create_task(burst(client, replica, 20))
    while len(provider.requests) < asked + 20:
        await asyncio.sleep(0.01)
    replica.process.terminate()
    print(f"SIGTERM: {told(seconds := await running)}")
    replica.process.wait()
    return set(seconds) == {"answered"}


async def when_killed(client, replica, survivor):
    acknowledged = set()

    async def write(writer):
        with suppress(httpx2.TransportError):
            for number in itertools.count():
                note = {"topic": f"w{writer} n{number}", "text": "Text.", "kind": "learning"}
                acknowledged.add((await client.post(f"{replica.url}/api/v1/memory", json=note)).json()["note"]["id"])

    writing = asyncio.gather(*map(write, range(8)))
    await asyncio.sleep(3)
    replica.kill()
    await writing
    kept = {note["id"] for note in (await client.get(f"{survivor.url}/api/v1/memory")).json()["notes"]}
    print(f"SIGKILL: {len(acknowledged - kept)} of {len(acknowledged)} acknowledged writes were lost.")
    return bool(acknowledged) and acknowledged <= kept


async def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with ExitStack() as stack:
        stack.callback((postgres := PostgresServer()).destroy)
        shop, store = postgres.create().url, postgres.create().url
        with TemporaryDirectory() as home, redirect_stdout(StringIO()):
            recall(["demo", "load", "--db", shop, "--store", store, "--home", home])
        sql = "SELECT count(*) AS orders FROM orders WHERE status = 'delivered'"
        _model_answers.set()
        provider = stack.enter_context(closing(scripted_provider(lambda _: _model_answers.wait() and sql, seconds=1)))
        variables = provider.variables | {
            "DATABASE_URL": shop,
            "RECALL_STORE": store,
            "REDIS_URL": stack.enter_context(closing(Redis())).ready().url,
            "APP_API_KEY": KEY,
            "RECALL_RATE_LIMIT": "1000000",
            "RECALL_MODEL_TIMEOUT": "300",
        }
        one, other = (stack.enter_context(closing(Replica(**variables))).ready() for _ in range(2))
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        async with httpx2.AsyncClient(
            headers={"X-API-Key": KEY}, timeout=300, limits=limits, trust_env=False
        ) as client:
            held = [
                await under_load(client, one),
                await while_the_model_hangs(client, one, provider),
                await after_a_restart(client, one, postgres),
                await when_killed(client, other, one),
                await when_terminated(client, one, provider),
            ]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
