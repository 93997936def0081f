import json
from contextlib import ExitStack

import httpx2
import pytest

from recall.app.configuration import configure
from recall.app.workspace import Workspace
from recall.server.app import build_app
from tests.support.servers import serving


class Api(httpx2.Client):
    def ask(self, prompt, **fields):
        return self.post("/api/v1/ask", json={"prompt": prompt, **fields}).raise_for_status().json()

    def events(self, prompt, **fields):
        frames = self.post("/api/v1/agent/stream", json={"prompt": prompt, **fields}).text.split("\n\n")
        pairs = [frame.removeprefix("event: ").split("\ndata: ") for frame in frames if frame.startswith("event")]
        return [(name, json.loads(data)) for name, data in pairs]


@pytest.fixture
def open_api():
    """A client of a real server. `model` is a scripted one."""
    with ExitStack() as stack:

        def opener(database="demo", model=None, **settings):
            workspace = stack.enter_context(
                Workspace(configure({"db": getattr(database, "url", database), **settings}))
            )
            if model:
                workspace.wiring.model = model
            url = stack.enter_context(serving(build_app(workspace)))
            return stack.enter_context(Api(base_url=url, timeout=60, trust_env=False))

        yield opener


@pytest.fixture
def api(open_api):
    return open_api()
