import json
from contextlib import ExitStack

import httpx2
import pytest

from recall.app.configuration import configure
from recall.app.workspace import Workspace
from recall.server.app import build_app
from tests.support.servers import serving


class Api(httpx2.Client):
    def person(self, name, role="reader", tenant=""):
        """A client with a new key."""
        secret, _ = self.workspace.keys.create(name, role, tenant)
        return self.stack.enter_context(client(self.base_url, secret))

    def query(self, sql):
        return self.post("/api/v1/query", json={"sql": sql})

    def notes(self, path=""):
        return self.get(f"/api/v1/memory{path}").raise_for_status().json()["notes"]

    def tool(self, name, **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        reply = self.post("/mcp", json=call, headers={"Accept": "application/json, text/event-stream"})
        return json.loads(reply.raise_for_status().text.rpartition("\ndata: ")[2])["result"]["content"][0]["text"]

    def ask(self, prompt, **fields):
        return self.post("/api/v1/ask", json={"prompt": prompt, **fields}).raise_for_status().json()

    def events(self, prompt, **fields):
        frames = self.post("/api/v1/agent/stream", json={"prompt": prompt, **fields}).text.split("\n\n")
        pairs = [frame.removeprefix("event: ").split("\ndata: ") for frame in frames if frame.startswith("event")]
        return [(name, json.loads(data)) for name, data in pairs]


def client(url, key=""):
    return Api(base_url=url, timeout=60, trust_env=False, headers={"Authorization": f"Bearer {key}"} if key else {})


@pytest.fixture
def open_api():
    """A client of a real server. `model` is a scripted one."""
    with ExitStack() as stack:

        def opener(database="demo", model=None, **settings):
            workspace = stack.enter_context(
                Workspace(configure({"db": getattr(database, "url", database), "rate_limit": 100_000, **settings}))
            )
            if model:
                workspace.wiring.model = model
            url = stack.enter_context(serving(build_app(workspace)))
            api = stack.enter_context(client(url))
            api.workspace, api.stack = workspace, stack
            return api

        yield opener


@pytest.fixture
def api(open_api):
    return open_api()
