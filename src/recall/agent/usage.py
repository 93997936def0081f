"""Counts and times one request's model calls."""

import time
from collections.abc import Callable

from recall.core.answers import Usage
from recall.core.chat import Prompt, Reply
from recall.core.ports import Model


class UsageMeter:
    def __init__(self, on_call: Callable[[Usage], None]) -> None:
        self._on_call = on_call
        self.usage = Usage()

    async def ask(self, model: Model, prompt: Prompt) -> Reply:
        started = time.perf_counter()
        reply = await model.reply(prompt)
        self._on_call(usage := reply.usage + Usage(model_seconds=time.perf_counter() - started))
        self.usage += usage
        return reply
