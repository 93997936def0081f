"""The `recall` command. Errors become messages and exit statuses here, and nowhere else."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from recall.core.errors import RecallError

_OBJECTS_A_COLLECTION = 50_000
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
        # Looking for cycles, among modules as they load and again as the process ends, is a tenth of a short command.
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        atexit.register(gc.freeze)
    if list(argv[:1]) == ["hook"] and not {"-h", "--help"}.intersection(argv):
        from recall.cli.hook import hook

        return hook(argv[1:])
    from recall.cli.parser import build_parser

    parser = build_parser()
    if argv and argv[0].startswith("--") and not any(own.startswith(argv[0]) for own in ("--help", "--version")):
        parser.error(f'the command comes first, as in: recall ask {argv[0].partition("=")[0]} ... "How many orders?"')
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print(f"recall {version('recall-agent')}")
        return 0
    if not hasattr(arguments, "run"):
        parser.print_help(sys.stderr)
        return 2
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    module, _, function = arguments.run.partition(":")
    try:
        return getattr(importlib.import_module(f"recall.cli.{module}"), function)(arguments) or 0
    except RecallError as error:
        from recall.cli.output import show_error

        show_error(error, as_json=arguments.json)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        print("\nCancelled. Nothing was lost; run the command again when you are ready.", file=sys.stderr, flush=True)
        # The query was told to stop. A worker may still be waiting at a prompt or on a socket, and would hold up exit.
        os._exit(_INTERRUPTED)
