"""Ollama, through its own API: the OpenAI-compatible one cannot raise the context size."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from recall.core.answers import Usage
from recall.core.chat import Prompt, Reply
from recall.core.errors import RecallError
from recall.models.backoff import BusyError, with_backoff

if TYPE_CHECKING:
    import httpx2

# Few sizes, because Ollama reloads the model whenever the size changes.
_CONTEXT_SIZES = (8192, 16384, 32768, 65536)
_REPLY_TOKENS = 2048
_CHARACTERS_A_TOKEN = 2.5
_SECONDS = 600


def ollama_url(environment: Mapping[str, str]) -> str:
    url = re.sub(r"/(v1|api)$", "", (environment.get("OLLAMA_BASE_URL") or "localhost:11434").strip().rstrip("/"))
    return url if "://" in url else f"http://{url}"


class OllamaModel:
    small = False
    is_at_hand = True

    def __init__(self, model: str, base_url: str) -> None:
        self.name = f"ollama:{model}"
        self._model = model
        self._url = f"{base_url}/api/chat"
        self._context = _CONTEXT_SIZES[0]

    async def reply(self, prompt: Prompt) -> Reply:
        return await with_backoff(lambda: self._request(prompt))

    async def aclose(self) -> None:
        """Nothing stays open between replies."""

    async def _request(self, prompt: Prompt) -> Reply:
        import httpx2

        try:
            async with httpx2.AsyncClient(timeout=httpx2.Timeout(_SECONDS, connect=5)) as client:
                response = await client.post(self._url, json=self._body(prompt))
            if response.is_error:
                raise self._translate(response)
            body = response.json()
            usage = Usage(1, body.get("prompt_eval_count", 0), body.get("eval_count", 0))
            is_whole = body.get("done", True) and body.get("done_reason", "stop") == "stop"
            return Reply(body["message"]["content"] or "", "stop" if is_whole else "length", usage)
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, KeyError, TypeError, AttributeError) as error:
            hint = "Start it with `ollama serve`, and check OLLAMA_BASE_URL."
            raise RecallError("model_unavailable", f"Ollama did not answer ({type(error).__name__}).", hint) from None

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        messages = prompt.as_messages()
        needed = sum(len(message["content"]) for message in messages) / _CHARACTERS_A_TOKEN + _REPLY_TOKENS
        self._context = max(self._context, next((s for s in _CONTEXT_SIZES if s >= needed), _CONTEXT_SIZES[-1]))
        return {
            "model": self._model,
            "messages": messages,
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
        said = response.text[:300]
        if response.status_code == 404:
            return RecallError(
                "model_not_found", f"Ollama does not have {self._model}.", f"Run `ollama pull {self._model}`."
            )
        if response.status_code in (401, 403):
            return RecallError("model_auth", "Ollama refused the request.", "Check the login in OLLAMA_BASE_URL.")
        if "context" in said:
            hint = "Lower the max_tables setting, or choose a model with a larger context."
            return RecallError("model_context", f"The prompt is too long for {self.name}.", hint)
        if response.status_code == 429:
            asked = response.headers.get("retry-after", "")
            wait = float(asked) if asked.isdigit() else None
            return BusyError(
                "model_rate_limited", "Ollama is limiting the rate of requests.", "Try again shortly.", wait
            )
        fault = BusyError if response.status_code >= 500 else RecallError
        return fault("model_unavailable", f"Ollama could not answer: {said}", "See Ollama's log, and try again.")
