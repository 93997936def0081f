"""One policy for every provider: a deadline, retries, and doing without tools where a server has none."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from recall.core.chat import Prompt, Reply
from recall.core.errors import RecallError
from recall.models.backoff import with_backoff
from recall.models.faults import ProviderError

# Servers without tools agree on nothing: vLLM and Ollama send 400, OpenRouter 404, TGI 422 and llama.cpp 500.
_TOOL_REJECTIONS = (400, 404, 422, 500, 501)

_log = logging.getLogger("recall")


class Sender:
    def __init__(self, name: str, request: Callable[[Prompt], Awaitable[Reply]], seconds: float) -> None:
        self._name = name
        self._request = request
        self._seconds = seconds
        self._has_tools: bool | None = None

    async def send(self, prompt: Prompt) -> Reply:
        """The reply has calls only if it is whole and the prompt allowed them."""
        if not prompt.tools or self._has_tools is False:
            return await self._send(replace(prompt, tools=()))
        try:
            # A 500 is retried first, so that a passing fault does not cost a capable model its tools.
            reply = await self._send(prompt)
        except ProviderError as error:
            if self._has_tools or error.status not in _TOOL_REJECTIONS:
                raise
            return await self._send_without_tools(prompt, error)
        self._has_tools = True
        return reply

    async def _send_without_tools(self, prompt: Prompt, rejection: ProviderError) -> Reply:
        reply = await self._send(replace(prompt, tools=()))
        # Another request may have settled it meanwhile.
        if self._has_tools is None:
            self._has_tools = False
            _log.warning("%s is asked without tools from now on. With them: %s", self._name, rejection.message)
        return reply

    async def _send(self, prompt: Prompt) -> Reply:
        return _trusted(await with_backoff(lambda: self._request_in_time(prompt)), prompt)

    async def _request_in_time(self, prompt: Prompt) -> Reply:
        try:
            # An HTTP client's timeout is between bytes, and some gateways send blanks while they wait.
            async with asyncio.timeout(self._seconds):
                return await self._request(prompt)
        except TimeoutError:
            message = f"{self._name} did not answer within {self._seconds:g} s."
            hint = "Raise the model_timeout setting, or choose a faster --model."
            raise RecallError("model_unavailable", message, hint) from None


def _trusted(reply: Reply, prompt: Prompt) -> Reply:
    may_call = bool(prompt.tools) and not prompt.must_answer
    if reply.finish == "stop" and (may_call if reply.calls else reply.text):
        return reply
    # The original goes too: providers reject a history with a call that has no result, or thinking that led nowhere.
    return replace(reply, calls=(), original=None)
