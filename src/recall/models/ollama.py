"""Ollama, through its own API: the OpenAI-compatible one cannot raise the context size."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from recall.core.answers import Usage
from recall.core.chat import Message, Prompt, Reply
from recall.core.errors import RecallError
from recall.models import faults
from recall.models.calls import read_calls
from recall.models.sender import Sender

if TYPE_CHECKING:
    import httpx2

# Few sizes, because Ollama reloads the model whenever the size changes. Each costs memory in proportion.
_CONTEXT_SIZES = (8192, 16384, 32768, 49152, 65536, 98304, 131072)
_REPLY_TOKENS = 2048
_BYTES_A_TOKEN = 2.5
_DEFAULT_SECONDS = 600


def ollama_url(environment: Mapping[str, str]) -> str:
    url = re.sub(r"/(v1|api)$", "", (environment.get("OLLAMA_BASE_URL") or "localhost:11434").strip().rstrip("/"))
    return url if "://" in url else f"http://{url}"


class OllamaModel:
    small = False
    is_at_hand = True

    def __init__(self, model: str, base_url: str, timeout: float = 0) -> None:
        self.name = f"ollama:{model}"
        self._model = model
        self._url = f"{base_url}/api/chat"
        self._context = _CONTEXT_SIZES[0]
        self._sender = Sender(self.name, self._request, timeout or _DEFAULT_SECONDS)

    async def reply(self, prompt: Prompt) -> Reply:
        return await self._sender.send(prompt)

    async def aclose(self) -> None:
        """Nothing stays open between replies."""

    async def _request(self, prompt: Prompt) -> Reply:
        import httpx2

        from recall.models.http import model_client

        body = self._body(prompt)
        try:
            async with model_client(self.name, httpx2.Timeout(None, connect=5)) as client:
                response = await client.post(self._url, json=body)
            if response.is_error:
                raise self._translate(response)
            return _read_reply(response.json())
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, KeyError, TypeError, AttributeError) as error:
            hint = "Start it with `ollama serve`, and check OLLAMA_BASE_URL."
            raise RecallError("model_unavailable", f"Ollama did not answer ({type(error).__name__}).", hint) from None

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        chat: dict[str, Any] = {"messages": [{"role": "system", "content": prompt.system}, *map(_turn, prompt.turns)]}
        # Ollama cannot forbid a tool that is declared, and accepts earlier calls of one that is not.
        if prompt.tools and not prompt.must_answer:
            chat["tools"] = [{"type": "function", "function": asdict(tool)} for tool in prompt.tools]
        needed = len(json.dumps(chat, ensure_ascii=False).encode(errors="replace")) / _BYTES_A_TOKEN + _REPLY_TOKENS
        self._context = max(self._context, next((s for s in _CONTEXT_SIZES if s >= needed), _CONTEXT_SIZES[-1]))
        return {
            "model": self._model,
            **chat,
            "stream": False,
            "think": False,
            # Otherwise a prompt that does not fit silently loses its start, which is the schema.
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": self._context,
                "num_predict": _REPLY_TOKENS,
                "temperature": 0.6 if prompt.vary else 0,
            },
        }

    def _translate(self, response: "httpx2.Response") -> RecallError:
        status = response.status_code
        try:
            said = faults.quote_error(response.json())
        except ValueError:
            said = faults.quote_error(response.text)
        wait = faults.seconds_to_wait(response.headers.get("retry-after", ""), datetime.now(UTC))
        if status == 404:
            return RecallError(
                "model_not_found", f"Ollama does not have {self._model}.", f"Run `ollama pull {self._model}`."
            )
        if status == 401:
            return RecallError("model_auth", "Ollama refused the request.", "Check the login in OLLAMA_BASE_URL.")
        if status == 403:
            hint = "Check that this host and account may use the model."
            return RecallError("model_auth", f"Ollama refused the request: {said}.", hint)
        if status == 429:
            return faults.rate_limited(self.name, wait)
        if faults.is_overflow(said):
            return faults.too_long(self.name)
        return faults.unavailable(f"Ollama could not answer: {said}.", "See Ollama's log, and try again.", status, wait)


def _turn(turn: Message) -> dict[str, Any]:
    message = {"role": turn.role, "content": turn.text}
    if turn.role == "tool":
        return message | {"tool_name": turn.calls[0].name, "tool_call_id": turn.calls[0].id}
    # The calls as they were read, since Ollama rejects arguments that are not an object.
    calls = [
        {"id": call.id, "function": {"index": index, "name": call.name, "arguments": dict(call.arguments)}}
        for index, call in enumerate(turn.calls)
    ]
    original = turn.original if isinstance(turn.original, dict) else {}
    return original | message | ({"tool_calls": calls} if calls else {})


def _read_reply(body: dict[str, Any]) -> Reply:
    message = body["message"]
    calls = read_calls(
        (call.get("id"), call["function"]["name"], call["function"].get("arguments"))
        for call in message.get("tool_calls") or ()
    )
    usage = Usage(1, body.get("prompt_eval_count", 0), body.get("eval_count", 0))
    is_whole = body.get("done", True) and (body.get("done_reason") or "stop") == "stop"
    return Reply(message.get("content") or "", "stop" if is_whole else "length", usage, calls, message)
