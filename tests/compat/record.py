"""`python -m tests.compat.record` adds what is new to this folder. It never replaces a stored memory."""

import gzip
import json
import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from recall.app.configuration import configure
from recall.app.workspace import Workspace
from recall.core.access import Caller
from recall.stores.migrations import SQLITE
from tests.compat.surface import read, surface, written
from tests.support.cases import SHOP
from tests.support.databases import PostgresServer, SQLiteDatabase
from tests.support.processes import program
from tests.support.scripted import ScriptedModel

HERE = Path(__file__).parent.resolve()
GROSS = "SELECT sum(total_amount) FROM orders"


def opened(**settings):
    database = SQLiteDatabase(Path("shop.sqlite"))
    if not database.rows("SELECT 1 FROM sqlite_master"):
        database.execute(SHOP)
    common = {"db": database.url, "source_name": "shop", "tenants": {"acme": {"db": database.url}}}
    return Workspace(configure(common | {"model": "none", "embedder": "none", **settings}))


def fill(workspace):
    """Something of every sort that a store holds. Returns a key."""
    workspace = workspace.acting_as(Caller("owner"))
    memory = workspace.memory
    memory.remember("revenue", "Revenue is gross.")
    workspace.teach("What is the revenue?", GROSS)
    memory.correct("revenue", "Revenue is net.", check={"table": "orders", "require": "status <> 'cancelled'"})
    workspace.teach("How many items in order 1?", "SELECT count(*) FROM order_items WHERE order_id = 1")
    memory.remember("http-client", "Use httpx.", kind="convention", scope="src/**", check={"forbid_import": "requests"})
    memory.forget(memory.remember("Größe", "東京").note.id)
    memory.purge(memory.remember("launch", "The codename is Xylophone.").note.id)
    memory.share(memory.remember("currency", "Amounts are euros.").note.id)
    workspace.wiring.model = ScriptedModel(
        "SELECT max(amount) FROM order_items", "SELECT max(quantity) FROM order_items"
    )
    workspace.ask("What is the largest line?")

    secret, key = workspace.keys.create("ann", "reader", "acme")
    ann = workspace.acting_as(key.caller)
    ann.memory.remember("units", "Show pence.", kind="preference")

    async def converse():
        async for _ in ann.conversations.stream("What is the largest line?", "first"):
            pass

    anyio.run(converse)
    ann.dashboards.create("Lines", [ann.conversations.answer(None, "first").id])
    for message in ("No, churn means no order in a year", "yes"):
        ann.ask(message, session="second")
    return secret


def record_memory(folder):
    folder.mkdir()
    with opened() as workspace:
        keys = {"sqlite": fill(workspace)}
        workspace.memory.export(folder / "export")
    (folder / "memory.sqlite.gz").write_bytes(gzip.compress(Path(".recall/memory.sqlite").read_bytes(), mtime=0))
    server = PostgresServer()
    try:
        with opened(store=(url := server.create().url)) as workspace:
            keys["postgres"] = fill(workspace)
        dump = subprocess.check_output([program("pg_dump", "POSTGRES_BIN"), "--no-owner", "--inserts", url], text=True)
    finally:
        server.destroy()
    portable = re.sub(r"(?m)^(?:SET|--|\\).*\n", "", dump)
    (folder / "memory.sql.gz").write_bytes(gzip.compress(portable.encode(), mtime=0))
    (folder / "keys.json").write_text(json.dumps(keys, indent=2) + "\n")


def main():
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path(".git").mkdir()
        os.environ["LOGNAME"] = "owner"
        names = HERE / "public.txt"
        names.write_text(written(surface() | (read(names.read_text()) if names.exists() else set())))
        if not (folder := HERE / f"format-{len(SQLITE)}").exists():
            record_memory(folder)


if __name__ == "__main__":
    main()
