"""`recall mcp`."""

import gc
import os
import sys
import threading
import time
from argparse import Namespace

from recall.cli.opening import open_recall
from recall.core.errors import RecallError
from recall.core.paths import user_path

_WATCH_SECONDS = 1
_CLOSE_SECONDS = 3


def serve(arguments: Namespace) -> None:
    arguments.json = False  # Not even an error may go to standard output.
    # An agent that does not know ${workspaceFolder} passes it on as it is.
    if arguments.project and "${" not in arguments.project:
        try:
            os.chdir(user_path(arguments.project))
        except OSError as error:
            message = f"The project {arguments.project} cannot be opened: {error.strerror}."
            raise RecallError("bad_settings", message, "Give the project's folder.") from error
    workspace = open_recall(arguments)
    workspace.forgo_downloading_a_model()
    threading.Thread(target=_leave_with_parent, args=[os.getppid()], daemon=True).start()
    if sys.stdin.isatty():
        print("Speaking MCP on standard input. `recall install claude` sets it up for an agent.", file=sys.stderr)
    from recall.mcp.server import build_server
    from recall.mcp.stdio import serve_stdio

    server = build_server(workspace)
    gc.freeze()  # What is loaded by now stays, and need not be looked through at each collection.
    serve_stdio(server)
    # A worker may still be reading a repository, and would hold up the exit. Whatever was acknowledged is on disk.
    closing = threading.Thread(target=workspace.close, daemon=True)
    closing.start()
    closing.join(_CLOSE_SECONDS)
    os._exit(0)


def _leave_with_parent(parent: int) -> None:
    """The end of standard input is not enough: a killed client's other children may hold the pipe open."""
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    os._exit(0)
