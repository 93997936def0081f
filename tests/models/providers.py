"""What each provider's API sends, and where its requests hold what the tests look for."""

import base64
import json

import pytest

from tests.support.loopback import Response

KEY = "test-key-123"
THOUGHT = base64.b64encode(b"signed thought!").decode()
"""It comes with every call, and must go back."""


class Gemini:
    name, url_variable, key_variable = "gemini", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"
    stopped, cut_off, filtered, calling = "STOP", "MAX_TOKENS", "SAFETY", "STOP"
    bad_key = Response(
        {
            "error": {
                "code": 400,
                "status": "INVALID_ARGUMENT",
                "message": "API key not valid.",
                "details": [{"reason": "API_KEY_INVALID"}],
            }
        },
        400,
    )
    blocked = Response({"promptFeedback": {"blockReason": "SAFETY"}})

    def says(self, text, cut=False):
        return self.ends(self.cut_off if cut else self.stopped, text)

    def ends(self, reason, text="", calls=()):
        """A call is its id, name and arguments."""
        parts = [{"text": text}] if text else []
        parts += [
            {"functionCall": {"id": id, "name": name, "args": arguments}, "thoughtSignature": THOUGHT}
            for id, name, arguments in calls
        ]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
        return Response(
            {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 70, "candidatesTokenCount": 5}}
        )

    def fails(self, status, message, headers=None):
        return Response({"error": {"code": status, "message": message}}, status, headers or {})

    def limited(self, seconds, quota="RequestsPerMinute"):
        details = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"},
        ]
        return Response(
            {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Slow down", "details": details}}, 429
        )

    def tool_choice(self, body):
        return body["toolConfig"]["functionCallingConfig"]["mode"].lower()

    def calls_and_results(self, body):
        """The ids of the calls in a request, and the text of each result by its call's id."""
        parts = [part for turn in body["contents"] for part in turn["parts"]]
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        calls = [part["functionCall"]["id"] for part in parts if "functionCall" in part]
        return calls, {result["id"]: next(iter(result["response"].values())) for result in results}


class Compatible(Gemini):
    name, url_variable, key_variable = "openai", "OPENAI_BASE_URL", "OPENAI_API_KEY"
    stopped, cut_off, filtered, calling = "stop", "length", "content_filter", "tool_calls"
    bad_key = Response({"error": {"message": f"Incorrect API key provided: {KEY}", "code": "invalid_api_key"}}, 401)

    @property
    def blocked(self):
        return self.ends(self.filtered)

    def ends(self, reason, text="", calls=()):
        message = {"role": "assistant", "content": text or None}
        if calls:
            message["reasoning_content"] = THOUGHT
            message["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": _as_text(arguments)}}
                for id, name, arguments in calls
            ]
        choice = {"index": 0, "message": message, "finish_reason": reason}
        usage = {"prompt_tokens": 70, "completion_tokens": 5, "total_tokens": 75}
        return Response(
            {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
        )

    def limited(self, seconds):
        return self.fails(429, "Slow down", {"Retry-After": seconds})

    def tool_choice(self, body):
        return body["tool_choice"]

    def calls_and_results(self, body):
        calls = [call["id"] for turn in body["messages"] for call in turn.get("tool_calls", ())]
        return calls, {turn["tool_call_id"]: turn["content"] for turn in body["messages"] if turn["role"] == "tool"}


class OpenAI(Compatible):
    """OpenAI's own service, which speaks the Responses API."""

    stopped, cut_off, calling = "completed", "max_output_tokens", "completed"

    def ends(self, reason, text="", calls=()):
        output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": THOUGHT}]
        if text:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output += [{"type": "message", "id": "msg_1", "role": "assistant", "content": content}]
        output += [
            {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": _as_text(arguments)}
            for id, name, arguments in calls
        ]
        ending = {"status": "completed"}
        if reason != "completed":
            ending = {"status": "incomplete", "incomplete_details": {"reason": reason}}
        usage = {"input_tokens": 70, "output_tokens": 5, "total_tokens": 75}
        return Response(
            {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": output, "usage": usage}
            | ending
        )

    def calls_and_results(self, body):
        items = body["input"]
        calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
        return calls, {item["call_id"]: item["output"] for item in items if item.get("type") == "function_call_output"}


class Anthropic(Compatible):
    name, url_variable, key_variable = "anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"
    stopped, cut_off, filtered, calling = "end_turn", "max_tokens", "refusal", "tool_use"
    bad_key = Response(
        {"type": "error", "error": {"type": "authentication_error", "message": "invalid x-api-key"}}, 401
    )

    def ends(self, reason, text="", calls=()):
        content = [{"type": "thinking", "thinking": "", "signature": THOUGHT}] if calls else []
        content += [{"type": "text", "text": text}] if text else []
        content += [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
        return Response(
            {
                "id": "1",
                "type": "message",
                "role": "assistant",
                "model": "m",
                "content": content,
                "stop_reason": reason,
                "usage": {"input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": 5},
            }
        )

    def tool_choice(self, body):
        return body["tool_choice"]["type"]

    def calls_and_results(self, body):
        blocks = [block for turn in body["messages"] for block in turn["content"]]
        results = [block for block in blocks if block["type"] == "tool_result"]
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        return calls, {result["tool_use_id"]: result["content"][0]["text"] for result in results}


class Ollama(Compatible):
    name, url_variable, key_variable = "ollama", "OLLAMA_BASE_URL", "UNUSED_KEY"
    calling = "stop"
    bad_key = Response({"error": "unauthorized"}, 401)

    def ends(self, reason, text="", calls=()):
        message = {"role": "assistant", "content": text}
        if calls:
            message["thinking"] = THOUGHT
            message["tool_calls"] = [
                {"id": id, "function": {"name": name, "arguments": arguments}} for id, name, arguments in calls
            ]
        return Response(
            {"message": message, "done": True, "done_reason": reason, "prompt_eval_count": 70, "eval_count": 5}
        )

    def fails(self, status, message, headers=None):
        return Response({"error": message}, status, headers or {})

    def tool_choice(self, body):
        return "auto" if "tools" in body else "none"


def _as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def each_of(*providers):
    return pytest.mark.parametrize("provider", [kind() for kind in providers], ids=lambda each: type(each).__name__)


every_api = each_of(Gemini, OpenAI, Compatible, Anthropic, Ollama)
