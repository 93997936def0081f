"""One request's exchange with a capable model. It is only ever added to, so that the provider's cache keeps hitting."""

import time
from dataclasses import dataclass, field, replace

from recall.agent.tools.toolbox import argument_of
from recall.agent.tools.toolboxes import Toolboxes
from recall.agent.trace import Trace
from recall.agent.usage import UsageMeter
from recall.core.chat import Message, Prompt, Reply, ToolCall
from recall.core.errors import RecallError
from recall.core.events import ToolCalled
from recall.core.pii.text import scrub
from recall.core.ports import Model
from recall.prompts.request import OUT_OF_LOOKS

_LONGEST_SHOWN = 4000


@dataclass
class Looks:
    """The looks that a request has left. All of its queries and repairs share them."""

    toolboxes: Toolboxes
    meter: UsageMeter
    trace: Trace
    made: int = 0
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float:
        return self.started + self.toolboxes.home.deps.look_limits.seconds - time.monotonic()

    @property
    def are_spent(self) -> bool:
        limits, usage = self.toolboxes.home.deps.look_limits, self.meter.usage
        tokens = usage.prompt_tokens + usage.completion_tokens
        return self.made >= limits.calls or self.seconds_left <= 0 or tokens >= limits.tokens

    async def make(self, call: ToolCall) -> str:
        if self.are_spent:
            return OUT_OF_LOOKS
        self.made += 1
        shown = argument_of(call)[:_LONGEST_SHOWN]
        masks = any(each.database.policy.mask for each in self.toolboxes.home.deps.every)
        self.trace.emit(ToolCalled(call.name[:100], scrub(shown) if masks else shown))
        result = await self.toolboxes.call(call, self.seconds_left, self.trace)
        return f"{result}\n{OUT_OF_LOOKS}" if self.are_spent else result


@dataclass
class Dialogue:
    model: Model
    looks: Looks
    prompt: Prompt

    def add(self, *turns: Message) -> None:
        self.prompt = replace(self.prompt, turns=(*self.prompt.turns, *turns))

    async def reply(self) -> Reply:
        """The model's next reply that is not a call of tools. Raises `model_no_answer` if it will not stop looking."""
        refusals = 0
        while True:
            was_spent = self.looks.are_spent
            prompt = replace(self.prompt, tools=self.looks.toolboxes.tools, must_answer=was_spent)
            reply = await self.looks.meter.ask(self.model, prompt)
            if not reply.calls:
                is_whole = reply.finish == "stop" and reply.text.strip()
                self.add(reply.as_message() if is_whole else Message("assistant", "(no query)"))
                return reply
            if (refusals := refusals + was_spent) > 1:
                hint = "Ask a narrower question, or raise the max_looks, max_look_seconds or max_look_tokens setting."
                raise RecallError("model_no_answer", f"{self.model.name} kept looking and gave no answer.", hint)
            self.add(reply.as_message())
            for call in reply.calls:
                self.add(Message("tool", await self.looks.make(call), (call,)))
