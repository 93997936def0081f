"""Results go to standard output; progress and errors to standard error. Data is only ever shown as text."""

import json
import os
import re
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from recall.app.operator import CLEAR_LINE
from recall.core.errors import RecallError
from recall.core.jsonable import jsonable
from recall.core.paths import user_path

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 100_000


def console(*, stderr: bool = False) -> Console:
    """A pipe gets whole lines, however long."""
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, highlight=False, markup=False, emoji=False, width=None if is_terminal else _PIPED_WIDTH
    )


def harmless(text: str) -> str:
    """With control characters spelled out, so that a stored value cannot drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def show(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    if stderr and sys.stderr.isatty():
        sys.stderr.write(CLEAR_LINE)
    console(stderr=stderr).print(Text(harmless(text), style))


def show_json(value: Any) -> None:
    print(json.dumps(jsonable(value)), flush=True)


def respond(arguments: Namespace, data: object, *lines: str) -> None:
    """The data with --json, and otherwise the lines."""
    show_json(data) if arguments.json else show("\n".join(filter(None, lines)))


def show_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[str]],
    right_aligned: Sequence[int] = (),
    unbroken: Sequence[int] = (),
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        justify: Any = "right" if index in right_aligned else "left"
        table.add_column(Text(harmless(header)), justify=justify, overflow="fold", no_wrap=index in unbroken)
    for row in rows:
        table.add_row(*(Text(harmless(cell)) for cell in row))
    console().print(table)


def show_warnings(messages: Iterable[str], *, stderr: bool = False) -> None:
    for message in messages:
        show(f"Warning: {message}", "yellow", stderr=stderr)


def show_error(error: RecallError, *, as_json: bool) -> None:
    if as_json:
        show_json({"error": {"code": error.code, "message": error.message, "hint": error.hint}})
    show(f"Error ({error.code}): {error.message}", "red", stderr=True)
    show(error.hint, stderr=True)


def check_writable(path: Path) -> None:
    target = Path(os.path.realpath(user_path(path)))
    if target.is_dir():
        raise RecallError("bad_file", f"{path} is a folder.", "Give a file's name.")
    folder = next(parent for parent in target.parents if os.path.exists(parent))  # noqa: PTH110  (It never raises.)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise RecallError("bad_file", f"{path} cannot be written in {folder}.", "Check the path and its permissions.")


def write_file(path: Path, content: str | bytes) -> None:
    """Whole or not at all. A link is written through, and an existing file keeps its permissions."""
    check_writable(path)
    target = Path(os.path.realpath(user_path(path)))
    draft = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        hint = "Check the path and its permissions."
        raise RecallError("bad_file", f"{path} could not be written: {error.strerror}.", hint) from error
