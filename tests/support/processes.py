"""Real servers in processes of their own, on loopback. The load benchmark uses them too."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.support.databases import free_port
from tests.support.loopback import Loopback, Response
from tests.support.waiting import wait_until


def program(name, variable):
    found = shutil.which(name, path=os.environ.get(variable))
    assert found, f"{name} was not found. `make test-all` installs it."
    return found


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class Process:
    def __init__(self, command, port, **options):
        self._command, self._options, self.port = command, options, port
        self._folder = tempfile.TemporaryDirectory()
        self.log = Path(self._folder.name, "log")
        self.url = f"http://127.0.0.1:{port}"
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self._folder.name, stdout=subprocess.DEVNULL, stderr=log, **self._options
            )

    def ready(self):
        wait_until(lambda: self.process.poll() is not None or is_listening(self.port))
        assert self.process.poll() is None, self.log.read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        self._folder.cleanup()


class Redis(Process):
    def __init__(self):
        port = free_port()
        command = [program("redis-server", "REDIS_BIN"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        super().__init__(command, port)
        self.url = f"redis://127.0.0.1:{port}"


class Replica(Process):
    """`recall serve`, with a home of its own."""

    def __init__(self, python=sys.executable, **variables):
        port = free_port()
        command = [python, "-m", "recall", "serve", "--home", "home", "--port", str(port)]
        super().__init__(command, port, env=os.environ | variables)

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


def scripted_provider(sql, seconds=0.0):
    """Speaks OpenAI's API. `sql` is given the prompt, and takes `seconds` to be written."""

    def respond(request):
        messages = request.body["messages"]
        content = "Here it is."
        if messages[0]["content"].startswith("You write"):
            time.sleep(seconds)
            content = f"```sql\n{sql(str(messages))}\n```"
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": content}}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        return Response(
            {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
        )

    provider = Loopback(respond)
    provider.variables = {"RECALL_MODEL": "openai:scripted", "OPENAI_BASE_URL": f"{provider.url}/v1"}
    return provider
