"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
import os
import re
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from recall.app.settings import Settings
from recall.core.paths import user_path

_MAIN_SETTINGS = ("db", "model", "home")
# libpq's own connection strings open in the same way.
_NAMED_DATABASE = re.compile(r"(?!(?:host|dbname|service)=)(\w[\w-]*)=(.+)", re.IGNORECASE)
_PLACEHOLDERS: dict[type, str] = {int: "N", float: "N", tuple: "A,B"}
_MEMORY_ARGUMENTS = {
    "topic": "in any letter case or punctuation; or a note's id",
    "text": "what the note says",
    "words": "what to look for",
    "folder": "the export's folder",
}
_HOOK = "Read one hook event as JSON on standard input, and answer it. `recall install claude` sets it up."
_EPILOG = 'Start with `recall demo`, or `recall ask --db shop.sqlite "How many orders are there?"`.'


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse repeats the arguments that it could not place, and one may be a URL with a password.
        message = re.sub(
            r"(://[^:/\s]*:)\S*@|(password=)\S+", lambda m: f"{m[1]}***@" if m[1] else f"{m[2]}***", message
        )
        self.exit(2, f"Error: {message}\nSee `{self.prog} --help`. Options follow the command's name.\n")


def build_parser() -> argparse.ArgumentParser:
    """Each command sets `run` to the "module:function" under recall.cli that carries it out."""
    parser = _Parser(prog="recall", description="Ask your database in plain language.", epilog=_EPILOG)
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    ask = add_command(commands, "ask", "answer one question", "asking:ask")
    ask.add_argument("question", nargs="+", metavar="QUESTION", help="in plain language")
    ask.add_argument("--session", metavar="NAME", help="let this question follow on from others with this name")

    ask.add_argument("--fresh", action="store_true", help="ask the model even if its earlier SQL is cached")

    ask.add_argument(
        "--out", action="append", default=[], type=Path, metavar="FILE", help="save as .png, .svg, .csv or .html"
    )
    chat = add_command(commands, "chat", "ask questions one after another", "asking:chat")
    chat.add_argument("--session", metavar="NAME", help="carry on an earlier conversation")

    sql = add_command(commands, "sql", "run your own SELECT through the guard and the masks", "data:sql")
    sql.add_argument("sql", metavar="SQL", help="the query, or - to read it from standard input")

    schema = add_command(commands, "schema", "show the tables, or one table's columns", "data:schema")
    schema.add_argument("table", nargs="?", metavar="TABLE")

    _add_metrics_command(commands)
    _add_digest_command(commands)

    load = add_command(commands, "load", "read a knowledge folder or a dbt project into the memory", "knowledge:load")
    load.add_argument("folder", nargs="?", metavar="DIR", help="default: knowledge, or with --repo the project")
    load.add_argument("--repo", action="store_true", help="read a code repository, for coding agents")
    load.add_argument("--shared", action="store_true", help="share its notes with every tenant")
    load.add_argument("--dry-run", action="store_true", help="show what it would do to the numbers, and change nothing")
    load.add_argument("--markdown", action="store_true", help="print that as Markdown, for a pull request")

    init = add_command(commands, "init", "draft a knowledge folder from the live schema", "knowledge:init")
    init.add_argument("folder", nargs="?", default="knowledge", metavar="DIR", help="default: knowledge")

    teach = add_command(commands, "teach", "keep a query as the verified answer to a question", "teaching:teach")
    teach.add_argument("question", nargs="?", metavar="QUESTION", help="or a .sql, .json or .yaml file of questions")
    teach.add_argument("sql", nargs="?", metavar="SQL", help="the query, or - to read it from standard input")
    teach.add_argument("--file", metavar="FILE", help="a file of questions with their SQL")

    _add_memory_commands(commands.add_parser("memory", help="remember, correct, forget and review notes"))
    check = add_command(
        commands, "check", "run every verified query, or test a change; exit 1 on a fault", "teaching:check"
    )
    check.add_argument(
        "--diff",
        nargs="?",
        const="",
        metavar="FROM",
        help="test lines added since a commit (default: HEAD), or those in a patch file, or - for a pipe",
    )
    check.add_argument(
        "--strict", action="store_true", help="also exit 1 if anything is in review, or disagrees with a definition"
    )
    _add_eval_command(commands)
    serve = add_command(commands, "serve", "serve the page, the HTTP API and MCP", "serve:serve")
    serve.add_argument("--open", action="store_true", help="open the page in a browser")
    _add_access_commands(commands)
    mcp = add_command(commands, "mcp", "serve the memory and the data tools to a coding agent, over stdio", "mcp:serve")
    mcp.add_argument("--project", metavar="FOLDER", help="the project's folder, if the agent starts Recall elsewhere")
    commands.add_parser("hook", help="answer a coding agent's hook", description=_HOOK)
    install = add_command(
        commands, "install", "add Recall to a coding agent's settings in this project", "install:install"
    )
    install.add_argument("agent", choices=["claude", "cursor", "codex", "vscode"])
    install.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")
    install.add_argument("--remove", action="store_true", help="take Recall out again")
    add_command(commands, "doctor", "check the settings, the database, the memory and the model", "doctor:doctor")

    demo = add_command(commands, "demo", "open the page on the sample shop", "demo:demo")
    demo.add_argument("--no-open", dest="open", action="store_false", help="print the address, and open no browser")
    demo.add_argument(
        "action",
        nargs="?",
        choices=["f1", "load", "memory"],
        help="f1: the Formula 1 sample. load: put a sample in the empty PostgreSQL database --db. memory: "
        "watch a coding agent be corrected",
    )
    demo.add_argument("sample", nargs="?", choices=["shop", "f1"], help="which sample to load (default: shop)")
    demo.add_argument(
        "--from", dest="archive", type=Path, metavar="FILE", help="F1DB's archive, in place of a download"
    )
    return parser


def _add_metrics_command(commands: "argparse._SubParsersAction[_Parser]") -> None:
    add = add_command(commands, "metrics", "list the metrics, or run some", "metrics:metrics").add_argument
    add("names", nargs="*", metavar="NAME", help="the metrics to run")
    add("--group-by", action="extend", type=_names, default=[], metavar="A,B", help="such as metric_time__month")
    add("--start", metavar="DAY", help="the first day that counts, as 2026-01-01")
    add("--end", metavar="DAY", help="the last day that counts")
    add("--where", action="append", default=[], metavar="SQL", help="a condition on dimensions; again for more")
    add("--describe", action="store_true", help="show their definitions and dimensions, and run nothing")


def _add_digest_command(commands: "argparse._SubParsersAction[_Parser]") -> None:
    add = add_command(commands, "digest", "write a dashboard as one file, or post it", "digest:digest").add_argument
    add("title", metavar="TITLE", help="the dashboard's title, or its id")
    add("--out", type=user_path, metavar="FILE", help="write it as HTML")
    add("--webhook", metavar="URL", help="post it there, or give the name of a variable that holds the URL")
    add("--format", choices=["json", "slack"], help="of what is posted (default: slack for Slack's hosts, else json)")
    add("--start", default="", metavar="DAY", help="the first day that counts for metric tiles, as 2026-01-01")
    add("--end", default="", metavar="DAY", help="the last day that counts")
    add(
        "--when", action="append", default=[], metavar="TILE>N", help="only when that tile crosses above or below (<) N"
    )
    add("--when-restated", action="store_true", help="only when a tile has been restated since the last digest")


def _add_eval_command(commands: "argparse._SubParsersAction[_Parser]") -> None:
    add = add_command(
        commands, "eval", "ask golden questions, and grade the answers", "evaluating:evaluate"
    ).add_argument
    add(
        "file", nargs="?", type=user_path, metavar="FILE", help="default: golden.yaml in the project, or a sample's own"
    )
    add("-c", "--category", action="extend", type=_names, default=[], metavar="NAME", help="only these categories")
    add("-v", "--verbose", action="store_true", help="show each answer and its SQL")
    add("-r", "--rows", action="store_true", help="grade by the golden SQL's rows, and not by expected strings")
    add("-g", "--grade", action="store_true", help="have a model grade")
    add("--grader", metavar="MODEL", help="the model that grades, if not the one that answers")
    add("--baseline", type=user_path, metavar="FILE", help="compare with an earlier --out, and exit 1 on a regression")
    add("--at-least", type=_percentage, default=0, metavar="PERCENT", help="exit 1 if fewer are right")
    add("--out", type=user_path, metavar="FILE", help="write the run as JSON")
    add("--junit", type=user_path, metavar="FILE", help="write the run as JUnit XML")


def _percentage(text: str) -> float:
    if not re.fullmatch(r"(?:100|\d\d?(?:\.\d+)?)%?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")
    return float(text.rstrip("%"))


def _add_access_commands(commands: "argparse._SubParsersAction[_Parser]") -> None:
    keys = commands.add_parser("keys", help="create, list and revoke the server's keys")
    actions = keys.add_subparsers(title="commands", metavar="COMMAND", required=True)
    create = add_command(actions, "create", "print a new key, once; --tenant ties it to a tenant", "access:create")
    create.add_argument("name", metavar="NAME", help="the person or the program that it is for")
    create.add_argument("--role", choices=["reader", "editor", "admin"], default="reader", help="default: reader")
    add_command(actions, "list", "show the keys' names and roles", "access:list_")
    revoke = add_command(actions, "revoke", "end a key, at once", "access:revoke")
    revoke.add_argument("name", metavar="NAME")
    revoke.add_argument("--erase", action="store_true", help="also erase that person's conversations and preferences")
    audit = add_command(commands, "audit", "show who asked what, what ran, and who changed which note", "access:audit")
    audit.add_argument("--who", metavar="NAME", help="only this key's")
    audit.add_argument("--limit", type=int, default=50, metavar="N", help="the latest N (default: 50)")


def _add_memory_commands(memory: _Parser) -> None:
    commands = memory.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, summary: str, *positionals: str) -> argparse.ArgumentParser:
        command = add_command(commands, name, summary, f"memory:{name.replace('-', '_')}_")
        for positional in positionals:
            command.add_argument(positional, metavar=positional.upper(), help=_MEMORY_ARGUMENTS[positional])
        if "topic" in positionals:
            command.add_argument("--scope", help="where the note holds, such as a table or a path pattern")
        if "text" in positionals:
            command.add_argument("--reason", default="", help="why")
            example = '{"table": T, "require": SQL} or {"forbid_import": MODULE}'
            command.add_argument("--check", metavar="JSON", help=f"a test, such as {example}, or a list of tests")
        return command

    remember = add("remember", "store a new note", "topic", "text")
    remember.add_argument("--kind", default="rule", help="rule (the default), metric, preference, convention, ...")
    correct = add("correct", "replace a note, and send what was built on it to review", "topic", "text")
    correct.add_argument("--supersedes", metavar="ID", help="the note to replace, if it has another topic")
    correct.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")
    correct.add_argument(
        "--ask-model", action="store_true", help="in a dry run, have the model write the queries that code cannot"
    )
    add("forget", "retire a note, keeping its history", "topic")
    add("undo", "take back the last change to a topic", "topic")
    add("purge", "erase a topic and its history for good", "topic")
    add("history", "show every version of a topic", "topic")
    add("list", "show the notes in use").add_argument("--kind", help="only this kind")
    add("search", "find notes by words and meaning", "words").add_argument("--limit", type=int, default=10, metavar="N")
    add("review", "show what is waiting for a person")
    confirm = add("confirm", "put a note that is in review back into use", "topic")
    confirm.add_argument("--rewritten", action="store_true", help="take the query that Recall proposed in its place")
    confirm.add_argument(
        "--keep", choices=["newer", "both"], help="whether a reader's words replace the rule, or are added to it"
    )
    confirm.add_argument("--check", metavar="JSON", help="give the note this check, such as one that Recall offered")
    resolve = add("resolve", "settle a dispute between two notes", "topic")
    resolve.add_argument("--keep", required=True, choices=["newer", "older", "both"])
    add("right", "keep the last answer's query as verified").add_argument("--session", metavar="NAME")
    wrong = add("wrong", "retire the last answer's query")
    wrong.add_argument("--session", metavar="NAME")
    wrong.add_argument("--reason", default="", help="why")
    graph = add("graph", "draw the notes and their links, as Mermaid or as a page")
    graph.add_argument("topic", nargs="?", metavar="TOPIC", help="only this topic and what is linked to it")
    graph.add_argument("--out", metavar="FILE", help="write a .html page that works offline, or a .mmd file")
    add("share", "give a note to every tenant", "topic")
    add("migrate", "copy the home's memory into the PostgreSQL --store")
    add("export", "write the memory as sorted YAML files", "folder")
    add("import", "merge an export into the memory", "folder")
    add("clear-cache", "drop the model's cached SQL")
    reset = add("reset", "erase the whole memory, after asking")
    reset.add_argument("--yes", "-y", action="store_true", help="do not ask")


def add_command(
    commands: "argparse._SubParsersAction[_Parser]", name: str, summary: str, run: str
) -> argparse.ArgumentParser:
    # Abbreviated flags are off, since each would become a promise that the next flag breaks.
    description = f"{summary[0].upper()}{summary[1:]}."
    command = commands.add_parser(
        name, help=summary, description=description, allow_abbrev=False, formatter_class=_BriefUsage
    )
    command.set_defaults(run=run)
    command.add_argument("--json", action="store_true", help="print one JSON object")
    further = command.add_argument_group("further settings")
    for setting in fields(Settings):
        group = command if setting.name in _MAIN_SETTINGS else further
        flag = f"--{setting.name.replace('_', '-')}"
        kind: type = type(setting.default)
        default = f" (default: {str(setting.default).lower().removesuffix('.0')})" if setting.default else ""
        explanation = setting.metadata["description"] + default
        if kind is bool:
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=explanation)
        elif setting.name == "db":
            group.add_argument(
                flag,
                action=_OneOrSeveral,
                metavar="DB",
                help=f"{explanation}; again for more files, or as NAME=DB for several databases",
            )
        elif kind is tuple:
            group.add_argument(flag, action="extend", type=_names, metavar=_PLACEHOLDERS[kind], help=explanation)
        else:
            group.add_argument(flag, metavar=_PLACEHOLDERS.get(kind, setting.name.upper()), help=explanation)
    return command


def _names(text: str) -> list[str]:
    return text.split(",")


class _OneOrSeveral(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        earlier = getattr(namespace, self.dest)
        given = [earlier] if isinstance(earlier, str) else earlier
        setattr(namespace, self.dest, [*given, values] if given else values)


class _BriefUsage(argparse.HelpFormatter):
    def add_usage(self, usage: str | None, actions, groups, prefix: str | None = None) -> None:  # type: ignore[no-untyped-def]
        positionals = [action for action in actions if not action.option_strings]
        options = argparse.Action([], "options", nargs="?", metavar="options")
        super().add_usage(usage, [options, *positionals], groups, prefix)


def settings_from(arguments: argparse.Namespace) -> dict[str, Any]:
    settings = {setting.name: getattr(arguments, setting.name) for setting in fields(Settings)}
    given = [settings["db"]] if isinstance(settings["db"], str) else settings["db"] or []
    named = [_NAMED_DATABASE.fullmatch(each) for each in given if not os.path.exists(each)]  # noqa: PTH110
    if given and len(named) == len(given) and all(named):
        settings["db"] = {name: [m[2] for m in named if m and m[1] == name] for name in (m[1] for m in named if m)}
    return settings
