"""`recall serve`."""

import ipaddress
import logging
import socket
import sys
import threading
import webbrowser
from argparse import Namespace

from recall.cli.opening import open_recall
from recall.cli.output import show, show_json
from recall.core.errors import RecallError


def serve(arguments: Namespace) -> None:
    from recall.server.app import build_app
    from recall.server.running import run
    from recall.telemetry.logs import log_as_json

    with open_recall(arguments) as workspace:
        settings = workspace.wiring.configuration.settings
        workspace.forgo_downloading_a_model()
        may_move = arguments.run.startswith("demo") and not arguments.port
        with _listen(settings.host, settings.port, has_keys=workspace.keys.are_needed(), may_move=may_move) as listener:
            log_as_json(settings.log_level)
            if not sys.stderr.isatty():
                workspace.wiring.operator.log = logging.getLogger("recall").warning
            host, port = listener.getsockname()[:2]
            url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
            app = build_app(workspace, is_exposed=not ipaddress.ip_address(host).is_loopback, warms_up=True)
            show_json({"url": url}) if arguments.json else show(f"Recall is at {url}  (Ctrl-C stops it)", "bold")
            if arguments.open:
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            run(app, listener, settings.shutdown_timeout, workspace.stop_answering)


def _listen(host: str, port: int, *, has_keys: bool, may_move: bool) -> socket.socket:
    """The demo takes any free port if the usual one is in use."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (has_keys or ipaddress.ip_address(address[0]).is_loopback):
            message = f"{host} can be reached from other machines, and there is no key to ask them for."
            hint = "Make one with `recall keys create NAME --role admin`, or set APP_API_KEY."
            raise RecallError("cannot_listen", message, hint)
        return socket.create_server(address[:2], family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if may_move:
            return _listen(host, 0, has_keys=has_keys, may_move=False)
        raise RecallError(
            "cannot_listen", f"{host}:{port} cannot be listened on: {error}.", "Choose another --port."
        ) from error
