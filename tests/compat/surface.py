"""Every public name, one a line, with whether it must be given."""

import inspect
from dataclasses import fields
from typing import get_args

import anyio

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


def library():
    yield from (f"import {name}" for name in recall.__all__)
    for owner in (recall.Recall, Memory):
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_"):
                yield f"call {owner.__name__}.{name}"
                for place, given in enumerate(list(inspect.signature(method).parameters.values())[1:]):
                    at = "" if given.kind is given.KEYWORD_ONLY else f" at {place}"
                    yield f"call {owner.__name__}.{name} > {given.name}{at}{REQUIRED * (given.default is given.empty)}"
    yield from (f"fields {kind.__name__} > {field.name}" for kind in VALUES for field in fields(kind) if field.repr)
    yield from (f"event {kind.type} > {field.name}" for kind in get_args(events.Event) for field in fields(kind))
    yield from (f"words {group} > {word}" for group, literal in WORDS.items() for word in get_args(literal))
    yield from (f"settings > {name}" for name in SETTINGS)


def commands(parser):
    yield f"command {parser.prog}"
    for action in parser._actions:
        if isinstance(action.choices, dict):
            yield from (line for child in action.choices.values() for line in commands(child))
        elif action.dest not in (*SETTINGS, "help"):
            for name in action.option_strings or [action.dest.upper()]:
                yield f"command {parser.prog} > {name}{REQUIRED * action.required}"
                yield from (f"command {parser.prog} > {name}={choice}" for choice in action.choices or ())


def properties(owner, described, *, is_input):
    for name in described.get("properties", ()):
        yield f"{owner} > {name}{REQUIRED * (is_input and name in described.get('required', ()))}"


def routes():
    api = described_app().openapi()
    models, sent = api["components"]["schemas"], set()
    for path, item in (each for each in api["paths"].items() if not each[0].endswith("/setup")):
        for method, operation in item.items():
            yield (route := f"route {method.upper()} {path}")
            yield from (
                f"{route} > {each['name']}{REQUIRED * each['required']}" for each in operation.get("parameters", ())
            )
            if body := operation.get("requestBody"):
                sent.add(name := body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2])
                yield from properties(route, models[name], is_input=True)
    for name in models.keys() - sent - {"Setup", "ModelChoice", "Download", "Caller"}:
        yield from properties(f"reply {name}", models[name], is_input=False)
    yield from (
        f"metrics > {line.split()[2]}"
        for line in Metrics("none").text().decode().splitlines()
        if "TYPE recall" in line and "_created" not in line
    )


def tools():
    with Workspace(configure({"db": "demo", "model": "none"})) as workspace:
        for tool in anyio.run(build_server(workspace).list_tools):
            yield f"tool {tool.name}"
            yield from properties(f"tool {tool.name}", tool.input_schema, is_input=True)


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
    return {f"{owner} > {member}" if member else owner for owner, _, own in rows for member in own.split(", ")}
