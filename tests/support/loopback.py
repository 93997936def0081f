"""An HTTP server on this machine, to stand where a provider or a hub would."""

import gzip
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: object


@dataclass
class Response:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class Loopback:
    def __init__(self, respond):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def handle_request(self):
                raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                raw = gzip.decompress(raw) if self.headers.get("Content-Encoding") == "gzip" and raw else raw
                is_json = raw and "protobuf" not in self.headers.get("Content-Type", "")
                request = Request(self.command, self.path, self.headers, json.loads(raw) if is_json else raw or None)
                requests.append(request)
                response = respond(request)
                body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
                self.send_response(response.status)
                for name, value in (
                    {"Content-Type": "application/json", "Content-Length": len(body)} | response.headers
                ).items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)

            do_GET = do_POST = do_HEAD = handle_request  # noqa: N815

            def log_message(self, *_):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
