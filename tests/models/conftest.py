import asyncio
from contextlib import ExitStack

import pytest

from recall.models.choice import choose_model
from tests.models.providers import KEY, OpenAI


@pytest.fixture
def waits(monkeypatch):
    seconds = []

    async def note_down(wait):
        seconds.append(wait)

    monkeypatch.setattr("recall.models.backoff.sleep", note_down)
    return seconds


@pytest.fixture
def serve_in_turn(serve, waits):
    """A server that gives these responses; the last one for ever."""

    def start(responses):
        server = serve(lambda _: responses[min(len(server.requests), len(responses)) - 1])
        return server

    return start


@pytest.fixture
def talk(serve_in_turn, monkeypatch, tmp_path):
    """A function from a prompt to the reply of a model that gives these responses, and the requests that it gets."""
    with asyncio.Runner() as runner, ExitStack() as stack:

        def start(provider, *responses, name=""):
            server = serve_in_turn(responses)
            environment = {provider.key_variable: KEY, provider.url_variable: server.url}
            if type(provider) is OpenAI:
                # Only the SDK learns the address, so Recall takes this server for OpenAI's own.
                monkeypatch.setenv(provider.url_variable, environment.pop(provider.url_variable))
            model = choose_model(f"{provider.name}:{name}", environment, tmp_path, None)
            stack.callback(lambda: runner.run(model.aclose()))
            return lambda prompt: runner.run(model.reply(prompt)), server.requests

        yield start
