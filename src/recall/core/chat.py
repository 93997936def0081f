"""One exchange with a chat model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from recall.core.answers import Usage
from recall.core.errors import RecallError

MAX_REPLY_CHARACTERS = 100_000
Finish = Literal["stop", "length", "blocked"]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """As a JSON Schema."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, Any]
    """Empty if what the model sent was not a JSON object."""


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    """Those that the assistant made, or the one whose result this is."""
    original: object = field(default=None, repr=False, compare=False)
    """The assistant's reply as its provider sent it. Providers need their thinking and signatures back whole."""


@dataclass(frozen=True)
class Prompt:
    system: str
    turns: tuple[Message, ...]
    opening: str = ""
    """Words put in a small model's mouth. Its reply starts with them and ends with the code block they open."""
    starts: tuple[str, ...] = ()
    """After the opening, the reply must go on with one of these."""
    biases: Mapping[str, float] = field(default_factory=dict)
    """Added to the log probability of these words. Only a local model takes them, and `starts`."""
    wants_tokens: bool = False
    vary: bool = False
    """Ask for something other than the likeliest reply, which has already failed."""
    lasting: tuple[Message, ...] = ()
    """How the turns begin for every question on this database. It holds no question and no note."""
    tools: tuple[Tool, ...] = ()
    """Offered, and never forced. A server that has no tools is asked without them."""
    must_answer: bool = False
    """The tools stay declared, since earlier turns use them, and may not be called again."""

    def as_messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.system}, *({"role": t.role, "content": t.text} for t in self.turns)]


GREETING = Prompt("Reply with one word.", (Message("user", "Say ok."),))
"""The cheapest way to see that a model answers."""


@dataclass(frozen=True)
class Token:
    text: str
    probabilities: Mapping[str, float]
    """Its own, and those of the likeliest others in its place."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish
    usage: Usage
    calls: tuple[ToolCall, ...] = ()
    original: object = field(default=None, repr=False, compare=False)
    tokens: tuple[Token, ...] = ()
    """What follows the opening, if that was wanted and the model can tell."""

    def as_message(self) -> Message:
        return Message("assistant", self.text, self.calls, self.original)


def reply_too_long(model: str) -> RecallError:
    message = f"The reply from {model} is longer than {MAX_REPLY_CHARACTERS:,} characters."
    return RecallError("model_unavailable", message, "Ask again, or choose another --model.")
