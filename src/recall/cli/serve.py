"""`recall serve`."""

import ipaddress
import socket
import threading
import webbrowser
from argparse import Namespace

from recall.app.workspace import Workspace
from recall.cli.opening import open_recall
from recall.cli.output import show, show_error, show_json
from recall.core.errors import RecallError


def serve(arguments: Namespace) -> int:
    from recall.server.app import build_app
    from recall.server.running import run

    with open_recall(arguments) as workspace:
        settings = workspace.wiring.configuration.settings
        workspace.forgo_downloading_a_model()
        with _listen(
            settings.host, settings.port, may_move=arguments.run.startswith("demo") and not arguments.port
        ) as listener:
            host, port = listener.getsockname()[:2]
            url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
            app = build_app(workspace)
            show_json({"url": url}) if arguments.json else show(f"Recall is at {url}  (Ctrl-C stops it)", "bold")
            threading.Thread(target=_warm_up, args=[workspace], daemon=True).start()
            if arguments.open:
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            run(app, listener)
    return 0


def _listen(host: str, port: int, *, may_move: bool) -> socket.socket:
    """The demo takes any free port if the usual one is in use."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not ipaddress.ip_address(address[0]).is_loopback:
            message = f"{host} can be reached from other machines, and the server asks nobody for a key."
            raise RecallError(
                "cannot_listen", message, "Leave host out, and put a proxy that signs people in before it."
            )
        return socket.create_server(address[:2], family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if may_move:
            return _listen(host, 0, may_move=False)
        raise RecallError(
            "cannot_listen", f"{host}:{port} cannot be listened on: {error}.", "Choose another --port."
        ) from error


def _warm_up(workspace: Workspace) -> None:
    """So that the first question is as quick as the rest, and a database that is down is heard of now."""
    try:
        if workspace.wiring.optional_database:
            workspace.context("What is there?")
    except RecallError as error:
        show_error(error, as_json=False)
