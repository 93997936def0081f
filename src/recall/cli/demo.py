"""`recall demo` and `recall demo load`."""

from argparse import Namespace
from contextlib import closing

from recall.app.configuration import configure
from recall.app.locations import DEMO, is_postgres
from recall.app.recall import Recall
from recall.app.wiring import Wiring
from recall.cli.asking import ask_with_progress
from recall.cli.output import show, show_json
from recall.cli.parser import settings_from
from recall.cli.render import show_answer
from recall.core.errors import RecallError
from recall.demo.install import SUGGESTIONS, load_into_postgres


def demo(arguments: Namespace) -> int:
    if arguments.action == "load":
        return _load(arguments)
    if arguments.action == "memory":
        from recall.cli.demo_memory import play

        return play(arguments)
    answers = []
    with Recall(**settings_from(arguments) | {"db": arguments.db or DEMO}) as recall:
        for question in SUGGESTIONS:
            if not arguments.json:
                show(f"\n> {question}", "bold cyan")
            answers.append(ask_with_progress(recall, question))
            if not arguments.json:
                show_answer(answers[-1])
    if arguments.json:
        show_json({"answers": answers})
    else:
        show('\nAsk your own: recall ask --db demo "Which city has the most customers?"', "cyan")
    return 0 if all(answer.status == "answered" for answer in answers) else 1


def _load(arguments: Namespace) -> int:
    # Only the flag counts: DATABASE_URL may name a database that was never meant to be written to.
    if not is_postgres(arguments.db or ""):
        hint = "Run `recall demo load --db postgresql://user@host/shop`. `--db demo` needs no loading."
        raise RecallError("bad_database", "The shop is loaded into an empty PostgreSQL database, named by --db.", hint)
    from recall.sources.postgres_address import PostgresAddress

    configuration = configure(settings_from(arguments))
    sizes = load_into_postgres(PostgresAddress.parse(arguments.db, configuration.environment))
    with closing(Wiring(configuration)) as wiring:
        wiring.load_demo_knowledge()
    if arguments.json:
        show_json({"tables": sizes})
    else:
        show(f"Loaded the shop and its knowledge: {', '.join(f'{table} ({size:,})' for table, size in sizes.items())}.")
    return 0
