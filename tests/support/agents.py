"""The MCP SDK's real client, for tests that are not themselves async."""

import json
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters


class Agent:
    def __init__(self, portal, client):
        self._portal = portal
        self.client = client

    def tools(self):
        return self._portal.call(self.client.list_tools).tools

    def text(self, tool, *, is_error=False, **arguments):
        reply = self._portal.call(self.client.call_tool, tool, arguments)
        assert reply.is_error is is_error, reply.content
        return reply.content[0].text

    def call(self, tool, **arguments):
        return json.loads(self.text(tool, **arguments))

    def error(self, tool, **arguments):
        return self.text(tool, is_error=True, **arguments)

    def context(self, query, **arguments):
        return self.text("recall_context", query=query, **arguments)


def process_client(*flags, cwd=None, **options):
    arguments = ["-m", "recall", "mcp", *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=cwd or Path.cwd(), env=dict(os.environ))
    return Client(server, **options)
