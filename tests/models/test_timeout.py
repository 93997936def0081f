import threading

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
