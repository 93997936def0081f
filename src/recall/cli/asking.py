"""`recall ask` and `recall chat`."""

import secrets
import sys
from argparse import Namespace
from contextlib import closing, suppress

from recall.app.recall import Recall
from recall.cli.opening import open_recall
from recall.cli.output import show, show_error, show_json
from recall.cli.render import show_answer, show_progress
from recall.cli.saving import check_format, save
from recall.core.answers import Answer
from recall.core.errors import RecallError
from recall.core.events import answer_in

_GOODBYES = ("exit", "quit", "/exit", "/quit", "\\q")


def ask(arguments: Namespace) -> int:
    for path in arguments.out:
        check_format(path)
    with open_recall(arguments) as recall:
        answer = ask_with_progress(recall, " ".join(arguments.question), arguments.session, fresh=arguments.fresh)
        if not arguments.json:
            show_answer(answer)
        for path in arguments.out if answer.status in ("answered", "partial") else ():
            save(answer, path, recall.wiring)
    if arguments.json:
        show_json(answer)
    return 0 if answer.status == "answered" else 1


def ask_with_progress(recall: Recall, question: str, session: str | None = None, *, fresh: bool = False) -> Answer:
    with closing(recall.stream(question, session=session, fresh=fresh)) as events:
        for event in events:
            if answer := answer_in(event):
                return answer
            show_progress(event)
    raise AssertionError("Every stream holds an answer or an error.")


def chat(arguments: Namespace) -> None:
    session = arguments.session or f"chat-{secrets.token_hex(4)}"
    with suppress(ImportError):
        import readline  # noqa: F401  (gives input() editing and history)
    with open_recall(arguments) as recall:
        recall.wiring.deps()  # A database that is down should fail now, not after the first question.
        show("Ask a question. Ctrl-C stops an answer; `exit` or Ctrl-D leaves.", "dim", stderr=True)
        while (question := _next_question()) is not None:
            try:
                if question:
                    (show_json if arguments.json else show_answer)(ask_with_progress(recall, question, session))
            except RecallError as error:
                show_error(error, as_json=arguments.json)
            except KeyboardInterrupt:
                show("Cancelled.", "yellow", stderr=True)


def _next_question() -> str | None:
    try:
        line = input("\n> " if sys.stdin.isatty() and sys.stdout.isatty() else "").strip()
    except EOFError:
        return None
    except KeyboardInterrupt:
        return ""
    return None if line.lower() in _GOODBYES else line
