"""Gemini, Anthropic, and OpenAI or any server that speaks its API, through their own SDKs."""

import asyncio
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from recall.core.answers import Usage
from recall.core.chat import Finish, Prompt, Reply
from recall.core.errors import RecallError
from recall.models.backoff import REQUEST_SECONDS, BusyError, with_backoff

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models import Model

_KEYS = {"gemini": "GEMINI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_BASE_URLS = {"gemini": "GOOGLE_GEMINI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}
# Anthropic requires a limit. The others get none, because thinking spends it and leaves an empty reply.
_ANTHROPIC_MAX_TOKENS = 8192


class HostedModel:
    small = False
    is_at_hand = True

    def __init__(self, provider: str, model: str, environment: Mapping[str, str]) -> None:
        self.name = f"{provider}:{model}"
        self._provider = provider
        self._model_name = model
        self._base_url = environment.get(_BASE_URLS[provider]) or None
        self._key = environment.get(_KEYS[provider], "").strip()
        if provider == "gemini":
            self._key = self._key or environment.get("GOOGLE_API_KEY", "").strip()
        self._model: Model | None = None
        self._http: Any = None
        self._connecting = asyncio.Lock()

    async def reply(self, prompt: Prompt) -> Reply:
        async with self._connecting:
            # Importing an SDK takes seconds, which must not stall the event loop.
            model = self._model = self._model or await asyncio.to_thread(self._connect)
        return await with_backoff(lambda: self._request(model, prompt))

    async def aclose(self) -> None:
        if self._http:
            await self._http.aclose()
        self._model = self._http = None

    def _check_key(self) -> None:
        # Servers that merely speak OpenAI's API often need no key.
        if not self._key and not (self._provider == "openai" and self._base_url):
            hint = f"Set {_KEYS[self._provider]}, or use --model local."
            raise RecallError("model_auth", f"There is no API key for {self.name}.", hint)
        if not self._key.isascii() or not self._key.isprintable():
            hint = "Copy the key again, without quotes or line breaks."
            raise RecallError("model_auth", f"{_KEYS[self._provider]} holds characters that no key has.", hint)

    def _connect(self) -> "Model":
        import httpx2

        self._check_key()
        self._http = httpx2.AsyncClient(timeout=httpx2.Timeout(REQUEST_SECONDS, connect=10))
        client = {"api_key": self._key or "none", "base_url": self._base_url, "http_client": self._http}
        # The SDKs' own retries are off, so that one back-off policy holds for all.
        if self._provider == "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(self._model_name, provider=GoogleProvider(**client))
        if self._provider == "anthropic":
            from anthropic import AsyncAnthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            provider = AnthropicProvider(anthropic_client=AsyncAnthropic(max_retries=0, **client))
            return AnthropicModel(self._model_name, provider=provider, settings={"max_tokens": _ANTHROPIC_MAX_TOKENS})
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        openai = OpenAIProvider(openai_client=AsyncOpenAI(max_retries=0, **client))
        return OpenAIChatModel(self._model_name, provider=openai)

    async def _request(self, model: "Model", prompt: Prompt) -> Reply:
        from pydantic_ai import exceptions, messages
        from pydantic_ai.direct import model_request

        history: list[messages.ModelMessage] = [messages.ModelRequest([messages.SystemPromptPart(prompt.system)])]
        for turn in prompt.turns:
            if turn.role == "user":
                history.append(messages.ModelRequest([messages.UserPromptPart(turn.text)]))
            else:
                history.append(messages.ModelResponse([messages.TextPart(turn.text)]))
        try:
            response = await model_request(model, history, instrument=False)
        except exceptions.ContentFilterError:
            return Reply("", "blocked", Usage(1))
        except exceptions.ModelEmptyResponseError:
            return Reply("", "stop", Usage(1))
        except (exceptions.AgentRunError, exceptions.UserError) as error:
            # Not chained: some servers echo the key in their error.
            raise self._translate(error) from None
        except (TypeError, AttributeError, ValueError):
            # The SDKs trust a 200 to have their API's shape.
            hint = f"Check that {_BASE_URLS[self._provider]} names the API, and not a proxy's page."
            raise RecallError("model_unavailable", f"The reply from {self.name} could not be read.", hint) from None
        usage = Usage(1, response.usage.input_tokens, response.usage.output_tokens)
        return Reply(response.text or "", self._finish(response), usage)

    def _finish(self, response: "ModelResponse") -> Finish:
        if response.finish_reason == "content_filter":
            return "blocked"
        # Only Gemini's STOP is a whole reply, whereas compatible servers often leave the reason out.
        is_whole = response.finish_reason == "stop" or (response.finish_reason is None and self._provider != "gemini")
        return "stop" if is_whole else "length"

    def _translate(self, error: Exception) -> RecallError:
        from pydantic_ai import exceptions

        status = getattr(error, "status_code", 0)
        body = str(getattr(error, "body", None) or error)
        said = match[2] if (match := re.search(r"""['"]message['"]: (['"])(.*?)\1""", body)) else body
        said = (said.replace(self._key, "***") if len(self._key) > 3 else said)[:300].rstrip(".")
        if isinstance(error, exceptions.ModelAuthenticationError) or status in (401, 403) or "API_KEY_INVALID" in body:
            return RecallError("model_auth", f"{self.name} rejected the API key.", f"Check {_KEYS[self._provider]}.")
        if isinstance(error, exceptions.ModelQuotaExceededError) or "PerDay" in body:
            hint = "Wait for it to reset, raise it with the provider, or choose another --model."
            return RecallError("model_rate_limited", f"The quota for {self.name} is used up.", hint)
        if status == 429:
            delay = re.search(r"retryDelay\W+([\d.]+)s", body)
            wait = float(delay[1]) if delay else getattr(error, "retry_after", None)
            hint = "Try again in a minute, or choose another --model."
            return BusyError("model_rate_limited", f"{self.name} is limiting the rate of requests.", hint, wait)
        if isinstance(error, exceptions.ModelContextWindowExceededError):
            hint = "Lower the max_tables setting, or choose a model with a larger context."
            return RecallError("model_context", f"The prompt is too long for {self.name}.", hint)
        if status == 404:
            hint = f"Name one that it serves, as --model {self._provider}:NAME, and check {_BASE_URLS[self._provider]}."
            return RecallError("model_not_found", f"The provider does not know {self.name}: {said}.", hint)
        is_late = isinstance(error, exceptions.ModelTimeoutError)
        is_lost = isinstance(error, exceptions.ModelConnectionError) and not is_late
        fault = BusyError if status >= 500 or is_lost else RecallError
        hint = f"Check the network and {_BASE_URLS[self._provider]}, try again, or choose another --model."
        return fault("model_unavailable", f"{self.name} did not answer: {said}.", hint)
