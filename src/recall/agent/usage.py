"""Counts and times one request's model calls."""

import time
from collections.abc import Callable
from contextlib import nullcontext

from recall.core.answers import Usage
from recall.core.chat import MAX_REPLY_CHARACTERS, Prompt, Reply, reply_too_long
from recall.core.model_calls import ADMISSION, server_is_full
from recall.core.ports import Model


class UsageMeter:
    def __init__(self, on_call: Callable[[Usage], None]) -> None:
        self._on_call = on_call
        self.usage = Usage()

    async def ask(self, model: Model, prompt: Prompt) -> Reply:
        started, admission = time.perf_counter(), ADMISSION.get()
        if admission and not admission.may_ask:
            raise server_is_full()
        with admission.calls.call() if admission else nullcontext():
            reply = await model.reply(prompt)
        self._on_call(usage := reply.usage + Usage(model_seconds=time.perf_counter() - started))
        self.usage += usage
        if len(reply.text) + sum(len(str(call.arguments)) for call in reply.calls) > MAX_REPLY_CHARACTERS:
            raise reply_too_long(model.name)
        return reply
