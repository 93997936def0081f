"""`recall memory`. Each command's function has a trailing underscore, since several names are Python's own."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from recall.app.configuration import configure
from recall.app.memory import Memory
from recall.app.storage import migrate_memory
from recall.app.workspace import Workspace
from recall.cli.knowledge import show_report
from recall.cli.notes import show_change, show_history, show_notes, show_review
from recall.cli.opening import open_recall
from recall.cli.output import respond, show, show_json, write_file
from recall.cli.parser import settings_from
from recall.core.changes import Change
from recall.core.errors import RecallError
from recall.core.words import counted
from recall.insight.graphs import graph_as_html, graph_as_mermaid

_CHECK_EXAMPLE = """--check '{"table": "orders", "require": "total_amount > 0"}'"""


def _command(run: Callable[[Memory, Namespace], None]) -> Callable[[Namespace], None]:
    def command(arguments: Namespace) -> None:
        with open_recall(arguments) as recall:
            run(recall.memory, arguments)

    return command


def _changed(verb: str, change: Change, arguments: Namespace) -> None:
    show_json(change) if arguments.json else show_change(verb, change)


def _on_a_topic(verb: str, act: Callable[..., Change]) -> Callable[[Namespace], None]:
    return _command(lambda memory, given: _changed(verb, act(memory, given.topic, scope=given.scope), given))


forget_ = _on_a_topic("Forgot", Memory.forget)
purge_ = _on_a_topic("Purged", Memory.purge)
share_ = _on_a_topic("Shared", Memory.share)


def _check(arguments: Namespace) -> Any:
    try:
        return json.loads(arguments.check) if arguments.check else None
    except (ValueError, RecursionError) as error:
        raise RecallError("bad_note", "The check is not valid JSON.", f"Write it as {_CHECK_EXAMPLE}.") from error


def _note_options(arguments: Namespace) -> dict[str, Any]:
    return {"scope": arguments.scope, "check": _check(arguments), "reason": arguments.reason}


@_command
def remember_(memory: Memory, arguments: Namespace) -> None:
    change = memory.remember(arguments.topic, arguments.text, kind=arguments.kind, **_note_options(arguments))
    _changed("Remembered", change, arguments)


@_command
def correct_(memory: Memory, arguments: Namespace) -> None:
    options = _note_options(arguments) | {"supersedes": arguments.supersedes, "dry_run": arguments.dry_run}
    change = memory.correct(arguments.topic, arguments.text, ask_model=arguments.ask_model, **options)
    verb = "Dry run: would correct" if arguments.dry_run else "Corrected"
    _changed(verb if change.replaced else "Nothing changed in", change, arguments)


@_command
def confirm_(memory: Memory, arguments: Namespace) -> None:
    options = {"rewritten": arguments.rewritten, "keep": arguments.keep, "check": _check(arguments)}
    change = memory.confirm(arguments.topic, scope=arguments.scope, **options)
    _changed("Confirmed", change, arguments)


@_command
def undo_(memory: Memory, arguments: Namespace) -> None:
    change = memory.undo(arguments.topic, scope=arguments.scope)
    _changed("Restored" if change.note and change.note.status == "active" else "Took back", change, arguments)


@_command
def resolve_(memory: Memory, arguments: Namespace) -> None:
    _changed("Kept", memory.resolve(arguments.topic, keep=arguments.keep, scope=arguments.scope), arguments)


@_command
def right_(memory: Memory, arguments: Namespace) -> None:
    _changed("Verified", Change(memory.right(session=arguments.session)), arguments)


@_command
def wrong_(memory: Memory, arguments: Namespace) -> None:
    _changed("Retired the answer to", memory.wrong(session=arguments.session, reason=arguments.reason), arguments)
    show("Give the right query with `recall teach`, or fix the rule with `recall memory correct`.", stderr=True)


@_command
def history_(memory: Memory, arguments: Namespace) -> None:
    notes = memory.history(arguments.topic, scope=arguments.scope)
    show_json({"notes": notes}) if arguments.json else show_history(notes)


def _names(recall: Workspace) -> dict[str, str]:
    return {each.source: each.name for each in recall.wiring.each() if each.name}


def list_(arguments: Namespace) -> None:
    with open_recall(arguments) as recall:
        notes = recall.memory.list(kind=arguments.kind)
        show_json({"notes": notes}) if arguments.json else show_notes(notes, _names(recall))
        if len(recall.databases) < 2 and (remark := recall.wiring.notes.kept_elsewhere()):
            show(remark, "dim", stderr=True)


@_command
def search_(memory: Memory, arguments: Namespace) -> None:
    notes = memory.search(arguments.words, limit=arguments.limit)
    show_json({"notes": notes}) if arguments.json else show_notes(notes)


@_command
def review_(memory: Memory, arguments: Namespace) -> None:
    notes = memory.review()
    show_json({"notes": notes}) if arguments.json else show_review(notes)


@_command
def export_(memory: Memory, arguments: Namespace) -> None:
    files = memory.export(arguments.folder)
    respond(arguments, {"files": files}, f"Wrote {counted(len(files), 'file')} in {arguments.folder}.")


@_command
def import_(memory: Memory, arguments: Namespace) -> None:
    show_report(memory.import_(arguments.folder), as_json=arguments.json)


@_command
def clear_cache_(memory: Memory, arguments: Namespace) -> None:
    count = memory.clear_cache()
    respond(arguments, {"deleted": count}, f"Dropped {counted(count, 'cached answer')}.")


@_command
def reset_(memory: Memory, arguments: Namespace) -> None:
    if not arguments.yes:
        print("Erase every note and its history, for every database? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise RecallError("cancelled", "Nothing was erased.", "Answer y, or pass --yes.")
    memory.reset()
    respond(arguments, {"reset": True}, "The memory is empty.")


def migrate_(arguments: Namespace) -> None:
    copied = migrate_memory(configure(settings_from(arguments)))
    counts = ", ".join(counted(copied[f"{name}s"], name) for name in ("note", "answer", "session", "key"))
    done = f"Copied {counts} and the audit log. Keep the store setting to use them. The file is as it was."
    respond(arguments, {"copied": copied}, done)


def graph_(arguments: Namespace) -> None:
    with open_recall(arguments) as recall:
        graph = recall.project.graph(arguments.topic)
    mermaid = graph_as_mermaid(graph)
    if arguments.out:
        write_file(Path(arguments.out), graph_as_html(graph) if ".htm" in arguments.out[-5:].lower() else mermaid)
    respond(arguments, {"mermaid": mermaid} | vars(graph), f"Wrote {arguments.out}." if arguments.out else mermaid)
