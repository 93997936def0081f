from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from recall.app.configuration import configure
from recall.app.workspace import Workspace
from recall.mcp.server import build_server
from tests.support.agents import Agent


@pytest.fixture
def connect():
    with start_blocking_portal() as portal, ExitStack() as stack:
        yield lambda client: Agent(portal, stack.enter_context(portal.wrap_async_context_manager(client)))


@pytest.fixture
def open_agent(connect):
    """A client of a server in this process, which is quicker to start than a real one."""
    with ExitStack() as stack:

        def opener(database=None, **settings):
            workspace = stack.enter_context(
                Workspace(configure({"db": getattr(database, "url", database), **settings}))
            )
            return connect(Client(build_server(workspace)))

        yield opener


@pytest.fixture
def agent(open_agent):
    return open_agent()
