"""Tool calls, through each provider's real SDK, against a server on this machine."""

import json
from dataclasses import replace

import pytest

from recall.core.chat import GREETING, Message, Prompt, Tool, ToolCall
from tests.models.providers import THOUGHT, Anthropic, Compatible, Gemini, Ollama, OpenAI, each_of, every_api
from tests.support.errors import fails_with

PARAMETERS = {"type": "object", "properties": {"table": {"type": "string"}}, "required": ["table"]}
PROMPT = Prompt("Write SQL.", (Message("user", "How many?"),), tools=(Tool("describe", "Shows a table.", PARAMETERS),))
CALLS = [("a1", "describe", {"table": "orders"}), ("a2", "describe", {"table": "städte"})]


def then(prompt, *turns):
    return replace(prompt, turns=(*prompt.turns, *turns))


def with_results(prompt, reply):
    results = [Message("tool", f"result {number}", (call,)) for number, call in enumerate(reply.calls)]
    return then(prompt, reply.as_message(), *results)


def offered(requests):
    return [bool(request.body.get("tools")) for request in requests]


@every_api
def test_calls_are_read_and_go_back_with_their_thinking_and_results(provider, talk):
    ask, requests = talk(provider, provider.ends(provider.calling, "Let me look.", CALLS), provider.says("SELECT 1"))
    first = ask(PROMPT)
    assert (first.text, first.finish) == ("Let me look.", "stop")
    assert first.calls == tuple(ToolCall(*call) for call in CALLS)
    assert (first.usage.prompt_tokens, first.usage.completion_tokens) == (70, 5)
    assert all(part in json.dumps(requests[0].body["tools"]) for part in ("describe", "Shows a table.", '["table"]'))
    assert provider.tool_choice(requests[0].body) in ("auto", "validated")

    second = ask(with_results(PROMPT, first))
    assert (second.text, second.calls) == ("SELECT 1", ())
    assert provider.calls_and_results(requests[1].body) == (["a1", "a2"], {"a1": "result 0", "a2": "result 1"})
    assert THOUGHT in json.dumps(requests[1].body)


@every_api
def test_repair_may_follow_the_calls(provider, talk):
    ask, requests = talk(provider, provider.ends(provider.calling, calls=CALLS), provider.says("SELECT 1"))
    prompt = with_results(PROMPT, ask(PROMPT))
    prompt = then(prompt, ask(prompt).as_message(), Message("user", "First fault."))
    prompt = then(prompt, Message("assistant", "SELECT 2"), Message("user", "Second fault."))
    ask(then(prompt, Message("assistant", ""), Message("user", "Third fault.")))
    sent = json.dumps(requests[2].body)
    places = [sent.index(text) for text in ("result 1", "SELECT 1", "First", "SELECT 2", "Second", "Third")]
    assert places == sorted(places)
    assert '"text": ""' not in sent


@every_api
def test_calls_go_back_without_their_original(provider, talk):
    ask, requests = talk(provider, provider.ends(provider.calling, calls=CALLS), provider.says("SELECT 1"))
    ask(with_results(PROMPT, replace(ask(PROMPT), original=None)))
    assert provider.calls_and_results(requests[1].body) == (["a1", "a2"], {"a1": "result 0", "a2": "result 1"})


def test_gemini_gets_the_results_of_parallel_calls_in_one_turn(talk):
    ask, requests = talk(Gemini(), Gemini().ends("STOP", calls=CALLS))
    ask(with_results(PROMPT, ask(PROMPT)))
    assert [len(turn["parts"]) for turn in requests[1].body["contents"]] == [1, 2, 2]


@every_api
def test_calls_count_under_a_plain_stop(provider, talk):
    ask, _ = talk(provider, provider.ends(provider.stopped, calls=CALLS))
    assert len(ask(PROMPT).calls) == 2


@every_api
def test_calls_in_a_cut_off_reply_are_dropped_and_never_sent_back(provider, talk):
    ask, requests = talk(provider, provider.ends(provider.cut_off, "Let me", CALLS))
    reply = ask(PROMPT)
    assert (reply.finish, reply.calls) == ("length", ())
    ask(then(PROMPT, reply.as_message(), Message("user", "Be brief.")))
    assert provider.calls_and_results(requests[1].body) == ([], {})


@each_of(Gemini, OpenAI, Compatible, Anthropic)
def test_calls_in_a_blocked_reply_are_dropped(provider, talk):
    ask, _ = talk(provider, provider.ends(provider.filtered, calls=CALLS))
    reply = ask(PROMPT)
    assert (reply.finish, reply.calls) == ("blocked", ())


@each_of(OpenAI, Compatible, Anthropic, Ollama)
@pytest.mark.parametrize("arguments", ['{"table": "ord', "", [1], None])
def test_arguments_that_are_not_an_object_are_empty(provider, arguments, talk):
    ask, requests = talk(provider, provider.ends(provider.calling, calls=[("a1", "describe", arguments)]))
    reply = ask(PROMPT)
    assert reply.calls == (ToolCall("a1", "describe", {}),)
    ask(with_results(PROMPT, reply))
    assert provider.calls_and_results(requests[1].body) == (["a1"], {"a1": "result 0"})


@pytest.mark.parametrize("arguments", [{"table": "orders"}, None])
def test_compatible_server_may_send_arguments_that_are_not_text(arguments, talk):
    response = Compatible().ends("tool_calls", calls=CALLS[:1])
    response.body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = arguments
    ask, _ = talk(Compatible(), response)
    assert ask(PROMPT).calls == (ToolCall("a1", "describe", arguments or {}),)


@each_of(Gemini, Compatible, Anthropic, Ollama)
@pytest.mark.parametrize("given", [None, "", "same"])
def test_each_call_gets_an_id_of_its_own(provider, given, talk):
    ask, requests = talk(provider, provider.ends(provider.calling, calls=[(given, *call[1:]) for call in CALLS]))
    reply = ask(PROMPT)
    one, other = (call.id for call in reply.calls)
    assert all([one, other, one != other])
    ask(with_results(PROMPT, reply))
    assert provider.calls_and_results(requests[1].body) == ([one, other], {one: "result 0", other: "result 1"})


@every_api
def test_model_that_must_answer_cannot_call(provider, talk):
    ask, requests = talk(provider, provider.ends(provider.calling, "SELECT 1", CALLS))
    reply = ask(replace(with_results(PROMPT, ask(PROMPT)), must_answer=True))
    assert provider.tool_choice(requests[1].body) == "none"
    assert provider.name == "ollama" or requests[1].body["tools"] == requests[0].body["tools"]
    assert (reply.text, reply.calls) == ("SELECT 1", ())


@every_api
def test_prompt_without_tools_does_not_mention_them(provider, talk):
    ask, requests = talk(provider, provider.says("ok"))
    ask(replace(GREETING, must_answer=True))
    assert not [key for key in requests[0].body if key.startswith("tool")]


def test_openai_is_told_not_to_store_and_to_hand_its_thinking_over(talk):
    ask, requests = talk(OpenAI(), OpenAI().says("ok"))
    ask(PROMPT)
    assert (requests[0].path, requests[0].body["store"]) == ("/responses", False)
    assert "reasoning.encrypted_content" in requests[0].body["include"]


def test_anthropic_is_asked_to_cache_the_tools_the_system_prompt_and_the_history(talk):
    ask, requests = talk(Anthropic(), Anthropic().ends("tool_use", calls=CALLS))
    ask(with_results(PROMPT, ask(PROMPT)))
    body = requests[1].body
    assert all("cache_control" in part[-1] for part in (body["tools"], body["system"], body["messages"][-1]["content"]))
    assert json.dumps(body).count("cache_control") <= 4


@pytest.mark.parametrize(
    ("provider", "status", "said"),
    [
        (Compatible, 400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        (Compatible, 404, "No endpoints found that support tool use."),
        (Compatible, 422, "Input validation error"),
        (Compatible, 500, "tools param requires --jinja flag"),
        (Compatible, 501, "Not implemented"),
        (Ollama, 400, "registry.ollama.ai/library/gemma3:4b does not support tools"),
        (Gemini, 400, "Function calling is not enabled for this model"),
    ],
)
def test_server_without_tools_is_asked_without_them_from_then_on(provider, status, said, talk, caplog):
    tries = 4 if status == 500 else 1
    ask, requests = talk(provider(), *[provider().fails(status, said)] * tries, provider().says("SELECT 1"))
    assert [ask(PROMPT).text for _ in range(2)] == ["SELECT 1"] * 2
    assert offered(requests) == [True] * tries + [False, False]
    assert caplog.text.count("without tools") == 1


@every_api
def test_rejection_that_was_not_about_tools_is_not_remembered(provider, talk):
    ask, requests = talk(provider, provider.fails(400, "Bad"), provider.fails(400, "Still bad"), provider.says("ok"))
    with fails_with("model_unavailable", "Still bad"):
        ask(PROMPT)
    ask(PROMPT)
    assert offered(requests) == [True, False, True]


@every_api
def test_passing_fault_does_not_cost_the_tools(provider, talk):
    ask, requests = talk(provider, provider.fails(500, "Internal error"), provider.says("ok"))
    ask(PROMPT)
    assert offered(requests) == [True, True]


@every_api
def test_tools_that_have_worked_are_not_given_up(provider, talk):
    ask, requests = talk(provider, provider.says("ok"), provider.fails(400, "Bad"))
    ask(PROMPT)
    with fails_with("model_unavailable"):
        ask(PROMPT)
    assert offered(requests) == [True, True]


@each_of(Compatible, Ollama)
@pytest.mark.parametrize(
    ("status", "said", "code"),
    [
        (400, "This model's maximum context length is 8192 tokens", "model_context"),
        (400, "the request exceeds the available context size, try increasing it", "model_context"),
        (401, "Who are you?", "model_auth"),
        (403, "Not from there", "model_auth"),
        (429, "Slow down", "model_rate_limited"),
        (503, "Loading model", "model_unavailable"),
    ],
)
def test_other_faults_are_not_blamed_on_tools(provider, status, said, code, talk):
    ask, requests = talk(provider, provider.fails(status, said))
    with fails_with(code):
        ask(PROMPT)
    assert all(offered(requests))


@pytest.mark.parametrize(
    ("prompt", "tokens"),
    [
        (replace(PROMPT, tools=(Tool("describe", "word " * 9000, PARAMETERS),)), 9000),
        (then(PROMPT, Message("tool", "word " * 20_000, (ToolCall(*CALLS[0]),))), 20_000),
        (then(replace(PROMPT, system="word " * 30_000), Message("user", "word " * 10_000)), 70_000),
        (replace(PROMPT, system="表" * 17_000), 17_000),
    ],
    ids=["tools", "results", "schema", "chinese"],
)
def test_ollamas_context_holds_all_that_is_sent(prompt, tokens, talk):
    ask, requests = talk(Ollama(), Ollama().says("ok"))
    ask(prompt)
    assert requests[0].body["options"]["num_ctx"] > tokens
