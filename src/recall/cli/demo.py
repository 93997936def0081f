"""`recall demo`."""

import tempfile
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from recall.app.configuration import configure
from recall.app.locations import DEMO, F1, is_postgres
from recall.app.operator import TerminalOperator
from recall.cli.asking import ask_with_progress
from recall.cli.opening import open_recall
from recall.cli.output import show, show_json
from recall.cli.parser import settings_from
from recall.cli.render import show_answer
from recall.cli.serve import serve
from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.demo.f1 import archive
from recall.demo.f1 import install as f1
from recall.demo.install import SAMPLES, Tables, load_into_postgres, sample_file
from recall.demo.shop import shop_rows


def demo(arguments: Namespace) -> int:
    name = F1 if F1 in (arguments.action, arguments.sample) else DEMO
    if arguments.action == "load":
        _load(name, arguments)
        return 0
    if arguments.action == "memory":
        from recall.cli.demo_memory import play

        return play(arguments)
    cache = configure(settings_from(arguments)).cache
    if name == F1:
        show(f1.CREDIT, "dim", stderr=True)
        if arguments.archive or not (cache / SAMPLES[F1].file_name).exists():
            sample_file(F1, cache, _f1_tables(arguments.archive))
    arguments.db = arguments.db or name
    if name == F1:
        return _answer_suggestions(name, arguments)
    serve(arguments)
    return 0


def _answer_suggestions(name: str, arguments: Namespace) -> int:
    answers = []
    with open_recall(arguments) as recall:
        for question in SAMPLES[name].suggestions:
            if not arguments.json:
                show(f"\n> {question}", "bold cyan")
            answers.append(ask_with_progress(recall, question))
            if not arguments.json:
                show_answer(answers[-1])
    if arguments.json:
        show_json({"answers": answers})
    else:
        show(f'\nAsk your own: recall ask --db {name} "...", or recall serve --db {name} --open', "cyan")
    return 0 if all(answer.status == "answered" for answer in answers) else 1


def _f1_tables(given: Path | None) -> Tables:
    if given:
        return f1.f1_rows(user_path(given))
    operator = TerminalOperator()
    operator.say("Downloading F1DB from GitHub.")
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "f1db.tar.gz")
        archive.download(target, progress=lambda done, total: operator.progress("F1DB", done, total) if total else None)
        return f1.f1_rows(target)


def _load(name: str, arguments: Namespace) -> None:
    # Only the flag counts: DATABASE_URL may name a database that was never meant to be written to.
    if not isinstance(arguments.db, str) or not is_postgres(arguments.db):
        hint = "Run `recall demo load --db postgresql://user@host/shop`. `--db demo` needs no loading."
        raise RecallError("bad_database", "A sample is loaded into an empty PostgreSQL database, named by --db.", hint)
    from recall.drivers.postgres import PostgresAddress

    with open_recall(arguments) as recall:
        address = PostgresAddress.parse(arguments.db, recall.wiring.configuration.environment)
        tables = _f1_tables(arguments.archive) if name == F1 else shop_rows()
        logins = load_into_postgres(address, name, tables)
        recall.wiring.load_sample_knowledge(name, shared=name == DEMO and recall.wiring.caller.is_operator)
    sizes = {table: len(rows) for table, rows in tables.items()}
    if arguments.json:
        show_json({"tables": sizes, "logins": logins})
    else:
        listed = ", ".join(f"{table} ({size:,})" for table, size in sizes.items())
        show(f"Loaded the {SAMPLES[name].title} and its knowledge: {listed}. {f1.CREDIT * (name == F1)}".strip())
        if name == DEMO:
            _show_logins(logins)


def _show_logins(logins: Mapping[str, str]) -> None:
    if not logins:
        show("This login may not create roles, so the tenants 1 and 2 have their policy but no logins.")
        return
    show("Logins for its tenants, 1 and 2. The first serves both, and each password is shown only now:")
    for login, password in logins.items():
        show(f"  {login}  {password or '(it was there already, and keeps its password)'}")
    show("The first reads no rows until it is given a tenant: add --tenant 1, or use a key that has one.")
