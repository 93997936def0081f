"""Real server processes."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp.types import ListRootsResult, Root

from tests.support.agents import process_client
from tests.support.projects import commit, git, write_files

MEMORY_TOOLS = set(
    """recall_context remember_convention remember_decision remember_bug correct_convention forget_convention
    remember_repo show_graph resolve_conflict memory_history check_change""".split()
)


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_both_protocol_versions_serve_memory_data_and_the_clients_roots(mode, version, connect, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("library")
    write_files({"README.md": "Call warm_up first."}, elsewhere)

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=elsewhere.as_uri())])

    agent = connect(process_client("--db", "demo", mode=mode, list_roots_callback=roots))
    assert agent.client.protocol_version == version
    agent.call("remember_convention", topic="naïve", rule="Write café in UTF-8.")
    assert agent.call("remember_repo", path=str(elsewhere))["added"] == 1
    assert all(text in agent.context("warm up") for text in ("café", "Call warm_up first."))
    assert agent.call("ask", question="How many orders are there?")["rows"] == [[1500]]
    assert "refused" in agent.error("execute_query", sql="DELETE FROM orders")


def test_tool_list_is_small_and_has_hints(open_agent):
    assert {tool.name for tool in open_agent().tools()} == MEMORY_TOOLS
    tools = open_agent("demo").tools()
    assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) < 16_000
    destructive = {tool.name for tool in tools if tool.annotations.destructive_hint}
    writing = {tool.name for tool in tools if not tool.annotations.read_only_hint}
    assert destructive == {"correct_convention", "forget_convention", "resolve_conflict", "save_validated_query"}
    assert writing - destructive == {name for name in MEMORY_TOOLS if name.startswith("remember_")}


def test_servers_in_two_worktrees_share_one_memory(connect, tmp_path_factory):
    commit("Start", {"a.py": ""})
    worktree = tmp_path_factory.mktemp("worktrees") / "feature"
    git("worktree", "add", str(worktree))
    agents = [connect(process_client()), connect(process_client(cwd=worktree))]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: agents[n % 2].call("remember_convention", topic=f"t{n}", rule=f"Rule {n}."), range(20)))
    assert [agent.context("anything").count("Rule ") for agent in agents] == [20, 20]
    assert not (worktree / ".recall").exists()


def test_only_protocol_is_written_and_the_end_of_input_ends_the_server():
    opening = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    flags = ["--db", "demo", "--mask-columns", "matches.nothing"]
    with subprocess.Popen(
        [sys.executable, "-m", "recall", "mcp", *flags], stdin=-1, stdout=-1, stderr=-1, text=True
    ) as server:
        for number, (method, params) in enumerate([("initialize", opening), ("tools/call", {"name": "get_schema"})]):
            print(
                json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            assert "result" in json.loads(server.stdout.readline())
        out, err = server.communicate(timeout=30)
    assert (server.returncode, out, "Warning" in err) == (0, "", True)


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="it reads a process's state from /proc")
def test_server_leaves_when_its_client_is_killed_and_the_pipe_stays_open():
    start = "import subprocess, sys; s = subprocess.Popen([sys.executable, '-m', 'recall', 'mcp']); print(s.pid, flush=True); s.wait()"
    with subprocess.Popen([sys.executable, "-c", start], stdin=-1, stdout=-1, text=True) as client:
        state = Path(f"/proc/{int(client.stdout.readline())}/stat")
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=client.stdin, flush=True)
        assert client.stdout.readline()
        os.kill(client.pid, signal.SIGKILL)
        assert client.stdout.read() == ""  # It returns once the server has closed its end too.
        time.sleep(0.2)
        assert not state.exists() or state.read_text().split()[2] == "Z"


def test_demo_story_holds():
    done = subprocess.run([sys.executable, "-m", "recall", "demo", "memory", "--json"], capture_output=True)
    assert (done.returncode, list(json.loads(done.stdout)["checks"].values())) == (0, [True] * 6)


def test_messages_larger_than_a_pipe_arrive_whole_and_in_turn():
    opening = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    query = {"name": "execute_query", "arguments": {"sql": f"SELECT '{'é' * 38_000}' = '', '{'x' * 30_000}' AS x"}}
    calls = [("initialize", opening), *[("tools/call", query)] * 8]
    with subprocess.Popen([sys.executable, "-m", "recall", "mcp", "--db", "demo"], stdin=-1, stdout=-1) as server:
        # Nothing is read until all are sent, so the server must go on reading while it cannot write.
        for number, (method, params) in enumerate(calls):
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            server.stdin.write(json.dumps(message).encode() + b"\n")
        server.stdin.flush()
        replies = {reply["id"]: reply["result"] for reply in (json.loads(server.stdout.readline()) for _ in calls)}
    rows = [json.loads(replies[number]["content"][0]["text"])["rows"] for number in range(1, len(calls))]
    assert rows == [[[0, "x" * 30_000]]] * 8


def test_a_server_that_is_started_elsewhere_serves_the_project_it_is_given(connect, open_recall, tmp_path_factory):
    Path("recall.toml").touch()
    open_recall().memory.remember("http", "Use httpx.", kind="convention")
    agent = connect(process_client("--project", str(Path.cwd()), cwd=tmp_path_factory.mktemp("elsewhere")))
    assert "Use httpx." in agent.context("anything")
