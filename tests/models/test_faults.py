"""How each provider's endings and errors are read."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from recall.core.chat import GREETING
from recall.models.choice import choose_model
from tests.models.providers import KEY, Anthropic, Compatible, Gemini, Ollama, OpenAI, each_of, every_api
from tests.support.errors import fails_with


@every_api
@pytest.mark.filterwarnings("ignore:.*is not a valid FinishReason")
def test_unknown_finish_reason_counts_as_cut_off(provider, talk):
    ask, _ = talk(provider, provider.says("ok"), provider.ends("insufficient_system_resource", "SELECT count(*)"))
    assert [ask(GREETING).finish for _ in range(2)] == ["stop", "length"]


@pytest.mark.parametrize(
    ("provider", "reason", "finish"),
    [
        (Compatible, None, "stop"),
        (Compatible, "", "stop"),
        (Compatible, "eos", "stop"),
        (Compatible, "abort", "length"),
        (Anthropic, None, "stop"),
        (Anthropic, "pause_turn", "length"),
        (Anthropic, "model_context_window_exceeded", "length"),
        (Ollama, None, "stop"),
        (Ollama, "unload", "length"),
        (Gemini, None, "length"),
        (Gemini, "OTHER", "length"),
        (Gemini, "MALFORMED_FUNCTION_CALL", "length"),
        (OpenAI, None, "length"),
        (OpenAI, "max_output_tokens", "length"),
        (OpenAI, "content_filter", "blocked"),
    ],
)
def test_finish_reason(provider, reason, finish, talk):
    ask, _ = talk(provider(), provider().ends(reason, "SELECT count(*)"))
    assert ask(GREETING).finish == finish


@every_api
@pytest.mark.parametrize("status", [429, 503, 529])
def test_retry_after_is_honoured_as_seconds_and_as_a_date(provider, status, talk, waits):
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=59), usegmt=True)
    busy = [provider.fails(status, "Busy", {"Retry-After": asked}) for asked in ("7", later, "soon")]
    ask, _ = talk(provider, *busy, provider.says("ok"))
    assert ask(GREETING).text == "ok"
    assert waits[0] == 7
    assert waits[2] <= 3 < waits[1] <= 59


@every_api
def test_wait_of_over_a_minute_fails_at_once(provider, talk):
    ask, requests = talk(provider, provider.fails(503, "Down for maintenance", {"Retry-After": 3600}))
    with fails_with("model_unavailable", "Down for maintenance"):
        ask(GREETING)
    assert len(requests) == 1


@every_api
def test_403_says_what_the_provider_said(provider, talk):
    said = """Project "o'brien" cannot use this model in your region"""
    ask, requests = talk(provider, provider.fails(403, said))
    with fails_with("model_auth", said) as caught:
        ask(GREETING)
    assert (len(requests), "rejected the API key" in str(caught.value)) == (1, False)


@each_of(Gemini, OpenAI, Compatible, Anthropic)
def test_key_is_taken_out_of_what_the_provider_said(provider, talk):
    ask, _ = talk(provider, provider.fails(403, f"Consumer 'api_key:{KEY}' has been suspended."))
    with fails_with("model_auth", r"'api_key:\*\*\*' has been suspended"):
        ask(GREETING)


def test_cancelled_go_context_is_not_taken_for_a_long_prompt(talk):
    ask, _ = talk(Ollama(), Ollama().fails(500, "context canceled"), Ollama().says("ok"))
    assert ask(GREETING).text == "ok"


@pytest.mark.filterwarnings("ignore:.*is deprecated")
@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("", 20_000, 21_333),
        ("claude-haiku-4-5", 20_000, 21_333),
        ("claude-3-haiku-20240307", 4096, 4096),
        ("new", 16_000, 21_333),
    ],
)
def test_anthropic_has_room_to_think_within_the_models_limit(name, least, most, talk):
    ask, requests = talk(Anthropic(), Anthropic().says("ok"), name=name)
    assert ask(GREETING).text == "ok"
    assert least <= requests[0].body["max_tokens"] <= most
    assert not requests[0].body.get("stream")


@pytest.mark.parametrize(
    ("address", "api"),
    [
        ("", "OpenAIResponsesModel"),
        ("https://api.openai.com/v1", "OpenAIResponsesModel"),
        ("https://eu.api.openai.com/v1", "OpenAIResponsesModel"),
        ("https://api.openai.com.example/v1", "CompatibleModel"),
    ],
)
def test_openais_own_address_is_not_a_compatible_server(address, api, tmp_path):
    model = choose_model("openai", {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": address}, tmp_path, None)
    # This builds the client and sends nothing.
    assert type(model._connect()).__name__ == api
