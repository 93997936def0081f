"""A query of 100 rows over MCP, beside postgres-mcp. No two queries are the same, and the servers take turns."""

import json
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from memories import PEERS

sys.path.insert(0, str(Path(__file__).parent.parent))

from recall.cli.main import main as recall
from tests.support.databases import PostgresServer

QUERIES, WARM_UP = 500, 20


class Server:
    """A bare client of stdio, so that neither server is charged for an SDK's."""

    def __init__(self, process, tool):
        self._process, self._tool, self.seconds = process, tool, []
        client = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self._send(id=0, method="initialize", params=client)
        self._process.stdout.readline()
        self._send(method="notifications/initialized")

    def run(self, sql):
        started = time.perf_counter()
        self._send(
            id=len(self.seconds) + 1, method="tools/call", params={"name": self._tool, "arguments": {"sql": sql}}
        )
        reply = self._process.stdout.readline()
        self.seconds.append(time.perf_counter() - started)
        assert reply.count(b"delivered") >= 100, reply

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()


def main():
    with ExitStack() as stack:
        stack.callback((postgres := PostgresServer()).destroy)
        url, home = postgres.create().url, stack.enter_context(TemporaryDirectory())
        with redirect_stdout(StringIO()):
            recall(["demo", "load", "--db", url, "--home", home])

        def start(tool, *command):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            stack.callback((process := subprocess.Popen(command, **pipes)).kill)
            return Server(process, tool)

        peer = PEERS / "postgres-mcp/bin/postgres-mcp"
        servers = {
            "Recall": start("execute_query", sys.executable, "-m", "recall", "mcp", "--db", url, "--home", home),
            "postgres-mcp": start("execute_sql", peer, "--access-mode=restricted", url),
        }
        for number in range(WARM_UP + QUERIES):
            for server in servers.values():
                server.run(
                    "SELECT id, customer_id, status, total_amount, created_at FROM orders "
                    f"WHERE status = 'delivered' AND id > {number} ORDER BY id LIMIT 100"
                )
    ours, theirs = (statistics.median(server.seconds[WARM_UP:]) * 1000 for server in servers.values())
    print(f"Recall {ours:.2f} ms, postgres-mcp {theirs:.2f} ms: {ours / theirs:.2f} times its time.")


if __name__ == "__main__":
    main()
