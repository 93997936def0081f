"""Both warehouses' emulators run on DuckDB. A front before each test's database adds what they lack of the service."""

import itertools
import re
import threading
from pathlib import Path

import httpx2

from tests.support.databases import free_port
from tests.support.loopback import Loopback, Response
from tests.support.processes import Process, program

ENDLESS_MARK = "numbers a, numbers b, numbers c, numbers d"
"""A query with this in it is not sent on, but runs until it is stopped."""


class Emulator(Process):
    def __init__(self, front):
        launcher, port = Path(__file__).with_name(f"run_{front.engine}.py"), free_port()
        super().__init__([program("python", f"{front.engine.upper()}_BIN"), "-P", launcher, str(port)], port)
        self._front, self._numbers, self._fronts = front, itertools.count(), []
        self.client = httpx2.Client(base_url=self.ready().url, trust_env=False, timeout=120)

    def create(self):
        self._fronts.append(self._front(self.client, f"test{next(self._numbers)}"))
        return self._fronts[-1]

    def destroy(self):
        for front in self._fronts:
            front.close()
        self.client.close()
        self.close()


class Front(Loopback):
    def __init__(self, client, name):
        super().__init__(self.respond)
        self._client, self.name, self.endpoint = client, name, self.url
        self.sizes = {}
        """The bytes that a query is said to read if it has this text in it."""
        self.stopped = threading.Event()
        self.further_catalog = {}
        """By a pattern for a query of the catalog, one that gives what the service would."""

    def forward(self, request):
        headers = {name: request.headers[name] for name in ["Authorization"] if name in request.headers}
        reply = self._client.request(request.method, request.path, json=request.body, headers=headers)
        return Response(reply.json() if reply.content.startswith(b"{") else reply.content, reply.status_code)

    def bytes_of(self, sql):
        return max((size for text, size in self.sizes.items() if text in sql), default=0)

    def completed(self, sql):
        return next((given for pattern, given in self.further_catalog.items() if re.search(pattern, sql)), sql)

    def reworded(self, message):
        """DuckDB's error, as the service's documentation words it."""
        found = ((re.search(pattern, message), words) for pattern, words in self.errors.items())
        return next((match.expand(words) for match, words in found if match), message)
