"""`recall demo memory`: a correction made on Monday holds on Tuesday, in another server process."""

import asyncio
import json
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from recall.cli.output import show, show_json
from recall.demo.repository import OLD_RULE, write_repository

_NEW_RULE = "Use httpx for all HTTP calls."
_TASK = "Add an HTTP call that fetches weather alerts"


def play(arguments: Namespace) -> int:
    with tempfile.TemporaryDirectory() as folder:
        write_repository(Path(folder))
        outcomes = asyncio.run(_Story(Path(folder), quiet=arguments.json).tell())
    if arguments.json:
        show_json({"ok": all(outcomes.values()), "checks": outcomes})
    else:
        show()
        for claim, holds in outcomes.items():
            show(f"{'ok  ' if holds else 'FAIL'} {claim}", "green" if holds else "red")
        show("\nSet it up in your own project with `recall install claude`.", "cyan")
    return 0 if all(outcomes.values()) else 1


class _Story:
    def __init__(self, root: Path, *, quiet: bool) -> None:
        flags = ["--home", str(root / ".recall"), "--model", "none", "--embedder", "none"]
        self._server = StdioServerParameters(command=sys.executable, args=["-m", "recall", "mcp", *flags], cwd=root)
        self._quiet = quiet

    async def tell(self) -> dict[str, bool]:
        self._say("Monday. An agent reads the repository, and is told the rule.", "bold")
        async with Client(self._server) as monday:
            await self._call(monday, "remember_repo")
            await self._call(monday, "remember_convention", topic="http client", rule=OLD_RULE)
            before = await self._call(monday, "recall_context", query=_TASK)
            self._say('\nThe user says: "We use httpx, not requests."', "bold")
            check = {"forbid_import": "requests"}
            await self._call(monday, "correct_convention", topic="http client", new_rule=_NEW_RULE, check=check)
        self._say("\nTuesday. A new server process reads the same, unedited, repository.", "bold")
        async with Client(self._server) as tuesday:
            await self._call(tuesday, "remember_repo")
            after = await self._call(tuesday, "recall_context", query=_TASK)
            old_way = await self._call(tuesday, "check_change", path="weather/alerts.py", content="import requests")
            new_way = await self._call(tuesday, "check_change", path="weather/alerts.py", content="import httpx")
        return {
            "Monday's agent was told to use requests.": OLD_RULE in before,
            "Tuesday's agent is told to use httpx.": _NEW_RULE in after,
            "The old rule is gone, though AGENTS.md still has it.": OLD_RULE not in after and "AGENTS.md:3" in after,
            "The rest of AGENTS.md is still served.": "timeout" in after,
            "The file that imports requests is a violation.": "forecast.py:3 imports requests" in after,
            "Importing requests is stopped, and httpx is not.": [json.loads(r)["ok"] for r in (old_way, new_way)]
            == [False, True],
        }

    async def _call(self, client: Client, tool: str, **arguments: Any) -> str:
        self._say(f"\n> {tool}({', '.join(f'{name}={value!r}' for name, value in arguments.items())})", "cyan")
        reply = await client.call_tool(tool, arguments)
        text = "".join(part.text for part in reply.content if isinstance(part, TextContent))
        self._say(text, "" if tool == "recall_context" else "dim")
        return text

    def _say(self, text: str, style: str) -> None:
        if not self._quiet:
            show(text, style)
