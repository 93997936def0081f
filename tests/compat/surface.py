"""Every public name, one a line, with whether it must be given."""

import inspect
import json
import re
from dataclasses import fields
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import anyio
from mcp import Client

import recall
from recall.app.configuration import configure
from recall.app.memory import Memory
from recall.app.settings import Settings
from recall.app.workspace import Workspace
from recall.cli.parser import build_parser
from recall.core import answers, changes, errors, events, findings, notes, queries, schema
from recall.evals.reports import Comparison, Report, Score
from recall.evals.running import Graded
from recall.mcp.server import build_server
from recall.memory.curated import LoadReport
from recall.server.app import described_app
from recall.telemetry.metrics import Metrics

REQUIRED = " (required)"
SETTINGS = {setting.name for setting in fields(Settings)}
VALUES = (
    *(answers.Answer, answers.Context, answers.Usage, queries.Result, queries.AnswerWarning, notes.Note, LoadReport),
    *(changes.Change, changes.Affected, findings.Finding, findings.Verification, findings.WebPage),
    *(schema.Schema, schema.Table, schema.Column, schema.ForeignKey, Report, Score, Comparison, Graded),
)
WORDS = {
    "error": errors.ErrorCode,
    "warning": queries.WarningCode,
    "status": answers.AnswerStatus,
    "origin": answers.Origin,
    "step": events.Phase,
    "kind": notes.Kind,
    "note status": notes.NoteStatus,
}
DOCS = Path(__file__).parents[2] / "docs"
ROWS = {"rows": [{"city": city, "sales": sales} for city, sales in (("Lyon", 1), ("Osaka", 5), ("Recife", 9))]}
CALLS = (
    ("ask", {"question": "How many orders are there?"}),
    ("execute_query", {"sql": "SELECT email FROM customers"}),
    ("save_validated_query", {"question": "Which is the first tenant?", "sql": "SELECT min(id) FROM tenants"}),
    ("remember_convention", {"topic": "http", "rule": "Use requests."}),
    ("correct_convention", {"topic": "http", "new_rule": "Use httpx.", "check": {"forbid_import": "requests"}}),
    ("correct_convention", {"topic": "web client", "new_rule": "Use httpx for calls."}),
    ("memory_history", {"topic": "http"}),
    ("check_change", {"path": "a.py", "content": "import requests"}),
    ("analyze_data", ROWS),
    ("generate_flowchart", {"diagram_type": "er"}),
    ("verify_response", ROWS | {"response": "Lyon sold 77."}),
)


@cache
def documented():
    """Only a field that the docs name is promised."""
    pages = "".join(page.read_text() for page in DOCS.glob("*.md"))
    return set(re.findall(r"\w+", " ".join(re.findall(r"`+[^`]+`+", pages))))


def library():
    yield from (f"import {name}" for name in recall.__all__)
    for owner in (recall.Recall, Memory):
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") or (owner is recall.Recall and name in ("__init__", "__enter__", "__exit__")):
                yield f"call {owner.__name__}.{name}"
                for place, given in enumerate(list(inspect.signature(method).parameters.values())[1:]):
                    at = "" if given.kind is given.KEYWORD_ONLY else f" at {place}"
                    if given.kind not in (given.VAR_KEYWORD, given.VAR_POSITIONAL):
                        is_required = given.default is given.empty
                        yield f"call {owner.__name__}.{name} > {given.name}{at}{REQUIRED * is_required}"
    members = {kind: {field.name for field in fields(kind) if field.repr} for kind in VALUES}
    for kind in (answers.Answer, queries.Result, findings.Verification, schema.Schema):
        members[kind] |= {name for name in vars(kind) if not name.startswith("_")}
    with recall.Recall(model="none") as opened:
        members[recall.Recall] = {"memory"} & set(dir(opened))
    members[recall.RecallError] = set(vars(recall.RecallError("refused", "", "")))
    yield from (f"fields {kind.__name__} > {name}" for kind, own in members.items() for name in own & documented())
    yield from (f"event {kind.type} > {field.name}" for kind in get_args(events.Event) for field in fields(kind))
    yield from (f"words {group} > {word}" for group, literal in WORDS.items() for word in get_args(literal))
    yield from (f"settings > {name}" for name in SETTINGS)


def commands(parser):
    yield f"command {parser.prog}"
    for action in parser._actions:
        if isinstance(action.choices, dict):
            yield from (line for child in action.choices.values() for line in commands(child))
        # Every command has the settings' flags, so they are listed for one.
        elif action.dest != "help" and (action.dest not in SETTINGS or parser.prog == "recall ask"):
            for name in action.option_strings or [action.dest.upper()]:
                yield f"command {parser.prog} > {name}{REQUIRED * action.required}"
                yield from (f"command {parser.prog} > {name}={choice}" for choice in action.choices or ())


def inputs(owner, described):
    for name, inner in described.get("properties", {}).items():
        yield f"{owner} > {name}{REQUIRED * (name in described.get('required', ()))}"
        forms = (inner, *inner.get("anyOf", ()))
        choices = (choice for form in forms for choice in form.get("items", form).get("enum", ()))
        yield from (f"{owner} > {name}={choice}" for choice in choices)


def outputs(described, models, path=()):
    """By their place in the reply, since the classes' names are private."""
    if "$ref" in described:
        described = models[described["$ref"].rpartition("/")[2]]
    for inner in (*described.get("anyOf", ()), *filter(None, [described.get("items")])):
        yield from outputs(inner, models, path)
    for name, inner in described.get("properties", {}).items() if len(path) < 2 else ():
        yield ".".join((*path, name))
        yield from outputs(inner, models, (*path, name))


def routes():
    api = described_app().openapi()
    models = api["components"]["schemas"]
    for path, item in (each for each in api["paths"].items() if not each[0].endswith("/setup")):
        for method, operation in item.items():
            yield (route := f"route {method.upper()} {path}")
            yield from (
                f"{route} > {each['name']}{REQUIRED * each['required']}" for each in operation.get("parameters", ())
            )
            if body := operation.get("requestBody"):
                yield from inputs(
                    route, models[body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]
                )
            reply = operation["responses"].get("200", {}).get("content", {}).get("application/json", {})
            yield from (f"reply {method.upper()} {path} > {name}" for name in outputs(reply.get("schema", {}), models))
    yield from (
        f"metrics > {line.split()[2]}"
        for line in Metrics("none").text().decode().splitlines()
        if "TYPE recall" in line and "_created" not in line
    )


def tools():
    async def listed(server):
        async with Client(server) as client:
            replies = [(name, await client.call_tool(name, arguments)) for name, arguments in CALLS]
            return (await client.list_tools()).tools, replies

    settings = {"db": "demo", "model": "none", "embedder": "none"}
    with TemporaryDirectory() as home, Workspace(configure(settings | {"home": home})) as workspace:
        offered, replies = anyio.run(listed, build_server(workspace))
    for tool in offered:
        yield f"tool {tool.name}"
        yield from inputs(f"tool {tool.name}", tool.input_schema)
    for name, reply in replies:
        yield from (f"reply {name} > {field}" for field in json.loads(reply.content[0].text).keys() & documented())


def surface():
    return {*library(), *commands(build_parser()), *routes(), *tools()}


def written(lines):
    """Each owner on one line, with its members."""
    members = {}
    for owner, _, member in (line.partition(" > ") for line in sorted(lines)):
        members.setdefault(owner, []).extend(filter(None, [member]))
    return "".join(f"{owner} > {', '.join(own)}\n" if own else f"{owner}\n" for owner, own in members.items())


def read(text):
    rows = [line.partition(" > ") for line in text.splitlines()]
    members = {f"{owner} > {member}" for owner, _, own in rows for member in own.split(", ") if member}
    return members | {owner for owner, _, _ in rows}
