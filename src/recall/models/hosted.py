"""Gemini, Anthropic, and OpenAI or any server that speaks its API, through their own SDKs."""

import asyncio
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from recall.core.answers import Usage
from recall.core.chat import Prompt, Reply
from recall.core.errors import RecallError
from recall.models import faults
from recall.models.sender import Sender

if TYPE_CHECKING:
    from pydantic_ai.models import Model

_KEYS = {"gemini": "GEMINI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_BASE_URLS = {"gemini": "GOOGLE_GEMINI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}
_OPENAI_ITSELF = re.compile(r"https://(\w+\.)?api\.openai\.com(/|$)")
_DEFAULT_SECONDS = 120
# Anthropic requires a limit, and thinking spends it. This is about the most that its SDK sends without streaming.
_ANTHROPIC_MAX_TOKENS = 21_000


class HostedModel:
    small = False
    is_at_hand = True

    def __init__(self, provider: str, model: str, environment: Mapping[str, str], timeout: float = 0) -> None:
        self.name = f"{provider}:{model}"
        self._provider = provider
        self._model_name = model
        self._base_url = environment.get(_BASE_URLS[provider]) or None
        self._is_compatible_server = bool(self._base_url and not _OPENAI_ITSELF.match(self._base_url))
        self._key = environment.get(_KEYS[provider], "").strip()
        if provider == "gemini":
            self._key = self._key or environment.get("GOOGLE_API_KEY", "").strip()
        self._seconds = timeout or _DEFAULT_SECONDS
        self._sender = Sender(self.name, self._request, self._seconds)
        self._model: Model | None = None
        self._http: Any = None
        self._connecting = asyncio.Lock()

    async def reply(self, prompt: Prompt) -> Reply:
        # Before the deadline starts, since importing an SDK takes seconds.
        await self._connected()
        return await self._sender.send(prompt)

    async def aclose(self) -> None:
        if self._http:
            await self._http.aclose()
        self._model = self._http = None

    async def _connected(self) -> "Model":
        async with self._connecting:
            self._model = self._model or await asyncio.to_thread(self._connect)
            return self._model

    def _check_key(self) -> None:
        # Servers that merely speak OpenAI's API often need no key.
        if not self._key and not (self._provider == "openai" and self._is_compatible_server):
            hint = f"Set {_KEYS[self._provider]}, or use --model local."
            raise RecallError("model_auth", f"There is no API key for {self.name}.", hint)
        if not self._key.isascii() or not self._key.isprintable():
            hint = "Copy the key again, without quotes or line breaks."
            raise RecallError("model_auth", f"{_KEYS[self._provider]} holds characters that no key has.", hint)

    def _connect(self) -> "Model":
        import httpx2

        from recall.models.http import model_client

        self._check_key()
        # Later than the sender's deadline, which is the one to report.
        self._http = model_client(self.name, httpx2.Timeout(self._seconds + 10, connect=10))
        client = {"api_key": self._key or "none", "base_url": self._base_url, "http_client": self._http}
        if self._provider == "gemini":
            return _gemini(self._model_name, client)
        if self._provider == "anthropic":
            return _anthropic(self._model_name, client)
        return _openai(self._model_name, client, self._is_compatible_server)

    async def _request(self, prompt: Prompt) -> Reply:
        from pydantic_ai import exceptions
        from pydantic_ai.direct import model_request

        from recall.models.hosted_messages import history_of, read_response, tools_of

        model, history, tools = await self._connected(), history_of(prompt), tools_of(prompt)
        try:
            response = await model_request(
                model,
                history,
                model_settings={"tool_choice": "none"} if prompt.tools and prompt.must_answer else None,
                model_request_parameters=tools,
                instrument=False,
            )
        except exceptions.ContentFilterError:
            return Reply("", "blocked", Usage(1))
        except exceptions.ModelEmptyResponseError:
            return Reply("", "stop", Usage(1))
        except (exceptions.ModelInvalidResponseError, TypeError, AttributeError, KeyError, ValueError):
            # The SDKs trust a 200 to have their API's shape.
            hint = f"Check that {_BASE_URLS[self._provider]} names the API, and not a proxy's page."
            raise RecallError("model_unavailable", f"The reply from {self.name} could not be read.", hint) from None
        except (exceptions.AgentRunError, exceptions.UserError) as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, RecallError):  # An SDK may wrap what our HTTP client raised.
                cause = cause.__cause__
            # Not chained: some servers echo the key in their error.
            raise (cause or self._translate(error)) from None
        # Gemini leaves the reason out only of a reply that is not finished.
        return read_response(response, may_omit_reason=self._is_compatible_server and self._provider != "gemini")

    def _translate(self, error: Exception) -> RecallError:
        from pydantic_ai import exceptions

        # pydantic-ai rejects some requests itself, for a model that it knows to have no tools.
        status = getattr(error, "status_code", 400 if isinstance(error, exceptions.ModelRequestRejectedError) else 0)
        body = getattr(error, "body", None) or error
        said, wait = faults.quote_error(body, self._key), getattr(error, "retry_after", None)
        address = _BASE_URLS[self._provider]
        if isinstance(error, exceptions.ModelQuotaExceededError) or "PerDay" in str(body):
            hint = "Wait for it to reset, raise it with the provider, or choose another --model."
            return RecallError("model_rate_limited", f"The quota for {self.name} is used up.", hint)
        if status == 403:
            hint = "The key may be valid. Check that its account may use this model, from this region."
            return RecallError("model_auth", f"{self.name} refused the request: {said}.", hint)
        if isinstance(error, exceptions.ModelAuthenticationError) or status == 401 or "API_KEY_INVALID" in str(body):
            return RecallError("model_auth", f"{self.name} rejected the API key.", f"Check {_KEYS[self._provider]}.")
        if status == 429:
            return faults.rate_limited(self.name, wait)
        if isinstance(error, exceptions.ModelContextWindowExceededError) or (status and faults.is_overflow(said)):
            return faults.too_long(self.name)
        if status == 404:
            hint = f"Name one that it serves, as --model {self._provider}:NAME, and check {address}."
            message = f"The provider does not know {self.name}: {said}."
            return faults.ProviderError("model_not_found", message, hint, status)
        message = f"{self.name} did not answer: {said}."
        hint = f"Check the network and {address}, try again, or choose another --model."
        if isinstance(error, exceptions.ModelConnectionError) and not isinstance(error, exceptions.ModelTimeoutError):
            return faults.BusyError("model_unavailable", message, hint)
        return faults.unavailable(message, hint, status, wait)


def _gemini(name: str, client: dict[str, Any]) -> "Model":
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    return GoogleModel(name, provider=GoogleProvider(**client))


def _anthropic(name: str, client: dict[str, Any]) -> "Model":
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
    from pydantic_ai.providers.anthropic import AnthropicProvider

    # The SDKs' own retries are off, so that one back-off policy holds for all.
    provider = AnthropicProvider(anthropic_client=AsyncAnthropic(max_retries=0, **client))
    # Marks on blocks, since gateways may not know the mark on a whole request.
    settings = AnthropicModelSettings(
        anthropic_cache_tool_definitions=True, anthropic_cache_instructions=True, anthropic_cache_messages=True
    )
    # Older and unknown models may reject so high a limit, and keep the lower one that pydantic-ai gives them.
    if (provider.model_profile(name) or {}).get("anthropic_max_output_tokens"):
        settings["max_tokens"] = _ANTHROPIC_MAX_TOKENS
    return AnthropicModel(name, provider=provider, settings=settings)


def _openai(name: str, client: dict[str, Any], is_compatible_server: bool) -> "Model":
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    from recall.models.compatible import CompatibleModel

    provider = OpenAIProvider(openai_client=AsyncOpenAI(max_retries=0, **client))
    if is_compatible_server:
        return CompatibleModel(name, provider)
    # OpenAI's newer models take tools only through this API, which keeps every reply unless it is told not to.
    return OpenAIResponsesModel(name, provider=provider, settings=OpenAIResponsesModelSettings(openai_store=False))
