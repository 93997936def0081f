import socket
import threading
import time
from contextlib import suppress

import pytest

from tests.models.providers import KEY, Anthropic, Compatible, Gemini, Ollama, each_of
from tests.support.errors import fails_with


@each_of(Gemini, Compatible, Anthropic, Ollama)
def test_slow_reply_names_the_setting_and_is_not_retried(provider, serve, monkeypatch, open_recall, sqlite_shop):
    given_up = threading.Event()
    server = serve(lambda _: given_up.wait(60) and provider.says("Too late."))
    monkeypatch.setenv(provider.url_variable, server.url)
    monkeypatch.setenv(provider.key_variable, KEY)
    with fails_with("model_unavailable", "within 0.5 s. Raise the model_timeout setting"):
        open_recall(sqlite_shop, model=provider.name, model_timeout=0.5).ask("How many orders are there?")
    given_up.set()
    assert len(server.requests) <= 1


@each_of(Gemini, Compatible, Anthropic, Ollama)
@pytest.mark.parametrize("characters", [200_000, 5_400_000])
def test_an_endless_reply_is_not_passed_on(provider, characters, serve, monkeypatch, open_recall, sqlite_shop):
    server = serve(lambda _: provider.says("x" * characters))
    monkeypatch.setenv(provider.url_variable, server.url)
    monkeypatch.setenv(provider.key_variable, KEY)
    with fails_with("model_unavailable", "longer than 100,000 characters"):
        open_recall(sqlite_shop, model=provider.name).ask("How many orders are there?")
    assert len(server.requests) == 1


@each_of(Gemini, Compatible, Anthropic, Ollama)
def test_a_reply_that_drips_has_the_same_deadline(provider, monkeypatch, open_recall, sqlite_shop):
    def drip():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 9999\r\n\r\n")
            for _ in range(9999):
                connection.sendall(b" ")
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        monkeypatch.setenv(provider.url_variable, f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv(provider.key_variable, KEY)
        with fails_with("model_unavailable", "within 1 s"):
            open_recall(sqlite_shop, model=provider.name, model_timeout=1).ask("How many orders are there?")
