"""The hosted providers, through their real SDKs, against a server on this machine."""

import pytest

from recall.models.choice import DEFAULT_MODELS
from tests.models.providers import KEY, Anthropic, Compatible, Gemini, Ollama, each_of
from tests.support.databases import free_port
from tests.support.errors import fails_with
from tests.support.loopback import Response
from tests.support.scripted import fenced

QUESTION = "How many orders are there?"
SQL = fenced("SELECT count(*) FROM orders")

every_provider = each_of(Gemini, Compatible, Anthropic, Ollama)


@pytest.fixture
def connect(serve_in_turn, monkeypatch, open_recall, sqlite_shop):
    """A Recall whose provider is found from the environment, and gives these responses; the last one for ever."""

    def connector(provider, *responses, **settings):
        server = serve_in_turn(responses)
        monkeypatch.delenv("RECALL_MODEL")
        monkeypatch.setenv(provider.url_variable, server.url)
        monkeypatch.setenv(provider.key_variable, KEY)
        return open_recall(sqlite_shop, **settings), server.requests

    return connector


@every_provider
def test_answers_with_its_default_model_in_two_calls(provider, connect):
    recall, requests = connect(provider, provider.says(SQL), provider.says("There are 5 orders."))
    answer = recall.ask(QUESTION)
    assert (answer.text, answer.rows) == ("There are 5 orders.", [(5,)])
    assert answer.model == f"{provider.name}:{DEFAULT_MODELS[provider.name]}"
    assert (answer.usage.model_calls, answer.usage.prompt_tokens, answer.usage.completion_tokens) == (2, 140, 10)
    sent = str(requests[0].body) + requests[0].path
    assert all(part in sent for part in (QUESTION, "CREATE TABLE orders", DEFAULT_MODELS[provider.name]))
    assert provider.name == "ollama" or KEY in str(requests[0].headers)


@every_provider
def test_waits_as_long_as_a_rate_limit_asks(provider, connect, waits):
    recall, _ = connect(provider, provider.limited(12), provider.says(SQL))
    assert recall.ask(QUESTION).rows == [(5,)]
    assert waits == [12]


@every_provider
def test_backs_off_further_each_time_then_gives_up(provider, connect, waits):
    recall, requests = connect(provider, provider.limited(0))
    with fails_with("model_rate_limited"):
        recall.ask(QUESTION)
    assert len(requests) == 4
    assert 0 < waits[0] < waits[1] < waits[2]


def test_daily_quota_is_not_waited_for(connect):
    recall, requests = connect(Gemini(), Gemini().limited(2, quota="GenerateRequestsPerDayPerProject"))
    with fails_with("model_rate_limited", "used up"):
        recall.ask(QUESTION)
    assert len(requests) == 1


@every_provider
def test_server_error_is_retried(provider, connect):
    recall, _ = connect(provider, Response({"error": {"code": 503, "message": "Overloaded"}}, 503), provider.says(SQL))
    assert recall.ask(QUESTION).rows == [(5,)]


@every_provider
def test_bad_key_fails_at_once_and_is_not_shown(provider, connect):
    recall, requests = connect(provider, provider.bad_key)
    with fails_with("model_auth") as caught:
        recall.ask(QUESTION)
    assert (len(requests), KEY in str(caught.value)) == (1, False)


@each_of(Gemini, Compatible, Anthropic)
def test_blocked_reply_is_reported(provider, connect):
    recall, requests = connect(provider, provider.blocked)
    with fails_with("model_blocked"):
        recall.ask(QUESTION)
    assert len(requests) == 1


@every_provider
def test_empty_reply_is_reported(provider, connect):
    recall, _ = connect(provider, provider.says(""))
    with fails_with("model_empty"):
        recall.ask(QUESTION)


@every_provider
def test_cut_off_query_never_runs_even_though_it_could(provider, connect):
    recall, _ = connect(provider, provider.says("```sql\nSELECT count(*) FROM orders", cut=True))
    events = list(recall.stream(QUESTION))
    assert "plan_ready" not in [event.type for event in events]
    assert events[-2].code == "model_cut_off"


@every_provider
def test_unknown_model_is_reported(provider, connect):
    recall, _ = connect(provider, Response({"error": {"code": 404, "message": "model not found"}}, 404))
    with fails_with("model_not_found"):
        recall.ask(QUESTION)


@every_provider
@pytest.mark.parametrize("body", [b"<html>Sign in to the proxy</html>", b"{}", b"[]"])
def test_reply_that_is_not_the_api_is_an_error_with_a_hint(provider, body, connect):
    recall, _ = connect(provider, Response(body))
    assert list(recall.stream(QUESTION))[-2].code.startswith("model_")


@every_provider
def test_server_that_is_down_is_reported(provider, monkeypatch, open_recall, sqlite_shop, waits):
    monkeypatch.setenv(provider.url_variable, f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv(provider.key_variable, KEY)
    with fails_with("model_unavailable"):
        open_recall(sqlite_shop, model=provider.name).ask(QUESTION)


def test_missing_key_names_its_variable(open_recall, sqlite_shop):
    with fails_with("model_auth", "GEMINI_API_KEY"):
        open_recall(sqlite_shop, model="gemini:any").ask(QUESTION)


def test_ollama_is_given_a_context_that_fits_and_told_not_to_cut(connect, sqlite_shop):
    columns = ", ".join(f"a_rather_long_column_name_{number} text" for number in range(140))
    sqlite_shop.execute("".join(f"CREATE TABLE orders_{number} ({columns});" for number in range(5)))
    recall, requests = connect(Ollama(), Ollama().says(SQL))
    recall.ask(QUESTION)
    body = requests[0].body
    assert requests[0].path == "/api/chat"
    assert body["options"]["num_ctx"] > len(str(body["messages"])) / 3 > 8192
    assert (body["truncate"], body["shift"]) == (False, False)


def test_ollama_overflow_is_an_error(connect):
    recall, _ = connect(Ollama(), Response({"error": "the input length exceeds the context length"}, 400))
    with fails_with("model_context"):
        recall.ask(QUESTION)


def test_first_key_in_the_documented_order_wins(monkeypatch, open_recall):
    monkeypatch.delenv("RECALL_MODEL")
    chosen = [open_recall()._wiring.model.name]
    for variable in ("OLLAMA_BASE_URL", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(variable, "set")
        chosen.append(open_recall()._wiring.model.name.partition(":")[0])
    assert chosen == ["local", "ollama", "openai", "anthropic", "gemini"]
